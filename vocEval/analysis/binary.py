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
from vocEval.training.batches import on_host


class BinaryPoint(NamedTuple):
    """The confusion matrix when `score >= threshold` is positive. A rate of 0 in 0 is `nan`."""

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
    """From (0, 0), with one point for each distinct score. A rate is `nan` if its class is absent."""

    fpr: Floats
    tpr: Floats
    auc: float


def roc_of(curve: Sweep, negatives: int) -> Roc:
    """The ROC curve of some counts."""
    tp, fp = np.append(0.0, curve.tp), np.append(0.0, curve.fp)
    doubled = np.diff(fp)
    doubled *= tp[1:] + tp[:-1]
    auc = float(ratio(doubled.sum(), 2.0 * curve.positives * negatives))
    fp /= negatives or np.nan
    tp /= curve.positives or np.nan
    return Roc(fp, tp, auc)


@dataclass(frozen=True, eq=False)
class Binary:
    """The scores of a binary classifier."""

    curve: Sweep  # threshold, tp, fp, precision and recall at each distinct score
    negatives: int
    threshold: float
    protocol: Protocol
    score_type: type[np.floating[Any]]  # as given: a float32 score of 0.7 lies just below the float64 0.7

    def at(self, threshold: float) -> BinaryPoint:
        """The confusion matrix at any threshold."""
        with np.errstate(over="ignore"):
            one = point(self.curve.at(np.array([self.score_type(checks.threshold(threshold))], np.float64)), 0)
        precision = one.precision if one.tp + one.fp else np.nan
        fpr = float(ratio(one.fp, self.negatives))
        counts = one.tp, one.fp, one.fn, self.negatives - one.fp
        return BinaryPoint(float(threshold), *counts, precision, one.recall, one.f1, one.recall, fpr)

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
        return ap_of_counts(self.curve, self.protocol.recall_levels)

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
        reasons = [
            (not self.curve.positives, "There is no positive label, so recall, TPR, AP and AUC are undefined."),
            (not self.negatives, "There is no negative label, so FPR and AUC are undefined."),
            (not self.point.tp + self.point.fp, "No score reaches the threshold, so precision is undefined."),
        ]
        return [reason for applies, reason in reasons if applies]


def evaluate_binary(
    labels: ArrayLike, scores: ArrayLike, *, threshold: float = 0.5, protocol: str | Protocol = "voc"
) -> Binary:
    """Score a binary classifier, in O(n log n).

    Args:
        labels: Shape (n,): booleans, 1 and 0, or 1 and -1.
        scores: Shape (n,), higher for positive.

    >>> result = evaluate_binary([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], threshold=0.75)
    >>> result.auc, result.point.precision
    (0.75, 0.5)
    """
    values = checks.numbers("labels", on_host(labels), (None,))
    signed = values.dtype != bool and len(values) and values.min() == -1 and (np.abs(values) == 1).all()
    true = checks.flags("labels", values > 0 if signed else values, len(values))
    given = checks.numbers("scores", on_host(scores), (len(true),))
    score, score_type = (
        checks.finite("scores", given, (len(true),)),
        given.dtype.type if given.dtype.kind == "f" else np.float64,
    )
    order, _ = rank(score)
    true, positives = true.take(order), int(np.count_nonzero(true))
    curve = sweep(count(true, ~true, positives), score.take(order))
    return Binary(curve, len(true) - positives, checks.threshold(threshold), find_protocol(protocol), score_type)
