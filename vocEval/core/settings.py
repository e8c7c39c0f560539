"""The choices that a score depends on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from vocEval.core import checks
from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.geometry.shapes import area
from vocEval.core.protocol import METRICS, Protocol, find_protocol, metric_of_year
from vocEval.core.tables import GroundTruth
from vocEval.errors import InputError

Thresholds: TypeAlias = float | str | Iterable[float]

RANGE_STEP = 0.05


@dataclass(frozen=True)
class Settings:
    """A caller's choices. None stands for a choice that was left to the protocol or to the data set."""

    chosen_thresholds: tuple[float, ...] | None
    chosen_protocol: Protocol | None
    use_difficult: bool
    metric: str | None

    @property
    def protocol(self) -> Protocol:
        """The chosen protocol, else VOC's."""
        return self.chosen_protocol or find_protocol("voc")

    @property
    def thresholds(self) -> tuple[float, ...]:
        """The IoU thresholds. The headline is the mean over them."""
        return self.chosen_thresholds or self.protocol.thresholds

    @property
    def iou(self) -> float:
        """The first threshold."""
        return self.thresholds[0]

    @property
    def min_iou(self) -> float:
        """No lower overlap can match."""
        return self.protocol.cutoff(min(self.thresholds))

    @property
    def difficult(self) -> str:
        """What a difficult object is, as in `Protocol`."""
        return "counted" if self.use_difficult else self.protocol.difficult

    def for_truth(self, truth: GroundTruth) -> "Settings":
        """These settings with the protocol that belongs to the truth's format, unless one was chosen."""
        return replace(self, chosen_protocol=self.chosen_protocol or find_protocol(truth.meta.protocol or "voc"))

    def at(self, iou: Thresholds) -> "Settings":
        """These settings with other IoU thresholds."""
        return replace(self, chosen_thresholds=parse_thresholds(iou))

    def headline(self, truth: GroundTruth) -> str:
        """The AP formula of the headline."""
        return self.metric or self.protocol.metric or metric_of_year(truth.meta.year)

    def exempt(self, truth: GroundTruth) -> Flags:
        """The objects whose flag, difficult or crowd, takes them out of the count."""
        if self.difficult == "counted":
            return np.zeros(len(truth), bool)
        if self.difficult == "dropped":
            return truth.difficult | truth.crowd
        return truth.crowd if self.difficult == "crowd" else truth.difficult

    def uncounted(self, truth: GroundTruth) -> Flags:
        """The objects that need not be found."""
        if self.protocol.area_range is None:
            return self.exempt(truth)
        return self.exempt(truth) | outside(object_area(truth), self.protocol.area_range)

    def objects(self, truth: GroundTruth) -> Ints:
        """How many objects of each class recall divides by."""
        return np.bincount(truth.label[~self.uncounted(truth)], minlength=len(truth.class_names))


def make_settings(
    iou: Thresholds | None = None,
    protocol: str | Protocol | None = None,
    use_difficult: bool = False,
    metric: str | None = None,
) -> Settings:
    """Check a caller's choices, which are those of `vocEval.evaluate`."""
    if metric is not None and metric not in METRICS:
        raise InputError(f"metric must be one of {', '.join(METRICS)}; got {metric!r}")
    return Settings(
        None if iou is None else parse_thresholds(iou),
        None if protocol is None else find_protocol(protocol),
        bool(use_difficult),
        metric,
    )


def parse_thresholds(iou: Thresholds) -> tuple[float, ...]:
    """Distinct IoU thresholds from one number, a list, or a range in steps of 0.05.

    >>> parse_thresholds(0.5), parse_thresholds([0.5, 0.75]), parse_thresholds("0.5:0.6")
    ((0.5,), (0.5, 0.75), (0.5, 0.55, 0.6))
    """
    if isinstance(iou, str):
        return _parse_range(iou)
    if hasattr(iou, "tolist"):
        iou = iou.tolist()
    if not isinstance(iou, Iterable):
        return (checks.fraction("the IoU threshold", iou),)
    thresholds = tuple(dict.fromkeys(checks.fraction("each IoU threshold", one) for one in iou))
    if not thresholds:
        raise InputError("the list of IoU thresholds is empty")
    return thresholds


def describe_thresholds(thresholds: tuple[float, ...]) -> str:
    """Thresholds as people write them.

    >>> describe_thresholds((0.5, 0.55, 0.6)), describe_thresholds((0.5, 0.75))
    ('0.5:0.6', '0.5, 0.75')
    """
    if len(thresholds) > 2 and np.allclose(np.diff(thresholds), RANGE_STEP):
        return f"{thresholds[0]:g}:{thresholds[-1]:g}"
    return ", ".join(f"{threshold:g}" for threshold in thresholds)


def object_area(truth: GroundTruth) -> Floats:
    """The area by which each object's size is judged: the one that its label states, else its box's."""
    return area(truth) if truth.area is None else np.where(np.isnan(truth.area), area(truth), truth.area)


def outside(areas: Floats, limits: tuple[float, float]) -> Flags:
    """Which areas lie outside a range that includes both its ends."""
    return (areas < limits[0]) | (areas > limits[1])


def _parse_range(text: str) -> tuple[float, ...]:
    wrong = InputError(
        f"the IoU threshold must be a number, a list, or a range that rises in steps of {RANGE_STEP} "
        f"between 0 and 1, such as 0.5:0.95; got {text!r}"
    )
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise wrong from None
    if not 0 <= low <= high <= 1:
        raise wrong
    thresholds = tuple(round(low + step * RANGE_STEP, 12) for step in range(round((high - low) / RANGE_STEP) + 1))
    if abs(thresholds[-1] - high) > 1e-9:
        raise wrong
    return thresholds
