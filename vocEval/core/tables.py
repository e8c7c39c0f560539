"""The two tables that every format ends in: one row a box, one array a column."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from vocEval.core import checks
from vocEval.core.arrays import Flags, Floats, Ints


class Origin(NamedTuple):
    """Where a table came from. A table built in memory has the defaults."""

    path: str = ""
    reading: str = ""  # how the files were read, for people
    warnings: tuple[str, ...] = ()
    image_set: str = ""  # the file that lists the images
    year: int | None = None  # named by the data set's folder
    split: str | None = None  # None: every annotation
    class_ids: Mapping[int, str] | None = None  # None: the order of the classes is not known
    category_ids: Mapping[int, str] | None = None  # a COCO data set's own id for each class
    image_keys: tuple[str, ...] | None = None  # a COCO data set's own id for each image
    unscaled: bool = False  # boxes were relative, and where an image's size is unknown they still are
    listing: tuple[str, ...] = ()  # the image set line by line, if it repeats an id
    picture_folders: tuple[str, ...] = ()
    image_sets: str = ""  # the folder that holds the data set's image sets
    encoding: str | None = None  # of those


_IN_MEMORY = Origin()


class GroundTruth:
    """The objects of a set of images. Arrays of the right type are kept, not copied.

    Args:
        image_ids: Every image of the set, also those without objects.
        class_names: The classes to score.
        image: Shape (n,), indices into `image_ids`.
        label: Shape (n,), indices into `class_names`.
        box: Shape (n, 4), `(x1, y1, x2, y2)` in pixels, 1-based, both ends included.
        difficult: Shape (n,). Difficult objects need not be found.
        truncated: Shape (n,). Used only to break a score down.
        image_size: Shape (images, 2), width and height, 0 where unknown.
    """

    def __init__(
        self,
        image_ids: Iterable[object],
        class_names: Iterable[object],
        image: ArrayLike,
        label: ArrayLike,
        box: ArrayLike,
        difficult: ArrayLike | None = None,
        *,
        truncated: ArrayLike | None = None,
        image_size: ArrayLike | None = None,
        origin: Origin = _IN_MEMORY,
    ) -> None:
        self.image_ids = checks.distinct_names("image_ids", image_ids)
        self.class_names = checks.distinct_names("class_names", class_names)
        self.image, self.label, self.box = _box_columns(image, label, box, origin)
        self.difficult = checks.flags("difficult", difficult, len(self))
        self.truncated = checks.flags("truncated", truncated, len(self))
        shape = (len(self.image_ids), 2)
        self.image_size = np.zeros(shape) if image_size is None else checks.finite("image_size", image_size, shape)
        self.origin = origin
        self.check_indices(self)

    def __len__(self) -> int:
        return len(self.box)

    def __repr__(self) -> str:
        return (
            f"<GroundTruth: {len(self.image_ids):,} images, {len(self.class_names):,} classes, {len(self):,} objects>"
        )

    @property
    def in_pixels(self) -> bool:
        """False for relative boxes of images whose size is unknown. They can be matched, but not measured."""
        return not self.origin.unscaled or bool(self.image_size[self.image].all())

    def select(self, rows: Ints | Flags) -> "GroundTruth":
        """A table of these objects, with all the images and classes."""
        return _select(self, rows, ("image", "label", "box", "difficult", "truncated"))

    def same_as(self, other: "GroundTruth") -> bool:
        """Whether both have the same images, classes and objects, in the same order."""
        return self is other or (
            (self.image_ids, self.class_names) == (other.image_ids, other.class_names)
            and all(
                np.array_equal(getattr(self, name), getattr(other, name))
                for name in ("image", "label", "box", "difficult")
            )
        )

    def check_indices(self, table: "GroundTruth | Detections") -> None:
        """Check that a table's `image` and `label` index this ground truth."""
        checks.within("image", table.image, "image_ids", len(self.image_ids))
        checks.within("label", table.label, "class_names", len(self.class_names))

    def group(self, label: Ints, image: Ints) -> Ints:
        """One number for each pair of class and image: boxes can only match within a group."""
        group: Ints = np.multiply(label, len(self.image_ids), dtype=np.int64)
        group += image
        return group


class Detections:
    """A detector's boxes. Arrays of the right type are kept, not copied.

    Args:
        image: Shape (n,), indices into the ground truth's `image_ids`.
        label: Shape (n,), indices into its `class_names`.
        box: Shape (n, 4), `(x1, y1, x2, y2)` in pixels, 1-based, both ends included.
        score: Shape (n,), higher is more confident. Equal scores rank in row order.
    """

    def __init__(
        self, image: ArrayLike, label: ArrayLike, box: ArrayLike, score: ArrayLike, *, origin: Origin = _IN_MEMORY
    ) -> None:
        self.image, self.label, self.box = _box_columns(image, label, box, origin)
        self.score = checks.finite("score", score, (len(self),))
        self.origin = origin

    def __len__(self) -> int:
        return len(self.box)

    def __repr__(self) -> str:
        return f"<Detections: {len(self):,} boxes>"

    def select(self, rows: Ints | Flags) -> "Detections":
        """A table of these rows."""
        return _select(self, rows, ("image", "label", "box", "score"))


_Table = TypeVar("_Table", GroundTruth, Detections)


def _select(table: _Table, rows: Ints | Flags, columns: tuple[str, ...]) -> _Table:
    part, numbers = copy(table), np.flatnonzero(rows) if rows.dtype == bool else rows
    for name in columns:
        setattr(part, name, getattr(table, name).take(numbers, axis=0))
    return part


def _box_columns(image: ArrayLike, label: ArrayLike, box: ArrayLike, origin: Origin) -> tuple[Ints, Ints, Floats]:
    boxes = checks.finite("box", box, (None, 4))
    if not origin.path:  # a reader has checked the numbers as they were written, before converting them
        checks.refuse_relative("box", boxes)
    return checks.indices("image", image, len(boxes)), checks.indices("label", label, len(boxes)), boxes
