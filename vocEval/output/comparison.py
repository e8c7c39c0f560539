"""Show and store intervals and differences."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vocEval.analysis.bootstrap import Comparison, Difference, Model
from vocEval.analysis.intervals import Estimate
from vocEval.core.protocol import METRICS
from vocEval.errors import some
from vocEval.output import text
from vocEval.output.charts import MOST_BARS, Bar, BarChart, chart_of, interval_bar, interval_text
from vocEval.output.inputs import inputs_text, joined_warnings
from vocEval.output.scores import settings_record
from vocEval.output.sections import Row, Section, TextTable, slices
from vocEval.output.sections.section import bar_of, interval_meaning, section_text
from vocEval.output.text import Record
from vocEval.output.words import Words

MOST_DIFFERENCE_PLOTS = 6  # This is enough for every pair of four result sets.


def comparison_record(comparison: Comparison) -> Record:
    """The JSON of `voceval compare`."""
    first = comparison.models[0].result
    warnings = joined_warnings(first.truth.meta, {model.name: model.result.warnings for model in comparison.models})
    return settings_record(first) | {
        "replicates": comparison.replicates,
        "seed": comparison.seed,
        "interval_meaning": interval_meaning(comparison.replicates, Words("en")),
        "models": [_model_record(model) for model in comparison.models],
        "differences": [_pair_record(pair) for pair in comparison.differences],
        "warnings": [*warnings, *comparison.warnings],
    }


def _model_record(model: Model) -> Record:
    def entry(key: str, estimate: Estimate) -> Record:
        return {key: estimate.value, "interval": [estimate.low, estimate.high]}

    record = {"name": model.name, **entry("map", model.map), "rank": model.rank}
    record["classes"] = {name: entry("ap", estimate) for name, estimate in model.classes.items()}
    if model.groups:
        record["groups"] = {name: entry("map", estimate) for name, estimate in model.groups.items()}
    if model.slices:
        record |= slices.slices_record(model.slices)
    return record


def _pair_record(pair: Difference) -> Record:
    def entry(one: Estimate) -> Record:
        return {"difference": one.value, "interval": [one.low, one.high], "significant": one.significant}

    def entries(estimates: Mapping[str, Estimate]) -> Record:
        return {name: entry(estimate) for name, estimate in estimates.items()}

    record = {"first": pair.first, "second": pair.second, **entry(pair.map), "classes": entries(pair.classes)}
    if pair.groups:
        record["groups"] = entries(pair.groups)
    if pair.slices:
        record["slices"] = {attribute: entries(estimates) for attribute, estimates in pair.slices.items()}
    return record


def comparison_sections(comparison: Comparison, words: Words) -> list[Section]:
    """The sections `classes`, `groups` and `slices`, where there are any, and `means`."""
    models = comparison.models
    rows = [
        Row([name, *(interval_text(model.classes[name]) for model in models)], {"class": name})
        for name in models[0].classes
    ]
    table = TextTable([words("class"), *(model.name for model in models)], rows)
    made = [Section("classes", words("AP of each class"), tables=[table])]
    if comparison.group_classes:
        made.append(_groups_section(comparison, words))
    if models[0].slices:
        made.append(_slices_section(comparison, words))

    rows = []
    for model in models:
        best, worst = model.rank
        rank = str(best) if best == worst else words("{low} to {high}", low=best, high=worst)
        rows.append(Row([model.name, interval_text(model.map), rank], bar=bar_of(model.map.value)))
    table = TextTable([words("results"), "mAP", words("rank")], rows)
    title = f"mAP ({models[0].result.method})"
    return [*made, Section("means", title, [interval_meaning(comparison.replicates, words)], [table])]


def _groups_section(comparison: Comparison, words: Words) -> Section:
    rows = []
    for group in comparison.group_classes:
        scores = [model.groups[group] for model in comparison.models]
        differences = [pair.groups[group] for pair in _pairs_with_first(comparison)]
        rows.append(Row([group, *_cells(scores, differences)], {"group": group}))
    table = TextTable([words("group"), *_headings(comparison, words)], rows)
    return Section("groups", words("Groups of classes"), _star_note(comparison, words), [table])


def _slices_section(comparison: Comparison, words: Words) -> Section:
    sliced = {model.name: model.slices for model in comparison.models if model.slices}
    first = next(iter(sliced.values()))
    tables = []
    for attribute, images in first.images.items():
        rows = []
        for value in slices.lowest_first(first, attribute):
            scores = [own.intervals[attribute][value] for own in sliced.values()]
            differences = [pair.slices[attribute][value] for pair in _pairs_with_first(comparison)]
            cells = [slices.value_name(value, words), f"{images[value]:,}", *_cells(scores, differences)]
            rows.append(Row(cells, {"slice": (attribute, value)}))
        tables.append(TextTable([attribute, words("images"), *_headings(comparison, words)], rows))
    worst = [
        f"{name}: {slices.worst_sentence(own, attribute, words)}"
        for name, own in sliced.items()
        for attribute in own.worst
    ]
    paragraphs = worst or [words("No slice scores lower than chance explains.")]
    paragraphs += _star_note(comparison, words) + slices.small_slices_warning(first, words)
    return Section("slices", words("Slices of the images"), paragraphs, tables)


def _pairs_with_first(comparison: Comparison) -> list[Difference]:
    return comparison.differences[: len(comparison.models) - 1]


def _headings(comparison: Comparison, words: Words) -> list[str]:
    """The headings of `_cells`: each result set, and then the first minus each other one."""
    pairs = [_pair_name(pair, words) for pair in _pairs_with_first(comparison)]
    return [*(model.name for model in comparison.models), *pairs]


def _pair_name(pair: Difference, words: Words) -> str:
    return words("{first} minus {second}", first=pair.first, second=pair.second)


def _cells(scores: list[Estimate], differences: list[Estimate]) -> list[str]:
    starred = [interval_text(one, sign="+") + (" *" if one.significant else "  ") for one in differences]
    return [*map(interval_text, scores), *starred]


def _star_note(comparison: Comparison, words: Words) -> list[str]:
    if not comparison.differences:
        return []
    return [words("* The interval of the difference leaves out 0. One in twenty would by chance.")]


def comparison_text(comparison: Comparison) -> str:
    """What `voceval compare` prints. The conclusions come last, where the terminal leaves them in view."""
    models, words = comparison.models, Words("en")
    parts = [inputs_text(models[0].result.details.inputs[0], [model.result.details.inputs[1] for model in models])]
    parts += map(section_text, comparison_sections(comparison, words))
    for pair in comparison.differences:
        conclusion = "significant" if pair.map.significant else "not significant: it could be the choice of images"
        lines = [f"{_pair_name(pair, words)}: {interval_text(pair.map, sign='+')}, {conclusion}"]
        clear = [f"{name} {estimate.value:+.3f}" for name, estimate in pair.classes.items() if estimate.significant]
        if clear:
            lines.append(f"  classes that differ (1 in 20 would by chance): {some(clear, 20)}")
        parts.append("\n".join(map(text.printable, lines)))
    return "\n\n".join(parts)


def write_comparison(comparison: Comparison, record: Record, folder: Path, lang: str) -> None:
    """Write the JSON, and plots of the intervals and of the differences."""
    from vocEval.output.plots import save_plot
    from vocEval.output.tables import write_json

    write_json(folder / "comparison.json", record)
    save_plot(folder / "comparison.png", comparison, lang=lang)
    if len(comparison.differences) > MOST_DIFFERENCE_PLOTS:
        save_plot(folder / "differences.png", _Lead(comparison), lang=lang)
        return
    for number, pair in enumerate(comparison.differences, 1):
        save_plot(folder / f"difference_{number}.png", pair, lang=lang)


class _Lead(NamedTuple):
    """Stands for the plot of the first result set's mAP minus each other one's."""

    comparison: Comparison


@chart_of.register
def _models_chart(comparison: Comparison, words: Words) -> BarChart:
    bars = [interval_bar(model.name, model.map) for model in comparison.models]
    formula = words(METRICS[comparison.models[0].result.metric])
    return BarChart(words("mAP with its 95% interval"), f"mAP ({formula})", bars)


@chart_of.register
def _pair_chart(pair: Difference, words: Words) -> BarChart:
    classes = sorted(pair.largest(MOST_BARS).items(), key=lambda item: -item[1].value)
    title = f"{text.shortened(pair.first)} − {text.shortened(pair.second)}"
    if len(pair.classes) > MOST_BARS:
        title += "\n" + words(
            "The {shown} of {total:,} classes that differ most", shown=len(classes), total=len(pair.classes)
        )
    return _differences_chart(title, [("mAP", pair.map), *classes], words)


@chart_of.register
def _lead_chart(lead: _Lead, words: Words) -> BarChart:
    title = words("mAP of {first} minus that of each other", first=text.shortened(lead.comparison.models[0].name))
    return _differences_chart(title, [(pair.second, pair.map) for pair in _pairs_with_first(lead.comparison)], words)


def _differences_chart(title: str, differences: list[tuple[str, Estimate]], words: Words) -> BarChart:
    bars = [
        Bar(name, one.value, interval_text(one, 3, "+"), (one.low, one.high), faint=not one.significant)
        for name, one in differences
    ]
    return BarChart(title, words("Difference in AP, with its 95% interval"), bars, mark_x=0)
