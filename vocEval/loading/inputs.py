"""A ground truth and its result sets, which are loaded together because each decides things for the other."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from vocEval.files import PathLike
from vocEval.formats.options import Options, make_options


class Inputs(NamedTuple):
    """The paths, and how to read each side."""

    truth: PathLike
    detections: Sequence[PathLike]
    split: PathLike | None
    for_truth: Options
    for_detections: Options


def make_inputs(
    truth: PathLike,
    detections: Sequence[PathLike],
    split: PathLike | None = None,
    *,
    truth_format: str | None = None,
    detection_format: str | None = None,
    first_class_id: int | None = None,
    **shared: Any,
) -> Inputs:
    """Check the reading options, which are named as on the command line."""
    for_truth = make_options(format=truth_format, **shared)
    for_detections = make_options(format=detection_format, first_class_id=first_class_id, **shared)
    return Inputs(truth, detections, split, for_truth, for_detections._replace(classes=None))
