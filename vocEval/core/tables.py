"""The two tables that every format ends in: one row a box, one array a column."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vocEval.core import checks, metadata
from vocEval.core.arrays import Floats, Ints
from vocEval.core.geometry.rotated import corners_from_angle, enclosing_box
from vocEval.core.geometry.upright import from_continuous
from vocEval.core.metadata import Metadata
from vocEval.errors import InputError, some

_IN_MEMORY = Metadata()
_Self = TypeVar("_Self", bound="_Table")


class _Table:
    """What objects and detections have in common."""

    _COLUMNS: ClassVar[tuple[str, ...]] = ("image", "label", "box", "corners", "xywh")

    image_ids: tuple[str, ...]
    class_names: tuple[str, ...]

    def __init__(
        self,
        image: ArrayLike,
        label: ArrayLike,
        box: ArrayLike,
        xywh: ArrayLike | None,
        attributes: Mapping[str, ArrayLike] | None,
        meta: Metadata,
    ) -> None:
        self.box, self.corners = _boxes_and_corners(box)
        if not meta.path:  # A reader has checked the numbers as they were written, before converting them.
            checks.refuse_relative("box", self.box if self.corners is None else enclosing_box(self.corners))
        self.image = checks.indices("image", image, len(self))
        self.label = checks.indices("label", label, len(self))
        self.xywh = None if xywh is None else checks.finite("xywh", xywh, (len(self), 4))
        self.attributes: dict[str, NDArray[Any]] = {name: np.asarray(one) for name, one in (attributes or {}).items()}
        for name, column in self.attributes.items():
            if column.shape != (len(self),):
                raise InputError(f"the attribute {name!r} must have shape ({len(self)},); got {column.shape}")
        if self.corners is not None and checks.width(box) == 5:
            self.attributes["angle"] = np.asarray(box, float)[:, 4]  # The corners cannot tell 1 from 1 + 2 pi.
        self.meta = meta

    def __len__(self) -> int:
        return len(self.box)

    def select(self: _Self, rows: ArrayLike) -> _Self:
        """A table of some rows, with all the images and classes.

        Args:
            rows: Row numbers, or a boolean mask of shape (n,).

        Returns:
            A new table.

        Examples:
            >>> found = Detections(image=[0, 0], label=[0, 0], box=[[1, 1, 9, 9]] * 2, score=[0.9, 0.1])
            >>> found.select(found.score > 0.5)
            <Detections: 1 boxes>
        """
        numbers = _positions("rows", rows, len(self))
        part = copy(self)
        for name in self._COLUMNS:
            column = getattr(self, name)
            if column is not None:
                setattr(part, name, column.take(numbers, axis=0))
        part.attributes = {name: column.take(numbers) for name, column in self.attributes.items()}
        return part

    def subset(self: _Self, *, images: ArrayLike | None = None, classes: ArrayLike | None = None) -> _Self:
        """The table of only some images or classes, in the order given.

        Args:
            images: Image ids, indices into `image_ids`, or a boolean mask over them.
            classes: Class names, indices into `class_names`, or a boolean mask over them.

        Returns:
            A new table. Rows of other images and classes are left out.

        Examples:
            >>> truth = GroundTruth(["a", "b"], ["cat", "dog"], image=[0, 1], label=[0, 1], box=[[1, 1, 9, 9]] * 2)
            >>> truth.subset(images=["b"], classes=["dog"])
            <GroundTruth: 1 images, 1 classes, 1 objects>
        """
        part = copy(self)
        if images is not None:
            part = part._keep_images(_chosen("images", images, self.image_ids))
        if classes is not None:
            chosen = _chosen("classes", classes, self.class_names)
            part = part._renumber("label", _new_numbers(chosen, len(self.class_names)))
            part.class_names = tuple(self.class_names[label] for label in chosen.tolist())
            part.meta = metadata.of_classes(part.meta, self.class_names, part.class_names)
        return part

    def rename(self: _Self, names: Mapping[str, str]) -> _Self:
        """The table with some classes renamed. Classes that end up with one name are merged.

        Args:
            names: The new name for each old one.

        Returns:
            A new table.

        Examples:
            >>> truth = GroundTruth(["a"], ["cat", "dog"], image=[0, 0], label=[0, 1], box=[[1, 1, 9, 9]] * 2)
            >>> truth.rename({"cat": "pet", "dog": "pet"}).class_names
            ('pet',)
        """
        _chosen("classes", list(names), self.class_names)  # This refuses a name that is not a class.
        renamed = [names.get(name, name) for name in self.class_names]
        labels = {name: label for label, name in enumerate(dict.fromkeys(renamed))}
        part = self._renumber("label", np.array([labels[name] for name in renamed], np.int32))
        part.class_names = tuple(labels)
        part.meta = metadata.renamed(self.meta, names, merged=len(renamed) - len(labels))
        return part

    def with_boxes(self: _Self, box: ArrayLike) -> _Self:
        """The same rows with other boxes, of any shape that the constructor takes.

        Args:
            box: Shape (n, 4), (n, 5) or (n, 8).

        Returns:
            A new table.

        Examples:
            >>> found = Detections(image=[0], label=[0], box=[[1, 1, 9, 9]], score=[0.9])
            >>> found.with_boxes(found.box * 2).box.tolist()
            [[2.0, 2.0, 18.0, 18.0]]
        """
        part = copy(self)
        part.box, part.corners = _boxes_and_corners(box)
        part.xywh = None
        part.attributes = {name: column for name, column in self.attributes.items() if name != "angle"}
        if len(part) != len(self):
            raise InputError(f"box must have {len(self):,} rows; got {len(part):,}")
        return part

    def group(self, label: Ints, image: Ints) -> Ints:
        """One number for each pair of class and image: boxes can only match within a group.

        Args:
            label: Shape (n,), indices into `class_names`.
            image: Shape (n,), indices into `image_ids`.

        Returns:
            Shape (n,).
        """
        images = len(self.image_ids) or 1 << 32  # Detections built from arrays need not list their images.
        group: Ints = np.multiply(label, images, dtype=np.int64)
        group += image
        return group

    def _keep_images(self: _Self, chosen: Ints) -> _Self:
        part = self._renumber("image", _new_numbers(chosen, len(self.image_ids)))
        part.image_ids = tuple(self.image_ids[image] for image in chosen.tolist())
        part.meta = metadata.of_images(self.meta, chosen.tolist())
        return part

    def _renumber(self: _Self, column: str, numbers: Ints) -> _Self:
        """A copy in which each value of `image` or `label` is replaced. Rows whose new value is -1 are dropped."""
        part = copy(self)
        values = numbers.take(getattr(self, column))
        setattr(part, column, values)
        return part if values.min(initial=0) >= 0 else part.select(values >= 0)

    def _check_indices(self, image_ids: Sequence[str], class_names: Sequence[str]) -> None:
        checks.within("image", self.image, "image_ids", len(image_ids))
        checks.within("label", self.label, "class_names", len(class_names))


class GroundTruth(_Table):
    """The objects of a set of images. Arrays of the right type are kept, not copied.

    Each argument is kept as an attribute of the same name. For rotated boxes, `corners` has shape (n, 8) and
    `box` is the enclosing upright box; otherwise `corners` is None.

    Args:
        image_ids: Every image of the set, also those without objects.
        class_names: The classes to score.
        image: Shape (n,), indices into `image_ids`.
        label: Shape (n,), indices into `class_names`.
        box: Shape (n, 4), `(x1, y1, x2, y2)` in pixels, 1-based, both ends included. Rotated boxes have shape
            (n, 8), four corners, or (n, 5), `cx cy w h radians`, on a continuous plane.
        difficult: Shape (n,). Difficult objects need not be found.
        truncated: Shape (n,). Used only to break a score down.
        crowd: Shape (n,), what COCO's rule takes for crowds. By default, the difficult objects.
        area: Shape (n,), the areas for COCO's size ranges, `nan` where that is the box's own.
        xywh: Shape (n, 4), the same boxes as a COCO file wrote them. Converting rounds their last digit, which
            decides an IoU that lies exactly on a threshold.
        attributes: Further columns of shape (n,), by name.
        image_size: Shape (images, 2), width and height, 0 where unknown.
        meta: Set by the loaders: how the files were read, and what was left out.

    Examples:
        >>> GroundTruth(["a", "b"], ["dog"], image=[0], label=[0], box=[[1, 1, 10, 10]])
        <GroundTruth: 2 images, 1 classes, 1 objects>
    """

    _COLUMNS = (*_Table._COLUMNS, "difficult", "truncated", "crowd", "area")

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
        crowd: ArrayLike | None = None,
        area: ArrayLike | None = None,
        xywh: ArrayLike | None = None,
        attributes: Mapping[str, ArrayLike] | None = None,
        image_size: ArrayLike | None = None,
        meta: Metadata = _IN_MEMORY,
    ) -> None:
        self.image_ids = checks.distinct_names("image_ids", image_ids)
        self.class_names = checks.distinct_names("class_names", class_names)
        super().__init__(image, label, box, xywh, attributes, meta)
        self.difficult = checks.flags("difficult", difficult, len(self))
        self.truncated = checks.flags("truncated", truncated, len(self))
        self.crowd = self.difficult if crowd is None else checks.flags("crowd", crowd, len(self))
        self.area: Floats | None = None if area is None else checks.numbers("area", area, (len(self),)).astype(float)
        shape = (len(self.image_ids), 2)
        self.image_size = np.zeros(shape) if image_size is None else checks.finite("image_size", image_size, shape)
        self._check_indices(self.image_ids, self.class_names)

    def __repr__(self) -> str:
        return (
            f"<GroundTruth: {len(self.image_ids):,} images, {len(self.class_names):,} classes, {len(self):,} objects>"
        )

    @property
    def in_pixels(self) -> bool:
        """False for relative boxes of images whose size is unknown. They can be matched, but not measured."""
        return not self.meta.unscaled or bool(self.image_size[self.image].all())

    def same_as(self, other: "GroundTruth") -> bool:
        """Whether both have the same images, classes and objects, in the same order.

        Args:
            other: Another ground truth.

        Returns:
            True if a score on one is a score on the other.
        """
        if self is other:
            return True
        if (self.image_ids, self.class_names) != (other.image_ids, other.class_names):
            return False
        columns = ("image", "label", "box", "corners", "difficult")
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in columns)

    def _keep_images(self, chosen: Ints) -> "GroundTruth":
        part = super()._keep_images(chosen)
        part.image_size = self.image_size[chosen]
        return part


class Detections(_Table):
    """A detector's boxes. Arrays of the right type are kept, not copied.

    Each argument is kept as an attribute of the same name, and `corners` is as in `GroundTruth`.

    Args:
        image: Shape (n,), indices into `image_ids`.
        label: Shape (n,), indices into `class_names`.
        box: As for `GroundTruth`.
        score: Shape (n,), higher is more confident. Equal scores rank in row order.
        image_ids: By default, those of the ground truth that the detections are scored against.
        class_names: The classes that the detector has; by default the ground truth's. Only these are scored.
        xywh: As for `GroundTruth`.
        attributes: Further columns of shape (n,), by name.
        meta: Set by the loaders: how the files were read, and what was left out.

    Examples:
        >>> Detections(image=[0], label=[0], box=[[1, 1, 10, 9]], score=[0.9])
        <Detections: 1 boxes>
    """

    _COLUMNS = (*_Table._COLUMNS, "score")

    def __init__(
        self,
        image: ArrayLike,
        label: ArrayLike,
        box: ArrayLike,
        score: ArrayLike,
        *,
        image_ids: Iterable[object] = (),
        class_names: Iterable[object] = (),
        xywh: ArrayLike | None = None,
        attributes: Mapping[str, ArrayLike] | None = None,
        meta: Metadata = _IN_MEMORY,
    ) -> None:
        super().__init__(image, label, box, xywh, attributes, meta)
        self.score = checks.finite("score", score, (len(self),))
        self.image_ids = checks.distinct_names("image_ids", image_ids)
        self.class_names = checks.distinct_names("class_names", class_names)
        if self.image_ids:
            checks.within("image", self.image, "image_ids", len(self.image_ids))
        if self.class_names:
            checks.within("label", self.label, "class_names", len(self.class_names))

    def __repr__(self) -> str:
        return f"<Detections: {len(self):,} boxes>"

    @staticmethod
    def concatenate(parts: Sequence["Detections"]) -> "Detections":
        """Join tables of the same images and classes.

        Args:
            parts: One table or more.

        Returns:
            A table of all their rows, in order.
        """
        whole = copy(parts[0])
        for name in whole._COLUMNS:
            own = [getattr(part, name) for part in parts]
            setattr(whole, name, None if any(column is None for column in own) else np.concatenate(own))
        shared = [name for name in whole.attributes if all(name in part.attributes for part in parts)]
        whole.attributes = {name: np.concatenate([part.attributes[name] for part in parts]) for name in shared}
        return whole


def pair(truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
    """Both tables over the same images and classes, so that their indices mean the same.

    Classes that only one side has are left out. Detections on an image that the truth lacks are an error.
    """
    for name, table, kind in (("truth", truth, GroundTruth), ("detections", detections, Detections)):
        if not isinstance(table, kind):
            raise InputError(
                f"{name} must be a {kind.__name__} table, from vocEval.load or built from arrays; "
                f"got {type(table).__name__}"
            )
    if detections.image_ids and detections.image_ids != truth.image_ids:
        numbers = _numbers_among(detections.image_ids, truth.image_ids)
        strays = [detections.image_ids[image] for image in np.unique(detections.image).tolist() if numbers[image] < 0]
        if strays:
            raise InputError(
                f"the detections have images that this ground truth lacks: {some(strays, 3)}. Load them against "
                "it, or keep its images with detections.subset(images=truth.image_ids)."
            )
        detections = detections._renumber("image", numbers)
    if truth.meta.detector_only or (detections.class_names and detections.class_names != truth.class_names):
        own = detections.class_names or truth.class_names
        detections._check_indices(truth.image_ids, own)
        shared = _numbers_among(truth.class_names, own) >= 0
        shared &= _numbers_among(truth.class_names, truth.meta.detector_only) < 0
        if not shared.any():
            raise InputError(
                f"the detections' classes ({some(own, 4)}) are none of the ground truth's "
                f"({some(truth.class_names, 4)}); rename them, or load them against it"
            )
        truth = truth.subset(classes=shared)
        detections = detections._renumber("label", _numbers_among(own, truth.class_names))
    detections._check_indices(truth.image_ids, truth.class_names)
    if len(truth) and len(detections) and (truth.corners is None) != (detections.corners is None):
        raise InputError(
            "one side has rotated boxes and the other upright ones. Give both as corners, or score the "
            "enclosing boxes with table.with_boxes(table.box)."
        )
    detections = copy(detections)
    detections.image_ids, detections.class_names = truth.image_ids, truth.class_names
    # An empty table has no shape of its own.
    if not len(detections):
        detections.corners = None if truth.corners is None else np.zeros((0, 8))
    elif not len(truth):
        truth = copy(truth)
        truth.corners = None if detections.corners is None else np.zeros((0, 8))
    return truth, detections


def _boxes_and_corners(values: ArrayLike) -> tuple[Floats, Floats | None]:
    width = checks.width(values)
    if width not in (5, 8):
        return checks.finite("box", values, (None, 4)), None
    corners = checks.finite("box", values, (None, width))
    if width == 5:
        corners = corners_from_angle(corners)
    return from_continuous(enclosing_box(corners), "xyxy"), corners


def _positions(name: str, chosen: ArrayLike, length: int) -> Ints:
    """Indices from indices, or from a boolean mask."""
    array = np.asarray(chosen)
    if array.dtype == bool:
        if array.shape != (length,):
            raise InputError(f"a mask of {name} must have shape ({length},); got {array.shape}")
        return np.flatnonzero(array)
    numbers = checks.indices(name, array, None)
    checks.within(name, numbers, name, length)
    return numbers


def _chosen(name: str, chosen: Any, names: Sequence[str]) -> Ints:
    """Indices into `names`, from names, indices or a boolean mask."""
    if not names:
        raise InputError(f"these detections do not name their {name}; build them with image_ids= and class_names=")
    values = [chosen] if isinstance(chosen, str) else list(chosen)
    if not values or not isinstance(values[0], str):
        numbers = _positions(name, values, len(names))
    else:
        numbers = _numbers_among(values, names)
        if numbers.min() < 0:
            raise InputError(f"{values[int(numbers.argmin())]!r} is not among the {name}: {some(names)}")
    return np.array(list(dict.fromkeys(numbers.tolist())), np.intp)


def _numbers_among(names: Sequence[str], known: Sequence[str]) -> Ints:
    """The index of each name among the known ones, or -1."""
    index = {name: number for number, name in enumerate(known)}
    return np.array([index.get(name, -1) for name in names], np.int32)


def _new_numbers(chosen: Ints, length: int) -> Ints:
    """For each of `length` old numbers, its position in `chosen`, or -1."""
    numbers = np.full(length, -1, np.int32)
    numbers[chosen] = np.arange(len(chosen))
    return numbers
