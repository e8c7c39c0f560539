"""Turn one image's dict of lists, arrays or tensors into checked arrays of our own."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocEval.core import checks
from vocEval.core.arrays import Floats, Ints
from vocEval.errors import InputError, some


class Boxes(NamedTuple):
    """One image's predictions or targets."""

    box: Floats  # as given
    label: Ints
    extra: NDArray[Any]  # the scores, or the difficult flags

    def content(self) -> tuple[bytes, ...]:
        """Equal for equal boxes, and ordered."""
        return self.box.tobytes(), self.label.astype(np.int64).tobytes(), self.extra.tobytes()


NO_PREDICTIONS = Boxes(np.zeros((0, 4)), np.zeros(0, np.int64), np.zeros(0))
NO_TARGETS = NO_PREDICTIONS._replace(extra=np.zeros(0, bool))


def read_boxes(entry: Mapping[str, Any], classes: int, *, scored: bool) -> Boxes:
    """Check and copy `boxes`, `labels`, and `scores` or `difficult`."""
    try:
        box = checks.finite("boxes", _on_host(entry["boxes"]), (None, 4))
        label = checks.indices("labels", _on_host(entry["labels"]), len(box))
        extra: NDArray[Any]
        if scored:
            extra = checks.finite("scores", _on_host(entry["scores"]), (len(box),))
        else:
            extra = checks.flags("difficult", _on_host(entry.get("difficult", entry.get("iscrowd"))), len(box))
    except KeyError as error:
        raise InputError(f"the key {error} is missing; there are {some(list(entry)) or 'none'}") from None
    checks.within("labels", label, "class_names", classes)
    return Boxes(box.copy(), label.copy(), extra.copy())


def read_image_id(*entries: Mapping[str, Any]) -> int | str | None:
    """The `image_id` that a prediction or its target has."""
    ids = []
    for value in (entry.get("image_id") for entry in entries):
        if value is None:
            continue
        if type(value) not in (int, str):
            array = np.asarray(_on_host(value))
            value = array.item() if array.size == 1 else array.tolist()
            value = int(value) if isinstance(value, float) and value.is_integer() else value
        if type(value) not in (int, str):
            raise InputError(f"image_id must be one whole number or a string; got {value!r}")
        ids.append(value)
    if len(ids) > 1 and str(ids[0]) != str(ids[1]):
        raise InputError(f"the prediction has image_id {ids[0]!r}, but its target has {ids[1]!r}")
    return ids[0] if ids else None


def _on_host(value: Any) -> Any:
    """What NumPy can convert. A tensor is known by its methods, so that torch need not be imported."""
    if isinstance(value, np.ndarray):
        return value
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        return (value.double() if value.is_floating_point() else value).numpy()  # NumPy has no bfloat16
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        return [_on_host(item) for item in value]
    return value.get() if hasattr(value, "__cuda_array_interface__") else value
