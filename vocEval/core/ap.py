"""Average precision, for many curves at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import Floats, Ints, ratio, steps
from vocEval.core.counting import Counts
from vocEval.core.matching import Assignment


class AveragePrecision(NamedTuple):
    """Both APs of each curve; `nan` for a curve without positives."""

    ap_11point: Floats
    ap_area: Floats

    def of(self, metric: str) -> Floats:
        """The APs of `11point` or `area`."""
        return self.ap_11point if metric == "11point" else self.ap_area


def average_precision(
    curve: Ints, found: NDArray[Any], precision: Floats, positives: NDArray[Any], levels: Sequence[float]
) -> AveragePrecision:
    """Both APs from the points of the curves. Points where recall does not rise may be left out.

    Args:
        curve: Shape (n,), rising: the curve that each point belongs to.
        found: Shape (n,), true positives so far, rising within a curve.
        precision: Shape (n,).
        positives: Shape (curves,), what recall divides by.
        levels: The recalls at which 11-point AP samples.

    >>> aps = average_precision(np.zeros(2, int), np.array([1, 2]), np.array([1, 0.5]), np.array([2]), [0, 1])
    >>> aps.ap_area.tolist()
    [0.75]
    """
    # Complex numbers order by their real part first. With the curve there, one running maximum and
    # one binary search serve all curves, and no precision is rounded by an offset.
    envelope = np.maximum.accumulate(_pairs(-curve, precision)[::-1])[::-1].imag
    curves = np.arange(len(positives))
    bounds = np.searchsorted(curve, np.arange(len(positives) + 1))

    step = steps(found)
    starts = bounds[:-1][bounds[:-1] < bounds[1:]]
    step[starts] = found[starts]
    area = ratio(np.bincount(curve, step * envelope, len(positives)), positives)

    recall = found / np.maximum(positives, 1).take(curve)
    first = np.searchsorted(_pairs(curve, recall), _pairs(curves[:, None], np.array(levels)))
    sampled = np.where(first < bounds[1:, None], np.append(envelope, 0).take(first), 0)
    return AveragePrecision(np.where(positives > 0, sampled.sum(axis=1) / len(levels), np.nan), area)


def ap_of_assignment(assignment: Assignment, objects: Ints, levels: Sequence[float]) -> AveragePrecision:
    """Both APs of each class, from the places of its hits alone."""
    bounds, hits, _, ignored = assignment
    number, label = run_ends(assignment)
    place = hits.take(number)
    found = number + 1 - np.searchsorted(hits, bounds).take(label)
    counted_before = bounds - np.searchsorted(ignored, bounds)
    counted = place + 1 - np.searchsorted(ignored, place) - counted_before.take(label)
    return average_precision(label, found, found / counted, objects, levels)


def run_ends(assignment: Assignment) -> tuple[Ints, Ints]:
    """Which hits end a run of hits, and their classes.

    Precision only climbs through such a run, so its last point is all that the envelope needs.
    """
    hits_before = np.searchsorted(assignment.tp_index, assignment.bounds)
    last = np.ones(len(assignment.tp_index), bool)
    last[:-1] = steps(assignment.tp_index)[1:] != 1
    last[hits_before[hits_before > 0] - 1] = True
    number = np.flatnonzero(last)
    return number, np.repeat(np.arange(len(hits_before) - 1), steps(np.searchsorted(number, hits_before))[1:])


def ap_of_counts(counts: Counts, levels: Sequence[float]) -> AveragePrecision:
    """Both APs of one curve."""
    rises = np.flatnonzero(steps(counts.tp))
    tp = counts.tp.take(rises)
    precision = tp / (tp + counts.fp.take(rises))
    return average_precision(np.zeros(len(tp), np.intp), tp, precision, np.array([counts.positives]), levels)


def _pairs(major: NDArray[Any], minor: NDArray[Any]) -> NDArray[np.complex128]:
    pairs = np.empty(np.broadcast(major, minor).shape, np.complex128)
    pairs.real, pairs.imag = major, minor
    return pairs
