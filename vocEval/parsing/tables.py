"""Tables of cells: CSV and its relatives, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, in_threads
from vocEval.errors import InputError, quoted, some
from vocEval.parsing import arrow
from vocEval.parsing.categorical import Categorical
from vocEval.parsing.cells import WIDE_SPACES, Cells, Words, positions, regular_cells
from vocEval.parsing.numbers import is_number, refuse_unclear_commas
from vocEval.parsing.problems import Problems
from vocEval.parsing.text import BLOCK_SIZE, Chunk, read_blocks, read_chunks
from vocEval.parsing.titles import MOST_TITLE_LINES

PARQUET_SUFFIXES = (".parquet", ".pq")
SEPARATORS = ",;\t|， "


class Header(NamedTuple):
    """The names of a table's columns, and how its lines are cut into cells."""

    names: Sequence[str]
    separator: str = ","
    line: int = 0  # the header's line, from 1; the rows stand below it
    text: str = ""  # that line as it is written
    integers: Collection[int] = ()  # the columns that a Parquet file stores as whole numbers


def trimmed(column: Categorical) -> Categorical:
    """A text column without the spaces and quotes around its cells."""
    return column.map(lambda cell: cell.strip().strip('"'))


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line."""
    if separator == " ":
        line = " ".join(line.split())
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])


def find_header(path: str, encoding: str | None, fits: Callable[[Sequence[str]], bool], expected: str) -> Header:
    """The first line, below any title, that `fits` under some separator.

    Args:
        expected: The columns and the remedy, for the error if no line fits.
    """
    widest: Sequence[str] = []
    if path.lower().endswith(PARQUET_SUFFIXES):
        from vocEval.parsing.parquet import read_header

        header = read_header(path)
        if fits(header.names):
            return header
        widest = header.names
    else:
        first = next(read_blocks(path, encoding), None)
        lines = first.data[: 1 << 16].decode(errors="ignore").split("\n") if first else []
        for number, line in enumerate(lines[:MOST_TITLE_LINES], 1):
            for separator in SEPARATORS:
                names = split_line(line, separator)
                if fits(names):
                    return Header(names, separator, number, line)
                if len(names) > len(widest) and number <= 3:
                    widest = names
    found = some([quoted(name, 30) for name in widest], 12) or "nothing"
    raise InputError(f"{path} has {found} at its top, but needs a header row that names the columns {expected}")


def partition_values(name: str) -> dict[str, str]:
    """The columns that the folders of a part stand for.

    >>> partition_values("class=hot%20dog/part-0.parquet")
    {'class': 'hot dog'}
    """
    folders = takewhile(lambda folder: "=" in folder, reversed(Path(name).parts[:-1]))
    return {key: unquote(value) for key, _, value in (folder.partition("=") for folder in folders)}


def read_table(
    paths: Sequence[str],
    header: Header,
    text: Collection[int],
    numbers: Collection[int],
    encoding: str | None,
    problems: Problems,
) -> Iterator[Cells]:
    """The columns `text` and `numbers` of files with this header, without empty rows and comments."""
    if paths[0].lower().endswith(PARQUET_SUFFIXES):
        from vocEval.parsing.parquet import read_parquet

        for path in paths:
            yield from read_parquet(path, header, text, numbers)
        return

    def parse(chunk: Chunk) -> tuple[Cells, Problems]:
        found = Problems()
        chunk, separator = _tidy(chunk, header)
        cells = regular_cells(chunk, separator, len(header.names), text, numbers)
        if cells is None:
            cells = _irregular_cells(chunk, separator, len(header.names), text, numbers, found)
        return cells, found

    for cells, found in in_threads(parse, _whole_records(read_chunks(paths, encoding, problems))):
        problems.merge(found)
        yield cells


def _whole_records(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Chunks that do not end inside a quoted cell."""
    for chunk in chunks:
        while b'"' in chunk.data and chunk.data.count(b'"') % 2 and len(chunk.data) < 16 * BLOCK_SIZE:
            following = next(chunks, None)
            if following is None:
                break
            chunk = chunk.followed_by(following)
        yield chunk


def _tidy(chunk: Chunk, header: Header) -> tuple[Chunk, str]:
    """The text without titles and headers, and its separator. Lines are emptied, so the others keep their numbers."""
    pieces = []
    for block in chunk.blocks:
        # One of several files may lack the header.
        if block.first_line == 1 and header.line and header.text.strip().encode() in block.data:
            top = min(header.line, block.lines)
            pieces += [b"\n" * top, block.data.split(b"\n", top)[-1]]
        else:
            pieces.append(block.data)
    data = b"".join(pieces)
    if header.text:  # Tables that were joined with `cat` repeat the header.
        data = (b"\n" + data).replace(b"\n%s\n" % header.text.encode(), b"\n\n")[1:]
    if header.separator == "，":
        return chunk._replace(data=data.replace("，".encode(), b",")), ","
    if header.separator == " ":
        data = data.replace(b"\t", b" ")
        while b"  " in data:
            data = data.replace(b"  ", b" ")
        data = data.replace(b"\n ", b"\n").replace(b" \n", b"\n").removeprefix(b" ")
    return chunk._replace(data=data), header.separator


