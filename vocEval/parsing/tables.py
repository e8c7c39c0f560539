"""Tables of cells: CSV and its relatives, as programs and spreadsheets save them."""

import csv
import io
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from pathlib import Path
from threading import Lock
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from vocEval.core.arrays import Floats, Ints, in_threads
from vocEval.errors import InputError, quoted, some
from vocEval.parsing import arrow
from vocEval.parsing.categorical import Categorical, encode
from vocEval.parsing.numbers import has_decimal_commas
from vocEval.parsing.problems import Place, Problems, Refusal
from vocEval.parsing.text import BLOCK_SIZE, LONGEST_LINE, Chunk, Lines, read_blocks, read_chunks
from vocEval.parsing.titles import MOST_TITLE_LINES

PARQUET_SUFFIXES = (".parquet", ".pq")
SEPARATORS = ",;\t|， "

_CSV_LIMIT = Lock()


class Header(NamedTuple):
    """The names of a table's columns, and how its lines are cut into cells."""

    names: Sequence[str]
    separator: str = ","
    line: int = 0  # the header's line, from 1; the rows stand below it
    text: str = ""  # that line as it is written
    integers: Collection[int] = ()  # the columns that a Parquet file stores as whole numbers


class Cells(NamedTuple):
    """Some rows of a table, by column. A number that is missing or unreadable is `nan`."""

    text: dict[int, Categorical]
    numbers: dict[int, Floats]
    place: Place
    rows: int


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
        data, separator = _tidy(chunk, header)
        cells = _regular_cells(data, separator, len(header.names), text, numbers, chunk.place)
        if cells is None:
            cells = _irregular_cells(data, separator, len(header.names), text, numbers, chunk.place, found)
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


def _tidy(chunk: Chunk, header: Header) -> tuple[bytes, str]:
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
        return data.replace("，".encode(), b","), ","
    if header.separator == " ":
        data = data.replace(b"\t", b" ")
        while b"  " in data:
            data = data.replace(b"  ", b" ")
        data = data.replace(b"\n ", b"\n").replace(b" \n", b"\n").removeprefix(b" ")
    return data, header.separator


def _regular_cells(
    data: bytes, separator: str, width: int, text: Collection[int], numbers: Collection[int], place: Lines
) -> Cells | None:
    """The cells, if each line that is not empty is one complete row."""
    types = dict.fromkeys(text, arrow.CODED) | dict.fromkeys(numbers, pa.float64())
    if not numbers or (b"#" in data and b"\n# " in b"\n" + data):
        return None
    table = arrow.read_csv(data, separator, width, types, quotes=True)
    if table is None:
        return None
    if len(table) != place.starts[-1]:
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        filled = np.flatnonzero(np.diff(ends, prepend=-1) > 1)
        if len(table) != len(filled):
            return None
        place = place.of_rows(filled.astype(np.int32))
    return Cells(
        {column: arrow.to_categorical(table.column(str(column))) for column in text},
        {column: arrow.to_numpy(table.column(str(column)), np.float64) for column in numbers},
        place,
        len(table),
    )


def _irregular_cells(
    data: bytes,
    separator: str,
    width: int,
    text: Collection[int],
    numbers: Collection[int],
    place: Lines,
    problems: Problems,
) -> Cells:
    """The cells, row by row. A row with too few or too many goes to `problems`."""
    needed = max([*text, *numbers]) + 1
    records = [record for record in _records(data, separator, place) if not _is_blank(record[1])]
    # All rows may lack a last separator that the header has.
    usual = min(width, max((len(cells) for _, cells in islice(records, 20)), default=width))
    rows, lines, bad = [], [], []
    for line, cells in records:
        if len(cells) >= max(usual, needed) and not "".join(cells[width:]).strip():
            rows.append(cells)
            lines.append(line)
        else:
            bad.append(line)
    kind = f"A row is cut short, or has more than {width} cells. Complete it, or put quotes around text with commas."
    problems.rows(kind, np.array(bad, np.intp), place)
    row_lines: Ints = np.array(lines, np.intp)
    return Cells(
        {column: encode([cells[column] for cells in rows]) for column in text},
        _parse_numbers({column: [cells[column] for cells in rows] for column in numbers}, place.paths[0]),
        place.of_rows(row_lines),
        len(rows),
    )


def _records(data: bytes, separator: str, place: Lines) -> list[tuple[int, list[str]]]:
    """Each record, with the line where it starts."""
    reader = csv.reader(io.StringIO(data.decode()), delimiter=separator, skipinitialspace=True)
    records, line = [], 0
    with _CSV_LIMIT:  # The limit on a cell's length belongs to the whole process, so it is put back.
        limit = csv.field_size_limit(LONGEST_LINE)
        try:
            for cells in reader:
                records.append((line, cells))
                line = reader.line_num
        except csv.Error:
            raise Refusal("A table cannot be split into cells. Check its quotes.", place(line)) from None
        finally:
            csv.field_size_limit(limit)
    return records


def _parse_numbers(columns: Mapping[int, list[str]], path: str) -> dict[int, Floats]:
    columns = {column: [cell.strip(' \t\xa0\u3000"') for cell in cells] for column, cells in columns.items()}
    if has_decimal_commas([cell for cells in columns.values() for cell in cells if "," in cell][:1000], path):
        columns = {column: [cell.replace(",", ".") for cell in cells] for column, cells in columns.items()}
    numbers = {}
    for column, cells in columns.items():
        numbers[column] = arrow.parse_numbers(arrow.strings([cell.removesuffix("%").rstrip() for cell in cells]))
        numbers[column] = numbers[column] / [100 if cell.endswith("%") else 1 for cell in cells]
    return numbers


def _is_blank(cells: list[str]) -> bool:
    """Whether a row is empty, or a comment."""
    return not "".join(cells).strip() or cells[0].startswith("# ") or cells[0] == "#"
