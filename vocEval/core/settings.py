"""The choices that a score depends on."""

from typing import NamedTuple

import numpy as np

from vocEval.core import checks
from vocEval.core.arrays import Flags, Ints
from vocEval.core.protocol import METRICS, Protocol, find_protocol, metric_of_year
from vocEval.core.tables import GroundTruth
from vocEval.errors import InputError


class Settings(NamedTuple):
    """The choices that a score depends on."""

    iou: float
    protocol: Protocol
    use_difficult: bool
    metric: str | None  # the headline AP; None follows the data set's year

    def uncounted(self, truth: GroundTruth) -> Flags:
        """The objects that need not be found."""
        return np.zeros(len(truth), bool) if self.use_difficult else truth.difficult

    def objects(self, truth: GroundTruth) -> Ints:
        """How many objects of each class recall divides by."""
        return np.bincount(truth.label[~self.uncounted(truth)], minlength=len(truth.class_names))

    def headline(self, truth: GroundTruth) -> str:
        """`11point` or `area`."""
        return self.metric or metric_of_year(truth.meta.year)


def make_settings(iou: float, protocol: str | Protocol, use_difficult: bool, metric: str | None) -> Settings:
    """Check a caller's choices."""
    if metric is not None and metric not in METRICS:
        raise InputError(f"metric must be one of {', '.join(METRICS)}; got {metric!r}")
    return Settings(checks.fraction("the IoU threshold", iou), find_protocol(protocol), bool(use_difficult), metric)
