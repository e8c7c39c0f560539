"""All the answers about one result, each computed when it is first asked for."""

from functools import cached_property

from vocEval.analysis import breakdown
from vocEval.analysis.attributes import ImageAttributes, image_values
from vocEval.analysis.breakdown import Breakdown
from vocEval.analysis.calibration import Calibration, calibration
from vocEval.analysis.confusion import Confusion, confusion
from vocEval.analysis.conventions import Conventions, conventions
from vocEval.analysis.error_kinds import ErrorKinds, error_kinds
from vocEval.analysis.groups import Groups, group_classes, group_means
from vocEval.analysis.images import Mistakes, mistakes
from vocEval.analysis.miss_rate import MissRates, miss_rates
from vocEval.analysis.resampling import make_resampling
from vocEval.analysis.slices import Slices
from vocEval.analysis.thresholds import ScoreThresholds, thresholds
from vocEval.core import checks
from vocEval.core.evaluation import Evaluation
from vocEval.errors import InputError


class Explanation:
    """The analyses of one result. Each is computed when it is first asked for, and `vocEval.plot` draws it.

    With several IoU thresholds, the breakdowns, slices and groups average over them as the headline does. All that
    needs one outcome for each detection is at the first.

    Attributes:
        result: What is explained.
        chosen_threshold: The score threshold that was asked for, or None.
        slices: The scores on the slices of the images, or None if there are none.
        group_classes: The classes in each group.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> answers = vocEval.analyze(result)
        >>> answers.threshold, round(answers.errors.kinds["duplicate"].gain, 3)
        (0.409, 0.031)
    """

    def __init__(
        self,
        result: Evaluation,
        chosen_threshold: float | None,
        slices: Slices | None,
        group_classes: dict[str, list[str]],
    ) -> None:
        self.result, self.chosen_threshold = result, chosen_threshold
        self.slices, self.group_classes = slices, group_classes

    @cached_property
    def threshold(self) -> float:
        """The score threshold of `confusion` and `mistakes`: the chosen one, else the best F1's, else 0.5."""
        if self.chosen_threshold is not None:
            return self.chosen_threshold
        best = self.thresholds.best_f1()
        return 0.5 if best is None else self.thresholds.rounded(best.threshold)

    @cached_property
    def thresholds(self) -> ScoreThresholds:
        """Precision, recall and F1 at any score threshold."""
        return thresholds(self.result)

    @cached_property
    def errors(self) -> ErrorKinds:
        """The kinds of error, and what fixing each would gain."""
        return error_kinds(self.result)

    @cached_property
    def mistakes(self) -> Mistakes:
        """The false positives of each kind and the worst images, at the threshold."""
        return mistakes(self.result, self.errors, self.threshold)

    @cached_property
    def confusion(self) -> Confusion:
        """The confusion matrix at the threshold."""
        return confusion(self.result, self.threshold)

    @cached_property
    def calibration(self) -> Calibration | None:
        """How well the scores serve as probabilities; None unless they lie from 0 to 1."""
        return calibration(self.result, self.threshold)

    @cached_property
    def miss_rates(self) -> MissRates:
        """Recall against false positives per image."""
        return miss_rates(self.thresholds, len(self.result.truth.image_ids))

    @cached_property
    def groups(self) -> dict[str, float]:
        """The mAP of each group of classes."""
        return group_means(self.result, self.group_classes)

    @cached_property
    def by_iou(self) -> Breakdown:
        """AP at IoU 0.50 to 0.95."""
        return breakdown.by_iou(self.result)

    @cached_property
    def by_size(self) -> Breakdown | None:
        """AP by the objects' size; None if their sizes in pixels are unknown."""
        return breakdown.by_size(self.result)

    @cached_property
    def by_shape(self) -> Breakdown | None:
        """AP by the objects' shape; None if their sizes in pixels are unknown."""
        return breakdown.by_shape(self.result)

    @cached_property
    def by_truncation(self) -> Breakdown:
        """Normalised AP on whole and on truncated objects, which does not depend on how many each has."""
        return breakdown.by_truncation(self.result)

    @property
    def breakdowns(self) -> list[Breakdown]:
        """Those of the four breakdowns that are known."""
        return [one for one in (self.by_iou, self.by_size, self.by_shape, self.by_truncation) if one is not None]

    @cached_property
    def conventions(self) -> Conventions:
        """The score under VOC's variants, and under other orders of ties."""
        return conventions(self.result)


def analyze(
    result: Evaluation,
    threshold: float | None = None,
    *,
    slices: ImageAttributes | Slices | None = None,
    groups: Groups | None = None,
    replicates: int = 1000,
    seed: int = 0,
) -> Explanation:
    """Explain a score: which errors cost most, where they happen, and which score threshold to use.

    Args:
        result: What `evaluate` or `Evaluator.compute` returns.
        threshold: A score threshold; by default, the one with the best F1.
        slices: Attributes of the images, such as `{"camera": values}`. The values are a list in the order of
            `truth.image_ids`, or a dict by image id. By default, the images' folders if there are several.
            The finished slices of this result in a comparison serve too.
        groups: Groups of classes, such as `{"novel": ["bird", "bus"]}`.
        replicates: How often to resample the images, for the intervals of the slices.
        seed: The seed of that resampling.

    Returns:
        The analyses. None is computed yet.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> answers = vocEval.analyze(result, threshold=0.5)
        >>> max(answers.errors.kinds, key=lambda kind: answers.errors.kinds[kind].gain)
        'wrong_class'
    """
    if not isinstance(result, Evaluation):
        raise InputError(f"analyze takes what evaluate or Evaluator.compute returns; got {type(result).__name__}")
    resampling = make_resampling(replicates, seed)
    if not isinstance(slices, Slices):
        attributes = image_values(result.truth, slices)
        slices = Slices(result, attributes, resampling) if attributes else None
    chosen = None if threshold is None else checks.threshold(threshold)
    return Explanation(result, chosen, slices, group_classes(result.class_names, groups))
