"""The matching rule in pieces, for detections that no one machine holds.

Targets do not depend on rank, so any part of the detections can find its own. Ranking needs all of a
class, so the parts are then regrouped by class, with their boxes left behind.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Floats, Ints, offsets
from vocEval.core.matching import Assignment, Targets, assign, find_targets
from vocEval.core.overlap import ObjectIndex
from vocEval.core.ranking import rank
from vocEval.core.settings import Settings
from vocEval.core.tables import Detections, GroundTruth


class Shard(NamedTuple):
    """Some detections, reduced to what their ranking and their verdicts need."""

    label: Ints
    score: Floats
    targets: Targets  # with places in these arrays


def split_by_class(
    truth: GroundTruth, index: ObjectIndex, detections: Detections, bucket: Ints, min_iou: float
) -> dict[int, Shard]:
    """Find the targets of one part, and divide it among the buckets that `bucket` gives each class."""
    of_row = bucket.take(detections.label)
    order = np.argsort(of_row, kind="stable")
    bounds = offsets(np.bincount(of_row))
    place, target, overlap = find_targets(truth, detections, order, min_iou, index=index)
    shares = {}
    for number in np.flatnonzero(np.diff(bounds)).tolist():
        start, stop = bounds[number : number + 2]
        rows, own = order[start:stop], slice(*np.searchsorted(place, (start, stop)))
        targets = Targets(place[own] - start, target[own], overlap[own])
        shares[number] = Shard(detections.label.take(rows), detections.score.take(rows), targets)
    return shares


def assign_bucket(truth: GroundTruth, shares: Sequence[Shard], settings: Sequence[Settings]) -> list[Assignment]:
    """The verdicts under each of the settings, from all the shares of some classes in input order."""
    label, score = np.concatenate([one.label for one in shares]), np.concatenate([one.score for one in shares])
    starts = offsets(np.array([len(share.score) for share in shares]))
    moved = [
        share.targets._replace(det_index=share.targets.det_index + start)
        for share, start in zip(shares, starts, strict=False)
    ]
    row, target, overlap = map(np.concatenate, zip(*moved, strict=True))

    order, bounds = rank(score, label, len(truth.class_names))
    number = np.full(len(order), -1)
    number[row] = np.arange(len(row))
    number = number.take(order)
    place = np.flatnonzero(number >= 0)
    targets = Targets(place, target[number[place]], overlap[number[place]])
    return [assign(targets, bounds, one.uncounted(truth), one.iou, one.protocol) for one in settings]


def join_buckets(buckets: Sequence[Assignment], classes: int) -> Assignment:
    """The verdicts of all classes, from buckets of consecutive classes in order."""
    bounds, none = np.zeros(classes + 1, np.int64), np.zeros(0, np.int64)
    parts = [(none, none, none)]
    for bucket in buckets:
        parts.append((bucket.tp_index + bounds[-1], bucket.gt_index, bucket.ignored_index + bounds[-1]))
        bounds += bucket.bounds
    return Assignment(bounds, *map(np.concatenate, zip(*parts, strict=True)))
