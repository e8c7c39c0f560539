"""Columns of words, in which each distinct word is stored, and understood, once."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Ints, count_each
from vocEval.parsing.growing import GrowingArray

_BATCH = 1 << 17  # rows
_UNSET = ("", "unspecified", "unknown", "none", "null", "nan", "false", "no", "n", "f", "否")
_SET = ("true", "yes", "y", "t", "difficult", "是")


class Categorical(NamedTuple):
    """The distinct values, and an index into them for each row, as in pandas."""

    values: Sequence[str]
    code: Ints

    def where(self, test: Callable[[str], object]) -> Flags:
        """Which rows have a value that passes the test."""
        return np.array([bool(test(value)) for value in self.values], bool).take(self.code)

    def counts(self) -> Ints:
        """How many rows have each value."""
        return count_each(self.code, len(self.values))

    def select(self, rows: Ints | Flags | slice = slice(None)) -> "Categorical":
        """These rows, without the values that none of them has."""
        code = self.code[rows]
        used = np.bincount(code, minlength=len(self.values)) > 0
        values = [value for value, kept in zip(self.values, used.tolist(), strict=True) if kept]
        return Categorical(values, (np.cumsum(used, dtype=np.int32) - 1).take(code))

    def map(self, change: Callable[[str], str]) -> "Categorical":
        """The column with each value changed. Values that become equal are merged."""
        values, code = encode([change(value) for value in self.values])
        return Categorical(values, code.take(self.code))


def encode(words: Sequence[str]) -> Categorical:
    """A list of words as a column, with its values in order of appearance."""
    codes = {word: code for code, word in enumerate(dict.fromkeys(words))}
    return Categorical(list(codes), np.fromiter(map(codes.__getitem__, words), np.int32, len(words)))


class GrowingCategorical:
    """A column that other columns are appended to. Their values are merged a batch at a time."""

    def __init__(self, room: int = 0) -> None:
        self._values: Sequence[str] = []
        self._code = GrowingArray(room)
        self._waiting: list[Categorical] = []
        self._waiting_rows = 0

    def append(self, column: Categorical) -> None:
        """Add some rows to the end."""
        # Each merge goes through the values so far, so a batch must be much longer than those.
        if self._waiting_rows > max(_BATCH, 8 * len(self._values)):
            self._merge()
        self._waiting.append(column)
        self._waiting_rows += len(column.code)

    def finish(self) -> Categorical:
        """The whole column, with codes of its own. Nothing may be appended afterwards."""
        if len(self._waiting) == 1 and not self._code.length:
            values, code = self._waiting[0]
            return Categorical(values, code.astype(np.int32))
        self._merge()
        return Categorical(self._values, self._code.finish().astype(np.int32, copy=False))

    def _merge(self) -> None:
        # The values so far come first, so they keep their codes.
        self._values, (_, *new_codes) = unify([self._values, *(column.values for column in self._waiting)])
        for column, new_code in zip(self._waiting, new_codes, strict=True):
            self._code.append(new_code.take(column.code))
        self._waiting, self._waiting_rows = [], 0


def join(columns: Iterable[Categorical]) -> Categorical:
    """Several columns, end to end."""
    whole = GrowingCategorical()
    for column in columns:
        whole.append(column)
    return whole.finish()


def unify(lists: Sequence[Sequence[str]]) -> tuple[Sequence[str], list[Ints]]:
    """The distinct values of several lists, in order of appearance, and where each list's values stand among them."""
    filled = [own for own in lists if len(own)] or [[]]
    if all(own is filled[0] for own in filled):
        same = np.arange(len(filled[0]), dtype=np.int32)
        return filled[0], [same[: len(own)] for own in lists]
    from vocEval.parsing import arrow

    return arrow.unify(lists)


@lru_cache(maxsize=64)
def flag(text: str | None) -> bool | None:
    """A yes-or-no field as labelling tools write it; None if it says neither."""
    word = (text or "").strip().lower()
    if word in _SET:
        return True
    if word in _UNSET:
        return False
    try:
        return float(word) > 0
    except ValueError:
        return None
