"""Split untidy lines into a name and the numbers after it, with array passes over the bytes."""

import re
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, spans
from vocEval.formats.decimals import has_decimal_commas
from vocEval.parsing import arrow

# The no-break and ideographic spaces, and the comma and semicolon of a Chinese keyboard.
_WIDE_SEPARATORS = "\xa0\u3000，；"
SEPARATORS = re.compile(f'[\\s,;"{_WIDE_SEPARATORS}]+')
_SEPARATORS_BUT_COMMA = re.compile(r'[\s;"]+')

_SAMPLE = 1 << 14  # bytes that decide whether commas are decimal marks


class Split(NamedTuple):
    """The lines that hold a name and enough numbers, and those that hold something else."""

    name: arrow.Column
    values: Floats  # shape (rows, most), filled from the left and padded with nan
    line: Ints  # of each row, from 0
    other: Ints  # the lines that are neither rows, blank nor comments
    line_ends: Ints


def split_lines(data: bytes, least: int, most: int, path: str) -> Split:
    """Take from `least` to `most` numbers off the end of each line. What is left is its name."""
    commas_are_decimal = _decimal_commas(data, least, path)
    byte = np.frombuffer(data, np.uint8)
    gap = _gaps(data, commas_are_decimal)
    edges = np.flatnonzero(np.diff(gap, prepend=True))  # a token's start, its end, the next one's start...
    start, end = edges[::2], edges[1::2]
    line_ends = np.flatnonzero(byte == ord("\n"))
    after = np.searchsorted(start, line_ends)
    tokens = np.diff(after, prepend=0)
    line = np.flatnonzero(tokens)
    after, tokens = after[line], tokens[line]
    first = after - tokens
    hashed = byte[start[first]] == ord("#")
    comment = hashed & (end[first] - start[first] == 1)

    # The last `most` tokens of each line, right-aligned. Those that plainly are no number are not parsed.
    available = np.minimum(tokens - 1, most)
    owner, token = spans(after - available, available)
    ending = byte.take(end.take(token) - 1)
    likely = np.flatnonzero((ending <= ord("9")) & (ending >= ord(".")))
    owner, token = owner.take(likely), token.take(likely)
    cells = arrow.slices(data.replace(b",", b".") if commas_are_decimal else data, edges)
    values = np.full((len(line), most), np.nan)
    values.reshape(-1)[(np.arange(1, len(line) + 1) * most - after).take(owner) + token] = arrow.parse_numbers(
        cells.take(arrow.from_numpy(2 * token))
    )

    width, unbroken = np.zeros(len(line), np.intp), ~comment
    for column in reversed(range(most)):
        unbroken &= np.isfinite(values[:, column])
        width += unbroken
    good = width >= least
    values, width = values[good], width[good]
    for short in range(least, most):
        rows = np.flatnonzero(width == short)
        values[rows, :short] = values[rows, most - short :]
        values[rows, short:] = np.nan

    cuts = np.column_stack([start[first[good]], end[after[good] - width - 1]]).ravel()
    name = arrow.slices(data, cuts).take(arrow.from_numpy(np.arange(0, len(cuts), 2))).dictionary_encode()
    return Split(name, values, line[good], line[~good & ~hashed], line_ends)


def _gaps(data: bytes, commas_are_decimal: bool) -> Flags:
    byte = np.frombuffer(data, np.uint8)
    gap = byte <= ord(" ")
    for separator in b';"' if commas_are_decimal else b',;"':
        if separator in data:
            gap |= byte == separator
    for wide in [] if data.isascii() else [mark.encode() for mark in _WIDE_SEPARATORS]:
        at = np.flatnonzero(byte == wide[0])
        for step in range(1, len(wide)):
            at = at[byte[at + step] == wide[step]]
        gap[at[:, None] + np.arange(len(wide))] = True
    return gap


def _decimal_commas(data: bytes, least: int, path: str) -> bool:
    """Commas are decimal marks where the lines have all their numbers without splitting at them."""
    if b"," not in data:
        return False
    start = data.rfind(b"\n", 0, data.find(b",")) + 1
    cells: list[str] = []
    for line in data[start : start + _SAMPLE].decode(errors="ignore").split("\n")[:-1]:
        fields = [field for field in _SEPARATORS_BUT_COMMA.split(line) if field]
        tail = fields[1:][-least - 1 :]
        if len(fields) > least and all(arrow.is_number(cell.replace(",", ".")) for cell in tail[-least:]):
            cells += tail
    return has_decimal_commas(cells, path)
