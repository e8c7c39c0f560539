"""Read a long JSON list whose rows all have the same keys, several times faster than a JSON parser can.

A JSON parser makes Python objects for every row. But a program writes such rows from one template, so with each
`}` turned into a line end and each `:` into a comma, they are lines of CSV, which pyarrow reads on all cores:

    , {"image_id": 7, "bbox": [1, 2, 3, 4], "score": 0.9}
    , {"image_id", 7, "bbox",  1, 2, 3, 4 , "score", 0.9

Every key of every row is compared with the first row's. If anything differs, the caller uses a JSON parser.
"""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from vocEval.core.arrays import Floats, blocks, in_threads
from vocEval.parsing import arrow
from vocEval.parsing.categorical import Categorical

_PIECE = 1 << 21  # bytes
_CACHED = 1 << 19  # This many bytes stay in the CPU's cache.
_LONGEST_ROW = 1 << 12  # bytes
_REPLACEMENTS = {"}": "\n", ":": ",", "[": " ", "]": " "}


class IrregularRows(Exception):
    """Some row is not written like the first."""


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
    cells = bytes(_turn_into_csv(bytearray(found[2]))).rstrip(b"\n").split(b",")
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


def read_pieces(path: str, template: Template, text: list[str], numbers: list[str]) -> Iterator[Piece]:
    """The values of some keys, piece by piece.

    Raises:
        IrregularRows: At the first piece that departs from the template.
    """
    types = {column: pa.binary(len(key)) for column, key in template.keys.items()}
    types |= {template.values[key][0]: arrow.CODED for key in text}
    types |= {column: pa.float64() for key in numbers for column in template.values[key]}

    pieces = list(_whole_rows(path))

    def parse(span: range) -> Piece:
        comma = b""
        if span == pieces[0]:  # The first row gets the comma that stands before all the others.
            comma = template.keys[0] + b"," + template.keys[1].partition(b"{")[0]
        data = bytearray(len(comma) + len(span))
        data[: len(comma)] = comma
        with open(path, "rb") as file:
            file.seek(span.start)
            file.readinto(memoryview(data)[len(comma) :])
        table = arrow.read_csv(_turn_into_csv(data), ",", template.width, types, quotes=False)
        if table is None or not all(_all_equal(table.column(str(at)), key) for at, key in template.keys.items()):
            raise IrregularRows
        columns = {key: [table.column(str(column)) for column in template.values[key]] for key in (*text, *numbers)}
        return Piece(
            {key: arrow.to_categorical(columns[key][0]) for key in text},
            {key: np.column_stack([arrow.to_numpy(one, np.float64) for one in columns[key]]) for key in numbers},
        )

    return in_threads(parse, pieces)


def _whole_rows(path: str) -> Iterator[range]:
    """The bytes of each piece of the list. A piece ends after a row, and the next starts with the comma before one."""
    with open(path, "rb") as file:
        start = file.read(_LONGEST_ROW).index(b"{")
        tail_start = file.seek(max(file.seek(0, os.SEEK_END) - _LONGEST_ROW, 0))
        rows, _, closing = file.read().rpartition(b"}")
        if closing.strip() != b"]":
            raise IrregularRows
        end = tail_start + len(rows) + 1
        while start < end:
            stop = file.seek(min(start + _PIECE, end - 1))
            rest_of_row = file.read(_LONGEST_ROW).find(b"}") + 1
            if not rest_of_row:
                raise IrregularRows
            yield range(start, stop + rest_of_row)
            start = stop + rest_of_row


def _turn_into_csv(data: bytearray) -> bytearray:
    """Make the replacements in place."""
    replacements = {end: " " for end in "\r\n" if ord(end) in data} | _REPLACEMENTS
    text = np.frombuffer(data, np.uint8)
    for block in blocks(len(text), _CACHED):
        byte = text[block]
        for old, new in replacements.items():
            # Arithmetic on all bytes is several times faster than assigning through a mask.
            byte ^= (byte == ord(old)).view(np.uint8) * np.uint8(ord(old) ^ ord(new))
    return data


def _all_equal(column: arrow.Column, text: bytes) -> bool:
    """Whether each cell is `text`. The cells are known to have its length, so they are compared end to end."""
    return all(
        chunk.buffers()[1][: len(text) * len(chunk)].equals(pa.py_buffer(text * len(chunk)))
        for chunk in arrow.chunks(column)
    )
