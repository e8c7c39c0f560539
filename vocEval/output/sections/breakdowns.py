"""mAP by IoU threshold, and by the objects' size, shape and truncation."""

from vocEval.analysis.breakdown import Breakdown
from vocEval.analysis.explanation import Explanation
from vocEval.output.charts import Bar, BarChart, chart_of
from vocEval.output.sections.section import Row, Section, TextTable, bar_of
from vocEval.output.text import Record, number
from vocEval.output.words import Words


def section(key: str, answers: Explanation, words: Words) -> Section | None:
    """A row for each group of the breakdown `iou`, `size`, `shape` or `truncation`."""
    breakdown: Breakdown | None = getattr(answers, f"by_{key}")
    if breakdown is None or (key == "truncation" and not breakdown.objects[1]):
        return None
    groups = list(zip(breakdown.groups, breakdown.map.tolist(), breakdown.objects.tolist(), strict=True))
    if key == "iou":
        rows = [Row([group, number(ap)], bar=bar_of(ap)) for group, ap, _ in groups]
        table = TextTable(["IoU", "mAP"], [*rows, Row([words("mean"), number(breakdown.mean)])])
    else:
        rows = [
            Row([words(group), number(ap), f"{objects:,}"], {key: group}, bar_of(ap)) for group, ap, objects in groups
        ]
        table = TextTable([words(key), "mAP", words("objects")], rows)
    title = words(f"mAP by {breakdown.by}")
    return Section(key, title, _notes(key, answers, words), [table], plots={f"by_{key}": breakdown})


def record(key: str, answers: Explanation) -> Record:
    """The JSON key `by_<key>`, if that breakdown is known."""
    breakdown: Breakdown | None = getattr(answers, f"by_{key}")
    if breakdown is None:
        return {}
    groups = {}
    for group, mean, objects, ap in zip(breakdown.groups, breakdown.map, breakdown.objects, breakdown.ap, strict=True):
        classes = dict(zip(answers.result.class_names, ap.tolist(), strict=True))
        groups[group] = {"map": mean, "objects": objects, "classes": classes}
    if key == "iou":
        return {"by_iou": groups, "map_50_95": breakdown.mean}
    return {f"by_{key}": groups}


def _notes(key: str, answers: Explanation, words: Words) -> list[str]:
    if key == "size":
        return [words("Small is under 32 x 32 pixels, and large is from 96 x 96.")]
    if key == "shape":
        return [words("A box is square while the ratio of its sides is under 3 to 2.")]
    if key == "truncation":
        return [words("This is normalised AP (Hoiem et al., 2012), which does not depend on the size of a group.")]
    if answers.result.protocol == "coco":
        return []
    return [words("The mean is not COCO's AP, which matches differently. For that, use --protocol coco.")]


@chart_of.register
def _chart(breakdown: Breakdown, words: Words) -> BarChart:
    bars = []
    for group, ap, objects in zip(breakdown.groups, breakdown.map.tolist(), breakdown.objects.tolist(), strict=True):
        note = number(ap) if breakdown.by == "IoU" else f"{number(ap)}  (n = {objects:,})"
        bars.append(Bar(words(group), ap, note))
    x_label = words("Normalised mAP") if breakdown.by == "truncation" else "mAP"
    return BarChart(words(f"mAP by {breakdown.by}"), x_label, bars, x_range=(0, 1))
