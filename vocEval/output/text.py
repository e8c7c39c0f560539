"""Lay out text for a terminal, and JSON."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]  # what becomes a JSON object

FORMAT = 1  # of the JSON; raise it only with a migration

_LINE = 100  # columns of a paragraph
_LONGEST_NAME = 40
_LONG_JSON = 100_000  # characters
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(ascii(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)


def shortened(name: str) -> str:
    """A name that fits on a plot. A long one loses its middle, because names often differ only at their ends."""
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 13]}…{name[-12:]}"


def spreadsheet_safe(text: str) -> str:
    """Users' text for a CSV cell, with an apostrophe in front if a spreadsheet would run it as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def paragraph(text: str, indent: str = "") -> str:
    """Sentences in lines that fit a terminal. Each line after the first starts with `indent`."""
    import textwrap

    return textwrap.fill(
        printable(text), _LINE, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def width(text: str) -> int:
    """Columns on a terminal, where a Chinese character takes two."""
    if text.isascii():
        return len(text)
    letters = [letter for letter in text if not unicodedata.combining(letter)]
    return len(letters) + sum(unicodedata.east_asian_width(letter) in ("W", "F") for letter in letters)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Columns, the first aligned left and the others right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(padded(row, widths)).rstrip() for row in cells)


def padded(row: Sequence[str], widths: Sequence[int]) -> list[str]:
    """The cells filled up to their widths, the first aligned left and the others right."""
    gaps = [" " * (full - width(cell)) for cell, full in zip(row, widths, strict=True)]
    return [row[0] + gaps[0], *(gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))]


def number(value: float, digits: int = 4, sign: str = "") -> str:
    """A value, or `n/a` for `nan`."""
    return "n/a" if math.isnan(value) else f"{value:{sign}.{digits}f}"


def threshold(value: float) -> str:
    """A score threshold, exactly: a rounded one would keep other detections."""
    return repr(float(value)).removesuffix(".0")


def to_json(record: Record, *, ascii_only: bool = False) -> str:
    """Strict JSON, with `null` for `nan`."""
    import json

    dumps = partial(json.dumps, plain(record), ensure_ascii=ascii_only, allow_nan=False)
    compact = dumps()
    if len(compact) > _LONG_JSON:  # With `indent`, the standard library's encoder is several times slower.
        import msgspec

        with suppress(UnicodeEncodeError, msgspec.DecodeError):  # It refuses a file name that is not valid Unicode.
            return msgspec.json.format(compact, indent=2)
    return dumps(indent=2)


def plain(value: Any) -> Any:
    """Arrays, named tuples and `nan` as the lists, dicts and None that JSON has."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return value.tolist() if value.dtype.kind in "biu" else plain(value.tolist())
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, Mapping):
        return plain(dict(value))
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value
