"""What a table remembers about the files that it came from."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Count(NamedTuple):
    """Some files, images, rows or columns of the input that are left out, and why.

    Attributes:
        unit: `files`, `images`, `rows` or `columns`.
        reason: A code, such as `outside_set`.
        number: How many there are.
        text: What follows the number in a sentence, such as `detections on images outside the set`.
        examples: The first few, where they have names.

    Examples:
        >>> from vocEval import load
        >>> truth, _ = load("fixtures/VOCdevkit", "fixtures/results/steady", only=["car"])
        >>> [(count.unit, count.reason) for count in truth.meta.left_out if count.unit == "rows"]
        [('rows', 'other_class')]
    """

    unit: str
    reason: str
    number: int
    text: str
    examples: tuple[str, ...] = ()


class Metadata(NamedTuple):
    """Where a table came from, as its `meta`. A table built in memory has the defaults.

    Attributes:
        path: The file or folder that was read.
        reading: How it was read, in words.
        warnings: What deserves a look.
        files: How many files were read.
        rows: How many rows those files have. Each is in the table, or is counted in `left_out`.
        left_out: What was not read or is not scored, by reason.
        year: The year that a folder such as `VOC2007` names.
        split: The image set; None for all the images.
        protocol: The protocol that belongs to the format, such as `dota`.
        class_total: How many classes there were before some were left out.
        class_ids: The class that each numeric id of a detector stands for, if their order is known.
        category_ids: The class of each category id of a COCO data set.
        coco_ids: A COCO data set's own id for each image.
        rename: The new name of each class that was renamed.
        written_classes: The data set's classes as its files name them.
        skipped_classes: The data set's classes that are not scored.
        detector_only: The table's classes that only the detector's class list has. They are never scored.
        other_classes: For detections, how many were of each class that the ground truth lacks.
        continuous: Whether the files had the boxes on a continuous plane, and not in the devkit's frame.
        unscaled: Whether the boxes were relative. Where an image's size is unknown, they still are.
        boxes: `rotated` or `upright`, if that was asked for.
        keypoints: How many numbers follow the box in the rows of a pose data set.
        image_set: The file that lists the images.
        listing: If that file lists an image again: for each of its lines, the image's index in `catalog`.
        catalog: For the loaders: all the images of the data set, with their files and sets.
        catalog_index: Where each of the table's images stands in `catalog`.

    Examples:
        >>> from vocEval import load_ground_truth
        >>> meta = load_ground_truth("fixtures/VOCdevkit").meta
        >>> meta.year, meta.split
        (2007, 'test')
    """

    path: str = ""
    reading: str = ""
    warnings: tuple[str, ...] = ()
    files: int = 0
    rows: int = 0
    left_out: tuple[Count, ...] = ()
    year: int | None = None
    split: str | None = None
    protocol: str | None = None
    class_total: int = 0
    class_ids: Mapping[int, str] | None = None
    category_ids: Mapping[int, str] | None = None
    coco_ids: tuple[str, ...] | None = None
    rename: Mapping[str, str] = {}
    written_classes: tuple[str, ...] = ()
    skipped_classes: tuple[str, ...] = ()
    detector_only: tuple[str, ...] = ()
    other_classes: Mapping[str, int] = {}
    continuous: bool = False
    unscaled: bool = False
    boxes: str | None = None
    keypoints: int = 0
    image_set: str = ""
    listing: tuple[int, ...] = ()
    catalog: Any = None
    catalog_index: Sequence[int] = ()

    def __repr__(self) -> str:
        return f"<Metadata: {self.reading or 'built in memory'}>"


def of_images(meta: Metadata, chosen: Sequence[int]) -> Metadata:
    """The metadata of a table that keeps only these images."""
    coco_ids = None if meta.coco_ids is None else tuple(meta.coco_ids[image] for image in chosen)
    index = [meta.catalog_index[image] for image in chosen] if meta.catalog is not None else ()
    return meta._replace(coco_ids=coco_ids, catalog_index=index, listing=())


def of_classes(meta: Metadata, before: Sequence[str], kept: Sequence[str]) -> Metadata:
    """The metadata of a table that keeps only some of its classes."""
    gone = set(before) - set(kept) - set(meta.detector_only)
    return meta._replace(
        class_total=max(meta.class_total, len(set(before) - set(meta.detector_only))),
        skipped_classes=meta.skipped_classes + tuple(name for name in before if name in gone),
        detector_only=tuple(name for name in kept if name in meta.detector_only),
    )


def renamed(meta: Metadata, names: Mapping[str, str], merged: int) -> Metadata:
    """The metadata of a table whose classes were renamed, with `merged` fewer classes as a result."""
    earlier = {old: names.get(new, new) for old, new in meta.rename.items()}
    return meta._replace(
        rename={**names, **earlier},
        detector_only=tuple(name for name in meta.detector_only if name not in names),
        class_total=max(meta.class_total - merged, 0),
    )
