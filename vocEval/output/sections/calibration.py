"""The reliability diagram, and the expected calibration error."""

from itertools import pairwise

from vocEval.analysis.calibration import Calibration
from vocEval.analysis.explanation import Explanation
from vocEval.output import text
from vocEval.output.charts import LineChart, Series, chart_of
from vocEval.output.sections.section import Row, Section, TextTable, at_first_iou
from vocEval.output.text import Record, number
from vocEval.output.words import Words


def section(answers: Explanation, words: Words) -> Section:
    """A row for each bin of scores that has detections."""
    calibration = answers.calibration
    title = at_first_iou(words("Calibration: is a score the chance of being right?"), answers.result, words)
    if calibration is None:
        return Section("calibration", title, [words("This needs detections, all with scores from 0 to 1.")])
    rows = []
    for one in _bins(calibration):
        if one["detections"]:
            name = words("{low} to {high}", low=f"{one['low']:.1f}", high=f"{one['high']:.1f}")
            cells = [name, f"{one['detections']:,}", number(one["mean_score"]), number(one["precision"])]
            rows.append(Row(cells))
    table = TextTable([words("score"), words("detections"), words("mean score"), words("precision")], rows)
    summary = words(
        "The expected calibration error, the mean gap between score and precision, is {error} for all detections, "
        "and {passing} for those from {threshold} up.",
        error=number(calibration.error),
        passing=number(calibration.error_at_threshold),
        threshold=text.threshold(calibration.threshold),
    )
    return Section("calibration", title, [summary], [table], [_chart(calibration, words)], {"calibration": calibration})


def record(answers: Explanation) -> Record:
    """The errors and the bins; null if the scores are no probabilities."""
    calibration = answers.calibration
    if calibration is None:
        return {"calibration": None}
    errors = {"ece": calibration.error, "ece_at_threshold": calibration.error_at_threshold}
    return {"calibration": errors | {"bins": _bins(calibration)}}


def _bins(calibration: Calibration) -> list[Record]:
    columns = (calibration.detections.tolist(), calibration.mean_score.tolist(), calibration.precision.tolist())
    return [
        {"low": low, "high": high, "detections": detections, "mean_score": score, "precision": precision}
        for (low, high), detections, score, precision in zip(
            pairwise(calibration.edges.tolist()), *columns, strict=True
        )
    ]


def _chart(calibration: Calibration, words: Words) -> LineChart:
    filled = calibration.detections > 0
    x, y = calibration.mean_score[filled], calibration.precision[filled]
    series = [Series(words("All classes"), x, y), Series("", x, y, dots=True)]
    note = words("Expected calibration error {error}", error=number(calibration.error, 3))
    return LineChart(words("Reliability diagram"), words("Mean score"), words("Precision"), series, note, diagonal=True)


chart_of.register(_chart)
