"""Detection's ROC. There are no true negatives, so recall is set against false positives per image."""

from dataclasses import dataclass

import numpy as np

from vocEval.analysis.thresholds import Thresholds
from vocEval.core.arrays import Floats, defined_mean
from vocEval.core.counting import Sweep

REFERENCE_RATES = 10.0 ** np.linspace(-2, 0, 9)


@dataclass(frozen=True, eq=False)
class MissRateCurve:
    """One point for each distinct score, falling."""

    false_per_image: Floats
    recall: Floats
    reference_recall: Floats  # at each of REFERENCE_RATES
    log_average: float  # the geometric mean of the miss rate there


@dataclass(frozen=True, eq=False)
class MissRates:
    """For all classes pooled, and for each."""

    overall: MissRateCurve
    classes: dict[str, MissRateCurve]

    @property
    def class_mean(self) -> float:
        """The mean of the classes' log-average miss rates."""
        return float(defined_mean(np.array([curve.log_average for curve in self.classes.values()])))


def miss_rates(counts: Thresholds, images: int) -> MissRates:
    """The curves of a set of `images` images."""
    return MissRates(
        _curve(counts.overall, images), {name: _curve(one, images) for name, one in counts.classes.items()}
    )


def _curve(counts: Sweep, images: int) -> MissRateCurve:
    rate, recall = counts.fp / max(images, 1), counts.recall
    # The last point within each rate. The margin keeps 1 in 100 within a 0.01 that a power has rounded.
    within = np.searchsorted(rate, REFERENCE_RATES * (1 + 1e-12), side="right")
    reference = np.append(0.0 if counts.positives else np.nan, recall)[within]
    return MissRateCurve(rate, recall, reference, float(np.prod(1 - reference) ** (1 / len(reference))))
