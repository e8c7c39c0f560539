"""Which mistakes to show: the most confident false positives, and the largest objects that were not found."""

from typing import NamedTuple

import numpy as np

from vocEval.analysis.error_kinds import Verdict
from vocEval.analysis.explanation import Explanation
from vocEval.analysis.images import found_at
from vocEval.core.arrays import Flags, Floats, Ints, spans
from vocEval.core.geometry.upright import area
from vocEval.core.ranking import rank

_HEAD = 8  # of each kind, before the classes take turns


class Example(NamedTuple):
    """A detection, an object, or a detection and the object that explains its verdict. -1 is none."""

    kind: str
    detection: int
    object: int


class Disagreement(NamedTuple):
    """The objects that one result set finds at its threshold and another does not."""

    objects: int
    examples: list[Example]  # with the first set's detections


def examples(explanation: Explanation, most: int, among: Flags | None = None) -> list[Example]:
    """Up to `most` mistakes, the most telling first, with every kind and class getting its turn.

    Args:
        among: The images to choose from. There, only detections that pass the threshold are taken.
    """
    truth, detections, errors = explanation.result.truth, explanation.result.detections, explanation.errors
    false, missed = errors.false, errors.fate == Verdict.missed
    if among is not None:
        false &= among[detections.image] & (detections.score >= explanation.threshold)
        missed &= among[truth.image]
    rows, objects = np.flatnonzero(false), np.flatnonzero(missed)
    kind = np.concatenate([errors.verdict[rows], errors.fate[objects]])
    merit = np.concatenate([detections.score[rows], np.nan_to_num(area(truth.box[objects]))])
    label = np.concatenate([detections.label[rows], truth.label[objects]])
    found = []
    for at in _in_turns(kind, label, merit, len(truth.class_names), most).tolist():
        detection = int(rows[at]) if at < len(rows) else -1
        target = errors.aim[detection] if at < len(rows) else objects[at - len(rows)]
        found.append(Example(Verdict(kind[at]).name, detection, int(target)))
    return found


def disagreement(first: Explanation, second: Explanation, most: int) -> Disagreement:
    """What the first finds and the second misses, each at its own threshold."""
    truth = first.result.truth
    objects = np.flatnonzero(found_at(first.result, first.threshold) & ~found_at(second.result, second.threshold))
    rows = first.errors.taken_by[objects]
    score = first.result.detections.score[rows]
    chosen = _in_turns(np.zeros(len(rows), np.int8), truth.label[objects], score, len(truth.class_names), most)
    return Disagreement(len(objects), [Example("hit", int(rows[at]), int(objects[at])) for at in chosen])


def _in_turns(kind: Ints, label: Ints, merit: Floats, classes: int, most: int) -> Ints:
    """The best few of each kind, then the best of each kind in each class, then the second best, and so on."""
    order, bounds = rank(merit, kind.astype(np.int64) * classes + label, len(Verdict) * classes)
    group, place = spans(bounds[:-1], np.minimum(np.diff(bounds), max(most, _HEAD)))
    rows, turn = order[place], place - bounds[group]

    order, bounds = rank(merit[rows], kind[rows], len(Verdict))
    standing = np.empty(len(rows), np.intp)
    standing[order] = np.arange(len(rows)) - np.repeat(bounds[:-1], np.diff(bounds))
    return rows[np.lexsort((standing, np.where(standing < _HEAD, -1, turn)))[:most]]
