"""Cut text into cells, for tables and for lines of words alike.

Text whose lines all have one form goes to pyarrow as it is. Any other text is tidied into `Words` first, and pyarrow
converts those.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from vocEval.core.arrays import Floats, Ints
from vocEval.parsing import arrow
from vocEval.parsing.categorical import Categorical
from vocEval.parsing.problems import Place
from vocEval.parsing.text import Chunk

WIDE_SPACES = "\xa0\u3000"  # the no-break and the ideographic space


class Cells(NamedTuple):
    """Some rows of a table, by column. A number that is missing or unreadable is `nan`."""

    text: dict[int, Categorical]
    numbers: dict[int, Floats]
    place: Place
    rows: int


def regular_cells(
    chunk: Chunk, separator: str, width: int, text: Collection[int], numbers: Collection[int]
) -> Cells | None:
    """The columns `text` and `numbers`, if each line is either empty or a row of `width` cells."""
    data, place = chunk.data, chunk.place
    if not numbers:  # Then nothing would tell a row of empty cells, or a title, from a row.
        return None
    if b"#" in data and re.search(rb"#(?<!\S#)[ \t]", data):  # There may be comments: a `#` stands by itself.
        return None
    types = dict.fromkeys(text, arrow.CODED) | dict.fromkeys(numbers, pa.float64())
    table = arrow.read_csv(data, separator, width, types, quotes=b'"' in data)
    if table is None:
        return None
    if len(table) != place.starts[-1]:
        filled = np.flatnonzero(np.diff(positions(data, "\n"), prepend=-1) > 1)
        if len(table) != len(filled):
            return None
        place = place.of_rows(filled.astype(np.int32))
    return Cells(
        {column: arrow.to_categorical(table.column(str(column))) for column in text},
        {column: arrow.to_numpy(table.column(str(column)), np.float64) for column in numbers},
        place,
        len(table),
    )


def positions(data: bytes, character: str) -> Ints:
    """Where an ASCII character occurs."""
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord(character))


class Words:
    """Where the words of some text lie, line by line. Blank lines are left out.

    Tidying turns each separator into as many spaces as it has bytes. So every word keeps its position, and a cell
    of several words can be taken from the text as it was written.

    Args:
        chunk: The text.
        separators: The characters that separate words, beside ASCII's white space.
        masked: The same text, if some of its separators or line ends are hidden behind other characters.

    Attributes:
        start: The first byte of each word.
        end: The byte after each word.
        first: For each line, its first word.
        count: How many words it has.
        line: Its number in the chunk.
        line_start: Its first byte.
        line_end: Its line feed.
        starts_with_hash: Whether its first word is "#", as a comment's is. An id may start with "#", but not with "# ".
    """

    def __init__(self, chunk: Chunk, separators: str, masked: bytes | None = None) -> None:
        self.chunk = chunk
        tidy = chunk.data if masked is None else masked
        for separator in map(str.encode, separators):
            tidy = tidy.replace(separator, b" " * len(separator))
        byte = np.frombuffer(tidy, np.uint8)
        is_blank = byte <= ord(" ")
        edges = np.flatnonzero(np.diff(is_blank, prepend=True))
        self.start, self.end = edges[::2], edges[1::2]
        line_end = positions(tidy, "\n")
        self._tidy, self._edges, self._all_line_ends = tidy, edges, line_end

        line_start = np.append(0, line_end[:-1] + 1)
        first = np.searchsorted(self.start, line_start)
        count = np.diff(first, append=len(self.start))
        filled = np.flatnonzero(count)
        self.first, self.count = first[filled], count[filled]
        self.line_start, self.line_end = line_start[filled], line_end[filled]
        self.line = filled if masked is None else np.searchsorted(positions(chunk.data, "\n"), self.line_start)
        begin = self.start[self.first]
        self.starts_with_hash = (byte[begin] == ord("#")) & is_blank[begin + 1]

    def cells(self, start: Ints, end: Ints) -> arrow.Column:
        """The text from each `start` to its `end`, as it was written. The cells must be in order and not overlap."""
        pieces = arrow.slices(self.chunk.data, np.column_stack([start, end]).ravel())
        return pieces.take(arrow.from_numpy(np.arange(0, 2 * len(start), 2)))

    def text(self, first: Ints, last: Ints) -> Categorical:
        """What is written from each of the words `first` to the word `last` of the same line."""
        return arrow.to_categorical(self.cells(self.start[first], self.end[last]))

    def numbers(self, words: Ints) -> Floats:
        """The value of each of these words, or `nan`."""
        values = np.full(len(words), np.nan)
        # Only a word that ends in a point, a digit or a wide character can be a number, and only those are parsed.
        ending = np.frombuffer(self._tidy, np.uint8).take(self.end[words] - 1)
        likely = np.flatnonzero(((ending >= ord(".")) & (ending <= ord("9"))) | (ending > 127))
        cells = arrow.slices(self._tidy, self._edges).take(arrow.from_numpy(2 * words.take(likely)))
        values[likely] = arrow.parse_numbers(cells)
        return values

    def of_line(self, line: int) -> list[str]:
        """The words of any line of the chunk, with points for decimal commas."""
        start = self._all_line_ends[line - 1] + 1 if line else 0
        return self._tidy[start : self._all_line_ends[line]].decode().replace(",", ".").split()
