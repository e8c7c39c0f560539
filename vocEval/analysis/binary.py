"""Scored labels: the confusion matrix at a threshold, the P-R curve and the ROC curve."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vocEval.analysis.thresholds import point
from vocEval.core import checks
from vocEval.core.ap import AveragePrecision, ap_of_counts
from vocEval.core.arrays import Floats, ratio, steps
from vocEval.core.counting import Sweep, count, sweep
from vocEval.core.protocol import Protocol, find_protocol
from vocEval.core.ranking import rank
from vocEval.core.tensors import on_host


class BinaryPoint(NamedTuple):
    """The confusion matrix when `score >= threshold` is positive. A rate of 0 in 0 is `nan`.

    Attributes:
        threshold: The score threshold.
        tp: True positives.
        fp: False positives.
        fn: False negatives.
        tn: True negatives.
        precision: `tp / (tp + fp)`.
        recall: `tp / (tp + fn)`.
        f1: The harmonic mean of the two.
        tpr: The true positive rate, which is the recall.
        fpr: The false positive rate, `fp / (fp + tn)`.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate_binary([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], threshold=0.75)
        >>> result.point.tp, result.point.fp, result.point.fn, result.point.tn
        (1, 1, 1, 1)
    """

    threshold: float
    tp: int
    fp: int
    fn: int
    tn: int
    precision: float
    recall: float
    f1: float
    tpr: float
    fpr: float


@dataclass(frozen=True, eq=False)
class Roc:
    """A ROC curve from (0, 0), with one more point for each distinct score. A rate is `nan` if its class is absent.

    Attributes:
        fpr: Shape (points,), the false positive rates.
        tpr: Shape (points,), the true positive rates.
        auc: The area under the curve.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate_binary([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], threshold=0.75)
        >>> result.roc.fpr.tolist(), result.roc.tpr.tolist()
        ([0.0, 0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 0.5, 1.0, 1.0])
    """

    fpr: Floats
    tpr: Floats
    auc: float


def roc_of(curve: Sweep, negatives: int) -> Roc:
    """The ROC curve of some counts."""
    tp, fp = np.append(0.0, curve.tp), np.append(0.0, curve.fp)
    twice_area = np.diff(fp)
    twice_area *= tp[1:] + tp[:-1]
    auc = float(ratio(twice_area.sum(), 2.0 * curve.positives * negatives))
    fp /= negatives or np.nan
    tp /= curve.positives or np.nan
    return Roc(fp, tp, auc)


@dataclass(frozen=True, eq=False)
class Binary:
    """The scores of a binary classifier.

    Attributes:
        curve: The threshold, tp, fp, precision and recall at each distinct score.
        negatives: How many labels are negative.
        threshold: The score threshold of `point`.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate_binary([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], threshold=0.75)
        >>> result.auc, result.at(0.5).recall
        (0.75, 1.0)
    """

    curve: Sweep
    negatives: int
    threshold: float
    _recall_levels: tuple[float, ...]  # of 11-point AP
    _score_type: type[np.floating[Any]]  # as given, because a float32 score of 0.7 lies just below the float64 0.7

    def at(self, threshold: float) -> BinaryPoint:
        """The confusion matrix at any threshold.

        Args:
            threshold: Scores from here up are positive.

        Returns:
            The four counts and their rates.
        """
        with np.errstate(over="ignore"):
            comparable = np.array([self._score_type(checks.threshold(threshold))], np.float64)
        _, tp, fp, fn, _, recall, f1 = point(self.curve.at(comparable), 0)
        precision, fpr = float(ratio(tp, tp + fp)), float(ratio(fp, self.negatives))
        return BinaryPoint(float(threshold), tp, fp, fn, self.negatives - fp, precision, recall, f1, recall, fpr)

    @cached_property
    def point(self) -> BinaryPoint:
        """The confusion matrix at `threshold`."""
        return self.at(self.threshold)

    @cached_property
    def roc(self) -> Roc:
        """The ROC curve."""
        return roc_of(self.curve, self.negatives)

    @property
    def auc(self) -> float:
        """The area under the ROC curve; `nan` with one class only."""
        return self.roc.auc

    @cached_property
    def _aps(self) -> AveragePrecision:
        return ap_of_counts(self.curve, self._recall_levels)

    @property
    def ap_11point(self) -> float:
        """VOC2007's AP; `nan` without positives, like the other two."""
        return float(self._aps.ap_11point[0])

    @property
    def ap_area(self) -> float:
        """The area under the precision envelope."""
        return float(self._aps.ap_area[0])

    @cached_property
    def ap_step(self) -> float:
        """The area under the curve itself, which is scikit-learn's average precision."""
        return float(ratio((steps(self.curve.tp) * self.curve.precision).sum(), self.curve.positives))

    @property
    def undefined(self) -> list[str]:
        """A sentence on each reason why some value is `nan`."""
        reasons = []
        if not self.curve.positives:
            reasons.append("There is no positive label, so recall, TPR, AP and AUC are undefined.")
        if not self.negatives:
            reasons.append("There is no negative label, so FPR and AUC are undefined.")
        if self.point.tp + self.point.fp == 0:
            reasons.append("No score reaches the threshold, so precision is undefined.")
        return reasons


def evaluate_binary(
    labels: ArrayLike, scores: ArrayLike, *, threshold: float = 0.5, protocol: str | Protocol = "voc"
) -> Binary:
    """Score a binary classifier, in O(n log n).

    Args:
        labels: Shape (n,): booleans, 1 and 0, or 1 and -1.
        scores: Shape (n,), higher for positive.
        threshold: Scores from here up count as positive in `point`.
        protocol: Whose recall levels 11-point AP uses.

    Returns:
        The confusion matrix, the P-R and ROC curves, and the areas under them.

    Examples:
        >>> result = evaluate_binary([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], threshold=0.75)
        >>> result.auc, result.point.precision
        (0.75, 0.5)
    """
    values = checks.numbers("labels", on_host(labels), (None,))
    is_signed = values.dtype != bool and len(values) and values.min() == -1 and (np.abs(values) == 1).all()
    true = checks.flags("labels", values > 0 if is_signed else values, len(values))
    given = checks.numbers("scores", on_host(scores), (len(true),))
    score = checks.finite("scores", given, (len(true),))
    score_type = given.dtype.type if given.dtype.kind == "f" else np.float64

    order, _ = rank(score)
    true = true.take(order)
    positives = int(np.count_nonzero(true))
    curve = sweep(count(true, ~true, positives), score.take(order))
    levels = find_protocol(protocol).recall_levels
    return Binary(curve, len(true) - positives, checks.threshold(threshold), levels, score_type)
