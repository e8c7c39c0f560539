"""One side of an epoch, its predictions or its targets, with all the images end to end."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vocEval.core.arrays import Floats, Ints
from vocEval.core.geometry.upright import from_continuous, inverted, to_corners
from vocEval.errors import InputError, some
from vocEval.training.box_formats import refuse_relative, to_xywh
from vocEval.training.entries import NO_BOXES, Boxes

_SMALL_LABELS = 1 << 16  # Labels below this are looked up in an array, which is far quicker than sorting them.
_ENOUGH_BOXES = 50
_MOST_STRAY_ANGLES = 0.1  # A young model's angles may stray beyond a full turn, but not this share of them.


class Columns:
    """The boxes of many images.

    Args:
        side: `predictions` or `targets`.
        parts: Each image's boxes.
        image_index: Shape (images,), the index of each image in the ground truth.
        continuous: Whether corners whose frame nobody named lie on a continuous plane.
    """

    def __init__(self, side: str, parts: Sequence[Boxes], image_index: Ints, continuous: bool) -> None:
        self.side = side
        self.image = np.repeat(image_index, [part.rows for part in parts])
        # An image without boxes has no say in their shape or format.
        self._parts = [part for part in parts if part.rows] or [NO_BOXES]
        self.label: Ints = self.column("label", np.int64)

        default_format = "xyxy" if continuous else "voc"
        formats = {(part.box_format or default_format, part.width) for part in self._parts}
        if len(formats) > 1:
            kinds = some([f"{name} with {width} columns" for name, width in sorted(formats)])
            raise InputError(f"the boxes of {side} must be of one kind in all images; got {kinds}")
        box_format, width = formats.pop()
        self._layout = box_format.removesuffix("-rel")
        self._rotated = width > 4
        self.continuous = self._rotated or box_format != "voc"
        self._given: Floats = self.column("box", np.float64).reshape(-1, width)
        refuse_relative(side, self._given)

    def box(self) -> Floats:
        """The boxes as a table takes them: rotated, or upright in the devkit's frame."""
        if self._rotated or self._layout == "voc":
            return self._given
        return from_continuous(self._given, self._layout)

    def xywh(self) -> Floats | None:
        """The boxes as a COCO file would hold them, if they were upright on a continuous plane."""
        if self._rotated or self._layout == "voc":
            return None
        return to_xywh(self._given, self._layout, all(part.float32 for part in self._parts))

    def count_inverted(self) -> int:
        """How many upright boxes end before they begin."""
        if self._rotated:
            return 0
        layout = "xyxy" if self._layout == "voc" else self._layout
        return int(inverted(to_corners(self._given, layout)).sum())

    def sizes_look_like_corners(self) -> bool:
        """Whether boxes that should end in a width and height all end beyond their first two numbers."""
        if self._rotated or self._layout not in ("xywh", "cxcywh") or len(self._given) < _ENOUGH_BOXES:
            return False
        start, end = self._given[:, :2], self._given[:, 2:]
        return bool((end >= start).all() and (start > end / 2).any())  # Large objects alone prove nothing.

    def angles_look_like_degrees(self) -> bool:
        """Whether many of the boxes have an angle of more than a full turn in radians."""
        return self._given.shape[1] == 5 and bool(np.mean(np.abs(self._given[:, 4]) > 2 * np.pi) > _MOST_STRAY_ANGLES)

    def column(self, name: str, dtype: DTypeLike) -> NDArray[Any]:
        """A column of `Boxes` as a flat array."""
        return np.frombuffer(bytearray().join(map(attrgetter(name), self._parts)), dtype)

    def class_names(self) -> dict[int, str]:
        """The names that came with the boxes, by label."""
        names: dict[int, str] = {}
        for label, name in sorted({pair for part in self._parts for pair in part.names}):
            if names.setdefault(label, name) != name:
                raise InputError(
                    f"the {self.side} call class_id {label} both {names[label]!r} and {name!r}; give each class one id"
                )
        return names

    def relabel(self, new_labels: Mapping[int, int]) -> Ints:
        """Each box's new label, or -1 if its label has none."""
        old_labels: Sequence[int] = range(self.label.max(initial=0) + 1)
        index = self.label
        if len(old_labels) > _SMALL_LABELS:
            distinct, index = np.unique(self.label, return_inverse=True)
            old_labels = distinct.tolist()
        return np.array([new_labels.get(label, -1) for label in old_labels], np.int32).take(index)
