"""Show and store the analyses of one result."""

from collections.abc import Collection
from pathlib import Path

from vocEval.analysis.conventions import Conventions
from vocEval.analysis.explanation import Explanation
from vocEval.output import text
from vocEval.output.charts import Bar, BarChart, chart_of
from vocEval.output.inputs import inputs_record, inputs_text
from vocEval.output.scores import headline_text, means_record, settings_record, undefined_text
from vocEval.output.sections import ANALYSES, Section, sections
from vocEval.output.sections.section import section_text
from vocEval.output.sections.takeaways import takeaways
from vocEval.output.sections.thresholds import Search, search_table, searches_record
from vocEval.output.text import Record, number
from vocEval.output.words import Words

_FIRST_SCREEN = ("errors", "groups", "slices")
_FIRST_SCREEN_ROWS = 12  # of one table


def explanation_record(answers: Explanation, wanted: list[Search]) -> Record:
    """The JSON of `voceval analyze`."""
    result, conventions = answers.result, answers.conventions
    record = settings_record(result) | means_record(result)
    for analysis in ANALYSES.values():
        record |= analysis.record(answers)
    record |= searches_record(answers, wanted)
    record["protocols"] = conventions.protocols
    record["ties"] = {"best": conventions.best_ties, "worst": conventions.worst_ties}
    return record | inputs_record(*result.details.inputs) | {"warnings": list(result.warnings)}


def explanation_text(answers: Explanation, wanted: list[Search], keys: Collection[str], *, details: bool) -> str:
    """What `voceval analyze` prints.

    Args:
        answers: The analyses.
        wanted: The searches for a threshold, whose tables come last.
        keys: The sections to print in place of the first screen.
        details: Print the first screen and every section.
    """
    result, words = answers.result, Words("en")
    truth, detections = result.details.inputs
    parts = [inputs_text(truth, [detections]), "\n".join([headline_text(result), *undefined_text(result)])]
    if details:
        parts += [_takeaways_text(answers, words), *map(section_text, sections(answers, words))]
    elif keys:
        for key in keys:
            section = ANALYSES[key].section(answers, words)
            parts.append(section_text(section) if section else f"These inputs have nothing for --section {key}.")
    else:
        parts += _first_screen(answers, words)
    for search in wanted:
        table = search_table(answers, search, words)._replace(title="")
        parts.append(section_text(Section(search.key, search.title, tables=[table])))
    return "\n\n".join(parts)


def _first_screen(answers: Explanation, words: Words) -> list[str]:
    others = [key for key in ANALYSES if key not in _FIRST_SCREEN]
    tables = [section_text(section, _FIRST_SCREEN_ROWS) for section in sections(answers, words, skip=others)]
    more = text.paragraph(f"For more, add --details, or --section with one of: {', '.join(others)}.")
    more += "\nIf another tool gives another mAP, `voceval reconcile` shows why."
    return [_takeaways_text(answers, words), *tables, _threshold_text(answers), more]


def _takeaways_text(answers: Explanation, words: Words) -> str:
    lines = ["What to fix first"]
    for takeaway in takeaways(answers, words):
        gain = "" if takeaway.gain is None else f"{number(takeaway.gain, sign='+')} mAP. "
        lines.append(text.paragraph(f"- {gain}{takeaway.text} {takeaway.advice}", indent="  "))
    return "\n".join(lines)


def _threshold_text(answers: Explanation) -> str:
    point = answers.thresholds.at(answers.threshold)
    title = f"At score >= {text.threshold(answers.threshold)}"
    if answers.chosen_threshold is None:
        title += " (best F1 over all classes; set it with --threshold)"
    rates = f"precision {number(point.precision)}, recall {number(point.recall)}, F1 {number(point.f1)}"
    return f"{title}\nAll classes pooled: {rates} (TP {point.tp:,}, FP {point.fp:,}, FN {point.fn:,})"


def write_explanation(answers: Explanation, record: Record, folder: Path, table_format: str, lang: str) -> None:
    """Write the JSON, the outcomes and the plots of every section."""
    from vocEval.output.outcomes import write_outcomes
    from vocEval.output.plots import save_plot
    from vocEval.output.tables import write_json

    write_json(folder / "analysis.json", record)
    write_outcomes(answers, folder / f"verdicts.{table_format}")
    for section in sections(answers, Words(lang)):
        for stem, answer in section.plots.items():
            save_plot(folder / f"{stem}.png", answer, lang=lang)
    save_plot(folder / "conventions.png", answers.conventions, lang=lang)


@chart_of.register
def _conventions_chart(conventions: Conventions, words: Words) -> BarChart:
    ties = {words("best order of ties"): conventions.best_ties, words("worst order of ties"): conventions.worst_ties}
    bars = []
    for name, means in (conventions.protocols | ties).items():
        note = f"{words('11-point')} {number(means.map_11point, 5)}    {words('area')} {number(means.map_area, 5)}"
        bars.append(Bar(name, means.map_area, note))
    return BarChart(words("The same detections under other conventions"), f"mAP ({words('area')})", bars, (0, 1))
