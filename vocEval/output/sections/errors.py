"""The kinds of error, and what fixing each would gain."""

from vocEval.analysis.error_kinds import TIDE_NAMES, ErrorKind, ErrorKinds
from vocEval.analysis.explanation import Explanation
from vocEval.output import text
from vocEval.output.charts import Bar, BarChart, LineChart, chart_of
from vocEval.output.sections.section import Row, Section, TextTable, at_first_iou
from vocEval.output.text import Record, number
from vocEval.output.words import Words


def section(answers: Explanation, words: Words) -> Section:
    """A row for each kind, the costliest first."""
    kinds = _by_gain(answers.errors)
    passing = answers.mistakes.false_positives
    largest = max(kind.gain for kind in kinds.values())
    rows = []
    for name, kind in kinds.items():
        kept = f"{passing[name]:,}" if name in passing else ""
        cells = [_label(name, words), number(kind.gain, sign="+"), f"{kind.errors:,}", kept]
        bar = max(kind.gain, 0) / largest if largest > 0 else 0
        rows.append(Row(cells, {"kind": name}, bar))
    at_threshold = words("at score >= {threshold}", threshold=text.threshold(answers.threshold))
    header = [words("kind (TIDE's name)"), words("mAP gained"), words("count"), at_threshold]
    title = at_first_iou(words("Kinds of error, and the gain from fixing each alone"), answers.result, words)
    return Section("errors", title, tables=[TextTable(header, rows)], plots={"errors": answers.errors})


def record(answers: Explanation) -> Record:
    """Each kind's totals, and those of each class."""
    kinds = {}
    for name, kind in answers.errors.kinds.items():
        by_class = zip(answers.result, kind.class_errors.tolist(), kind.class_gain.tolist(), strict=True)
        kinds[name] = {
            "tide": TIDE_NAMES[name],
            "count": kind.errors,
            "gain": kind.gain,
            "at_threshold": answers.mistakes.false_positives.get(name),
            "classes": {class_name: {"count": count, "gain": gain} for class_name, count, gain in by_class},
        }
    return {"errors": kinds}


@chart_of.register
def _chart(errors: ErrorKinds, words: Words) -> BarChart:
    bars = [
        Bar(_label(name, words), kind.gain, f"{number(kind.gain, sign='+')}  (n = {kind.errors:,})")
        for name, kind in _by_gain(errors).items()
    ]
    return BarChart(words("Kinds of error"), words("mAP gained by fixing this kind alone"), bars)


@chart_of.register
def _chart_of_all(answers: Explanation, words: Words) -> LineChart | BarChart:
    """The kinds of error stand for the whole analysis."""
    return chart_of(answers.errors, words)


def _by_gain(errors: ErrorKinds) -> dict[str, ErrorKind]:
    return dict(sorted(errors.kinds.items(), key=lambda item: -item[1].gain))


def _label(kind: str, words: Words) -> str:
    return f"{words(kind.replace('_', ' '))} ({TIDE_NAMES[kind]})"
