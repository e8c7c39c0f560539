"""The score of each slice of the images."""

import math

from vocEval.analysis.bootstrap import FEWEST_IMAGES
from vocEval.analysis.explanation import Explanation
from vocEval.analysis.slices import Slices
from vocEval.output.charts import MOST_BARS, BarChart, chart_of, interval_bar, interval_text
from vocEval.output.sections.section import Row, Section, TextTable, bar_of, interval_meaning
from vocEval.output.text import Record, number
from vocEval.output.words import Words


def section(answers: Explanation, words: Words) -> Section | None:
    """A table for each attribute, with the lowest slice first."""
    slices = answers.slices
    if slices is None:
        return None
    tables = []
    for attribute in slices.image_values:
        rows = []
        for value in lowest_first(slices, attribute):
            estimate = slices.intervals[attribute][value]
            counts = f"{slices.images[attribute][value]:,}", f"{slices.objects[attribute][value]:,}"
            cells = [value_name(value, words), interval_text(estimate), *counts]
            rows.append(Row(cells, {"slice": (attribute, value)}, bar_of(estimate.value)))
        tables.append(TextTable([attribute, "mAP", words("images"), words("objects")], rows))

    conclusions = [worst_sentence(slices, attribute, words) for attribute in slices.worst]
    paragraphs = conclusions or [words("No slice scores lower than chance explains.")]
    paragraphs += [interval_meaning(slices.replicates, words), *small_slices_warning(slices, words)]
    return Section("slices", words("Slices of the images"), paragraphs, tables, plots={"slices": slices})


def record(answers: Explanation) -> Record:
    """The keys of `slices_record`, if there are slices."""
    return {} if answers.slices is None else slices_record(answers.slices)


def slices_record(slices: Slices) -> Record:
    """The JSON keys `slices`, by attribute and value, and `worst_slices`."""
    records: dict[str, Record] = {attribute: {} for attribute in slices.intervals}
    for attribute, estimates in slices.intervals.items():
        for value, estimate in estimates.items():
            records[attribute][value] = {
                "map": estimate.value,
                "interval": [estimate.low, estimate.high],
                "images": slices.images[attribute][value],
                "objects": slices.objects[attribute][value],
                "classes": slices.class_ap[attribute][value],
            }
    return {"slices": records, "worst_slices": slices.worst}


def lowest_first(slices: Slices, attribute: str) -> list[str]:
    """An attribute's values by rising mAP. Those without objects come last."""
    maps = slices.map[attribute]
    return sorted(maps, key=lambda value: math.inf if math.isnan(maps[value]) else maps[value])


def value_name(value: str, words: Words) -> str:
    """A slice's value as it is shown."""
    return value or words("(no value)")


def worst_sentence(slices: Slices, attribute: str, words: Words) -> str:
    """Name the worst slice of an attribute that has one."""
    value = slices.worst[attribute]
    return words(
        "The worst slice by {attribute} is {value}, with mAP {map} on {images:,} images. That is lower than chance "
        "explains.",
        attribute=attribute,
        value=value_name(value, words),
        map=number(slices.map[attribute][value]),
        images=slices.images[attribute][value],
    )


def small_slices_warning(slices: Slices, words: Words) -> list[str]:
    """A paragraph on small slices, if there are any."""
    if min(min(counts.values()) for counts in slices.images.values()) >= FEWEST_IMAGES:
        return []
    return [words("For a slice of under {images} images, the interval is too narrow to trust.", images=FEWEST_IMAGES)]


@chart_of.register
def _chart(slices: Slices, words: Words) -> BarChart:
    most = max(MOST_BARS // len(slices.intervals), 1)
    bars = []
    title = words("mAP of each slice, with its 95% interval")
    for attribute, estimates in slices.intervals.items():
        for value in lowest_first(slices, attribute)[:most]:
            bars.append(interval_bar(f"{attribute} = {value_name(value, words)}", estimates[value]))
    total = sum(map(len, slices.intervals.values()))
    if len(bars) < total:
        title += "\n" + words("The lowest {shown} of {total:,}", shown=len(bars), total=total)
    return BarChart(title, "mAP", bars)
