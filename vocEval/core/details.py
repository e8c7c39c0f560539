"""What lies behind a result's numbers. The analyses start from it; it is no part of the public interface."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocEval.core.ap import Envelope, envelope_of
from vocEval.core.arrays import Flags, Floats, Ints, run_starts
from vocEval.core.geometry.shapes import area
from vocEval.core.matching import (
    Assignment,
    Targets,
    assignment_of,
    find_pairs,
    find_targets,
    index_objects,
    reaches,
)
from vocEval.core.metadata import Metadata
from vocEval.core.ranking import rank, rank_by_image, rank_in_group
from vocEval.core.settings import Settings, outside
from vocEval.core.tables import Detections, GroundTruth

_CELLS = 1 << 20  # The table that counts the detections of each image and class has this size.


class ScoreDetails:
    """The assignment at each threshold, and the APs that follow from them. It holds no detections.

    Args:
        truth: What the detections were scored against.
        detections_meta: How the detections were read.
        settings: With the protocol settled.
        assignments: One for each threshold, all over the same ranking.
        class_metrics: Each class's value of the protocol's named metrics.
    """

    def __init__(
        self,
        truth: GroundTruth,
        detections_meta: Metadata,
        settings: Settings,
        assignments: Sequence[Assignment],
        class_metrics: Mapping[str, Floats] | None = None,
    ) -> None:
        self.truth = truth
        self.settings = settings
        self.assignments = tuple(assignments)
        self.class_total = max(truth.meta.class_total, len(truth.class_names))
        self.inputs = (truth.meta, detections_meta)
        self.metric = settings.headline(truth)
        self.objects = settings.objects(truth)
        self.bounds = self.assignment.bounds
        self._class_metrics = class_metrics
        self._envelope = envelope_of(assignments, self.objects)
        self._aps: dict[str, Floats] = {}

    @property
    def assignment(self) -> Assignment:
        """The assignment at the first threshold."""
        return self.assignments[0]

    def class_metrics(self) -> Mapping[str, Floats]:
        """Each class's value of the protocol's named metrics."""
        return self._class_metrics or {}

    def ap(self, metric: str | None = None) -> Floats:
        """Shape (thresholds, classes): the APs by a formula, by default the headline's."""
        metric = metric or self.metric
        if metric not in self._aps:
            ap = self._envelope.ap(metric, self.settings.protocol.levels(metric))
            self._aps[metric] = ap.reshape(len(self.assignments), len(self.objects))
        return self._aps[metric]

    def ap_if(self, assignment: Assignment, objects: Ints) -> Floats:
        """Shape (classes,): the APs by the headline's formula under another assignment and counts of objects."""
        return envelope_of([assignment], objects).ap(self.metric, self.settings.protocol.levels(self.metric))

    def ap_of_points(self, curve: Ints, tp: NDArray[Any], precision: Floats, positives: NDArray[Any]) -> Floats:
        """Shape (curves,): the APs by the headline's formula of any curves, given as for `Envelope`."""
        return Envelope(curve, tp, precision, positives).ap(self.metric, self.settings.protocol.levels(self.metric))

    def of_threshold(self, number: int) -> "ScoreDetails":
        """The details of one of the thresholds alone."""
        settings = self.settings.at(self.settings.thresholds[number])
        return ScoreDetails(self.truth, self.inputs[1], settings, [self.assignments[number]])


class Candidates:
    """The ranked detections and the objects that they may match, at any threshold from that of `settings` up.

    Attributes:
        order: The detections' rows, by class and then by rank.
        bounds: Where each class starts in `order`, and where the last one ends.
        over_cap: The detections beyond the protocol's cap, as rising indices into `order`.
        pairs: The candidates of the others, with indices into `order`: only the best, or all for second choices.
    """

    def __init__(self, truth: GroundTruth, detections: Detections, settings: Settings) -> None:
        protocol = settings.protocol
        classes = len(truth.class_names)
        self._settings = settings
        if protocol.ties_by_image:
            ids = truth.meta.coco_ids or truth.image_ids
            self.order, self.bounds = rank_by_image(detections.score, detections.label, classes, detections.image, ids)
        else:
            self.order, self.bounds = rank(detections.score, detections.label, classes)

        self.over_cap: Ints = np.zeros(0, np.intp)
        if protocol.max_detections is not None:
            self.over_cap = _beyond_cap(truth, detections, self.order, protocol.max_detections)

        find = find_pairs if protocol.second_choices else find_targets
        index = index_objects(truth, settings)
        if len(self.over_cap):
            kept = np.delete(np.arange(len(self.order)), self.over_cap)
            pairs = find(truth, detections, self.order.take(kept), settings.min_iou, index=index)
            self.pairs = pairs._replace(det_index=kept.take(pairs.det_index))
        else:
            self.pairs = find(truth, detections, self.order, settings.min_iou, index=index)

    def serve(self, settings: Settings) -> bool:
        """Whether other settings have the same ranking, and candidates that are among these."""

        def choices(one: Settings) -> tuple[object, ...]:
            protocol = one.protocol
            ranking = (protocol.ties_by_image, protocol.max_detections)
            geometry = (protocol.continuous, one.difficult == "crowd", one.difficult == "dropped")
            return (*ranking, *geometry, protocol.second_choices)

        return settings.min_iou >= self._settings.min_iou and choices(settings) == choices(self._settings)


