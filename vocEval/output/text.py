"""Lay out text for a terminal, and JSON."""

import json
import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]  # what becomes a JSON object

FORMAT = 1  # of the JSON; raise it only with a migration


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(ascii(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)


def width(text: str) -> int:
    """Columns on a terminal, where a Chinese character takes two."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Columns, the first aligned left and the others right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (full - width(cell)) for cell, full in zip(row, widths, strict=True)]
        lines.append("  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])]).rstrip())
    return "\n".join(lines)


def number(value: float, digits: int = 4, sign: str = "") -> str:
    """A value, or `n/a` for `nan`."""
    return "n/a" if math.isnan(value) else f"{value:{sign}.{digits}f}"


def threshold(value: float) -> str:
    """A score threshold, exactly: a rounded one would keep other detections."""
    return repr(float(value)).removesuffix(".0")


def to_json(record: Record, *, ascii_only: bool = False) -> str:
    """Strict JSON, with `null` for `nan`."""
    return json.dumps(plain(record), indent=2, ensure_ascii=ascii_only, allow_nan=False)


def plain(value: Any) -> Any:
    """Arrays, named tuples and `nan` as the lists, dicts and None that JSON has."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if hasattr(value, "tolist"):
        return value.tolist() if value.dtype.kind in "biu" else plain(value.tolist())
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value
