"""What is in a data set, and what in it is odd though it can be scored."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vocEval.analysis.breakdown import SIZES, size_of
from vocEval.core.arrays import Flags, Ints
from vocEval.core.geometry.upright import inverted, sides
from vocEval.core.tables import Detections, GroundTruth


class Oddity(NamedTuple):
    """Rows of a table that deserve a look."""

    kind: str
    table: GroundTruth | Detections
    rows: Flags


@dataclass(frozen=True, eq=False)
class Summary:
    """Counts of a data set. The arrays have an entry for each class."""

    class_names: tuple[str, ...]
    images: int
    empty_images: int
    objects: Ints  # including the difficult ones
    difficult: Ints
    detections: Ints | None
    sizes: dict[str, int]  # objects of each size; empty if the images' sizes are unknown
    median_box: tuple[float, float] | None  # width and height
    median_image: tuple[float, float] | None

    @property
    def difficult_share(self) -> float:
        """Of all objects."""
        return float(self.difficult.sum() / max(self.objects.sum(), 1))


def summarise(truth: GroundTruth, detections: Detections | None = None) -> Summary:
    """Count images, objects and sizes."""
    classes, images = len(truth.class_names), len(truth.image_ids)
    known = truth.image_size[(truth.image_size > 0).all(axis=1)]
    measured = len(truth) > 0 and truth.in_pixels
    return Summary(
        truth.class_names,
        images,
        int((np.bincount(truth.image, minlength=images) == 0).sum()),
        np.bincount(truth.label, minlength=classes),
        np.bincount(truth.label[truth.difficult], minlength=classes),
        None if detections is None else np.bincount(detections.label, minlength=classes),
        dict(zip(SIZES, np.bincount(size_of(truth.box), minlength=3).tolist(), strict=True)) if measured else {},
        tuple(np.median(sides(truth.box), axis=1).tolist()) if measured else None,
        tuple(np.median(known, axis=0).tolist()) if len(known) else None,
    )


def oddities(truth: GroundTruth, detections: Detections | None = None) -> list[Oddity]:
    """Likely slips of labelling or of export."""
    size = truth.image_size[truth.image]
    outside = (size > 0).all(axis=1) & ((truth.box[:, 2:] > size + 1) | (truth.box[:, :2] < -1)).any(axis=1)
    columns = np.column_stack([truth.image, truth.label, truth.box])
    order = np.lexsort(columns.T)
    repeated = np.zeros(len(truth), bool)
    repeated[order[1:]] = (columns[order[1:]] == columns[order[:-1]]).all(axis=1)
    found = [
        Oddity("An object reaches outside its image. Check the box and the image's size.", truth, np.asarray(outside)),
        Oddity(
            "An object is only a pixel wide or high, perhaps a stray click.", truth, np.minimum(*sides(truth.box)) <= 1
        ),
        Oddity("An object is labelled twice with one box; only the first can be found.", truth, repeated),
    ]
    if detections is not None:
        kind = "A detection ends before it begins (x2 < x1 or y2 < y1); it is scored by the rule."
        found.append(Oddity(kind, detections, inverted(detections.box)))
    return [oddity for oddity in found if oddity.rows.any()]
