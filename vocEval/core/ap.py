"""Average precision, for many curves at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import Floats, Ints, ratio, run_starts, steps
from vocEval.core.counting import Counts
from vocEval.core.matching import Assignment


class Envelope:
    """Precision-recall curves, with each precision raised to the best at that recall or any higher one.

    Points where recall does not rise may be left out.

    Args:
        curve: Shape (n,), rising: the curve that each point belongs to.
        tp: Shape (n,), true positives so far, rising within a curve.
        precision: Shape (n,).
        positives: Shape (curves,), what recall divides by.

    >>> Envelope(np.zeros(2, int), np.array([1, 2]), np.array([1, 0.5]), np.array([2])).ap("area").tolist()
    [0.75]
    """

    def __init__(self, curve: Ints, tp: NDArray[Any], precision: Floats, positives: NDArray[Any]) -> None:
        self._curve, self._tp, self._positives = curve, tp, positives
        self._starts = run_starts(curve)
        # Complex numbers order by their real part first. With the curve there, one running maximum serves
        # all curves, and no precision is rounded by an offset.
        keyed = np.empty(len(curve), np.complex128)
        keyed.real, keyed.imag = -curve, precision
        self._precision = np.maximum.accumulate(keyed[::-1])[::-1].imag

    def ap(self, metric: str, levels: Sequence[float] = ()) -> Floats:
        """Shape (curves,): each curve's AP, or `nan` if it has no positives.

        Args:
            metric: `area` is the area under the envelope. `11point` and `101point` are its mean at the levels.
                `trapezoid` takes it just beyond each level, and applies the trapezoid rule.
            levels: Evenly spaced recalls from 0 to 1.
        """
        if metric == "area":
            return ratio(self._integral(self._tp), self._positives)
        recall = self._tp / np.maximum(self._positives, 1).take(self._curve)
        # The levels are evenly spaced, so only the nearest one needs a comparison.
        nearest = np.rint(recall * (len(levels) - 1)).astype(np.intp).clip(0, len(levels) - 1)
        nearest_level = np.take(levels, nearest)
        if metric == "trapezoid":
            # The first level has half a weight. So has the last, but no recall lies beyond it.
            passed = nearest + (nearest_level < recall)  # This many levels lie below each recall.
            ap = self._integral(np.maximum(passed - 0.5, 0)) / (len(levels) - 1)
        else:
            reached = nearest + (nearest_level <= recall)  # This many levels lie at or below each recall.
            ap = self._integral(reached) / len(levels)
        return np.where(self._positives > 0, ap, np.nan)

    def _integral(self, reached: NDArray[Any]) -> Floats:
        """Each curve's sum of precisions, weighted by how much `reached` grows at each point."""
        growth = steps(reached)
        growth[self._starts] = reached[self._starts]
        return np.bincount(self._curve, growth * self._precision, len(self._positives)).astype(float, copy=False)


class AveragePrecision(NamedTuple):
    """Both of VOC's APs for each curve; `nan` for a curve without positives."""

    ap_11point: Floats
    ap_area: Floats

    def of(self, metric: str) -> Floats:
        """The APs of `11point` or `area`."""
        return self.ap_11point if metric == "11point" else self.ap_area


def average_precision(
    curve: Ints, tp: NDArray[Any], precision: Floats, positives: NDArray[Any], levels: Sequence[float]
) -> AveragePrecision:
    """Both of VOC's APs from the points of the curves. The arguments are those of `Envelope` and its `ap`."""
    envelope = Envelope(curve, tp, precision, positives)
    return AveragePrecision(envelope.ap("11point", levels), envelope.ap("area"))


def ap_of_counts(counts: Counts, levels: Sequence[float]) -> AveragePrecision:
    """Both of VOC's APs for one curve."""
    rises = np.flatnonzero(steps(counts.tp))
    tp = counts.tp.take(rises)
    precision = tp / (tp + counts.fp.take(rises))
    return average_precision(np.zeros(len(tp), np.intp), tp, precision, np.array([counts.positives]), levels)


def envelope_of(assignments: Sequence[Assignment], objects: Ints) -> Envelope:
    """A curve for each assignment and class, from the ranks of the true positives alone."""
    curves, tps, precisions = [], [], []
    for number, assignment in enumerate(assignments):
        bounds, tp_index, _, ignored_index = assignment
        ends, label = run_ends(assignment)
        det_index = tp_index.take(ends)
        tp = ends + 1 - np.searchsorted(tp_index, bounds).take(label)
        counted_before_class = bounds - np.searchsorted(ignored_index, bounds)
        counted = det_index + 1 - np.searchsorted(ignored_index, det_index) - counted_before_class.take(label)
        curves.append(label + number * len(objects))
        tps.append(tp)
        precisions.append(tp / counted)
    positives = np.tile(objects, len(assignments))
    return Envelope(np.concatenate(curves), np.concatenate(tps), np.concatenate(precisions), positives)


def run_ends(assignment: Assignment) -> tuple[Ints, Ints]:
    """`ends_of_runs` of an assignment, as indices into `tp_index`, with their classes."""
    tp_index = assignment.tp_index
    return ends_of_runs(tp_index - np.arange(len(tp_index)), tp_index.searchsorted(assignment.bounds))


def ends_of_runs(others: Ints, tp_bounds: Ints) -> tuple[Ints, Ints]:
    """Which true positives end a run of consecutive ones, and their curves.

    Precision only climbs through such a run, so its last point is all that the envelope needs.

    Args:
        others: For each true positive, how many other detections rank before it.
        tp_bounds: Where each curve starts among the true positives, and where the last one ends.
    """
    is_end = np.ones(len(others), bool)
    is_end[:-1] = others[1:] != others[:-1]
    is_end[tp_bounds[tp_bounds > 0] - 1] = True
    ends = np.flatnonzero(is_end)
    ends_in_curve = steps(ends.searchsorted(tp_bounds))[1:]
    return ends, np.repeat(np.arange(len(ends_in_curve)), ends_in_curve)
