"""Detection's ROC. There are no true negatives, so recall is set against false positives per image."""

from dataclasses import dataclass

import numpy as np

from vocEval.analysis.thresholds import ScoreThresholds
from vocEval.core.arrays import Floats, defined_mean
from vocEval.core.counting import Sweep

REFERENCE_RATES = 10.0 ** np.linspace(-2, 0, 9)

# The Caltech benchmark's floor. Without it, one miss rate of 0 would make the geometric mean 0.
_LOWEST_MISS_RATE = 1e-10


@dataclass(frozen=True, eq=False)
class MissRateCurve:
    """Recall against false positives per image, with one point for each distinct score, falling.

    Attributes:
        false_per_image: Shape (points,).
        recall: Shape (points,).
        reference_recall: Shape (9,), the recall at nine rates spaced logarithmically from 0.01 to 1.
        log_average: The geometric mean of the miss rate, `1 - recall`, at those nine.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> round(vocEval.analyze(result).miss_rates.overall.log_average, 3)
        0.818
    """

    false_per_image: Floats
    recall: Floats
    reference_recall: Floats
    log_average: float


@dataclass(frozen=True, eq=False)
class MissRates:
    """The miss rate curves of a result.

    Attributes:
        overall: Of all classes pooled.
        classes: Of each class, by name.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> round(vocEval.analyze(result).miss_rates.classes["car"].log_average, 3)
        0.448
    """

    overall: MissRateCurve
    classes: dict[str, MissRateCurve]

    @property
    def class_mean(self) -> float:
        """The mean of the classes' log-average miss rates."""
        return float(defined_mean(np.array([curve.log_average for curve in self.classes.values()])))


def miss_rates(counts: ScoreThresholds, images: int) -> MissRates:
    """The curves of a set of `images` images."""
    classes = {name: _curve(sweep, images) for name, sweep in counts.classes.items()}
    return MissRates(_curve(counts.overall, images), classes)


def _curve(counts: Sweep, images: int) -> MissRateCurve:
    rate = counts.fp / max(images, 1)
    recall = counts.recall
    # Each reference rate takes the last point within it. The margin keeps 1 in 100 within a rounded 0.01.
    within = np.searchsorted(rate, REFERENCE_RATES * (1 + 1e-12), side="right")
    reference = np.append(0.0 if counts.positives else np.nan, recall)[within]
    log_average = np.exp(np.log(np.maximum(1 - reference, _LOWEST_MISS_RATE)).mean())
    return MissRateCurve(rate, recall, reference, float(log_average))
