"""All the answers about one result, each computed when it is first asked for."""

from functools import cached_property

from vocEval.analysis import breakdown
from vocEval.analysis.breakdown import Breakdown
from vocEval.analysis.confusion import Confusion, confusion
from vocEval.analysis.conventions import Conventions, conventions
from vocEval.analysis.error_kinds import ErrorKinds, error_kinds
from vocEval.analysis.images import Mistakes, mistakes
from vocEval.analysis.miss_rate import MissRates, miss_rates
from vocEval.analysis.thresholds import Thresholds, thresholds
from vocEval.core import checks
from vocEval.core.evaluation import Evaluation
from vocEval.errors import InputError


class Explanation:
    """The analyses of one `Evaluation`."""

    def __init__(self, result: Evaluation, threshold: float | None) -> None:
        self.result = result
        self.chosen_threshold = None if threshold is None else checks.threshold(threshold)

    @cached_property
    def threshold(self) -> float:
        """The score threshold of `confusion` and `mistakes`: the chosen one, else the best F1's, else 0.5."""
        if self.chosen_threshold is not None:
            return self.chosen_threshold
        best = self.thresholds.best_f1()
        return 0.5 if best is None else self.thresholds.rounded(best.threshold)

    @cached_property
    def thresholds(self) -> Thresholds:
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
    def miss_rates(self) -> MissRates:
        """Recall against false positives per image."""
        return miss_rates(self.thresholds, len(self.result.truth.image_ids))

    @cached_property
    def by_iou(self) -> Breakdown:
        """AP at IoU 0.50 to 0.95."""
        return breakdown.by_iou(self.result)

    @cached_property
    def by_size(self) -> Breakdown | None:
        """AP by the objects' size, if it is known."""
        return breakdown.by_size(self.result)

    @cached_property
    def by_shape(self) -> Breakdown | None:
        """AP by the objects' shape, if it is known."""
        return breakdown.by_shape(self.result)

    @cached_property
    def by_truncation(self) -> Breakdown:
        """AP on whole and truncated objects."""
        return breakdown.by_truncation(self.result)

    @property
    def breakdowns(self) -> list[Breakdown]:
        """Those of the four breakdowns that are known."""
        return [one for one in (self.by_iou, self.by_size, self.by_shape, self.by_truncation) if one is not None]

    @cached_property
    def conventions(self) -> Conventions:
        """The score under other protocols and tie orders."""
        return conventions(self.result)


def analyze(result: Evaluation, threshold: float | None = None) -> Explanation:
    """Explain a score. `threshold` is a score threshold; by default, the one with the best F1."""
    if not isinstance(result, Evaluation):
        raise InputError(f"analyze takes what evaluate or Evaluator.compute returns; got {type(result).__name__}")
    return Explanation(result, threshold)
