"""Read a long JSON list whose rows all have the same keys, several times faster than a JSON parser can.

A JSON parser makes Python objects for every row. But a program writes such rows from one template, so with each
`}` turned into a line end and each `:` into a comma, they are lines of CSV, which pyarrow reads on all cores:

    , {"image_id": 7, "bbox": [1, 2, 3, 4], "score": 0.9}
    , {"image_id", 7, "bbox",  1, 2, 3, 4 , "score", 0.9

Every key of every row is compared with the first row's. If anything differs, the caller uses a JSON parser.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from vocEval.core.arrays import Floats, in_threads
from vocEval.parsing import arrow
from vocEval.parsing.categorical import Categorical

_PIECE = 1 << 20  # bytes
_LONGEST_ROW = 1 << 12  # bytes
_REPLACEMENTS = {"}": "\n", ":": ",", "[": " ", "]": " "}


class Template(NamedTuple):
    """Which columns of the CSV hold what."""

    first_row: dict[str, Any]
    keys: dict[int, bytes]  # the text that every row must have in these columns
    values: dict[str, range]  # the columns of each key's value
    width: int


class Piece(NamedTuple):
    """Some rows, by key."""

    text: dict[str, Categorical]  # as JSON spells them: a string has its quotes
    numbers: dict[str, Floats]  # shape (rows, numbers in the value)


def find_template(head: bytes) -> Template | None:
    """The template of a list that starts with two flat rows, or None."""
    found = re.match(rb"\s*\[\s*(\{[^{}]*\})(\s*,\s*\{[^{}]*\})", head[: 2 * _LONGEST_ROW])
    if found is None:
        return None
    try:
        row = json.loads(found[1])
    except ValueError:
        return None
    cells = _as_csv(found[2]).tobytes().rstrip(b"\n").split(b",")
    keys = {0: cells[0]}
    values = {}
    column = 1
    for key, value in row.items():
        size = len(value) if isinstance(value, list) else 1
        if column >= len(cells) or cells[column].strip(b" \t{") != json.dumps(key).encode() or not size:
            return None
        keys[column] = cells[column]
        values[key] = range(column + 1, column + 1 + size)
        column += 1 + size
    return Template(row, keys, values, column) if column == len(cells) else None


def read_pieces(path: str, template: Template, text: list[str], numbers: list[str]) -> Iterator[Piece | None]:
    """The values of some keys, piece by piece. None stands for a piece that departs from the template."""
    types = dict.fromkeys(template.keys, pa.string())
    types |= {template.values[key][0]: arrow.CODED for key in text}
    types |= {column: pa.float64() for key in numbers for column in template.values[key]}

    def parse(data: bytes | None) -> Piece | None:
        if data is None:
            return None
        table = arrow.read_csv(_as_csv(data), ",", template.width, types, quotes=False)
        if table is None:
            return None
        for column, key in template.keys.items():
            if not _all_equal(table.column(str(column)), key):
                return None
        columns = {key: [table.column(str(column)) for column in template.values[key]] for key in (*text, *numbers)}
        return Piece(
            {key: arrow.to_categorical(columns[key][0]) for key in text},
            {key: np.column_stack([arrow.to_numpy(one, np.float64) for one in columns[key]]) for key in numbers},
        )

    return in_threads(parse, _whole_rows(path, template))


def _whole_rows(path: str, template: Template) -> Iterator[bytes | None]:
    """Pieces of the file that end after a row. The first row gets the comma that stands before all the others."""
    with open(path, "rb") as file:
        file.seek(file.read(_LONGEST_ROW).index(b"{"))
        rest = template.keys[0] + b"," + template.keys[1].partition(b"{")[0]
        while more := file.read(_PIECE):
            end = more.rfind(b"}") + 1
            if end:
                yield b"".join([rest, memoryview(more)[:end]])
                rest = b""
            rest += more[end:]
            if len(rest) > _LONGEST_ROW:
                break
        if rest.strip() != b"]":
            yield None


def _as_csv(data: bytes) -> Any:
    byte = np.frombuffer(data, np.uint8)
    result = byte.copy()
    replacements = _REPLACEMENTS | {end: " " for end in "\r\n" if ord(end) in data}
    for old, new in replacements.items():
        # Arithmetic on all bytes is several times faster than assigning through a mask.
        result ^= (byte == ord(old)).view(np.uint8) * np.uint8(ord(old) ^ ord(new))
    return result


def _all_equal(column: arrow.Column, text: bytes) -> bool:
    """Whether each cell is `text`. A key stands between two quotes, so it is enough to compare them end to end."""
    for chunk in arrow.chunks(column):
        _, bounds, data = chunk.buffers()
        size = int(np.frombuffer(bounds, np.int32)[len(chunk)])
        if size != len(text) * len(chunk):
            return False
        if size and not data[:size].equals(pa.py_buffer(text * len(chunk))):
            return False
    return True
