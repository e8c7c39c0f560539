"""What an analysis has to say, as plain data, and how a terminal shows it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from vocEval.core.scores import Scores
from vocEval.output import text
from vocEval.output.charts import LineChart
from vocEval.output.words import Words


class Row(NamedTuple):
    """A row of a table. Its first cell names it."""

    cells: list[str]
    about: Mapping[str, object] = {}  # such as {"class": "dog"}, from which the report links to examples
    bar: float | None = None  # from 0 to 1


class TextTable(NamedTuple):
    """Rows of text under a header."""

    header: list[str]
    rows: list[Row]
    title: str = ""


@dataclass(frozen=True, eq=False)
class Section:
    """One analysis, in the reader's language."""

    key: str
    title: str
    paragraphs: list[str] = field(default_factory=list)
    tables: list[TextTable] = field(default_factory=list)
    charts: list[LineChart] = field(default_factory=list)  # for the report
    plots: dict[str, object] = field(default_factory=dict)  # what `--out` draws, by the stem of its file


def section_text(section: Section, most_rows: int | None = None) -> str:
    """The title, the tables and the paragraphs. A table is cut after `most_rows`, and then says so."""
    lines = [text.printable(section.title)]
    for number, table in enumerate(section.tables):
        if number:
            lines.append("")
        if table.title:
            lines.append(text.printable(table.title))
        shown = table.rows[:most_rows]
        lines.append(text.table([table.header, *(row.cells for row in shown)]))
        if len(shown) < len(table.rows):
            lines.append(f"and {len(table.rows) - len(shown):,} more: see --section {section.key}")
    return "\n".join([*lines, *map(text.paragraph, section.paragraphs)])


def at_first_iou(title: str, scores: Scores, words: Words) -> str:
    """A title that names the IoU threshold, if the headline is a mean over several."""
    if len(scores.thresholds) == 1:
        return title
    return words("{title}, at IoU {iou:g}", title=title, iou=scores.iou)


def interval_meaning(replicates: int, words: Words) -> str:
    """What the intervals are for."""
    return words(
        "Each 95% interval is for the average score on test sets of this size, and comes from {replicates:,} "
        "resamplings of the images. It shows the luck of the test set, not the luck of training. AP runs high on "
        "small sets, so a much larger test set may score lower.",
        replicates=replicates,
    )


def bar_of(ap: float) -> float | None:
    """The bar of a row that shows an AP. An undefined AP has none."""
    return None if math.isnan(ap) else ap
