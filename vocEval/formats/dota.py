"""Ground truth as DOTA's labels, one file an image: `x1 y1 x2 y2 x3 y3 x4 y4 class [difficult]`."""

import re
from collections.abc import Iterator

import numpy as np

from vocEval.parsing.categorical import Categorical
from vocEval.parsing.problems import Problems
from vocEval.parsing.text import read_chunks
from vocEval.parsing.words import LineForm, report_other_lines, words_of
from vocEval.raw.boxes import RawBoxes, Schema, Source, no_boxes
from vocEval.raw.columns import names_columns
from vocEval.raw.layouts import CORNERS

_SCHEMA = Schema("DOTA labels of `x1 y1 ... x4 y4 class`", CORNERS, protocol="dota")
_FORM = LineForm("x1 y1 x2 y2 x3 y3 x4 y4 class [difficult]", 8, 9, names_columns)
_ABOUT_THE_IMAGE = re.compile(rb"^(?:imagesource|gsd|acquisition dates?) ?:.*", re.MULTILINE | re.IGNORECASE)


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """Any flag but 0 is difficult: the devkit's patch splitter writes 2 for an object that it cut."""
    yield no_boxes(_SCHEMA, source.names)
    for chunk in read_chunks(source.paths, source.options.encoding, problems):
        words = words_of(chunk._replace(data=_ABOUT_THE_IMAGE.sub(b"", chunk.data)), _FORM)
        last = words.first + words.count - 1
        first_nine = np.minimum(words.first[:, None] + np.arange(9), last[:, None])  # A short line repeats its last.
        numbers = words.numbers(first_nine.ravel()).reshape(-1, 9)
        flag = np.where(words.count > 9, words.numbers(last), np.nan)
        is_row = (words.count >= 9) & np.isfinite(numbers[:, :8]).all(axis=1)
        is_row &= (words.count <= 10) | np.isnan(numbers[:, 8])
        is_row &= ~(flag % 1 > 0)  # That would be a score.
        label_end = np.where(np.isfinite(flag), last - 1, last)
        label = words.text(words.first[is_row] + 8, label_end[is_row])
        report_other_lines(words, is_row, label, _FORM, problems)
        place = chunk.place.of_rows(words.line[is_row])
        yield RawBoxes(
            _SCHEMA,
            Categorical(source.names, place.file_of_rows()),
            label,
            numbers[is_row, :8],
            place,
            {"difficult": np.nan_to_num(flag[is_row]) != 0},
        )
