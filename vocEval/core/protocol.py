"""What a protocol is: the choices in which evaluators differ. The protocols themselves are in `protocols/`."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from vocEval.core.arrays import Floats
from vocEval.core.matchers import Matcher, voc_matcher
from vocEval.core.protocols import METRICS as METRICS
from vocEval.core.protocols import PROTOCOLS as PROTOCOLS
from vocEval.errors import InputError

if TYPE_CHECKING:
    from vocEval.core.details import MatchDetails

TEN_THRESHOLDS = tuple(percent / 100 for percent in range(50, 100, 5))
EXACT_LEVELS = tuple(k / 10 for k in range(11))
ARANGE_LEVELS = tuple(k * 0.1 for k in range(11))  # `np.arange(0, 1.1, 0.1)`, whose 0.3 is 0.30000000000000004


class Protocol(NamedTuple):
    """How one evaluator scores. The defaults are VOC's rule, and each field can be changed alone with `_replace`.

    Attributes:
        name: Also the key of its named metrics in JSON.
        strict: Whether an IoU equal to the threshold fails.
        recall_levels: Where 11-point AP samples the recall.
        coco_levels: Where the two 101-point APs sample it.
        metric: The AP formula of its headline. None follows the data set's year.
        thresholds: Its IoU thresholds, as people write them. The headline is the mean over them.
        cutoff: Gives the float that the evaluator really compares an IoU with, for a threshold.
        continuous: Whether it takes boxes on a continuous plane, and computes IoU from `x y w h`.
        difficult: What a difficult object is. `ignored`: neither it nor a detection on it counts. `crowd`: the
            same, and an overlap with it is the share of the detection that it covers. `dropped`: as if it were
            not labelled. `counted`: like any other.
        matcher: Decides which detection gets which object.
        max_detections: Only this many of each image and class count.
        ties_by_image: Whether equal scores rank by image id before they rank by row.
        area_range: Objects and stray detections with an area outside this range are ignored.
        named_metrics: Gives each class's value of the numbers that the evaluator prints, by name.
        meanings: What each of those numbers measures, in their order, for the print-out.
    """

    name: str
    strict: bool = False
    recall_levels: tuple[float, ...] = EXACT_LEVELS
    coco_levels: tuple[float, ...] = tuple(np.linspace(0, 1, 101).tolist())
    metric: str | None = None
    thresholds: tuple[float, ...] = (0.5,)
    cutoff: Callable[[float], float] = float
    continuous: bool = False
    difficult: Literal["ignored", "crowd", "dropped", "counted"] = "ignored"
    matcher: Matcher = voc_matcher
    max_detections: int | None = None
    ties_by_image: bool = False
    area_range: tuple[float, float] | None = None
    named_metrics: "Callable[[MatchDetails], dict[str, Floats]] | None" = None
    meanings: tuple[str, ...] = ()

    @property
    def second_choices(self) -> bool:
        """Whether the matcher needs every candidate object of a detection, and not only the best."""
        return self.matcher is not voc_matcher

    def levels(self, metric: str) -> tuple[float, ...]:
        """The recalls at which an AP formula samples the precision."""
        return self.recall_levels if metric == "11point" else self.coco_levels


def find_protocol(protocol: str | Protocol) -> Protocol:
    """The protocol of that name."""
    if isinstance(protocol, Protocol):
        return protocol
    if protocol not in PROTOCOLS:
        raise InputError(f"protocol must be one of {', '.join(PROTOCOLS)}; got {protocol!r}")
    found: Protocol = import_module(f"vocEval.core.protocols.{protocol.replace('-', '_')}").PROTOCOL
    return found


def metric_of_year(year: int | None) -> str:
    """The challenge moved from 11-point to area AP in 2010."""
    return "11point" if year is not None and year < 2010 else "area"
