"""Is a gain real? Resample the images with replacement, and reweight the matches that exist."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocEval.core.ap import average_precision, run_ends
from vocEval.core.arrays import Floats, Ints, defined_mean, in_threads, offsets
from vocEval.core.evaluation import Evaluation
from vocEval.errors import InputError, warn
from vocEval.progress import track

MOST_REPLICATES = 100_000

_LANES = 4  # replicates whose 16-bit weights share one 64-bit word
_TAILS = (0.025, 0.975)


class Estimate(NamedTuple):
    """A value on the whole set, and its 95% percentile interval."""

    value: float
    low: float
    high: float

    @property
    def significant(self) -> bool:
        """For a difference: whether its interval leaves out 0."""
        return self.low > 0 or self.high < 0


@dataclass(frozen=True, eq=False)
class Model:
    """One result set."""

    name: str
    result: Evaluation
    map: Estimate
    classes: dict[str, Estimate]
    rank: tuple[int, int]  # the best and worst of its ranks in 95% of the replicates; 1 is first
    replicates: Floats  # shape (replicates, classes): the AP in each


@dataclass(frozen=True, eq=False)
class Difference:
    """The first result set minus the second, on the same replicates."""

    first: str
    second: str
    map: Estimate
    classes: dict[str, Estimate]

    def largest(self, most: int) -> dict[str, Estimate]:
        """The `most` classes that differ most, by falling size of the difference."""
        defined = [item for item in self.classes.items() if not np.isnan(item[1].value)]
        return dict(sorted(defined, key=lambda item: -abs(item[1].value))[:most])


@dataclass(frozen=True, eq=False)
class Comparison:
    """Intervals for each result set, and for each pair."""

    models: list[Model]
    differences: list[Difference]
    replicates: int
    seed: int
    warnings: tuple[str, ...]


def compare(
    results: Evaluation | Sequence[Evaluation] | Mapping[str, Evaluation], *, replicates: int = 1000, seed: int = 0
) -> Comparison:
    """95% intervals for the headline AP of one or more results on the same ground truth."""
    named = name_results(results)
    if not isinstance(replicates, int | np.integer) or not 1 <= replicates <= MOST_REPLICATES:
        raise InputError(f"replicates must be from 1 to {MOST_REPLICATES:,}; got {replicates!r}")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"the seed must be a whole number from 0 up; got {seed!r}")
    first = next(iter(named.values()))
    scorers = [_Reweighted(result) for result in named.values()]
    size = _LANES * int(np.clip((1 << 16) // max(len(first.truth), len(first.truth.image_ids), 1), 1, 16))
    work = in_threads(
        lambda weights: [scorer.ap(weights) for scorer in scorers],
        draw_weights(len(first.truth.image_ids), replicates, seed, size),
    )
    samples = np.concatenate(list(track(work, "Resampling", -(-replicates // size))), axis=1)

    # With the mean as one more column, a model is shape (replicates, classes + 1).
    samples = np.concatenate([samples, defined_mean(samples)[..., None]], axis=2)
    values = [np.append(result.class_ap, result.map) for result in named.values()]
    means = np.array(
        [_recentred(sample[:, -1:], value[-1:])[:, 0] for sample, value in zip(samples, values, strict=True)]
    )
    ranks = 1 + (means[None] > means[:, None]).sum(axis=1)

    def estimates(value: Floats, sample: Floats, lowest: int = 0) -> tuple[Estimate, dict[str, Estimate]]:
        *classes, mean = (
            Estimate(*row)
            for row in np.column_stack([value, *_interval(_recentred(sample, value)).clip(lowest, 1)]).tolist()
        )
        return mean, dict(zip(first.class_names, classes, strict=True))

    names = list(named)
    models = []
    for at, name in enumerate(names):
        best, worst = np.quantile(ranks[at], _TAILS, method="nearest").tolist()
        models.append(Model(name, named[name], *estimates(values[at], samples[at]), (best, worst), samples[at, :, :-1]))
    differences = [
        Difference(names[a], names[b], *estimates(values[a] - values[b], samples[a] - samples[b], -1))
        for a, b in combinations(range(len(names)), 2)
    ]
    few = replicates < 100 or len(first.truth.image_ids) < 20
    notes = ("With under 100 replicates or under 20 images, the intervals are too narrow to trust.",) * few
    warn(notes)
    return Comparison(models, differences, int(replicates), int(seed), notes)


def name_results(results: Evaluation | Sequence[Evaluation] | Mapping[str, Evaluation]) -> dict[str, Evaluation]:
    """Results by name, checked to be comparable."""
    results = [results] if isinstance(results, Evaluation) else results
    named = (
        {str(name): one for name, one in results.items()}
        if isinstance(results, Mapping)
        else {f"result {n}": r for n, r in enumerate(results, 1)}
    )
    if not named or not all(isinstance(result, Evaluation) for result in named.values()):
        raise InputError("give one or more results of evaluate or Evaluator.compute, in a list or a dict")
    first = next(iter(named.values()))
    for name, result in named.items():
        if result.method != first.method or not result.truth.same_as(first.truth):
            raise InputError(f"{name} has another ground truth or other settings than the first; score them alike")
    return named


def draw_weights(images: int, replicates: int, seed: int, size: int) -> Iterator[Ints]:
    """How often each image is drawn, shape (size, images), until there are `replicates` rows."""
    random = np.random.default_rng(seed)
    for start in range(0, replicates, size):
        draws = (random.integers(max(images, 1), size=images) for _ in range(min(size, replicates - start)))
        yield np.array([np.bincount(draw, minlength=images) for draw in draws])


def _recentred(sample: Floats, value: Floats) -> Floats:
    """The replicates, moved so that their mean is within half a standard deviation of the value.

    Repeated images lift the AP of a class with few objects. A mean over hundreds of such classes keeps
    that bias while its spread shrinks, until a plain interval no longer holds the mAP itself.
    """
    mean = defined_mean(sample.T)
    allowed = np.sqrt(defined_mean((sample - mean).T ** 2)) / 2
    excess = mean - value - np.clip(mean - value, -allowed, allowed)
    moved: Floats = sample - np.where(np.abs(excess) > 1e-12, excess, 0)
    return moved


def _interval(sample: Floats) -> Floats:
    """The tails of each column, over the replicates in which it is defined."""
    ordered = np.sort(sample, axis=0)  # nan sorts last
    place = np.multiply.outer(_TAILS, np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0))
    below, above = (np.take_along_axis(ordered, side(place).astype(int), axis=0) for side in (np.floor, np.ceil))
    interval: Floats = below + (above - below) * (place % 1)
    return interval


class _Tally:
    """For a sequence of images, the total weight between given pairs of places, in many replicates at once."""

    def __init__(self, images: Ints, start: Ints, stop: Ints) -> None:
        self._images = images.astype(np.intp)
        # A piece of 512 cannot overflow 16 bits: no image is ever drawn 128 times in one replicate.
        cuts = np.unique(np.concatenate([start, stop, np.arange(0, len(images), 512), [len(images)]]))
        self._start, self._stop = np.searchsorted(cuts, start), np.searchsorted(cuts, stop)
        self._cuts = cuts[:-1]

    def totals(self, packed: NDArray[np.uint64]) -> Ints:
        """Shape (words * _LANES, pairs), from weights packed as shape (words, images)."""
        pieces = np.zeros((len(packed), len(self._cuts) + 1), np.uint64)
        for word, row in zip(packed, pieces, strict=True) if len(self._cuts) else ():
            np.add.reduceat(word.take(self._images), self._cuts, out=row[1:])
        lanes = pieces.view(np.uint16).reshape(len(packed), -1, _LANES).transpose(0, 2, 1)
        running = np.cumsum(lanes, axis=2, dtype=np.int64).reshape(len(packed) * _LANES, -1)
        totals: Ints = running.take(self._stop, axis=1) - running.take(self._start, axis=1)
        return totals


class _Reweighted:
    """A result's APs when each image counts as often as its weight says.

    The copies of a detection rank next to each other and get its verdict, so only the counts change.
    """

    def __init__(self, result: Evaluation) -> None:
        self._metric, self._levels = result.metric, result.settings.protocol.recall_levels
        bounds, hits, _, _ = result.assignment
        image = result.detections.image.take(result.matches.order)
        number, self._label = run_ends(result.assignment)
        self._found = _Tally(image[hits], np.searchsorted(hits, bounds)[self._label], number + 1)

        # False positives below a class's last hit cannot change its AP.
        last = bounds[:-1].copy()
        np.maximum.at(last, self._label, hits[number])
        false = np.flatnonzero(result.assignment.flags()[1])
        false = false[false < np.repeat(last, np.diff(np.searchsorted(false, bounds)))]
        self._false = _Tally(
            image[false], np.searchsorted(false, bounds)[self._label], np.searchsorted(false, hits[number])
        )

        counted = np.flatnonzero(~result.uncounted)
        counted = counted[np.argsort(result.truth.label[counted])]
        ends = offsets(result.objects)
        self._objects = _Tally(result.truth.image[counted], ends[:-1], ends[1:])

    def ap(self, weights: Ints) -> Floats:
        """Shape (replicates, classes), from weights of shape (replicates, images)."""
        count, images = weights.shape
        padded = np.zeros((-(-count // _LANES) * _LANES, images), np.uint16)
        padded[:count] = weights
        words = np.ascontiguousarray(padded.reshape(len(padded) // _LANES, _LANES, images).transpose(0, 2, 1))
        packed = words.view(np.uint64)[..., 0]
        found, false, objects = (tally.totals(packed)[:count] for tally in (self._found, self._false, self._objects))
        curve = np.arange(count)[:, None] * objects.shape[1] + self._label
        precision = found / np.maximum(found + false, 1)
        aps = average_precision(curve.ravel(), found.ravel(), precision.ravel(), objects.ravel(), self._levels)
        return aps.of(self._metric).reshape(objects.shape)
