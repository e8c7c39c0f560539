"""Is a gain real? Resample the images with replacement, the same ones for every result set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from vocEval.analysis.attributes import ImageAttributes, image_values
from vocEval.analysis.groups import Groups, group_classes, group_labels
from vocEval.analysis.intervals import (
    TAILS,
    Estimate,
    ap_estimates,
    critical_values,
    difference_estimates,
    effective_images,
    recentred,
)
from vocEval.analysis.resampling import Resampling, WeightedCurves, class_curves, make_resampling, resample
from vocEval.analysis.slices import Slices, slice_differences
from vocEval.core.arrays import Floats, Ints, defined_mean
from vocEval.core.evaluation import Evaluation
from vocEval.errors import InputError, Notice, warn

Evaluations: TypeAlias = Evaluation | Sequence[Evaluation] | Mapping[str, Evaluation]

FEWEST_IMAGES = 20  # On fewer images, an interval cannot be trusted.
_FEWEST_REPLICATES = 100


@dataclass(frozen=True, eq=False)
class Model:
    """One result set of a comparison.

    Attributes:
        name: Its name.
        result: Its scores.
        map: Its headline mAP.
        classes: Each class's AP.
        groups: The mean of each group of classes.
        slices: Its scores on the slices of the images, if there are any.
        rank: The best and the worst of its ranks in 95% of the replicates; 1 is first.
        replicates: Shape (replicates, classes), the APs in each replicate.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> (model,) = vocEval.compare(result).models
        >>> model.map.low < result.map < model.map.high
        True
    """

    name: str
    result: Evaluation
    map: Estimate
    classes: dict[str, Estimate]
    groups: dict[str, Estimate]
    slices: Slices | None
    rank: tuple[int, int]
    replicates: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class Difference:
    """One result set minus another, on the same replicates.

    Attributes:
        first: The name of the first.
        second: The name of the one that is subtracted.
        map: The difference in the headline mAP.
        classes: The difference in each class's AP.
        groups: The difference in the mean of each group of classes.
        slices: The difference in the mAP of each slice, by attribute and then by value.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> steady = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/steady"))
        >>> (difference,) = vocEval.compare({"steady": steady, "hasty": result}).differences
        >>> list(difference.largest(1))
        ['house']
    """

    first: str
    second: str
    map: Estimate
    classes: dict[str, Estimate]
    groups: dict[str, Estimate]
    slices: dict[str, dict[str, Estimate]]

    def largest(self, most: int) -> dict[str, Estimate]:
        """The classes that differ most.

        Args:
            most: How many to keep.

        Returns:
            Their differences, the largest in either direction first.
        """
        defined = [item for item in self.classes.items() if not np.isnan(item[1].value)]
        return dict(sorted(defined, key=lambda item: -abs(item[1].value))[:most])


@dataclass(frozen=True, eq=False)
class Comparison:
    """Intervals for each result set, and for each pair of them.

    Attributes:
        models: The result sets, in the order given.
        differences: Each one minus each later one.
        group_classes: The classes in each group.
        replicates: How often the images were resampled.
        seed: The seed of that.
        warnings: Reasons not to trust the intervals.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> [model.name for model in vocEval.compare({"hasty": result}).models]
        ['hasty']
    """

    models: list[Model]
    differences: list[Difference]
    group_classes: dict[str, list[str]]
    replicates: int
    seed: int
    warnings: tuple[str, ...]

    @property
    def regressions(self) -> list[Difference]:
        """The differences in which a later result set's mAP is significantly below the first one's."""
        return [pair for pair in self.differences if pair.first == self.models[0].name and pair.map.low > 0]


def compare(
    results: Evaluations,
    *,
    slices: ImageAttributes | None = None,
    groups: Groups | None = None,
    replicates: int = 1000,
    seed: int = 0,
) -> Comparison:
    """Give 95% intervals for the headline APs of one or more results, and for their differences.

    An interval is for the average score on test sets of this size, drawn like this one. It shows the luck of the
    test set, not the luck of training.

    Args:
        results: What `evaluate` or `Evaluator.compute` returns, on the same ground truth and with the same
            settings. A dict gives them names.
        slices: Attributes of the images, as for `analyze`.
        groups: Groups of classes, as for `analyze`.
        replicates: How often to resample the images.
        seed: The seed of the resampling.

    Returns:
        The intervals of each result, and of each pair's difference.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> steady = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/steady"))
        >>> (difference,) = vocEval.compare({"steady": steady, "hasty": result}).differences
        >>> round(difference.map.value, 4), difference.map.significant
        (0.1773, True)
    """
    named = name_results(results)
    resampling = make_resampling(replicates, seed)
    truth = next(iter(named.values())).truth
    labels = group_labels(truth.class_names, groups)
    attributes = image_values(truth, slices)
    samples = _resample_all(list(named.values()), list(labels.values()), resampling)

    def by_name(estimates: list[Estimate]) -> tuple[Estimate, dict[str, Estimate], dict[str, Estimate]]:
        """The estimates of a `_Sample`'s columns, as the mAP, the classes and the groups."""
        first_group = 1 + len(truth.class_names)
        classes = dict(zip(truth.class_names, estimates[1:first_group], strict=True))
        return estimates[0], classes, dict(zip(labels, estimates[first_group:], strict=True))

    models = []
    for (name, result), sample, rank in zip(named.items(), samples, _rank_ranges(samples), strict=True):
        own_slices = Slices(result, attributes, resampling) if attributes else None
        class_replicates = sample.replicates[:, 1 : 1 + len(result)]
        models.append(Model(name, result, *by_name(ap_estimates(*sample)), own_slices, rank, class_replicates))

    differences = []
    for (first, a), (second, b) in combinations(zip(models, samples, strict=True), 2):
        estimates = difference_estimates(a.value - b.value, a.replicates, b.replicates)
        by_slice = slice_differences(first.slices, second.slices) if first.slices and second.slices else {}
        differences.append(Difference(first.name, second.name, *by_name(estimates), by_slice))

    notices = []
    if replicates < _FEWEST_REPLICATES or len(truth.image_ids) < FEWEST_IMAGES:
        template = "With under {replicates} replicates or under {images} images, the intervals are too narrow to trust."
        notices.append(Notice("narrow_intervals", template, replicates=_FEWEST_REPLICATES, images=FEWEST_IMAGES))
    warn(notices)
    return Comparison(models, differences, group_classes(truth.class_names, groups), *resampling, tuple(notices))