class MatchDetails(ScoreDetails):
    """Two paired tables, matched at each threshold.

    Attributes:
        uncounted: Shape (objects,), those that need not be found.
        crowd: Shape (objects,), those that the protocol treats as crowds.
        matched: Shape (thresholds, pairs), which of the candidate pairs are matched.
        order: As in `Candidates`, and so are `bounds`, `over_cap` and `pairs`.
    """

    def __init__(
        self, truth: GroundTruth, detections: Detections, settings: Settings, candidates: Candidates | None = None
    ) -> None:
        if candidates is None or not candidates.serve(settings):
            candidates = Candidates(truth, detections, settings)
        self.detections, self.candidates = detections, candidates
        self.order, self.over_cap, self.pairs = candidates.order, candidates.over_cap, candidates.pairs
        self.uncounted = settings.uncounted(truth)
        self.crowd = truth.crowd if settings.difficult == "crowd" else np.zeros(len(truth), bool)

        protocol = settings.protocol
        self._enough = np.array([reaches(self.pairs.iou, threshold, protocol) for threshold in settings.thresholds])
        self._reusable = settings.exempt(truth)
        self.matched = protocol.matcher(self.pairs, self._enough, self.uncounted, self._reusable)
        assignments = [assignment_of(self.pairs, row, candidates.bounds, self.uncounted) for row in self.matched]

        never_false = self.over_cap
        if protocol.area_range is not None:
            odd_size = outside(self.detection_area, protocol.area_range)
            if odd_size.any():
                is_never_false = odd_size.take(self.order)
                is_never_false[self.over_cap] = True
                never_false = np.flatnonzero(is_never_false)
        if len(never_false):
            assignments = [_ignore_false(assignment, never_false) for assignment in assignments]
        super().__init__(truth, detections.meta, settings, assignments)

    @cached_property
    def detection_area(self) -> Floats:
        """The detections' areas, by row."""
        return area(self.detections)

    @cached_property
    def targets(self) -> Targets:
        """Each ranked detection's best candidate. With second choices, it may have matched another object."""
        return self.pairs.take(run_starts(self.pairs.det_index))

    def class_metrics(self) -> Mapping[str, Floats]:
        """Each class's value of the protocol's named metrics, which are defined for its own thresholds only."""
        protocol = self.settings.protocol
        if self._class_metrics is None and protocol.named_metrics and self.settings.thresholds == protocol.thresholds:
            self._class_metrics = protocol.named_metrics(self)
        return super().class_metrics()

    def ranked_scores(self) -> Floats:
        """The detections' scores, by class and then by rank."""
        return self.detections.score.take(self.order)

    def matched_if(self, uncounted: Flags) -> Flags:
        """Shape (thresholds, pairs): which pairs would match if other objects were the uncounted ones."""
        # Another order of preference needs a detection with two candidates that do not change alike.
        # Only the pairs of its image are matched again.
        det_index, gt_index, _ = self.pairs
        changes = np.subtract(uncounted, self.uncounted, dtype=np.int8).take(gt_index)
        reordered = np.flatnonzero((det_index[1:] == det_index[:-1]) & (changes[1:] != changes[:-1]))
        if not len(reordered):
            return self.matched
        image = self.truth.image.take(gt_index)
        is_reordered = np.zeros(len(self.truth.image_ids), bool)
        is_reordered[image[reordered]] = True
        again = np.flatnonzero(is_reordered.take(image))
        # At the higher thresholds, such a detection has often lost its second candidate.
        thresholds = np.flatnonzero(self._enough[:, reordered + 1].any(axis=1))
        matched = self.matched.copy()
        cells = np.ix_(thresholds, again)
        matched[cells] = self.settings.protocol.matcher(
            self.pairs.take(again), self._enough[cells], uncounted, self._reusable
        )
        return matched


def _beyond_cap(truth: GroundTruth, detections: Detections, order: Ints, cap: int) -> Ints:
    """The detections that `cap` others of their image and class outrank, as rising indices into `order`."""
    # Few groups are that full. Counting in a table of bounded size, where groups may share a cell, finds them all.
    group = truth.group(detections.label, detections.image)
    cell = group & (_CELLS - 1)
    too_full = np.bincount(cell) > cap
    if not too_full.any():
        return np.zeros(0, np.intp)
    det_index = np.flatnonzero(too_full.take(cell).take(order))
    return det_index[rank_in_group(group.take(order.take(det_index))) >= cap]


def _ignore_false(assignment: Assignment, det_index: Ints) -> Assignment:
    """The assignment with some detections ignored, unless they are true positives."""
    ignored = np.zeros(assignment.bounds[-1], bool)
    ignored[det_index] = True
    ignored[assignment.tp_index] = False
    ignored[assignment.ignored_index] = False
    more = det_index.compress(ignored.take(det_index))
    return assignment._replace(ignored_index=np.sort(np.concatenate([assignment.ignored_index, more])))
