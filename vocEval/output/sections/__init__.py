"""One file for each analysis. It gives the section that text, plots and the report draw from, and the JSON.

To add an analysis, write its file here and give it a line in `ANALYSES`.
"""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from vocEval.analysis.explanation import Explanation
from vocEval.output.sections import (
    breakdowns,
    calibration,
    confusion,
    errors,
    groups,
    images,
    miss_rate,
    slices,
    thresholds,
)
from vocEval.output.sections.section import Row as Row
from vocEval.output.sections.section import Section as Section
from vocEval.output.sections.section import TextTable as TextTable
from vocEval.output.text import Record
from vocEval.output.words import Words


class Analysis(NamedTuple):
    """How to show an analysis, and how to store it."""

    section: Callable[[Explanation, Words], Section | None]  # None if it does not apply to the result
    record: Callable[[Explanation], Record]  # its keys in the JSON


def _breakdown(key: str) -> Analysis:
    return Analysis(partial(breakdowns.section, key), partial(breakdowns.record, key))


ANALYSES = {
    "errors": Analysis(errors.section, errors.record),
    "thresholds": Analysis(thresholds.section, thresholds.record),
    "groups": Analysis(groups.section, groups.record),
    "slices": Analysis(slices.section, slices.record),
    "iou": _breakdown("iou"),
    "size": _breakdown("size"),
    "shape": _breakdown("shape"),
    "truncation": _breakdown("truncation"),
    "confusion": Analysis(confusion.section, confusion.record),
    "calibration": Analysis(calibration.section, calibration.record),
    "miss_rate": Analysis(miss_rate.section, miss_rate.record),
    "images": Analysis(images.section, images.record),
}


def sections(answers: Explanation, words: Words, skip: Collection[str] = ()) -> list[Section]:
    """The section of every analysis that applies, except those whose keys are in `skip`."""
    made = [analysis.section(answers, words) for key, analysis in ANALYSES.items() if key not in skip]
    return [section for section in made if section is not None]
