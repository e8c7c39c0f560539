"""Scoring in pieces, for detections that no one machine holds.

Ranking needs all of a class, so the parts that were read are regrouped into buckets of classes. Under VOC's rule
a detection's target does not depend on its rank, so each part finds its own and leaves its boxes behind. Under the
other rules the boxes travel, and a bucket is scored as on one machine.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from vocEval.core.arrays import Floats, Ints, offsets
from vocEval.core.details import MatchDetails
from vocEval.core.matching import Assignment, Targets, assign, find_targets, index_objects
from vocEval.core.overlap import ObjectIndex
from vocEval.core.protocol import Protocol
from vocEval.core.ranking import rank
from vocEval.core.settings import Settings
from vocEval.core.sorting import stable_order
from vocEval.core.tables import Detections, GroundTruth, pair


class Job:
    """What every task needs besides the ground truth.

    Args:
        settings: With the protocol settled.
        bucket: Shape (classes,), the bucket of each class.
    """

    def __init__(self, settings: Settings, bucket: Ints) -> None:
        self.settings, self.bucket = settings, bucket
        self._objects: ObjectIndex | None = None

    def objects(self, truth: GroundTruth) -> ObjectIndex:
        """The index of the objects. Each worker builds its own once, which is quicker than sending it."""
        if self._objects is None:
            self._objects = index_objects(truth, self.settings)
        return self._objects

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, (self.settings, self.bucket)


class Shard(NamedTuple):
    """Some detections, reduced to what VOC's rule needs."""

    label: Ints
    score: Floats
    targets: Targets  # with indices into these arrays


class BucketScores(NamedTuple):
    """The outcome for some classes. The others count as having no detections."""

    assignments: Sequence[Assignment]  # at each threshold
    class_metrics: Mapping[str, Floats]


def split_by_class(job: Job, truth: GroundTruth, detections: Detections) -> Mapping[int, Shard | Detections]:
    """Divide one part among the buckets, keeping the order of the rows within each class."""
    _align(truth)
    _align(detections)
    order = stable_order(detections.label)  # The search for targets is fastest class by class.
    bounds = offsets(np.bincount(job.bucket.take(detections.label)))
    spans = {number: bounds[number : number + 2] for number in np.flatnonzero(np.diff(bounds)).tolist()}
    if _needs_boxes(job.settings.protocol):
        return {number: detections.select(order[start:stop]) for number, (start, stop) in spans.items()}

    det_index, gt_index, iou = find_targets(truth, detections, order, job.settings.min_iou, index=job.objects(truth))
    shards = {}
    for number, (start, stop) in spans.items():
        rows = order[start:stop]
        own = slice(*np.searchsorted(det_index, (start, stop)))
        targets = Targets(det_index[own] - start, gt_index[own], iou[own])
        shards[number] = Shard(detections.label.take(rows), detections.score.take(rows), targets)
    return shards


def score_bucket(job: Job, truth: GroundTruth, *shards: Any) -> BucketScores:
    """Rank and assign what `split_by_class` gave for one bucket, in input order."""
    settings = job.settings
    _align(truth)
    if _needs_boxes(settings.protocol):
        return _score_boxes(truth, Detections.concatenate(shards), settings)

    label, score = np.concatenate([one.label for one in shards]), np.concatenate([one.score for one in shards])
    starts = offsets(np.array([len(shard.score) for shard in shards]))[:-1]
    by_row = Targets.concatenate(
        shard.targets._replace(det_index=shard.targets.det_index + start)
        for shard, start in zip(shards, starts, strict=True)
    )
    order, bounds = rank(score, label, len(truth.class_names))

    target_of_row = np.full(len(order), -1, np.int32)
    target_of_row[by_row.det_index] = np.arange(len(by_row.iou))
    target_of_rank = target_of_row.take(order)
    det_index = np.flatnonzero(target_of_rank >= 0)
    targets = by_row.take(target_of_rank.take(det_index))._replace(det_index=det_index)
    uncounted = settings.uncounted(truth)
    return BucketScores([assign(targets, bounds, uncounted, iou, settings.protocol) for iou in settings.thresholds], {})


def join_buckets(
    truth: GroundTruth, settings: Settings, bucket: Ints, scored: Mapping[int, BucketScores]
) -> BucketScores:
    """The outcome for all classes, from that of each bucket that has detections."""
    undetected = _score_boxes(truth, Detections([], [], [], []), settings)
    class_metrics = {name: values.copy() for name, values in undetected.class_metrics.items()}
    for number, one in scored.items():
        for name, values in one.class_metrics.items():
            class_metrics[name][bucket == number] = values[bucket == number]
    in_order = [undetected.assignments, *(scored[number].assignments for number in sorted(scored))]
    return BucketScores([_join_assignments(parts) for parts in zip(*in_order, strict=True)], class_metrics)


def _align(table: GroundTruth | Detections) -> None:
    """Arrays that came over the network may be unaligned in memory, and each `take` would then copy them whole."""
    for name, column in list(vars(table).items()):
        if isinstance(column, np.ndarray) and not column.flags.aligned:
            setattr(table, name, column.copy())


def _needs_boxes(protocol: Protocol) -> bool:
    """Whether a protocol looks at more than a detection's class, score and target."""
    extras = (protocol.max_detections, protocol.area_range, protocol.named_metrics)
    return protocol.second_choices or protocol.ties_by_image or any(extra is not None for extra in extras)


def _score_boxes(truth: GroundTruth, detections: Detections, settings: Settings) -> BucketScores:
    details = MatchDetails(*pair(truth, detections), settings)
    return BucketScores(details.assignments, details.class_metrics())


def _join_assignments(parts: Sequence[Assignment]) -> Assignment:
    """One assignment from those of consecutive runs of classes."""
    bounds = np.zeros_like(parts[0].bounds)
    moved = []
    for part in parts:
        moved.append((part.tp_index + bounds[-1], part.gt_index, part.ignored_index + bounds[-1]))
        bounds += part.bounds
    return Assignment(bounds, *map(np.concatenate, zip(*moved, strict=True)))
