"""Which classes are taken for which."""

from vocEval.analysis.explanation import Explanation
from vocEval.output import text
from vocEval.output.sections.section import Row, Section, TextTable
from vocEval.output.text import Record
from vocEval.output.words import Words

MOST_DENSE_CLASSES = 1500  # Beyond this, the JSON has only the non-empty cells.
_MOST_ROWS = 10


def section(answers: Explanation, words: Words) -> Section:
    """The commonest confusions at the threshold."""
    title = words("Most confused classes at score >= {threshold}", threshold=text.threshold(answers.threshold))
    plots: dict[str, object] = {"confusion": answers.confusion}
    rows = [
        Row([true, detected, f"{count:,}"], {"confusion": (true, detected)})
        for true, detected, count in answers.confusion.mistakes(_MOST_ROWS)
    ]
    if not rows:
        return Section("confusion", title, [words("No class is taken for another.")], plots=plots)
    table = TextTable([words("true class"), words("detected as"), words("count")], rows)
    return Section("confusion", title, tables=[table], plots=plots)


def record(answers: Explanation) -> Record:
    """The matrix, and its non-empty cells as three lists of equal length."""
    confusion = answers.confusion
    return {
        "confusion": {
            "classes": [*confusion.class_names, None],
            "matrix": confusion.matrix if len(confusion.class_names) <= MOST_DENSE_CLASSES else None,
            "cells": {"true": confusion.true, "detected": confusion.detected, "count": confusion.count},
        }
    }
