"""Ultralytics' labels and predictions, one file an image, with relative numbers after the class.

A row holds `cx cy w h`, the four corners of a rotated box, or the points of an outline. A prediction then has
its score, and perhaps a track id.
"""

from collections.abc import Iterator

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, offsets, spans
from vocEval.errors import Notice
from vocEval.parsing.categorical import Categorical, join
from vocEval.parsing.problems import Place, Problems, Reason, Refusal, across
from vocEval.parsing.text import LONGEST_LINE
from vocEval.raw.boxes import DROPS_FOLDERS, ONLY_BOXES, RawBoxes, Schema, Source, no_boxes
from vocEval.raw.layouts import YOLO, check_headers, format_option, refuse_other_relative_layout
from vocEval.raw.lines import CUT_SHORT, HAS_SCORE, NO_SCORE, rows_of

_REPEATED = Reason("rows", "repeated", "label row", "that repeats another, as Ultralytics leaves it out")
_ONLY_ONES = Notice("whole_scores", "Every score is 1 or 0. If these are track ids, predict again with save_conf=True.")
_IN_PIXELS = "A number lies far outside 0..1, but YOLO's are relative to the image. Divide pixels by the image's size."
_LARGEST = 3  # Rotated boxes are not clipped to the image, but nothing lies this far outside it.


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """Rows of four points are rotated boxes if all rows are such. Any other outline gives its enclosing box."""
    scored = source.scored
    description = f"class {YOLO.fields(scored)}"
    notes = frozenset({DROPS_FOLDERS, ONLY_BOXES})
    schema = Schema(f"YOLO text of `{description}`", YOLO, "continuous", classes="index", notes=notes)
    parts = list(rows_of(source, description, 4, LONGEST_LINE, problems))
    if not any(len(part.width) for part in parts):
        yield no_boxes(schema, source.names)
        return
    numbers = np.concatenate([one.numbers.ravel() for one in parts])
    width = np.concatenate([one.width for one in parts])
    place = across([one.place for one in parts], [len(one.width) for one in parts])
    start, columns = offsets(width)[:-1], {}
    if scored:
        width, columns["score"] = _without_scores(numbers, start, width, source.keypoints, place, problems)
    if source.keypoints:
        width = np.where(width == 4 + source.keypoints, 4, width)
    problems.rows(HAS_SCORE, width % 2 == 1, place)
    _refuse_key_points(source, width, place)

    if (width == 8).all() and "outlines" not in source.options.switches:
        box = numbers[start[:, None] + np.arange(8)]
        layout = YOLO._replace(shape="corners")
        schema = schema._replace(reading=f"YOLO text of `class {layout.fields(scored)}`", layout=layout)
    else:
        box = _boxes(numbers, start, width)
        check_headers([header for one in parts for header in one.headers], YOLO, scored)
    problems.rows(_IN_PIXELS, (np.abs(box) > _LARGEST).any(axis=1), place)
    if source.options.layout is None and (width == 4).all() and not problems.failed:
        refuse_other_relative_layout(np.column_stack([box, *columns.values()]), source.paths[0], scored)

    image = Categorical(source.names, np.concatenate([one.place.file_of_rows() for one in parts]))
    raw = RawBoxes(schema, image, join(one.name for one in parts), box, place, columns)
    if not scored:
        again = _repeats(raw, numbers, start, width)
        if again.any():
            problems.leave_out(_REPEATED, int(again.sum()), map(place, np.flatnonzero(again).tolist()))
            raw = raw.select(~again)
    yield raw


def _without_scores(
    numbers: Floats, start: Ints, width: Ints, keypoints: int, place: Place, problems: Problems
) -> tuple[Ints, Floats]:
    """How many numbers each row has before its score, and the scores."""
    if keypoints:
        width = np.where(np.isin(width - keypoints, (5, 6)), width - keypoints, width)
    end = np.append(start[1:], len(numbers)) - 1
    # A shape has an even count of numbers. With its score the count is odd, and with a track id even again.
    tracked = (width % 2 == 0) & (width > 4) & (numbers[end] % 1 == 0)
    score = numbers[np.where(tracked, end - 1, end)]
    width = np.where(tracked, width - 1, width)
    lacking = width % 2 == 0
    all_whole = (score % 1 == 0).all()
    if lacking.mean() > 0.5 or (all_whole and score.max() > 1):
        raise Refusal(NO_SCORE, place(int(np.argmax(lacking))))
    problems.rows(CUT_SHORT, lacking, place)
    if all_whole:
        problems.warning(_ONLY_ONES)
    return width - width % 2, score


def _refuse_key_points(source: Source, width: Ints, place: Place) -> None:
    """Outlines differ in length. Long rows of one length may be boxes with key points."""
    if len(width) >= 5 and width.min() == width.max() > 8 and "outlines" not in source.options.switches:
        raise Refusal(
            f"Every row has {width[0]} numbers. If they are a box and key points, add `kpt_shape` to the data.yaml; "
            f"if they are outlines, pass {format_option(source.scored)} yolo,outlines.",
            place(0),
        )


def _boxes(numbers: Floats, start: Ints, width: Ints) -> Floats:
    """Each row's `cx cy w h`."""
    box: Floats = numbers[start[:, None] + np.arange(4)]
    outlines = np.flatnonzero(width >= 6)
    if len(outlines):
        point_counts = width[outlines] // 2
        _, coordinates = spans(start[outlines], 2 * point_counts)
        points = numbers[coordinates].reshape(-1, 2)
        first_point = offsets(point_counts)[:-1]
        low, high = np.minimum.reduceat(points, first_point), np.maximum.reduceat(points, first_point)
        box[outlines] = np.hstack([(low + high) / 2, high - low])
    return box


def _repeats(raw: RawBoxes, numbers: Floats, start: Ints, width: Ints) -> Flags:
    """Which rows repeat an earlier row of their file. Two outlines may share a box and still differ."""
    sums = np.add.reduceat(numbers, start) + width
    key = np.column_stack([raw.image.code, raw.label.code, raw.box, sums])
    order = np.lexsort(key.T)
    again = np.zeros(len(raw), bool)
    again[order[1:]] = (key[order[1:]] == key[order[:-1]]).all(axis=1)
    return again
