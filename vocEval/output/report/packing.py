"""Store long columns compactly in the page. `unpackColumn` in static/data.js reads them back."""

import base64
import json
import zlib

import numpy as np
from numpy.typing import ArrayLike

from vocEval.core.arrays import Floats
from vocEval.output.text import Record

_WHOLE_TYPES = ("uint8", "uint16", "int32")
_MOST_DIGITS = 12


def pack(values: ArrayLike, digits: int | None = None) -> Record:
    """A column of numbers, compressed.

    Args:
        values: Of any shape; they are stored flat.
        digits: The decimals to round to. By default the numbers are stored exactly.

    >>> column = pack([0.25, 0.5])
    >>> column["type"], column["divisor"]
    ('uint8', 100)
    """
    numbers: Floats = np.asarray(values, np.float64).ravel()
    if digits is None:
        digits = _decimals(numbers)
    # Whole numbers compress far better than fractions, so decimals are stored times a power of ten.
    divisor = 1 if digits is None else 10**digits
    if digits is not None:
        numbers = np.round(numbers * divisor)
    type_name = "float64" if digits is None else _smallest_type(numbers)
    stored = numbers.astype(np.dtype(type_name).newbyteorder("<"))
    # Neighbours have much the same high bytes. Storing all first bytes, then all second bytes, puts those in runs.
    planes = stored.view(np.uint8).reshape(-1, stored.itemsize).T
    return {"packed": _deflate(planes.tobytes()), "type": type_name, "divisor": divisor}


def pack_json(value: object) -> Record:
    """Anything that JSON can hold, compressed."""
    return {"packed": _deflate(json.dumps(value, separators=(",", ":")).encode()), "type": "json"}


def packed_size(columns: Record) -> int:
    """The bytes that some packed columns take in the page."""
    return sum(len(column["packed"]) for column in columns.values())


def _decimals(numbers: Floats) -> int | None:
    """The fewest decimals that hold all the numbers exactly; None if it takes too many."""
    if not (np.abs(numbers) < 2**31).all():
        return None
    for digits in range(_MOST_DIGITS + 1):
        # A sample rules out most choices quickly.
        if all(np.array_equal(np.round(part * 10**digits) / 10**digits, part) for part in (numbers[::64], numbers)):
            return digits
    return None


def _smallest_type(whole: Floats) -> str:
    low = whole.min(initial=0)
    high = whole.max(initial=0)
    for name in _WHOLE_TYPES:
        if np.iinfo(name).min <= low and high <= np.iinfo(name).max:
            return name
    return "float64"


def _deflate(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 4)).decode()