def _irregular_cells(
    chunk: Chunk, separator: str, width: int, text: Collection[int], numbers: Collection[int], problems: Problems
) -> Cells:
    """The cells of a table that needs tidying. A row with too few or too many goes to `problems`."""
    masked = _with_quoted_cells_masked(chunk.data, separator)
    words = Words(chunk, '"' if separator == " " else f'{separator}"{WIDE_SPACES}', masked)
    needed = max([*text, *numbers]) + 1
    kind = "A quote is not closed on its line, so one cell would swallow the rows below it. Close it or remove it."
    problems.rows(kind, _with_swallowed_rows(words, separator, needed, numbers), chunk.place)

    row = np.repeat(np.arange(len(words.count)), words.count)  # of each word
    column, cell_count = _columns_of(words, row, masked, separator)
    last_filled = column[words.first + words.count - 1]
    is_comment = _comments(words, column, is_whole=(cell_count >= width) & (last_filled > 0))
    usual = min(width, cell_count[~is_comment][:20].max(initial=0))  # All rows may lack the header's last separator.
    is_row = (cell_count >= max(usual, needed)) & (last_filled < width)
    kind = f"A row is cut short, or has more than {width} cells. Complete it, or put quotes around text with commas."
    problems.rows(kind, words.line[~is_row & ~is_comment], chunk.place)

    rows = np.flatnonzero(is_row & ~is_comment)
    cell_of_word = row * width + np.minimum(column, width - 1)
    starts = np.append(words.start, len(masked))

    def cells(own_column: int) -> arrow.Column:
        """Each row's text from the first to the last word of that column."""
        first = np.searchsorted(cell_of_word, rows * width + own_column)
        last = np.searchsorted(cell_of_word, rows * width + own_column, side="right") - 1
        return words.cells(starts[first], np.where(first <= last, words.end[last], starts[first]))

    return Cells(
        {column: _unquoted(arrow.to_categorical(cells(column)), chunk.data) for column in text},
        _parse_numbers({column: cells(column) for column in numbers}, chunk.place.paths[0]),
        chunk.place.of_rows(words.line[rows]),
        len(rows),
    )


def _with_swallowed_rows(words: Words, separator: str, needed: int, numbers: Collection[int]) -> Ints:
    """The first line of each record that has several lines which would each be a row without their quotes."""

    def is_row(line: str) -> bool:
        cells = line.replace('"', "").split(separator)
        return len(cells) >= needed and all(is_number(cells[at].strip(" %").replace(",", ".")) for at in numbers)

    data = words.chunk.data
    if b'"' not in data:
        return words.line[:0]
    last_line = np.searchsorted(positions(data, "\n"), words.line_end)
    swallowing = np.zeros(len(words.line), bool)
    for record in np.flatnonzero(last_line > words.line):
        lines = data[words.line_start[record] : words.line_end[record]].decode().split("\n")
        swallowing[record] = sum(map(is_row, lines)) > 1
    return words.line[swallowing]


def _columns_of(words: Words, row: Ints, text: bytes, separator: str) -> tuple[Ints, Ints]:
    """The column that each word stands in, and how many cells each row has."""
    if separator == " ":
        return np.arange(len(row)) - words.first[row], words.count
    marks = positions(text, separator)
    marks_before = np.searchsorted(marks, words.line_start)
    column = np.searchsorted(marks, words.start) - marks_before[row]
    return column, np.searchsorted(marks, words.line_end) - marks_before + 1


def _comments(words: Words, column: Ints, is_whole: Flags) -> Flags:
    """Which rows start with `# `. A `#` in quotes, or in a cell of its own, starts no comment in a whole row."""
    byte, hash_at = np.frombuffer(words.chunk.data, np.uint8), words.start[words.first]
    is_plain = (byte[hash_at - 1] != ord('"')) & (byte[hash_at + 1] == ord(" "))
    is_comment: Flags = words.starts_with_hash & (column[words.first] == 0) & (is_plain | ~is_whole)
    return is_comment


def _with_quoted_cells_masked(data: bytes, separator: str) -> bytes:
    """The text with `_` for the separators and line ends that stand between a cell's quotes."""
    if b'"' not in data:
        return data
    mark = separator.encode()
    hidden = b'\n "' if separator == " " else b"\n" + mark  # Between spaces, even `""` must remain a word.
    mask = bytes.maketrans(hidden, b"_" * len(hidden))
    quoted_cell = rb'(?<![^\n%s]) *"[^"]*(?:""[^"]*)*"' % re.escape(mark)
    return re.sub(quoted_cell, lambda cell: cell[0].translate(mask), data)


def _unquoted(column: Categorical, data: bytes) -> Categorical:
    if b'"' not in data:
        return column
    return column.map(lambda cell: cell.strip('"').replace('""', '"'))


def _parse_numbers(columns: dict[int, arrow.Column], path: str) -> dict[int, Floats]:
    """The numbers in some columns of text, which may be quoted, in percent, or written with decimal commas."""
    import pyarrow.compute as pc

    with_commas = [cells.filter(pc.match_substring(cells, ","))[:1000] for cells in columns.values()]
    refuse_unclear_commas([cell.strip('"') for cells in with_commas for cell in cells.to_pylist()], path)
    numbers: dict[int, Floats] = {}
    for column, cells in columns.items():
        cells = pc.utf8_trim(cells, f'" {WIDE_SPACES}')
        in_percent = arrow.to_numpy(pc.ends_with(cells, "%"), bool)
        numbers[column] = arrow.parse_numbers(pc.utf8_rtrim(cells, "% \xa0\u202f")) / np.where(in_percent, 100, 1)
    return numbers
