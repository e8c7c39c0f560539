"""What CSV and Parquet have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from vocEval.core.arrays import Flags, Floats
from vocEval.errors import InputError, quoted, some
from vocEval.formats.problems import Place, Problems
from vocEval.parsing import arrow
from vocEval.parsing.categorical import Categorical, flag

Chooser: TypeAlias = Callable[[Sequence[str]], dict[str, int] | None]


@dataclass
class Cells:
    """Some rows of a table, by role. A number that is missing or unreadable is `nan`."""

    text: dict[str, arrow.Column]
    numbers: dict[str, Floats]
    place: Place

    def __len__(self) -> int:
        return len(next(iter(self.numbers.values())))

    def names(self, role: str) -> Categorical:
        """A text column, trimmed. An empty cell is the empty name."""
        values, code = arrow.to_names(self.text[role])
        return Categorical(["", *(name.strip().strip('"') for name in values)], code + 1).select()

    def flags(self, role: str, problems: Problems) -> Flags:
        """A yes-or-no column; all false if the table lacks it."""
        if role not in self.text:
            return np.zeros(len(self), bool)
        names = self.names(role)
        problems.rows(f"`{role}` is neither 0 nor 1. Correct it.", names.where(lambda n: flag(n) is None), self.place)
        return names.where(flag)


@dataclass
class Sheet(ABC):
    """A table whose header has been found."""

    path: str
    header: Sequence[str]
    columns: dict[str, int]  # of each role
    text: Collection[str]  # the roles that are not numbers
    whole_numbers: Collection[str]  # the text roles that the file stores as integers

    @property
    def names(self) -> dict[str, str]:
        """The header's name for each role."""
        return {role: self.header[column].strip() for role, column in self.columns.items()}

    def shares(self) -> Sequence["Sheet"]:
        """Parts of the table that can be read independently."""
        return [self]

    @abstractmethod
    def read(self, problems: Problems) -> Iterator[Cells]:
        """The rows, without the empty ones."""


def no_header(path: str, found: Sequence[str], expected: str) -> InputError:
    """The error for a table that lacks a column."""
    names = some([quoted(name, 30) for name in found], 12) or "nothing"
    return InputError(f"{path} needs a header row that names the columns {expected}; it has {names}")
