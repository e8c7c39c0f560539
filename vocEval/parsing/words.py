"""Lines of words and numbers with any separator between them, such as `traffic light, 0.9, 21, 11, 60, 50`."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, offsets, spans
from vocEval.parsing import arrow
from vocEval.parsing.categorical import Categorical
from vocEval.parsing.cells import WIDE_SPACES, Words, regular_cells
from vocEval.parsing.numbers import has_decimal_commas, is_number
from vocEval.parsing.problems import NOT_FINITE, Problems
from vocEval.parsing.text import Chunk, Lines
from vocEval.parsing.titles import MOST_TITLE_LINES, is_missing_value, read_top

HeaderRow: TypeAlias = tuple[str, list[str]]  # its place and its words

_SEPARATORS = '";，；' + WIDE_SPACES  # with a Chinese keyboard's comma and semicolon
_SAMPLE = 1 << 14  # This many bytes decide whether commas are decimal marks.


class LineForm(NamedTuple):
    """What a line should hold."""

    description: str  # such as "image score x1 y1 x2 y2"
    least: int  # numbers
    most: int
    names_columns: Callable[[Sequence[str]], bool]  # tells whether some words are a header


class Rows(NamedTuple):
    """Lines that are a name followed by numbers."""

    name: Categorical
    numbers: Floats  # those of all the rows: as a matrix if all have equally many, or else end to end
    width: Ints  # how many of them each row has
    place: Lines
    headers: list[HeaderRow]

    def matrix(self, columns: int) -> Floats:
        """Each row's first numbers as shape (rows, columns), padded with `nan`."""
        if self.numbers.shape[1:] == (columns,):
            return self.numbers
        index = offsets(self.width)[:-1, None] + np.arange(columns)
        return np.where(np.arange(columns) < self.width[:, None], self.numbers.take(index, mode="clip"), np.nan)


def read_rows(chunk: Chunk, form: LineForm, problems: Problems) -> Rows:
    """Take the numbers off the end of each line. What is left is its name. Bad lines go to `problems`."""
    rows = _regular_rows(chunk, form)
    if rows is not None:
        return rows
    words = words_of(chunk, form)
    end = words.first + words.count
    available = np.minimum(words.count - 1, form.most)
    line, word = spans(end - available, available)
    values = words.numbers(word)

    # A line's name reaches up to its last word that is no number.
    name_end = end - available - 1
    no_number = ~np.isfinite(values)
    np.maximum.at(name_end, line[no_number], word[no_number])
    width = end - 1 - name_end
    is_row = (width >= form.least) & ~words.starts_with_hash
    name = words.text(words.first[is_row], name_end[is_row])
    headers = report_other_lines(words, is_row, name, form, problems)
    numbers = values[is_row[line] & (word > name_end[line])]
    return Rows(name, numbers, width[is_row], chunk.place.of_rows(words.line[is_row]), headers)


def words_of(chunk: Chunk, form: LineForm) -> Words:
    """The words of some lines. Commas separate them, unless they are decimal marks."""
    return Words(chunk, _SEPARATORS if _has_decimal_commas(chunk, form.least) else _SEPARATORS + ",")


def report_other_lines(
    words: Words, is_row: Flags, names: Categorical, form: LineForm, problems: Problems
) -> list[HeaderRow]:
    """Report the lines that are not rows, except for comments and for what stands above a file's first row.

    Returns:
        The header rows among those.
    """
    place = words.chunk.place
    is_comment = np.frombuffer(words.chunk.data, np.uint8)[words.start[words.first]] == ord("#")
    rows, others = words.line[is_row], words.line[~is_row & ~is_comment]
    others_of_block = np.split(others, np.searchsorted(others, place.starts[1:-1])) if len(others) else []
    known_names = cache(lambda: set(names.values))
    headers = []
    for block, start, bad in zip(words.chunk.blocks, place.starts, others_of_block, strict=False):
        if not len(bad):
            continue
        own_rows = rows[np.searchsorted(rows, start) : np.searchsorted(rows, start + block.lines)]
        lines_above = own_rows[0] - start if len(own_rows) else block.lines
        if block.first_line == 1 and 0 < lines_above <= MOST_TITLE_LINES:
            top = [words.of_line(start + line) for line in range(lines_above)]
            is_prose, header = read_top(top, form.least, len(own_rows) > 0, known_names(), form.names_columns)
            if header is not None:
                headers.append((f"{block.path}, line {header + 1}", top[header]))
            bad = bad[~np.isin(bad, start + np.flatnonzero(is_prose))]
        not_finite = np.zeros(len(bad), bool)
        not_finite[:100] = [any(map(is_missing_value, words.of_line(line)[1:])) for line in bad[:100]]
        problems.rows(NOT_FINITE, bad[not_finite], place, file=block.path)
        kind = f"A line is cut short or is not `{form.description}`. Complete it or remove it."
        problems.rows(kind, bad[~not_finite], place, file=block.path)
    return headers


def _regular_rows(chunk: Chunk, form: LineForm) -> Rows | None:
    """The rows, if all have the separator and the width of the first."""
    first = chunk.data[: chunk.data.find(b"\n")]
    separator = next((mark for mark in "\t;," if ord(mark) in first), " ")
    width = first.count(separator.encode())
    if not form.least <= width <= form.most or b'"' in chunk.data:
        return None
    cells = regular_cells(chunk, separator, 1 + width, [0], range(1, 1 + width))
    if cells is None or arrow.has_empty(cells.text[0].values):  # A line then starts with its separator.
        return None
    numbers = np.stack(list(cells.numbers.values())).T
    if not np.isfinite(numbers).all():
        return None
    assert isinstance(cells.place, Lines)
    return Rows(cells.text[0], numbers, np.full(cells.rows, width, np.int32), cells.place, [])


def _has_decimal_commas(chunk: Chunk, least: int) -> bool:
    """Commas are decimal marks where the lines have all their numbers without splitting at them."""
    data = chunk.data
    if b"," not in data:
        return False
    start = data.rfind(b"\n", 0, data.find(b",")) + 1
    cells: list[str] = []
    for line in data[start : start + _SAMPLE].decode(errors="ignore").split("\n")[:-1]:
        numbers = [cell for cell in re.split(r'[\s;"]+', line) if is_number(cell.replace(",", "."))]
        if len(numbers) >= least:
            cells += numbers
    return has_decimal_commas(cells, chunk.blocks[0].path)
