"""The rule of Ultralytics' validator, as of version 8.4.190."""

import numpy as np

from vocEval.core.arrays import Floats
from vocEval.core.details import MatchDetails
from vocEval.core.matchers import greedy_matcher
from vocEval.core.protocol import TEN_THRESHOLDS, Protocol


def cutoff(threshold: float) -> float:
    """The lowest IoU that reaches the threshold once both are rounded to float32, as they are in the validator."""
    rounded = np.float32(threshold)
    return (float(rounded) + float(np.nextafter(rounded, np.float32(0)))) / 2


def two_numbers(details: MatchDetails) -> dict[str, Floats]:
    """Each class's value of the two APs that the validator prints."""
    ap = details.ap("trapezoid")
    return {"mAP50": ap[0], "mAP50-95": ap.mean(axis=0)}


PROTOCOL = Protocol(
    "ultralytics",
    metric="trapezoid",
    thresholds=TEN_THRESHOLDS,
    cutoff=cutoff,
    continuous=True,
    # YOLO labels have no such flag, and Ultralytics' converters leave out difficult objects and crowds.
    difficult="dropped",
    matcher=greedy_matcher,
    named_metrics=two_numbers,
)
