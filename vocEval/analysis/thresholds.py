"""Which score threshold should be shipped?"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vocEval.core import checks
from vocEval.core.arrays import Floats
from vocEval.core.counting import Sweep, count, sweep
from vocEval.core.evaluation import Evaluation
from vocEval.core.ranking import rank


class OperatingPoint(NamedTuple):
    """What is kept at `score >= threshold`."""

    threshold: float
    tp: int
    fp: int
    fn: int
    precision: float
    recall: float
    f1: float


def point(curve: Sweep, index: int) -> OperatingPoint:
    """One point of a curve."""
    one = curve.select(np.array([index]))
    tp = int(one.tp[0])
    rates = (float(rate[0]) for rate in (one.precision, one.recall, one.f1))
    return OperatingPoint(float(one.threshold[0]), tp, int(one.fp[0]), curve.positives - tp, *rates)


@dataclass(frozen=True, eq=False)
class Thresholds:
    """Counts at every distinct score. Each method takes a class's name, or pools all classes."""

    overall: Sweep
    classes: dict[str, Sweep]

    def curve(self, name: str | None = None) -> Sweep:
        """The counts of a class, or of all."""
        return self.overall if name is None else self.classes[name]

    def at(self, threshold: float, name: str | None = None) -> OperatingPoint:
        """The counts at a threshold."""
        return point(self.curve(name).at(np.array([checks.threshold(threshold)])), 0)

    def best_f1(self, name: str | None = None) -> OperatingPoint | None:
        """The highest threshold with the best F1; None if nothing is ever found."""
        curve = self.curve(name)
        return point(curve, int(np.argmax(curve.f1))) if curve.tp.any() else None

    def for_precision(self, precision: float, name: str | None = None) -> OperatingPoint | None:
        """The threshold that finds most with at least this precision; None if none has it."""
        curve = self.curve(name)
        enough = np.flatnonzero(curve.precision >= checks.fraction("precision", precision))
        return point(curve, enough[np.argmax(curve.tp[enough])]) if len(enough) else None

    def for_recall(self, recall: float, name: str | None = None) -> OperatingPoint | None:
        """The highest threshold with at least this recall; None if none has it."""
        curve = self.curve(name)
        enough = np.flatnonzero(curve.recall >= checks.fraction("recall", recall))
        return point(curve, enough[0]) if len(enough) else None

    def rounded(self, threshold: float) -> float:
        """The threshold with the fewest decimals that keeps exactly the same detections."""
        below = self.overall.threshold[self.overall.threshold < threshold]
        for digits in range(2, 16) if abs(threshold) < 1e15 else ():
            short = round(threshold, digits)
            short = round(short - 10**-digits, digits) if short > threshold else short
            if short <= threshold and (not len(below) or short > below[0]):
                return short
        return threshold

    def stops(self, most: int, *wanted: float) -> Floats:
        """About `most` rising thresholds for a slider: round ones, evenly spread, and the `wanted` ones."""
        scores = self.overall.threshold
        if not len(scores):
            return np.unique([0.0, *wanted])
        if 0 <= scores[-1] <= scores[0] <= 1:
            even = np.arange(most + 1) / most
        else:
            even = scores[np.linspace(0, len(scores) - 1, most + 1).astype(int)]
        return np.unique(np.append(even, wanted))


def thresholds(result: Evaluation) -> Thresholds:
    """Count at every threshold, for each class and for all together."""
    score = result.ranked_scores()
    bounds = result.matches.bounds
    classes = {
        one.name: sweep(one.counts, score[bounds[label] : bounds[label + 1]])
        for label, one in enumerate(result.classes())
    }
    true, false = result.assignment.flags()
    order, _ = rank(score)
    pooled = count(true.take(order), false.take(order), int(result.objects.sum()))
    return Thresholds(sweep(pooled, score.take(order)), classes)
