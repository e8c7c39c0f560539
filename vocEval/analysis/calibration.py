"""Can a score be read as a probability? Of the detections that score 0.8, four in five should be right."""

from dataclasses import dataclass

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, ratio
from vocEval.core.evaluation import Evaluation

BIN_EDGES = np.arange(11) / 10


@dataclass(frozen=True, eq=False)
class Calibration:
    """A reliability diagram of all classes pooled, in ten bins of score. Ignored detections are left out.

    Attributes:
        edges: Shape (11,). A bin includes its lower edge, and the last one also 1.
        detections: Shape (10,), how many are in each bin.
        mean_score: Shape (10,), their mean score; `nan` in an empty bin.
        precision: Shape (10,), the share of them that are true positives; `nan` in an empty bin.
        error: The expected calibration error: the mean gap between those two, weighted by the detections.
        error_at_threshold: The same for the detections that pass `threshold`. Most others score nearly 0 and are
            wrong, which makes `error` small whatever the rest do.
        threshold: The score threshold.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> round(vocEval.analyze(result).calibration.error, 3)
        0.119
    """

    edges: Floats
    detections: Ints
    mean_score: Floats
    precision: Floats
    error: float
    error_at_threshold: float
    threshold: float


def calibration(result: Evaluation, threshold: float) -> Calibration | None:
    """The reliability diagram; None if there is no detection to count, or a score lies outside 0 to 1."""
    true, false = result.details.assignment.flags()
    counted = true | false
    score, true = result.details.ranked_scores()[counted], true[counted]
    if not len(score) or score.min() < 0 or score.max() > 1:
        return None
    detections, mean_score, precision, error = _in_bins(score, true)
    passing = score >= threshold
    *_, error_at_threshold = _in_bins(score[passing], true[passing])
    return Calibration(BIN_EDGES.copy(), detections, mean_score, precision, error, error_at_threshold, threshold)


def _in_bins(score: Floats, true: Flags) -> tuple[Ints, Floats, Floats, float]:
    """Each bin's detections, mean score and precision, and the expected calibration error."""
    bins = len(BIN_EDGES) - 1
    bin_index = np.searchsorted(BIN_EDGES[1:-1], score, side="right")
    detections = np.bincount(bin_index, minlength=bins)
    score_sum, tp = np.bincount(bin_index, score, bins), np.bincount(bin_index[true], minlength=bins)
    error = float(ratio(np.abs(score_sum - tp).sum(), len(score)))
    return detections, ratio(score_sum, detections), ratio(tp, detections), error
