"""Precision, recall and F1 at score thresholds."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from vocEval.analysis.explanation import Explanation
from vocEval.analysis.thresholds import OperatingPoint, ScoreThresholds
from vocEval.output import text
from vocEval.output.charts import MOST_POINTS, LineChart, Series, chart_of
from vocEval.output.sections.section import Row, Section, TextTable, at_first_iou
from vocEval.output.text import Record, number
from vocEval.output.words import Words


class Search(NamedTuple):
    """A way to choose a threshold."""

    key: str  # in the JSON
    title: str
    find: Callable[[str | None], OperatingPoint | None]  # for a class, or for all pooled


def section(answers: Explanation, words: Words) -> Section:
    """Each class at the threshold, and at its own best F1."""
    tables = [search_table(answers, search, words) for search in _usual_searches(answers, words)]
    title = at_first_iou(words("Score thresholds"), answers.result, words)
    charts = [_chart(answers.thresholds, words)]
    return Section("thresholds", title, [], tables, charts, {"thresholds": answers.thresholds})


def record(answers: Explanation) -> Record:
    """The threshold, and the points of the section's two tables."""
    return {"threshold": answers.threshold} | searches_record(answers, _usual_searches(answers, Words("en")))


def wanted_searches(answers: Explanation, precision: float | None, recall: float | None) -> list[Search]:
    """The searches of `--precision` and `--recall`."""
    counts, searches = answers.thresholds, []
    if precision is not None:
        title = f"Threshold for precision >= {precision:g}"
        searches.append(Search("for_precision", title, partial(counts.for_precision, precision)))
    if recall is not None:
        searches.append(Search("for_recall", f"Threshold for recall >= {recall:g}", partial(counts.for_recall, recall)))
    return searches


def searches_record(answers: Explanation, searches: list[Search]) -> Record:
    """What each search finds for all classes pooled, and for each class."""
    return {
        key: {"overall": find(None), "classes": {name: find(name) for name in answers.result}}
        for key, _, find in searches
    }


def search_table(answers: Explanation, search: Search, words: Words) -> TextTable:
    """A row for each class, and one for all pooled. Each threshold that is shown gives exactly the counts beside it."""

    def cells(name: str | None) -> list[str]:
        point = search.find(name)
        if point is None:
            return [words("none"), *[""] * 6]
        is_shared = point.threshold == answers.threshold
        threshold = point.threshold if is_shared else answers.thresholds.rounded(point.threshold, name)
        counts = [f"{count:,}" for count in (point.tp, point.fp, point.fn)]
        return [text.threshold(threshold), *counts, *map(number, (point.precision, point.recall, point.f1))]

    rows = [Row([name, *cells(name)], {"class": name}) for name in answers.result]
    header = [words("class"), words("threshold"), "TP", "FP", "FN", words("precision"), words("recall"), "F1"]
    return TextTable(header, [*rows, Row([words("all classes"), *cells(None)])], search.title)


def _usual_searches(answers: Explanation, words: Words) -> list[Search]:
    counts = answers.thresholds
    threshold = text.threshold(answers.threshold)
    title = words("At score >= {threshold}", threshold=threshold)
    return [
        Search("at_threshold", title, partial(counts.at, answers.threshold)),
        Search("best_f1", words("Threshold with the best F1"), counts.best_f1),
    ]


def _chart(counts: ScoreThresholds, words: Words) -> LineChart:
    curve = counts.overall.select(counts.overall.outline(MOST_POINTS))
    best = counts.best_f1()
    rates = {words("Precision"): curve.precision, words("Recall"): curve.recall, "F1": curve.f1}
    series = [Series(name, curve.threshold, rate) for name, rate in rates.items()]
    title, x_label = words("Choosing a threshold, all classes"), words("Score threshold")
    if best is None:
        return LineChart(title, x_label, "", series)
    threshold = text.threshold(counts.rounded(best.threshold))
    note = words("Best F1 {f1} at {threshold}", f1=number(best.f1, 3), threshold=threshold)
    return LineChart(title, x_label, "", series, note, mark_x=best.threshold)


chart_of.register(_chart)
