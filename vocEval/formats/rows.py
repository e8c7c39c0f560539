"""Read text files whose lines are a name followed by numbers.

Small files are joined and parsed together. Tidy text goes straight to pyarrow's CSV parser, and
the rest through `tokens`, which gives the same rows.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from vocEval.core.arrays import Floats, Ints, offsets
from vocEval.errors import quoted
from vocEval.formats import arrow
from vocEval.formats.columns import names_columns
from vocEval.formats.problems import NOT_FINITE, Problems
from vocEval.formats.text import BLOCK_SIZE, Block, read_blocks
from vocEval.formats.tokens import SEPARATORS, Split, split_lines

_MOST_TITLE_LINES = 20
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE)


class LineForm(NamedTuple):
    """What a line should hold."""

    description: str  # such as "image score x1 y1 x2 y2"
    least: int  # numbers after the name
    most: int
    rewrite: Callable[[bytes], bytes] | None = None  # applied first; it must keep the lines


class Rows(NamedTuple):
    """The rows of some blocks of text."""

    name: arrow.Column
    values: Floats  # shape (rows, most), padded with nan
    line: Ints  # of each row, from 0, counted through all the blocks
    blocks: list[Block]
    starts: Ints  # the line at which each block starts
    headers: list[tuple[str, list[str]]]  # the place and the words of each header row

    def per_row(self, value_of_path: Callable[[str], int]) -> Ints:
        """A number that depends on the file, for each row."""
        values = np.array([value_of_path(block.path) for block in self.blocks], np.int32)
        return np.repeat(values, np.diff(np.searchsorted(self.line, self.starts)))

    def place(self, row: int) -> str:
        """The file, line number and text of a row."""
        return _place(self.blocks, self.starts, int(self.line[row]))


def read_rows(
    paths: Iterable[str], form: LineForm, encoding: str | None, problems: Problems, size: int = BLOCK_SIZE
) -> Iterator[Rows]:
    """The rows of all the files, about `size` bytes at a time. Bad lines go to `problems`."""
    waiting: list[Block] = []
    held = 0
    for path in paths:
        with problems.catching():
            for block in read_blocks(path, encoding):
                waiting.append(block)
                held += len(block.data)
                if held >= size:
                    full, waiting, held = waiting, [], 0
                    yield _parse(full, form, problems)
    if waiting:
        with problems.catching():
            yield _parse(waiting, form, problems)


def _parse(blocks: list[Block], form: LineForm, problems: Problems) -> Rows:
    data = b"".join(block.data for block in blocks)
    if form.rewrite:
        data = form.rewrite(data)
    starts = offsets(np.array([block.lines for block in blocks]))
    tidy = _parse_tidy(data, form)
    if tidy is not None:
        return Rows(*tidy, np.arange(starts[-1]), blocks, starts, [])
    split = split_lines(data, form.least, form.most, blocks[0].path)
    rows = Rows(split.name, split.values, split.line, blocks, starts, [])
    _review_other_lines(data, split, rows, form, problems)
    return rows


def _parse_tidy(data: bytes, form: LineForm) -> tuple[arrow.Column, Floats] | None:
    """The names and numbers, if every line has the same fields with one separator between them."""
    first = data[: data.find(b"\n")]
    separator = next((mark for mark in "\t;," if ord(mark) in first), " ")
    count = first.count(separator.encode())
    if not form.least <= count <= form.most or b'"' in data or (b"#" in data and b"# " in data):
        return None
    types = {"name": arrow.NAME} | {str(column): pa.float64() for column in range(count)}
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[], check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    values = np.empty((form.most, len(table)))
    for column in range(count):
        values[column] = arrow.to_numpy(table.column(column + 1), np.float64)
    values[count:] = np.nan
    return (table.column(0), values.T) if np.isfinite(values[:count]).all() else None


def _review_other_lines(data: bytes, split: Split, rows: Rows, form: LineForm, problems: Problems) -> None:
    """Pass over titles and headers, and report the other lines that are not rows."""

    def words(line: int) -> list[str]:
        start = split.line_ends[line - 1] + 1 if line else 0
        return [word for word in SEPARATORS.split(data[start : split.line_ends[line]].decode()) if word]

    bad = np.ones(len(split.other), bool)
    others_before, rows_before = (np.searchsorted(split.other, rows.starts), np.searchsorted(split.line, rows.starts))
    for number in np.flatnonzero(np.diff(others_before)).tolist():
        has_rows = rows_before[number] < rows_before[number + 1]
        first_row = split.line[rows_before[number]] if has_rows else rows.starts[number + 1]
        others = range(others_before[number], others_before[number + 1])[:_MOST_TITLE_LINES]
        top = {
            other: words(split.other[other])
            for other in others
            if split.other[other] < first_row and rows.blocks[number].first_line == 1
        }
        numbers = {other: sum(map(_is_numeric, line)) for other, line in top.items()}
        headers = [other for other, line in top.items() if not numbers[other] and len(line) > form.least]
        if headers:
            line = int(split.other[headers[-1]]) - rows.starts[number] + 1
            rows.headers.append((f"{rows.blocks[number].path}, line {line}", top[headers[-1]]))
        if has_rows or (headers and names_columns(top[headers[-1]])):  # prose alone is not an empty result
            for other, line_words in top.items():
                title = 2 * numbers[other] < len(line_words) and numbers[other] < form.least - 1
                bad[other] = not (title or not numbers[other] or (headers and other < headers[-1]))

    lines = split.other[bad]
    not_finite = np.zeros(len(lines), bool)
    not_finite[:100] = [any(map(_NOT_FINITE.fullmatch, words(line)[1:])) for line in lines[:100]]
    for kind, which in (
        (NOT_FINITE, not_finite),
        (f"A line is cut short or is not `{form.description}`. Complete it or remove it.", ~not_finite),
    ):
        problems.rows(kind, which, lambda row: _place(rows.blocks, rows.starts, int(lines[row])))


def _is_numeric(word: str) -> bool:
    return arrow.is_number(word) or _NOT_FINITE.fullmatch(word) is not None


def _place(blocks: list[Block], starts: Ints, line: int) -> str:
    number = int(np.searchsorted(starts, line, side="right")) - 1
    block, inside = blocks[number], line - int(starts[number])
    ends = np.flatnonzero(np.frombuffer(block.data, np.uint8) == ord("\n"))
    text = block.data[ends[inside - 1] + 1 if inside else 0 : ends[inside]].decode()
    return f"{block.path}, line {block.first_line + inside}: {quoted(text.strip())}"
