"""Show the problems and the contents of the data."""

from collections.abc import Sequence

from vocEval.analysis.summary import Summary
from vocEval.core.tables import Detections, GroundTruth
from vocEval.formats.problems import Place, Problems
from vocEval.output import text
from vocEval.output.scores import readings_text
from vocEval.output.text import Record


def box_place(truth: GroundTruth, table: GroundTruth | Detections) -> Place:
    """Names a row by its image, class and box."""

    def place(row: int) -> str:
        box = " ".join(f"{corner:g}" for corner in table.box[row])
        return f"image {truth.image_ids[table.image[row]]!r}, {truth.class_names[table.label[row]]!r} at {box}"

    return place


def check_record(problems: Problems, summary: Summary | None, readings: Sequence[str]) -> Record:
    """The JSON of `voceval check`."""
    record: Record = {
        "format": text.FORMAT,
        "ok": not problems.failed,
        "inputs": dict(zip(("truth", "detections"), readings, strict=False)),
        "problems": [
            {"level": "error" if one.fatal else "warning", "kind": one.kind, "count": one.count, "places": one.places}
            for one in problems
        ],
    }
    if summary is not None:
        columns = {"objects": summary.objects, "difficult": summary.difficult, "detections": summary.detections}
        record["summary"] = {
            "images": summary.images,
            "empty_images": summary.empty_images,
            "objects": summary.objects.sum(),
            "difficult_share": summary.difficult_share,
            "sizes": summary.sizes,
            "median_box": summary.median_box,
            "median_image": summary.median_image,
            "classes": {
                name: {key: column[label] for key, column in columns.items() if column is not None}
                for label, name in enumerate(summary.class_names)
            },
        }
    return record


def check_text(problems: Problems, summary: Summary | None, readings: Sequence[str]) -> str:
    """What `voceval check` prints."""
    parts = [readings_text(readings[0], readings[1:])] if readings else []
    if summary is not None:
        parts += _summary_text(summary)
    for one in sorted(problems, key=lambda problem: problem.fatal):
        lines = [f"{'error' if one.fatal else 'warning'}: {one.title}", *(f"  {place}" for place in one.listed)]
        parts.append("\n".join(map(text.printable, lines)))
    errors = sum(one.count for one in problems if one.fatal)
    return "\n\n".join([*parts, f"Errors to fix before scoring: {errors:,}." if errors else "The data can be scored."])


def _summary_text(summary: Summary) -> list[str]:
    lines = [
        f"{summary.images:,} images ({summary.empty_images:,} without objects), {len(summary.class_names):,} classes, "
        f"{summary.objects.sum():,} objects ({summary.difficult.sum():,} difficult, {summary.difficult_share:.1%})"
    ]
    if summary.median_box:
        sizes = ", ".join(f"{count:,} {name}" for name, count in summary.sizes.items())
        lines.append(f"Object sizes: {sizes}; the median is {summary.median_box[0]:.0f} x {summary.median_box[1]:.0f}")
    if summary.median_image:
        lines.append(f"Image size: the median is {summary.median_image[0]:.0f} x {summary.median_image[1]:.0f}")
    columns = [summary.objects, summary.difficult, *([] if summary.detections is None else [summary.detections])]
    rows = [[name, *(f"{column[label]:,}" for column in columns)] for label, name in enumerate(summary.class_names)]
    return ["\n".join(lines), text.table([["class", "objects", "difficult", "detections"][: len(columns) + 1], *rows])]
