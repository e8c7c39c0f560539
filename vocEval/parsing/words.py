"""Lines of words and numbers with any separator between them, such as `traffic light, 0.9, 21, 11, 60, 50`."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from vocEval.core.arrays import Flags, Floats, Ints, offsets, spans
from vocEval.parsing import arrow
from vocEval.parsing.categorical import Categorical
from vocEval.parsing.numbers import has_decimal_commas, is_number
from vocEval.parsing.problems import NOT_FINITE, Problems
from vocEval.parsing.text import Chunk, Lines
from vocEval.parsing.titles import MOST_TITLE_LINES, NOT_A_VALUE, read_top

# Beside white space: quotes, the no-break and ideographic spaces, and a Chinese keyboard's comma and semicolon.
_SEPARATORS = ',;"\xa0\u3000，；'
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
    numbers: Floats  # those of all the rows, end to end
    width: Ints  # how many of them each row has
    place: Lines
    headers: list[tuple[str, list[str]]]  # the place and the words of each header row

    def matrix(self, columns: int) -> Floats:
        """Each row's first numbers as shape (rows, columns), padded with `nan`."""
        if len(self.numbers) == columns * len(self.width) and (self.width == columns).all():
            return self.numbers.reshape(-1, columns)
        index = offsets(self.width)[:-1, None] + np.arange(columns)
        return np.where(np.arange(columns) < self.width[:, None], self.numbers.take(index, mode="clip"), np.nan)


class Tokens:
    """The words of each line that is neither blank nor a comment.

    Tidying replaces every separator by as many spaces as it has bytes. So a word keeps its position, and a name
    of several words can be taken from the text as it was written.
    """

    def __init__(self, chunk: Chunk, form: LineForm) -> None:
        self._chunk, self._form = chunk, form
        self._tidy = _tidy(chunk.data, _has_decimal_commas(chunk, form.least))
        byte = np.frombuffer(self._tidy, np.uint8)
        self._edges = np.flatnonzero(np.diff(byte <= ord(" "), prepend=True))  # a word's start, its end, and so on
        self._line_ends = np.flatnonzero(byte == ord("\n"))
        start, end = self._edges[::2], self._edges[1::2]
        after = np.searchsorted(start, self._line_ends)
        count = np.diff(after, prepend=0)
        line = np.flatnonzero(count)
        first = (after - count)[line]
        starts_with_hash = byte[start[first]] == ord("#")
        kept = ~starts_with_hash | (end[first] - start[first] > 1)  # An id may start with "#", but not with "# ".
        self._maybe_comment = starts_with_hash[kept]
        self.line, self.first, self.count = line[kept], first[kept], count[line[kept]]

    def numbers(self, words: Ints) -> Floats:
        """The value of each of these words, or `nan`."""
        values = np.full(len(words), np.nan)
        # Only a word that ends in a point, a digit or a wide character can be a number, and only those are parsed.
        ending = np.frombuffer(self._tidy, np.uint8).take(self._edges.take(2 * words + 1) - 1)
        likely = np.flatnonzero(((ending >= ord(".")) & (ending <= ord("9"))) | (ending > 127))
        cells = arrow.slices(self._tidy, self._edges).take(arrow.from_numpy(2 * words.take(likely)))
        values[likely] = arrow.parse_numbers(cells)
        return values

    def text(self, first: Ints, last: Ints) -> Categorical:
        """What is written from each of the words `first` to the word `last` of the same line."""
        cuts = np.column_stack([self._edges[2 * first], self._edges[2 * last + 1]]).ravel()
        pieces = arrow.slices(self._chunk.data, cuts).take(arrow.from_numpy(np.arange(0, len(cuts), 2)))
        return arrow.to_categorical(pieces)

    def review(self, is_row: Flags, names: Categorical, problems: Problems) -> list[tuple[str, list[str]]]:
        """Report the lines that are not rows, except for a title or a header. Return the headers."""
        place = self._chunk.place
        rows, others = self.line[is_row], self.line[~is_row & ~self._maybe_comment]
        row_bounds, other_bounds = np.searchsorted(rows, place.starts), np.searchsorted(others, place.starts)
        known = cache(lambda: set(names.values))
        headers = []
        for number in np.flatnonzero(np.diff(other_bounds)).tolist():
            block, start = self._chunk.blocks[number], place.starts[number]
            bad = others[other_bounds[number] : other_bounds[number + 1]]
            has_rows = row_bounds[number] < row_bounds[number + 1]
            end = rows[row_bounds[number]] if has_rows else place.starts[number + 1]
            if block.first_line == 1 and 0 < end - start <= MOST_TITLE_LINES:
                top = [self._words_of(line) for line in range(start, end)]
                prose, header = read_top(top, self._form.least, has_rows, known(), self._form.names_columns)
                if header is not None:
                    headers.append((f"{block.path}, line {header + 1}", top[header]))
                bad = bad[~np.isin(bad, start + np.flatnonzero(prose))]
            not_finite = np.zeros(len(bad), bool)
            not_finite[:100] = [any(map(NOT_A_VALUE.fullmatch, self._words_of(line)[1:])) for line in bad[:100]]
            problems.rows(NOT_FINITE, bad[not_finite], place, file=block.path)
            kind = f"A line is cut short or is not `{self._form.description}`. Complete it or remove it."
            problems.rows(kind, bad[~not_finite], place, file=block.path)
        return headers

    def _words_of(self, line: int) -> list[str]:
        start = self._line_ends[line - 1] + 1 if line else 0
        return self._tidy[start : self._line_ends[line]].decode().split()


