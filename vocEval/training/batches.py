"""Turn one image's dict of lists, arrays or tensors into checked arrays of our own."""

import os
from collections.abc import Mapping
from math import isfinite
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vocEval.core import checks
from vocEval.errors import InputError, some

# One image's boxes as given, their labels, and their scores or difficult flags.
Boxes: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]

NO_BOXES: Boxes = (np.zeros((0, 4)), np.zeros(0, np.int64), np.zeros(0, bool))


def content(boxes: Boxes) -> list[bytes]:
    """Equal for equal boxes, and ordered."""
    return [column.astype(np.float64).tobytes() for column in boxes]


def read_boxes(entry: Mapping[str, Any], classes: int, scored: bool) -> Boxes:
    """Check and copy `boxes`, `labels`, and `scores` or `difficult`."""
    try:
        box, label = on_host(entry["boxes"]), on_host(entry["labels"])
        extra = on_host(entry["scores"] if scored else entry.get("difficult", entry.get("iscrowd")))
    except KeyError as error:
        raise InputError(f"the key {error} is missing; there are {some(list(entry)) or 'none'}") from None
    if not _plainly_good(box, label, classes):
        box = checks.finite("boxes", box, (None, 4))
        label = checks.indices("labels", label, len(box))
        checks.within("labels", label, "class_names", classes)
    fits = type(extra) is np.ndarray and extra.shape == label.shape
    if scored and not (fits and extra.dtype.kind == "f" and isfinite(np.vdot(extra, extra))):
        extra = checks.finite("scores", extra, (len(box),))
    if not scored and not (fits and extra.dtype.kind == "b"):
        extra = checks.flags("difficult", extra, len(box))
    return box.copy(), label.copy(), extra.copy()


def _plainly_good(box: Any, label: Any, classes: int) -> bool:
    """A pass for the usual arrays at a quarter of the cost of the checks, which decide all else.

    On a few rows, a dot product and `argmax` start several times faster than `isfinite` and `max`.
    """
    if type(box) is not np.ndarray or type(label) is not np.ndarray or label.dtype.kind != "i" or label.ndim != 1:
        return False
    if box.dtype.kind not in "fi" or box.shape != (len(label), 4):
        return False
    return not len(label) or (
        label.item(label.argmin()) >= 0 and label.item(label.argmax()) < classes and isfinite(np.vdot(box, box))
    )


def read_image_id(prediction: Mapping[str, Any], target: Mapping[str, Any]) -> int | str | None:
    """The `image_id` that a prediction or its target has."""
    own, other = _as_id(prediction.get("image_id")), _as_id(target.get("image_id"))
    if own is not None and other is not None and str(own) != str(other):
        raise InputError(f"the prediction has image_id {own!r}, but its target has {other!r}")
    return other if own is None else own


def _as_id(value: Any) -> int | str | None:
    if value is None or type(value) is int or type(value) is str:
        return value
    if isinstance(value, os.PathLike):
        return str(value)
    array = np.asarray(on_host(value))
    plain = array.item() if array.size == 1 else array.tolist()
    if type(plain) is float and plain.is_integer():
        return int(plain)
    if type(plain) is int or type(plain) is str:
        return plain
    raise InputError(f"image_id must be one whole number or a string; got {plain!r}")


def on_host(value: Any) -> Any:
    """What NumPy can convert. A tensor is known by its methods, so that torch need not be imported."""
    if type(value) is np.ndarray:
        return value
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        return (value.float() if value.element_size() < 4 and value.is_floating_point() else value).numpy()  # bfloat16
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        return [on_host(item) for item in value]
    return value.get() if hasattr(value, "__cuda_array_interface__") else value
