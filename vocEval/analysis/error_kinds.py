"""What should be fixed first? The kinds of error of TIDE (Bolya et al., 2020), on the protocol's own matching."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, defined_mean, run_starts
from vocEval.core.evaluation import Evaluation
from vocEval.core.matching import Assignment, Targets, find_pairs, find_targets, index_objects, reaches
from vocEval.core.ranking import rank

BACKGROUND_IOU = 0.1  # Below this, a detection has nothing to do with an object.


class Outcome(IntEnum):
    """What became of a detection or an object: one of the six kinds of error, a hit, or ignored.

    Examples:
        >>> Outcome(1).name
        'badly_placed'
    """

    duplicate = 0
    badly_placed = 1
    wrong_class = 2
    both = 3
    background = 4
    missed = 5
    hit = 6
    ignored = 7


FALSE_POSITIVES = (Outcome.duplicate, Outcome.badly_placed, Outcome.wrong_class, Outcome.both, Outcome.background)
KINDS = (*FALSE_POSITIVES, Outcome.missed)
TIDE_NAMES = {
    "duplicate": "Dupe",
    "badly_placed": "Loc",
    "wrong_class": "Cls",
    "both": "Both",
    "background": "Bkg",
    "missed": "Miss",
}


class ErrorKind(NamedTuple):
    """How common a kind of error is, and what fixing it alone would gain.

    Attributes:
        errors: How many there are, at any score.
        gain: The rise in mAP at the result's first IoU threshold.
        class_errors: Shape (classes,), the errors by the class of the detection, or of the missed object.
        class_gain: Shape (classes,), the rise in each class's AP.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> vocEval.analyze(result).errors.kinds["duplicate"].errors
        111
    """

    errors: int
    gain: float
    class_errors: Ints
    class_gain: Floats


@dataclass(frozen=True, eq=False)
class ErrorKinds:
    """The totals of each kind of error, and the outcome of every box, at the result's first IoU threshold.

    The arrays follow the rows of `result.detections` and `result.truth`.

    Attributes:
        kinds: The totals of `duplicate`, `badly_placed`, `wrong_class`, `both`, `background` and `missed`.
        det_outcome: Shape (detections,), values of `Outcome`.
        gt_index: Shape (detections,), the object that explains each detection's outcome, or -1.
        iou: Shape (detections,), the overlap with that object, or 0.
        gt_outcome: Shape (objects,): hit, ignored, missed, or the outcome of the detection that nearly found it.
        det_index: Shape (objects,), the detection that explains each object's outcome, or -1.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> errors = vocEval.analyze(result).errors
        >>> result.truth.select(errors.gt_outcome == vocEval.Outcome.missed)
        <GroundTruth: 100 images, 7 classes, 18 objects>
    """

    kinds: dict[str, ErrorKind]
    det_outcome: Ints
    gt_index: Ints
    iou: Floats
    gt_outcome: Ints
    det_index: Ints

    @property
    def false_positive(self) -> Flags:
        """Shape (detections,): which detections are false positives."""
        false: Flags = (self.det_outcome != Outcome.hit) & (self.det_outcome != Outcome.ignored)
        return false


def error_kinds(result: Evaluation) -> ErrorKinds:
    """Sort the false positives and the objects that were not found, and score each fix."""
    det_outcome, gt_index, iou = _detection_outcomes(result)
    gt_outcome, det_index = _object_outcomes(result, det_outcome, gt_index)

    details, truth = result.details, result.truth
    before = details.ap()[0]
    ranked_outcome = det_outcome.take(details.order)
    kinds = {}
    for kind in KINDS:
        if kind == Outcome.missed:
            counts = np.bincount(truth.label[gt_outcome == kind], minlength=len(result))
            after = details.ap_if(details.assignment, details.objects - counts)
            # A class that has nothing left to find must not drop out of the mean.
            after[(counts > 0) & (counts == details.objects)] = 1
        else:
            counts = np.diff(np.searchsorted(np.flatnonzero(ranked_outcome == kind), details.bounds))
            after = _ap_when_fixed(result, kind, det_outcome, gt_index, promoted=det_index[gt_outcome == kind])
        gain = float(defined_mean(after) - defined_mean(before))
        kinds[kind.name] = ErrorKind(int(counts.sum()), gain, counts, after - before)
    return ErrorKinds(kinds, det_outcome, gt_index, iou, gt_outcome, det_index)


class _CountedObjects:
    """Finds overlaps with the objects that count. As in TIDE, the others explain no error.

    The pairs that it returns have rows of the result's two tables.
    """

    def __init__(self, result: Evaluation) -> None:
        self._rows = np.flatnonzero(~result.details.uncounted)
        self._truth = result.truth.select(self._rows)
        self._detections = result.detections
        self._by_class = index_objects(self._truth, result.details.settings)
        self._by_image = index_objects(self._truth, result.details.settings, by_class=False)

    def best_of_own_class(self, rows: Ints, min_iou: float) -> Targets:
        pairs = find_targets(self._truth, self._detections, rows, min_iou, index=self._by_class)
        return self._with_rows(pairs, rows)

    def best_of_any_class(self, rows: Ints, min_iou: float) -> Targets:
        pairs = find_targets(self._truth, self._detections, rows, min_iou, by_class=False, index=self._by_image)
        return self._with_rows(pairs, rows)

    def best_of_other_classes(self, rows: Ints, min_iou: float) -> Targets:
        pairs = find_pairs(self._truth, self._detections, rows, min_iou, by_class=False, index=self._by_image)
        is_other = self._truth.label[pairs.gt_index] != self._detections.label[rows[pairs.det_index]]
        pairs = pairs.take(np.flatnonzero(is_other))
        return self._with_rows(pairs.take(run_starts(pairs.det_index)), rows)

    def _with_rows(self, pairs: Targets, rows: Ints) -> Targets:
        return Targets(rows.take(pairs.det_index), self._rows.take(pairs.gt_index), pairs.iou)


def _detection_outcomes(result: Evaluation) -> tuple[Ints, Ints, Floats]:
    """Each detection's outcome, the object that explains it, and their IoU.

    A false positive is the first of these that fits: badly placed, wrong class, duplicate, background, both.
    """
    details = result.details
    count = len(result.detections)
    protocol, order = details.settings.protocol, details.order
    outcome = np.full(count, Outcome.background, np.int8)
    gt_index = np.full(count, -1, np.int32)
    iou = np.zeros(count)

    def explain(pairs: Targets, where: Flags, kind: Outcome) -> None:
        rows = pairs.det_index[where]
        outcome[rows] = kind
        gt_index[rows] = pairs.gt_index[where]
        iou[rows] = pairs.iou[where]

    matches = details.pairs.take(np.flatnonzero(details.matched[0]))
    matches = matches._replace(det_index=order.take(matches.det_index))
    outcome[order.take(details.assignment.ignored_index)] = Outcome.ignored
    explain(matches, details.uncounted[matches.gt_index], Outcome.ignored)
    explain(matches, ~details.uncounted[matches.gt_index], Outcome.hit)

    objects = _CountedObjects(result)
    cutoff = protocol.cutoff(result.iou)
    min_iou = min(cutoff, BACKGROUND_IOU)
    own = objects.best_of_own_class(np.flatnonzero(outcome == Outcome.background), min_iou)
    explain(own, reaches(own.iou, result.iou, protocol), Outcome.duplicate)
    # TIDE includes both ends, so a second box exactly at the threshold is badly placed and no duplicate.
    explain(own, (own.iou >= BACKGROUND_IOU) & (own.iou <= cutoff), Outcome.badly_placed)

    other = objects.best_of_other_classes(np.flatnonzero(outcome == Outcome.duplicate), cutoff)
    explain(other, reaches(other.iou, result.iou, protocol), Outcome.wrong_class)

    # The rest are far from every object of their own class, so any that they are near is of another.
    other = objects.best_of_any_class(np.flatnonzero(outcome == Outcome.background), min_iou)
    explain(other, other.iou > BACKGROUND_IOU, Outcome.both)
    explain(other, reaches(other.iou, result.iou, protocol), Outcome.wrong_class)
    return outcome, gt_index, iou


def _object_outcomes(result: Evaluation, det_outcome: Ints, gt_index: Ints) -> tuple[Ints, Ints]:
    """Each object's outcome, and the detection that explains it."""
    details, assignment = result.details, result.details.assignment
    outcome = np.where(details.uncounted, Outcome.ignored, Outcome.missed).astype(np.int8)
    det_index = np.full(len(outcome), -1)
    outcome[assignment.gt_index] = Outcome.hit
    det_index[assignment.gt_index] = details.order.take(assignment.tp_index)

    # An object is not missed if a detection would find it with a better box or class. The most confident stands for it.
    rows = np.flatnonzero((det_outcome == Outcome.badly_placed) | (det_outcome == Outcome.wrong_class))
    rows = rows[outcome[gt_index[rows]] == Outcome.missed]
    rows = rows[rank(result.detections.score[rows])[0]]
    nearly_found, first = np.unique(gt_index[rows], return_index=True)
    outcome[nearly_found] = det_outcome[rows[first]]
    det_index[nearly_found] = rows[first]
    return outcome, det_index


def _ap_when_fixed(result: Evaluation, kind: Outcome, det_outcome: Ints, gt_index: Ints, promoted: Ints) -> Floats:
    """The APs when the detections `promoted` become hits on their objects, and the others of the kind are removed."""
    details = result.details
    order, bounds = details.order, details.bounds
    if kind == Outcome.wrong_class and len(promoted):
        label = result.detections.label.copy()
        label[promoted] = result.truth.label[gt_index[promoted]]
        # Ranking the ranked rows again keeps the protocol's order of ties.
        new_order, bounds = rank(details.ranked_scores(), label.take(order), len(result))
        order = order.take(new_order)
    outcome = det_outcome.copy()
    outcome[promoted] = Outcome.hit
    outcome = outcome.take(order)
    tp_index = np.flatnonzero(outcome == Outcome.hit)
    removed = np.flatnonzero((outcome == kind) | (outcome == Outcome.ignored))
    return details.ap_if(Assignment(bounds, tp_index, gt_index[order[tp_index]], removed), details.objects)