def read_rows(chunk: Chunk, form: LineForm, problems: Problems) -> Rows:
    """Take the numbers off the end of each line. What is left is its name. Bad lines go to `problems`."""
    rows = _regular_rows(chunk, form)
    if rows is not None:
        return rows
    words = Tokens(chunk, form)
    end = words.first + words.count
    available = np.minimum(words.count - 1, form.most)
    line, word = spans(end - available, available)
    values = words.numbers(word)

    # A line's name reaches up to its last word that is no number.
    name_end = end - available - 1
    no_number = ~np.isfinite(values)
    np.maximum.at(name_end, line[no_number], word[no_number])
    width = end - 1 - name_end
    is_row = width >= form.least
    name = words.text(words.first[is_row], name_end[is_row])
    headers = words.review(is_row, name, problems)
    numbers = values[is_row[line] & (word > name_end[line])]
    return Rows(name, numbers, width[is_row], chunk.place.of_rows(words.line[is_row]), headers)


def _regular_rows(chunk: Chunk, form: LineForm) -> Rows | None:
    """The rows of text that needs no tidying, which pyarrow reads several times faster on its own."""
    data = chunk.data
    first = data[: data.find(b"\n")]
    separator = next((mark for mark in "\t;," if ord(mark) in first), " ")
    width = first.count(separator.encode())
    has_comments = b"#" in data and b"# " in data  # The search for one byte is far quicker, and usually settles it.
    if not form.least <= width <= form.most or b'"' in data or has_comments:
        return None
    types = {0: arrow.CODED} | dict.fromkeys(range(1, width + 1), pa.float64())
    table = arrow.read_csv(data, separator, width + 1, types, quotes=False)
    if table is None or len(table) != chunk.place.starts[-1]:
        return None
    numbers = np.column_stack([arrow.to_numpy(column, np.float64) for column in table.columns[1:]]).ravel()
    if not np.isfinite(numbers).all():
        return None
    return Rows(arrow.to_categorical(table.column(0)), numbers, np.full(len(table), width, np.int32), chunk.place, [])


def _tidy(data: bytes, decimal_commas: bool) -> bytes:
    if decimal_commas:
        data = data.replace(b",", b".")
    for separator in map(str.encode, _SEPARATORS):
        data = data.replace(separator, b" " * len(separator))
    return data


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