def name_results(results: Evaluations) -> dict[str, Evaluation]:
    """The results by name, checked to be comparable."""
    if isinstance(results, Mapping):
        named = {str(name): result for name, result in results.items()}
    else:
        listed = [results] if isinstance(results, Evaluation) else results
        named = {f"result {number}": result for number, result in enumerate(listed, 1)}
    if not named or not all(isinstance(result, Evaluation) for result in named.values()):
        raise InputError("give one or more results of evaluate or Evaluator.compute, in a list or a dict")
    first = next(iter(named.values()))
    for name, result in named.items():
        if result.method != first.method or not result.truth.same_as(first.truth):
            raise InputError(f"{name} has another ground truth or other settings than the first; score them alike")
    return named


class _Sample(NamedTuple):
    """The arguments of `ap_estimates` for one result set. The columns are the mAP, the classes, and the groups."""

    value: Floats
    replicates: Floats
    critical: Floats


def _resample_all(results: Sequence[Evaluation], groups: Sequence[Ints], resampling: Resampling) -> list[_Sample]:
    curves = [class_curves(result) for result in results]
    weighted = [WeightedCurves(own, result.details) for own, result in zip(curves, results, strict=True)]

    def columns(ap: Floats) -> Floats:
        return np.column_stack([defined_mean(ap), ap, *(defined_mean(ap[:, members]) for members in groups)])

    def statistic(weights: Ints) -> Floats:
        return np.stack([columns(own.ap(weights)) for own in weighted], axis=1)

    # Each column is a mean over some classes, and the critical values depend only on the shared ground truth.
    labels = np.arange(len(results[0]))
    members = [labels, *labels[:, None], *groups]
    column = np.repeat(np.arange(len(members)), [len(own) for own in members])
    critical = critical_values(effective_images(curves[0])[np.concatenate(members)], column, len(members))

    replicates = resample(results[0], resampling, statistic)
    return [
        _Sample(columns(result.class_ap[None])[0], replicates[:, number], critical)
        for number, result in enumerate(results)
    ]


def _rank_ranges(samples: Sequence[_Sample]) -> list[tuple[int, int]]:
    """For each result set, the best and the worst of its ranks in 95% of the replicates."""
    maps = np.array([recentred(sample.replicates[:, :1], sample.value[:1])[:, 0] for sample in samples])
    # In each replicate, a result set's rank is one more than the number of those that beat it.
    ranks = 1 + (maps[None] > maps[:, None]).sum(axis=1)
    return [(best, worst) for best, worst in np.quantile(ranks, TAILS, axis=1, method="nearest").T.tolist()]
