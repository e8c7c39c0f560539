"""Which score threshold should be shipped?"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vocEval.core import checks
from vocEval.core.counting import Sweep, count, sweep
from vocEval.core.evaluation import Evaluation
from vocEval.core.ranking import rank


class OperatingPoint(NamedTuple):
    """What is kept at `score >= threshold`.

    Attributes:
        threshold: The score threshold.
        tp: True positives.
        fp: False positives.
        fn: Objects that were not found.
        precision: `tp / (tp + fp)`; 0 if nothing is kept.
        recall: `tp / (tp + fn)`; `nan` if there is nothing to find.
        f1: The harmonic mean of the two.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> point = vocEval.analyze(result).thresholds.at(0.5)
        >>> point.tp, point.fp, point.fn
        (248, 159, 114)
    """

    threshold: float
    tp: int
    fp: int
    fn: int
    precision: float
    recall: float
    f1: float


def point(curve: Sweep, index: int) -> OperatingPoint:
    """One point of a curve."""
    tp = int(curve.tp[index])
    fp = int(curve.fp[index])
    objects = curve.positives
    precision = tp / max(tp + fp, 1)
    recall = tp / objects if objects else math.nan
    f1 = 2 * tp / (tp + fp + objects) if tp + fp + objects else math.nan
    return OperatingPoint(float(curve.threshold[index]), tp, fp, objects - tp, precision, recall, f1)


@dataclass(frozen=True, eq=False)
class ScoreThresholds:
    """The counts at every score threshold, at the result's first IoU threshold. Tied scores are never split.

    Attributes:
        overall: Of all classes pooled.
        classes: Of each class, by name.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> thresholds = vocEval.analyze(result).thresholds
        >>> thresholds.for_precision(0.9, "car").precision >= 0.9
        True
    """

    overall: Sweep
    classes: dict[str, Sweep]

    def curve(self, name: str | None = None) -> Sweep:
        """The counts at each distinct score.

        Args:
            name: A class; by default, all classes pooled.

        Returns:
            The curve, by falling score.
        """
        return self.overall if name is None else self.classes[name]

    def at(self, threshold: float, name: str | None = None) -> OperatingPoint:
        """The counts at one threshold.

        Args:
            threshold: Detections that score at least this are kept.
            name: A class; by default, all classes pooled.

        Returns:
            The counts and their rates.
        """
        return point(self.curve(name).at(np.array([checks.threshold(threshold)])), 0)

    def best_f1(self, name: str | None = None) -> OperatingPoint | None:
        """The highest threshold with the best F1.

        Args:
            name: A class; by default, all classes pooled.

        Returns:
            The threshold with its counts; None if nothing is ever found.
        """
        curve = self.curve(name)
        return point(curve, int(np.argmax(curve.f1))) if curve.tp.any() else None

    def for_precision(self, precision: float, name: str | None = None) -> OperatingPoint | None:
        """The threshold that finds most objects with at least this precision.

        Args:
            precision: From 0 to 1.
            name: A class; by default, all classes pooled.

        Returns:
            The threshold with its counts; None if none is precise enough.
        """
        curve = self.curve(name)
        enough = np.flatnonzero(curve.precision >= checks.fraction("precision", precision))
        return point(curve, enough[np.argmax(curve.tp[enough])]) if len(enough) else None

    def for_recall(self, recall: float, name: str | None = None) -> OperatingPoint | None:
        """The highest threshold with at least this recall.

        Args:
            recall: From 0 to 1.
            name: A class; by default, all classes pooled.

        Returns:
            The threshold with its counts; None if none finds enough.
        """
        curve = self.curve(name)
        enough = np.flatnonzero(curve.recall >= checks.fraction("recall", recall))
        return point(curve, enough[0]) if len(enough) else None

    def rounded(self, threshold: float, name: str | None = None) -> float:
        """A threshold that is easier to write down, and keeps exactly the same detections.

        Args:
            threshold: The exact threshold.
            name: A class; by default, all classes pooled.

        Returns:
            The threshold rounded down to as few decimals as will do, but at least two.
        """
        scores = self.curve(name).threshold
        next_lower = scores[scores < threshold].max(initial=-np.inf)
        for digits in range(2, 16):
            short = round(threshold, digits)
            if short > threshold:
                short = round(short - 10**-digits, digits)
            if next_lower < short <= threshold:
                return short
        return threshold


def thresholds(result: Evaluation) -> ScoreThresholds:
    """Count at every threshold, for each class and for all together."""
    score = result.details.ranked_scores()
    bounds = result.details.bounds
    classes = {
        scores.name: sweep(scores.counts, score[bounds[label] : bounds[label + 1]])
        for label, scores in enumerate(result.classes())
    }
    true, false = result.details.assignment.flags()
    order, _ = rank(score)
    pooled = count(true.take(order), false.take(order), int(result.details.objects.sum()))
    return ScoreThresholds(sweep(pooled, score.take(order)), classes)
