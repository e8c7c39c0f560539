"""One text file an image: `class x1 y1 x2 y2 [difficult]`, or `class score x1 y1 x2 y2` for detections."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from vocEval.core.arrays import Flags, Floats
from vocEval.core.geometry.upright import inverted
from vocEval.parsing.categorical import Categorical, encode
from vocEval.parsing.numbers import is_number, whole_number
from vocEval.parsing.problems import Problems, Refusal
from vocEval.parsing.words import Rows
from vocEval.raw import layouts
from vocEval.raw.boxes import RawBoxes, Schema, Source, no_boxes
from vocEval.raw.layouts import XYXY, Layout
from vocEval.raw.lines import CUT_SHORT, HAS_SCORE, NO_SCORE, rows_of

_DIFFICULT = re.compile(rb'[ \t,;"]difficult[ \t,;"]*$', re.IGNORECASE | re.MULTILINE)
# darknet prints its scores in percent. Only a box may follow, since a class's name may end in `50%` too.
_PERCENT = re.compile(rb'(?<=\d)%(?=(?:[ \t,;"]+[-+\d.e]+){4}[ \t,;"]*$)', re.MULTILINE)


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """Pixel corners, unless the options give another layout."""
    layout, scored = source.options.layout or XYXY, source.scored
    description = f"class {layout.fields(scored)}"
    schema = Schema(
        f"per-image text of `{description}`",
        layout,
        "continuous" if layout.relative else "bare",
        classes="index" if layout.relative else "name",
    )
    yield no_boxes(schema, source.names)
    listed_classes = (source.options.classes or {}).values()
    for rows in rows_of(source, description, 4, 6, problems, _percent_as_number if scored else _flag_as_number):
        far_too_wide = rows.name.where(_ends_in_two_numbers)
        problems.rows(_too_many_numbers(scored), far_too_wide, rows.place)
        _refuse_other_order(rows, scored)
        label, values = _with_numbers_in_names(rows, layout, scored, listed_classes)
        wide = _too_wide(values, scored)
        problems.rows(_too_many_numbers(scored) if scored else HAS_SCORE, wide & ~far_too_wide, rows.place)
        short = np.isnan(values[:, 4]) if scored else np.zeros(len(values), bool)
        if len(short) and short.all():
            problems.error(NO_SCORE, rows.place(0))
        else:
            problems.rows(CUT_SHORT, short, rows.place)

        values = np.nan_to_num(values)
        if scored:
            box, score = layout.split(values[:, :5])
            columns = {"score": score}
        else:
            box = values[:, :4]
            columns = {"difficult": values[:, 4] == 1}
        if len(box) and not (wide | short).any():
            with problems.catching():
                _check_layout(source, rows, layout, values[:, :5], box)
        yield RawBoxes(schema, Categorical(source.names, rows.place.file_of_rows()), label, box, rows.place, columns)


def _ends_in_two_numbers(name: str) -> bool:
    """The numbers that a line has beyond the six that are read end up in its name."""
    words = name.replace(",", " ").split()
    return len(words) > 1 and is_number(words[-1]) and is_number(words[-2])


def _too_many_numbers(scored: bool) -> str:
    """The error for lines in a layout that we do not know."""
    fields = "class,_,_,_,x1,y1,x2,y2,score" if scored else "class,_,_,_,x1,y1,x2,y2"
    return (
        "A line has more numbers than a box. Spell its fields, with _ for one to skip: "
        f"{layouts.format_option(scored)} {fields}."
    )


def _refuse_other_order(rows: Rows, scored: bool) -> None:
    """Stop at lines that start with a coordinate, where the class should be."""
    fractions = rows.name.where(lambda name: is_number(name) and whole_number(name) is None)
    if fractions.any():
        fields = "x1,y1,x2,y2,score,class" if scored else "x1,y1,x2,y2,class"
        raise Refusal(
            "A line starts with a fraction, and not with its class. Spell the fields in their order, such as "
            f"{layouts.format_option(scored)} {fields}.",
            rows.place(int(np.argmax(fractions))),
        )


def _flag_as_number(data: bytes) -> bytes:
    return _DIFFICULT.sub(b" 1", data) if b"difficult" in data.lower() else data


def _percent_as_number(data: bytes) -> bytes:
    return _PERCENT.sub(b"e-2", data) if b"%" in data else data


def _too_wide(values: Floats, scored: bool) -> Flags:
    """Which rows have a number too many. In ground truth, a fifth one may be the flag."""
    wide: Flags = ~np.isnan(values[:, 5])
    if not scored:
        fifth = values[:, 4]
        wide |= ~np.isnan(fifth) & ~np.isin(fifth, (0, 1))
    return wide


def _with_numbers_in_names(
    rows: Rows, layout: Layout, scored: bool, listed: Collection[str]
) -> tuple[Categorical, Floats]:
    """The classes and numbers, after a class such as `Boeing 747` has got its number back.

    The other reading is a stray number at the end of the line. So a name takes a number only if that gives a
    proper box in each of its lines, and if it never stands without one, unless the class list has it so.
    """
    label, values = rows.name, rows.matrix(6).copy()
    wide = _too_wide(values, scored)
    if not wide.any():
        return label, values
    proper = wide & (values[:, 0] % 1 == 0)
    if layout.shape == "xyxy" and not scored:
        proper &= ~inverted(values[:, 1:5])
    always = np.bincount(label.code[~proper], minlength=len(label.values)) == 0
    names = [label.values[code] for code in label.code.tolist()]
    for row in np.flatnonzero(proper).tolist():
        longer = f"{names[row]} {values[row, 0]:.0f}"
        if whole_number(names[row]) is None and (scored or always[label.code[row]] or longer in listed):
            names[row], values[row] = longer, [*values[row, 1:], np.nan]
    return encode(names), values


def _check_layout(source: Source, rows: Rows, layout: Layout, values: Floats, box: Floats) -> None:
    where, scored = rows.place.paths[0], source.scored
    layouts.check_headers(rows.headers, layout, scored)
    layouts.refuse_relative_files(box, layout, rows.place, scored)
    if source.options.layout is None:
        if scored:
            layouts.refuse_scores_in_boxes(values, where)
        layouts.refuse_sizes_as_corners(box, where, scored)
    elif layout.relative and np.median(np.abs(box)) > 3:
        raise Refusal(
            f"The boxes are in pixels, but the layout {layout.name(scored)} is relative. Choose another.", where
        )
