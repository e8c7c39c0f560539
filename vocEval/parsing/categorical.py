"""Columns of words: each distinct one is stored, and understood, once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from vocEval.core.arrays import Flags, Ints

Key = TypeVar("Key", bound=Hashable)

_UNSET = ("", "unspecified", "unknown", "none", "null", "nan", "false", "no", "n", "f", "否")
_SET = ("true", "yes", "y", "t", "difficult", "是")


class Categorical(NamedTuple):
    """The distinct names, and an index into them for each row."""

    values: list[str]
    code: Ints

    def where(self, test: Callable[[str], object]) -> Flags:
        """Which rows have a name that passes the test."""
        return np.array([bool(test(name)) for name in self.values], bool).take(self.code)

    def select(self, rows: Ints | Flags | slice = slice(None)) -> "Categorical":
        """These rows, without the names that none of them has."""
        code = self.code[rows]
        used = np.bincount(code, minlength=len(self.values)) > 0
        values = [name for name, kept in zip(self.values, used.tolist(), strict=True) if kept]
        return Categorical(values, (np.cumsum(used, dtype=np.int32) - 1).take(code))


class Codes(dict[Key, int]):
    """Numbers keys in order of appearance, over any number of columns."""

    def __missing__(self, key: Key) -> int:
        self[key] = len(self)
        return self[key]

    def of(self, keys: Sequence[Key]) -> Ints:
        """The number of each key."""
        return np.fromiter(map(self.__getitem__, keys), np.int32, len(keys))


def encode(keys: Sequence[Key]) -> tuple[list[Key], Ints]:
    """The distinct keys in order of appearance, and an index into them for each row."""
    codes = Codes[Key]()
    code = codes.of(keys)
    return list(codes), code


class Vocabulary(Codes[str]):
    """Gives the names of many columns one set of codes."""

    def add(self, names: Categorical) -> Ints:
        """A column's rows in the common codes."""
        return self.of([name.strip() for name in names.values]).take(names.code)


def join(columns: Iterable[Categorical]) -> Categorical:
    """Several columns, end to end."""
    vocabulary = Vocabulary()
    code = np.concatenate([np.zeros(0, np.int32), *map(vocabulary.add, columns)])
    return Categorical(list(vocabulary), code)


@lru_cache(maxsize=64)
def flag(text: str | None) -> bool | None:
    """A yes-or-no field as labelling tools write it; None if it says neither."""
    word = (text or "").strip().lower()
    if word in _UNSET or word in _SET:
        return word in _SET
    try:
        return float(word) > 0
    except ValueError:
        return None
