"""Read text files whose lines are a name followed by numbers.

Small files are joined and parsed together. Tidy text goes straight to pyarrow's CSV parser, and
the rest through `tokens`, which gives the same rows.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from vocEval.core.arrays import Floats, Ints, offsets
from vocEval.errors import quoted
from vocEval.formats.problems import NOT_FINITE, Problems
from vocEval.formats.text import BLOCK_SIZE, Block, read_blocks
from vocEval.formats.titles import MOST_TITLE_LINES, NOT_A_VALUE, read_top
from vocEval.formats.tokens import SEPARATORS, Split, split_lines
from vocEval.parsing import arrow


class LineForm(NamedTuple):
    """What a line should hold."""

    description: str  # such as "image score x1 y1 x2 y2"
    least: int  # numbers after the name
    most: int
    rewrite: Callable[[bytes], bytes] | None = None  # applied first; it must keep the lines
    coded: bool = True  # whether the parser should store each distinct name once


class Rows(NamedTuple):
    """The rows of some blocks of text."""

    name: arrow.Column
    values: Floats  # shape (rows, most), padded with nan
    line: Ints  # of each row, from 0, counted through all the blocks
    blocks: list[Block]
    starts: Ints  # the line at which each block starts
    headers: list[tuple[str, list[str]]]  # the place and the words of each header row

    def by_block(self) -> Iterator[tuple[Block, slice]]:
        """Each block with its rows."""
        bounds = np.searchsorted(self.line, self.starts).tolist()
        return zip(self.blocks, map(slice, bounds, bounds[1:]), strict=True)

    def per_row(self, value_of_path: Callable[[str], int]) -> Ints:
        """A number that depends on the file, for each row."""
        values = np.array([value_of_path(block.path) for block in self.blocks], np.int32)
        return np.repeat(values, np.diff(np.searchsorted(self.line, self.starts)))

    def place(self, row: int) -> str:
        """The file, line number and text of a row."""
        return _place(self.blocks, self.starts, int(self.line[row]))


def read_rows(paths: Iterable[str], form: LineForm, encoding: str | None, problems: Problems) -> Iterator[Rows]:
    """The rows of all the files, a few megabytes at a time. Bad lines go to `problems`."""
    waiting: list[Block] = []
    held = 0
    for path in paths:
        with problems.catching():
            for block in read_blocks(path, encoding):
                waiting.append(block)
                held += len(block.data)
                if held >= BLOCK_SIZE // 2:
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
    types = {"name": arrow.NAME if form.coded else pa.string()} | {str(column): pa.float64() for column in range(count)}
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=list(types),
                use_threads=False,
                block_size=len(data) + 1,
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[], check_utf8=False),
            memory_pool=pa.system_memory_pool(),  # pyarrow's own first clears tens of megabytes for each thread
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

    bad, names = np.ones(len(split.other), bool), cache(lambda: set(arrow.to_names(split.name).values))
    others_before, rows_before = np.searchsorted(split.other, rows.starts), np.searchsorted(split.line, rows.starts)
    for number in np.flatnonzero(np.diff(others_before)).tolist():
        block, start, has_rows = rows.blocks[number], rows.starts[number], rows_before[number] < rows_before[number + 1]
        end = split.line[rows_before[number]] if has_rows else rows.starts[number + 1]
        if block.first_line > 1 or not 0 < end - start <= MOST_TITLE_LINES:
            continue
        top = [words(line) for line in range(start, end)]
        prose, header = read_top(top, form.least, has_rows, names())
        if header is not None:
            rows.headers.append((f"{block.path}, line {header + 1}", top[header]))
        others = slice(others_before[number], np.searchsorted(split.other, end))
        bad[others] = [not prose[line - start] for line in split.other[others]]

    lines = split.other[bad]
    not_finite = np.zeros(len(lines), bool)
    not_finite[:100] = [any(map(NOT_A_VALUE.fullmatch, words(line)[1:])) for line in lines[:100]]
    for kind, which in (
        (NOT_FINITE, not_finite),
        (f"A line is cut short or is not `{form.description}`. Complete it or remove it.", ~not_finite),
    ):
        problems.rows(kind, which, lambda row: _place(rows.blocks, rows.starts, int(lines[row])))


def _place(blocks: list[Block], starts: Ints, line: int) -> str:
    number = int(np.searchsorted(starts, line, side="right")) - 1
    block, inside = blocks[number], line - int(starts[number])
    ends = np.flatnonzero(np.frombuffer(block.data, np.uint8) == ord("\n"))
    text = block.data[ends[inside - 1] + 1 if inside else 0 : ends[inside]].decode()
    return f"{block.path}, line {block.first_line + inside}: {quoted(text.strip())}"
