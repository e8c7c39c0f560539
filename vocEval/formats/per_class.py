"""Detections as one file a class: the devkit's `image score x1 y1 x2 y2`, or DOTA's with four corners."""

from collections.abc import Iterator

from vocEval.core.arrays import Floats
from vocEval.parsing.categorical import Categorical
from vocEval.parsing.problems import Problems
from vocEval.parsing.text import Lines
from vocEval.raw.boxes import RawBoxes, Schema, Source, no_boxes
from vocEval.raw.layouts import XYXY, check_headers, refuse_relative_files, refuse_scores_in_boxes
from vocEval.raw.lines import rows_of


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """The class column holds the files' names, since only the truth can tell which part of a name is the class."""
    layout = source.options.layout or XYXY
    numbers = 9 if layout.shape == "corners" else 5
    description = f"image {layout.fields(True)}"
    schema = Schema(f"per-class files of `{description}`", layout, "devkit", classes="file")
    yield no_boxes(schema, labels=source.names)
    for rows in rows_of(source, description, numbers, numbers, problems):
        values = rows.matrix(numbers)
        box, score = layout.split(values)
        with problems.catching():
            check_headers(rows.headers, layout, True)
            refuse_relative_files(box, layout, rows.place, True)
        if source.options.layout is None:
            _check_order(values, rows.place, problems)
        label = Categorical(source.names, rows.place.file_of_rows())
        yield RawBoxes(schema, rows.name, label, box, rows.place, {"score": score})


def _check_order(values: Floats, place: Lines, problems: Problems) -> None:
    """Report each file whose scores seem to come last."""
    bounds = place.bounds()
    for block, path in enumerate(place.paths):
        with problems.catching(path):
            refuse_scores_in_boxes(values[bounds[block] : bounds[block + 1]], path)
