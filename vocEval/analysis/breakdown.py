"""AP by IoU threshold, and by the objects' size, shape and truncation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vocEval.core.arrays import Floats, Ints, defined_mean
from vocEval.core.evaluation import Evaluation
from vocEval.core.geometry.upright import area, sides
from vocEval.core.matching import Assignment, reaches

IOU_STEPS = tuple(step / 100 for step in range(50, 100, 5))
SIZES = ("small", "medium", "large")
SHAPES = ("tall", "square", "wide")


@dataclass(frozen=True, eq=False)
class Breakdown:
    """The headline AP under several conditions."""

    by: str
    groups: tuple[str, ...]
    objects: Ints  # shape (groups,)
    ap: Floats  # shape (groups, classes)

    @property
    def map(self) -> Floats:
        """Shape (groups,): the mean over the classes that have objects in the group."""
        return defined_mean(self.ap)

    @property
    def mean(self) -> float:
        """The mean over the groups."""
        return float(defined_mean(self.map))


def by_iou(result: Evaluation, steps: Sequence[float] = IOU_STEPS) -> Breakdown:
    """AP at each IoU threshold, from the one overlap pass."""
    lowest = result.at(min(steps))
    ap = np.array([lowest.at(step).class_ap for step in steps])
    return Breakdown("IoU", tuple(f"{step:.2f}" for step in steps), np.full(len(steps), result.objects.sum()), ap)


def size_of(box: Floats) -> Ints:
    """Indices into SIZES, with COCO's limits of 32 x 32 and 96 x 96 pixels."""
    with np.errstate(all="ignore"):
        pixels = area(box)
    return np.add(pixels >= 32**2, pixels >= 96**2, dtype=np.int8)


def shape_of(box: Floats) -> Ints:
    """Indices into SHAPES: tall or wide from 3 to 2."""
    with np.errstate(all="ignore"):
        width, height = sides(box)
        return np.add(3 * width > 2 * height, 2 * width >= 3 * height, dtype=np.int8)


def by_size(result: Evaluation) -> Breakdown | None:
    """AP on small, medium and large objects; None if their sizes in pixels are unknown."""
    if not result.truth.in_pixels:
        return None
    return _by_group(result, "size", SIZES, size_of(result.truth.box), size_of(result.detections.box))


def by_shape(result: Evaluation) -> Breakdown | None:
    """AP on tall, roughly square and wide objects; None if their sizes in pixels are unknown."""
    if not result.truth.in_pixels:
        return None
    return _by_group(result, "shape", SHAPES, shape_of(result.truth.box), shape_of(result.detections.box))


def by_truncation(result: Evaluation) -> Breakdown:
    """AP on whole and on truncated objects. A stray detection is neither, and counts against both."""
    strays = np.full(len(result.detections), -1, np.int8)
    return _by_group(result, "truncation", ("whole", "truncated"), result.truth.truncated.astype(np.int8), strays)


def _by_group(result: Evaluation, by: str, groups: tuple[str, ...], of_object: Ints, of_detection: Ints) -> Breakdown:
    """A detection belongs to the group of the object that it matches, else to its own; -1 is every group."""
    order, bounds, (place, target, overlap), _ = result.matches
    group = of_detection.take(order)
    matched = reaches(overlap, result.iou, result.settings.protocol)
    group[place[matched]] = of_object[target[matched]]
    _, hits, found, ignored = result.assignment

    aps, totals = [], []
    for number in range(len(groups)):
        left_out = (group != number) & (group >= 0)
        left_out[ignored] = True
        own = of_object[found] == number
        objects = np.bincount(result.truth.label[(of_object == number) & ~result.uncounted], minlength=len(result))
        aps.append(result.ap_if(Assignment(bounds, hits[own], found[own], np.flatnonzero(left_out)), objects))
        totals.append(objects.sum())
    return Breakdown(by, groups, np.array(totals), np.array(aps))
