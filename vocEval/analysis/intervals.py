"""95% intervals from the replicates of a resampling.

An AP's interval is for its average over test sets of the same size. That is not its value on an endless test set,
because AP runs high where a class has few objects.
"""

from typing import NamedTuple

import numpy as np

from vocEval.analysis.resampling import Curves
from vocEval.core.arrays import Floats, Ints, blocks, defined_mean, ratio

TAILS = (0.025, 0.975)

# The 97.5% quantile of Student's t is close to this polynomial in 1 / (degrees of freedom), the highest power first.
_T_QUANTILE = (1.590, 2.556, 2.822, 2.372, 1.960)
_COLUMNS = 256  # This many are taken at a time, so that the replicates of many classes are never copied whole.


class Estimate(NamedTuple):
    """A value with its 95% interval.

    Attributes:
        value: On the whole test set.
        low: The lower end of the interval.
        high: The upper end.

    Examples:
        >>> Estimate(0.02, -0.01, 0.05).significant
        False
    """

    value: float
    low: float
    high: float

    @property
    def significant(self) -> bool:
        """For a difference: whether its interval leaves out 0."""
        return self.low > 0 or self.high < 0


def effective_images(curves: Curves) -> Floats:
    """Shape (curves,): how many images each curve's objects lie in, or fewer if a few images hold most of them.

    This is Kish's effective sample size. It is `nan` for a curve without objects.
    """
    images = int(curves.gt_image.max(initial=0)) + 1
    gt_curve = np.repeat(np.arange(len(curves.objects)), curves.objects)
    cells, objects = np.unique(gt_curve * images + curves.gt_image, return_counts=True)
    return ratio(curves.objects**2, np.bincount(cells // images, objects**2, len(curves.objects)))


def critical_values(images: Floats, mean_index: Ints, means: int) -> Floats:
    """Shape (means,): how many standard deviations the interval of each mean of APs reaches to either side.

    That is 1.96 for large classes, and more for small ones, for two reasons. Their deviation is itself uncertain,
    which Student's t allows for, with Satterthwaite's degrees of freedom. And a class in one or two images hardly
    varies when these are drawn again, so its variance is raised by 1 / images ** 2, a term chosen by simulation.

    Args:
        images: Shape (aps,), from `effective_images`.
        mean_index: Shape (aps,), the mean that each AP is part of.
        means: How many means there are.
    """
    defined = ~np.isnan(images)
    images, mean_index = images[defined], mean_index[defined]

    def total(values: Floats) -> Floats:
        return np.bincount(mean_index, values, means).astype(float)

    variance = 1 / images  # This is each AP's variance, up to a factor that cancels.
    inverse_freedom = ratio(total(variance**2 / np.maximum(images - 1, 1)), total(variance) ** 2)
    widening = np.sqrt(ratio(total(variance * (1 + 1 / images**2)), total(variance)))
    critical: Floats = np.polyval(_T_QUANTILE, inverse_freedom) * widening
    return critical


def ap_estimates(value: Floats, replicates: Floats, critical: Floats) -> list[Estimate]:
    """The interval around each AP or mean of APs.

    Args:
        value: Shape (n,), on the whole set.
        replicates: Shape (replicates, n), `nan` where a replicate has no object.
        critical: Shape (n,), from `critical_values`.
    """
    deviation = np.concatenate([_mean_and_deviation(replicates[:, part])[1] for part in blocks(len(value), _COLUMNS)])
    margin = critical * deviation
    return _estimates(value, np.array([value - margin, value + margin]).clip(0, 1))


def difference_estimates(value: Floats, first: Floats, second: Floats) -> list[Estimate]:
    """The percentile interval of each difference.

    Args:
        value: Shape (n,), the differences on the whole set.
        first: Shape (replicates, n), the APs of one result set.
        second: Those of the other, in the same replicates.
    """
    parts = blocks(len(value), _COLUMNS)
    tails = [_percentiles(recentred(first[:, part] - second[:, part], value[part])) for part in parts]
    return _estimates(value, np.concatenate(tails, axis=1).clip(-1, 1))


def recentred(replicates: Floats, value: Floats) -> Floats:
    """The replicates, moved so that each column's mean is within half a standard deviation of its value.

    Repeated images lift the AP of a class with few objects, and lift one detector's more than another's. A mean over
    hundreds of such classes keeps that bias while its spread shrinks, until its percentiles miss the value itself.
    """
    mean, deviation = _mean_and_deviation(replicates)
    bias = mean - value
    excess = bias - np.clip(bias, -deviation / 2, deviation / 2)
    moved: Floats = replicates - np.where(np.abs(excess) > 1e-12, excess, 0)
    return moved


def _mean_and_deviation(replicates: Floats) -> tuple[Floats, Floats]:
    """Of each column, over the replicates in which it is defined."""
    mean = defined_mean(replicates.T)
    return mean, np.sqrt(defined_mean((replicates - mean).T ** 2))


def _percentiles(replicates: Floats) -> Floats:
    """Shape (2, columns): the tails of each column. This is `np.nanquantile`, without its loop over the columns."""
    ordered = np.sort(replicates, axis=0)  # nan sorts last
    defined = (~np.isnan(replicates)).sum(axis=0)
    position = np.multiply.outer(TAILS, np.maximum(defined - 1, 0))
    below = np.take_along_axis(ordered, np.floor(position).astype(int), axis=0)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), axis=0)
    tails: Floats = below + (above - below) * (position % 1)
    return tails


def _estimates(value: Floats, ends: Floats) -> list[Estimate]:
    return list(map(Estimate, value.tolist(), *ends.tolist()))
