"""Show the problems and the contents of the data."""

from collections.abc import Sequence

from vocEval.analysis.summary import DatasetSummary
from vocEval.core.arrays import Ints
from vocEval.core.metadata import Metadata
from vocEval.errors import some
from vocEval.output import text
from vocEval.output.inputs import inputs_record, inputs_text
from vocEval.output.text import Record
from vocEval.parsing.problems import Problems


def check_record(problems: Problems, summary: DatasetSummary | None, inputs: Sequence[Metadata]) -> Record:
    """The JSON of `voceval check`, with every place of every problem."""
    record: Record = {"format": text.FORMAT, "ok": not problems.failed, "inputs": {}}
    if inputs:
        record |= inputs_record(inputs[0], inputs[1] if len(inputs) > 1 else None)
    record["problems"] = [
        {
            "level": "error" if one.fatal else "warning",
            "kind": one.kind,
            "code": getattr(one.kind, "code", None),
            "count": one.count,
            "places": one.places(None),
        }
        for one in problems
    ]
    if summary is not None:
        columns = _class_columns(summary)
        record["summary"] = {
            "images": summary.images,
            "empty_images": summary.empty_images,
            "sets": summary.sets,
            "objects": summary.objects.sum(),
            "difficult_share": summary.difficult_share,
            "sizes": summary.sizes,
            "median_box": summary.median_box,
            "median_image": summary.median_image,
            "classes": {
                name: {key: column[label] for key, column in columns.items()}
                for label, name in enumerate(summary.class_names)
            },
        }
    return record


def check_text(problems: Problems, summary: DatasetSummary | None, inputs: Sequence[Metadata]) -> str:
    """What `voceval check` prints."""
    parts = [inputs_text(inputs[0], inputs[1:])] if inputs else []
    if summary is not None:
        parts += _summary_text(summary)
    for one in sorted(problems, key=lambda problem: problem.fatal):
        title, *places = one.lines()
        lines = [f"{'error' if one.fatal else 'warning'}: {title}", *(f"  {place}" for place in places)]
        parts.append("\n".join(map(text.printable, lines)))
    errors = sum(one.count for one in problems if one.fatal)
    parts.append(f"Errors to fix before scoring: {errors:,}." if errors else "The data can be scored.")
    return "\n\n".join(parts)


def _summary_text(summary: DatasetSummary) -> list[str]:
    lines = [
        f"{summary.images:,} images ({summary.empty_images:,} without objects), {len(summary.class_names):,} classes, "
        f"{summary.objects.sum():,} objects ({summary.difficult.sum():,} difficult, {summary.difficult_share:.1%})"
    ]
    if summary.sets:
        lines.append(text.printable(f"Sets: {some([f'{name} {size:,}' for name, size in summary.sets.items()], 12)}"))
    if summary.median_box:
        sizes = ", ".join(f"{count:,} {name}" for name, count in summary.sizes.items())
        lines.append(f"Object sizes: {sizes}; the median is {summary.median_box[0]:.0f} x {summary.median_box[1]:.0f}")
    if summary.median_image:
        lines.append(f"Image size: the median is {summary.median_image[0]:.0f} x {summary.median_image[1]:.0f}")
    columns = _class_columns(summary)
    rows = [["class", *columns]]
    for label, name in enumerate(summary.class_names):
        rows.append([name, *(f"{column[label]:,}" for column in columns.values())])
    return ["\n".join(lines), text.table(rows)]


def _class_columns(summary: DatasetSummary) -> dict[str, Ints]:
    columns = {"objects": summary.objects, "difficult": summary.difficult}
    if summary.detections is not None:
        columns["detections"] = summary.detections
    return columns
