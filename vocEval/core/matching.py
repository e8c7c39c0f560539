"""The matching rule: rank the detections, give each a target, then assign them at a threshold.

A detection's target does not depend on what is already matched, so `match` runs once and serves
every higher threshold, protocol and resampling. Most detections match no object; only the others are listed.
"""

from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, blocks, in_threads
from vocEval.core.overlap import ObjectIndex
from vocEval.core.protocol import Protocol
from vocEval.core.ranking import rank
from vocEval.core.tables import Detections, GroundTruth

_SEARCHED = 1 << 17  # detections at a time; on fewer, threads lose more at the interpreter lock than they gain


class Targets(NamedTuple):
    """The detections that overlap an object, each with the object that it overlaps most."""

    det_index: Ints  # rising, in some order of the detections
    gt_index: Ints  # the object's row
    iou: Floats


class Matches(NamedTuple):
    """Ranked detections and their targets."""

    order: Ints  # the detections' rows, by class and then by rank
    bounds: Ints  # where each class starts in `order`, and where the last ends
    targets: Targets  # with places in `order`
    min_iou: float  # overlaps below this are not listed


class Assignment(NamedTuple):
    """Which ranked detections are true positives or ignored. All others are false positives."""

    bounds: Ints  # as in `Matches`
    tp_index: Ints  # the rising places of the true positives
    gt_index: Ints  # the object that each of them found
    ignored_index: Ints  # the rising places of the detections on difficult objects

    def flags(self) -> tuple[Flags, Flags]:
        """Which ranked detections are true positives, and which are false ones."""
        return true_and_false(int(self.bounds[-1]), self.tp_index, self.ignored_index)


def true_and_false(detections: int, hits: Ints, ignored: Ints) -> tuple[Flags, Flags]:
    """Which of some ranked detections are true positives, and which are false ones."""
    true = np.zeros(detections, bool)
    true[hits] = True
    false = ~true
    false[ignored] = False
    return true, false


def match(truth: GroundTruth, detections: Detections, min_iou: float) -> Matches:
    """Rank the detections of each class and find their targets, for thresholds from `min_iou` up."""
    order, bounds = rank(detections.score, detections.label, len(truth.class_names))
    return Matches(order, bounds, find_targets(truth, detections, order, min_iou), min_iou)


def index_objects(truth: GroundTruth, *, by_class: bool = True) -> ObjectIndex:
    """The objects, grouped by class and image or by image alone."""
    return ObjectIndex(truth.group(truth.label, truth.image) if by_class else truth.image, truth.box)


def find_targets(
    truth: GroundTruth,
    detections: Detections,
    rows: Ints,
    min_iou: float,
    *,
    by_class: bool = True,
    index: ObjectIndex | None = None,
) -> Targets:
    """The targets of the detections `rows`, among the objects of their class or among all."""
    objects = index or index_objects(truth, by_class=by_class)

    def search(block: slice) -> tuple[Ints, Ints, Floats]:
        part = rows[block]
        group = detections.image.take(part)
        if by_class:
            group = truth.group(detections.label.take(part), group)
        place, target, overlap = objects.best(group, detections.box, part, min_iou)
        return place + block.start, target, overlap

    return Targets(*map(np.concatenate, zip(*in_threads(search, blocks(len(rows), _SEARCHED)), strict=True)))


def reaches(overlap: Floats, threshold: float, protocol: Protocol) -> Flags:
    """Which overlaps are enough for a match."""
    return overlap > threshold if protocol.strict else overlap >= threshold


def assign(targets: Targets, bounds: Ints, difficult: Flags, threshold: float, protocol: Protocol) -> Assignment:
    """Judge ranked detections: the first to claim an object is a hit, unless the object is difficult."""
    enough = np.flatnonzero(reaches(targets.iou, threshold, protocol))
    place, target = targets.det_index.take(enough), targets.gt_index.take(enough)
    first = np.full(len(difficult), bounds[-1])
    np.minimum.at(first, target, place)
    ignored = difficult.take(target)
    hit = np.flatnonzero((first.take(target) == place) & ~ignored)
    return Assignment(bounds, place.take(hit), target.take(hit), place.compress(ignored))
