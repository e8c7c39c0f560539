"""What should be fixed first? The kinds of error of TIDE (Bolya et al., 2020), on VOC matching."""

from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, defined_mean
from vocEval.core.evaluation import Evaluation
from vocEval.core.matching import Assignment, find_targets, reaches
from vocEval.core.ranking import rank

NEAR = 0.1  # the IoU below which a detection has nothing to do with an object


class Verdict(IntEnum):
    """What became of a detection or an object."""

    duplicate = 0
    badly_placed = 1
    wrong_class = 2
    both = 3
    background = 4
    missed = 5
    hit = 6
    ignored = 7


FALSE_POSITIVES = (Verdict.duplicate, Verdict.badly_placed, Verdict.wrong_class, Verdict.both, Verdict.background)
KINDS = (*FALSE_POSITIVES, Verdict.missed)


class ErrorKind(NamedTuple):
    """How common a kind of error is, and what fixing it alone would add to the headline."""

    errors: int
    gain: float
    class_errors: Ints
    class_gain: Floats  # in each class's AP


@dataclass(frozen=True, eq=False)
class ErrorKinds:
    """The verdict on every detection and object, by their rows, and the totals of each kind."""

    kinds: dict[str, ErrorKind]
    verdict: Ints  # of each detection
    aim: Ints  # the object that explains each detection's verdict, or -1
    overlap: Floats  # the IoU with that object
    fate: Ints  # of each object: hit, ignored, missed, or the kind of the best detection that aimed at it
    taken_by: Ints  # the detection that explains each object's fate, or -1

    @property
    def false(self) -> Flags:
        """Which detections are false positives."""
        result: Flags = (self.verdict != Verdict.hit) & (self.verdict != Verdict.ignored)
        return result


def error_kinds(result: Evaluation) -> ErrorKinds:
    """Sort the false positives and the objects that were not found, and score each fix."""
    truth, detections = result.truth, result.detections
    order = result.matches.order
    verdict, aim, overlap = _judge_detections(result)

    fate = np.where(result.uncounted, Verdict.ignored, Verdict.missed).astype(np.int8)
    taken_by = np.full(len(truth), -1)
    fate[result.assignment.gt_index], taken_by[result.assignment.gt_index] = (
        Verdict.hit,
        order[result.assignment.tp_index],
    )
    open_objects = fate == Verdict.missed
    near = np.flatnonzero((verdict == Verdict.badly_placed) | (verdict == Verdict.wrong_class))
    near = near[open_objects[aim[near]]]
    near = near[rank(detections.score[near])[0]]
    best = _first_for_each(near, aim)
    fate[aim[best]], taken_by[aim[best]] = verdict[best], best

    before, ranked = result.class_ap, verdict.take(order)
    kinds = {}
    for kind in KINDS:
        if kind == Verdict.missed:
            counts = np.bincount(truth.label[fate == kind], minlength=len(result))
            after = result.ap_if(result.assignment, result.objects - counts)
            after[(counts > 0) & (counts == result.objects)] = 1  # such a class must not drop out of the mean
        else:
            counts = np.diff(np.searchsorted(np.flatnonzero(ranked == kind), result.matches.bounds))
            after = _ap_when_fixed(
                result, verdict, ranked, kind, _first_for_each(near[verdict[near] == kind], aim), aim
            )
        gain = float(defined_mean(after) - result.map)
        kinds[kind.name] = ErrorKind(int(counts.sum()), gain, counts, after - before)
    return ErrorKinds(kinds, verdict, aim, overlap, fate, taken_by)


def _judge_detections(result: Evaluation) -> tuple[Ints, Ints, Floats]:
    order, iou, protocol = result.matches.order, result.iou, result.settings.protocol
    search = partial(find_targets, result.truth, result.detections, min_iou=min(iou, NEAR))
    verdict = np.full(len(order), Verdict.background, np.int8)
    aim, overlap = np.full(len(order), -1, np.int32), np.zeros(len(order))

    def explain(rows: Ints, target: Ints, value: Floats, enough: Verdict, short: Verdict) -> None:
        matched = reaches(value, iou, protocol)
        kept = np.flatnonzero(matched | (value >= NEAR))
        rows = rows.take(kept)
        verdict[rows] = np.where(matched.take(kept), np.int8(enough), np.int8(short))
        aim[rows], overlap[rows] = target.take(kept), value.take(kept)

    place, target, value = search(order)
    explain(order.take(place), target, value, Verdict.duplicate, Verdict.badly_placed)
    verdict[order[result.assignment.tp_index]], verdict[order[result.assignment.ignored_index]] = (
        Verdict.hit,
        Verdict.ignored,
    )
    # The rest are far from every object of their own class, so any that they are near is of another.
    rest = np.flatnonzero(verdict == Verdict.background)
    place, target, value = search(rest, by_class=False)
    explain(rest.take(place), target, value, Verdict.wrong_class, Verdict.both)
    return verdict, aim, overlap


def _first_for_each(rows: Ints, aim: Ints) -> Ints:
    """Of detections by falling score, the first that aims at each object."""
    return rows[np.unique(aim[rows], return_index=True)[1]]


def _ap_when_fixed(result: Evaluation, verdict: Ints, ranked: Ints, kind: Verdict, promoted: Ints, aim: Ints) -> Floats:
    """The APs when `promoted` become hits on their objects, and the kind's other detections are removed."""
    order, bounds = result.matches[:2]
    if len(promoted):
        if kind == Verdict.wrong_class:
            label = result.detections.label.copy()
            label[promoted] = result.truth.label[aim[promoted]]
            order, bounds = rank(result.detections.score, label, len(result))
        fixed = verdict.copy()
        fixed[promoted] = Verdict.hit
        ranked = fixed.take(order)
    hits = np.flatnonzero(ranked == Verdict.hit)
    removed: Flags = (ranked == kind) | (ranked == Verdict.ignored)
    return result.ap_if(Assignment(bounds, hits, aim[order[hits]], np.flatnonzero(removed)), result.objects)
