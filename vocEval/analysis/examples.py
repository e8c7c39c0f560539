"""Which mistakes deserve a picture, when there is room for only a few hundred?"""

from typing import NamedTuple

import numpy as np

from vocEval.analysis.error_kinds import Outcome
from vocEval.analysis.explanation import Explanation
from vocEval.analysis.images import false_negatives
from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.geometry.shapes import area
from vocEval.core.ranking import rank

_FIRST_PAGE = 12


class Example(NamedTuple):
    """A false positive with the object that explains it, or an object that was not found. -1 is no row."""

    det_index: int
    gt_index: int


def examples(explanation: Explanation, most: int, among: Flags) -> list[Example]:
    """The mistakes at the threshold that a reader comes to first.

    A reader sees false positives by falling score, and objects that were not found by falling size. The top of
    those two lists comes first, then the top of each kind, and then the classes take turns.

    Args:
        explanation: Of one result.
        most: How many to return.
        among: Shape (images,), the images to choose from.
    """
    result, errors = explanation.result, explanation.errors
    truth, detections = result.truth, result.detections
    passing = detections.score >= explanation.threshold
    false = np.flatnonzero(errors.false_positive & passing & among[detections.image])
    objects = np.flatnonzero(false_negatives(result, explanation.threshold) & among[truth.image])

    det_index = np.concatenate([false, np.full(len(objects), -1)])
    gt_index = np.concatenate([errors.gt_index[false], objects])
    label = np.concatenate([detections.label[false], truth.label[objects]]).astype(np.int64)
    priority = np.concatenate([detections.score[false], np.nan_to_num(area(truth)[objects])])
    # An object's kind is only "missed" or not, because the gallery lists no other kinds of object.
    object_kind = np.where(errors.gt_outcome[objects] == Outcome.missed, Outcome.missed, Outcome.hit)
    kind = np.concatenate([errors.det_outcome[false], object_kind])

    overall = _rank_within(priority, det_index < 0)
    in_kind = _rank_within(priority, kind)
    # Each class has two lists: its false positives, and its objects.
    in_class = _rank_within(priority, np.where(det_index < 0, 2 * label + 1, 2 * label))
    turn = np.select([overall < 2 * _FIRST_PAGE, in_kind < _FIRST_PAGE], [-2, -1], in_class)
    chosen = np.lexsort((overall, turn))[:most]
    return [Example(*rows) for rows in zip(det_index[chosen].tolist(), gt_index[chosen].tolist(), strict=True)]


def _rank_within(priority: Floats, group: Ints | Flags) -> Ints:
    """Each item's position in its group by falling priority, from 0."""
    names, numbers = np.unique(group, return_inverse=True)
    order, bounds = rank(priority, numbers, len(names))
    position = np.empty(len(priority), np.intp)
    position[order] = np.arange(len(priority)) - np.repeat(bounds[:-1], np.diff(bounds))
    return position
