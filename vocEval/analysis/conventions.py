"""How much does the score owe to conventions? VOC's variants, and the order of tied scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vocEval.core.ap import Envelope
from vocEval.core.arrays import defined_mean, offsets, run_starts
from vocEval.core.evaluation import Evaluation
from vocEval.core.matching import reaches

VOC_VARIANTS = ("voc", "matlab", "py-faster-rcnn")


class Means(NamedTuple):
    """The mAP by both of VOC's formulas.

    Attributes:
        map_11point: By the 11-point formula.
        map_area: By the area formula.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> vocEval.analyze(result).conventions.protocols["voc"].map_area == result.map_area
        True
    """

    map_11point: float
    map_area: float


@dataclass(frozen=True, eq=False)
class Conventions:
    """The same detections under VOC's variants and orders of ties, at the result's first IoU threshold.

    `vocEval.reconcile` covers more tools, and explains the differences.

    Attributes:
        protocols: The means under `voc`, `matlab` and `py-faster-rcnn`.
        best_ties: The means if true positives come first among equal scores.
        worst_ties: The means if they come as late as they can.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> conventions = vocEval.analyze(result).conventions
        >>> conventions.worst_ties.map_area <= result.map_area <= conventions.best_ties.map_area
        True
    """

    protocols: dict[str, Means]
    best_ties: Means
    worst_ties: Means


def conventions(result: Evaluation) -> Conventions:
    """Score under VOC's variants, and under the two extreme orders of ties."""
    variants = {name: result.at(result.iou, protocol=name) for name in VOC_VARIANTS}
    protocols = {name: Means(variant.map_11point, variant.map_area) for name, variant in variants.items()}
    worst, best = (
        Means(_mean_ap(result, envelope, "11point"), _mean_ap(result, envelope, "area"))
        for envelope in _extreme_curves(result)
    )
    return Conventions(protocols, best, worst)


def tie_range(result: Evaluation) -> tuple[float, float]:
    """The lowest and the highest mAP that an order of tied scores gives, at the first IoU threshold.

    Under VOC's rule these are the extremes over all orders. With second choices or a cap, another order could also
    change which objects are found; that is left out.
    """
    worst, best = (_mean_ap(result, envelope, result.metric) for envelope in _extreme_curves(result))
    return worst, best


def _mean_ap(result: Evaluation, envelope: Envelope, metric: str) -> float:
    return float(defined_mean(envelope.ap(metric, result.details.settings.protocol.levels(metric))))


def _extreme_curves(result: Evaluation) -> tuple[Envelope, Envelope]:
    """The curves under the worst and the best order of ties, which moves true positives but keeps their number."""
    details = result.details
    bounds, tp_index, gt_index, _ = details.assignment
    score = details.ranked_scores()
    _, false = details.assignment.flags()
    label = result.truth.label[gt_index]
    tp = np.arange(1, len(tp_index) + 1) - np.searchsorted(tp_index, bounds)[label]

    tie_bounds = np.union1d(run_starts(score), bounds)
    tie = np.searchsorted(tie_bounds, tp_index, side="right") - 1
    false_before = offsets(false)
    fp_before_tie = false_before[tie_bounds[tie]] - false_before[bounds[label]]
    fp_after_tie = false_before[tie_bounds[tie + 1]] - false_before[bounds[label]]

    # A duplicate cannot precede its true positive, or it would be the true positive itself.
    # At worst, the true positives with most duplicates go first, each followed by its own.
    targets = details.targets
    tp_score = np.full(len(result.truth), np.nan)
    tp_score[gt_index] = score[tp_index]
    is_duplicate = false[targets.det_index] & reaches(targets.iou, result.iou, details.settings.protocol)
    is_tied = score[targets.det_index] == tp_score[targets.gt_index]
    duplicates = np.bincount(targets.gt_index[is_duplicate & is_tied], minlength=len(tp_score))[gt_index]
    passed = offsets(duplicates[np.lexsort((-duplicates, tie))])
    still_to_come = passed[np.searchsorted(tie, tie, side="right")] - passed[:-1]

    worst = Envelope(label, tp, tp / (tp + fp_after_tie - still_to_come), details.objects)
    best = Envelope(label, tp, tp / (tp + fp_before_tie), details.objects)
    return worst, best
