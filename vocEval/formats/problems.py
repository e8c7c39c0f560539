"""Collect what is wrong with the input, so that one message can list all of it."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import TypeAlias

import numpy as np

from vocEval.core.arrays import Flags
from vocEval.errors import InputError

Place: TypeAlias = Callable[[int], str]  # where a row stands in the files

SHOWN = 10  # places of each kind


@dataclass
class Problem:
    """One kind of problem: how often it occurs, and the first few places."""

    kind: str  # the cause and the remedy
    fatal: bool
    count: int = 0
    places: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        """The kind, and the count if places follow."""
        return f"{self.kind} Found {self.count:,}:" if self.places else self.kind

    @property
    def listed(self) -> list[str]:
        """The places, and how many more there are."""
        more = self.count - len(self.places)
        return [*self.places, f"and {more:,} more"] if self.places and more else self.places

    def __str__(self) -> str:
        if self.fatal:
            return "\n  ".join([self.title, *self.listed])
        return f"{self.title} {'; '.join(self.listed)}".rstrip()


class Problems:
    """Errors, which stop the scoring, and warnings, which do not, grouped by kind."""

    def __init__(self) -> None:
        self._kinds: dict[str, Problem] = {}

    def add(self, kind: str, places: Iterable[str], count: int, *, fatal: bool) -> None:
        """Record `count` problems of a kind. Only the first few of `places` are looked at."""
        if count:
            problem = self._kinds.setdefault(kind, Problem(kind, fatal))
            problem.count += count
            problem.places += islice(places, SHOWN - len(problem.places))

    def error(self, kind: str, *places: str) -> None:
        """Record an error at each place."""
        self.add(kind, places, len(places) or 1, fatal=True)

    def warning(self, kind: str, *places: str) -> None:
        """Record a warning at each place."""
        self.add(kind, places, len(places) or 1, fatal=False)

    def rows(self, kind: str, bad: Flags, place: Place, *, fatal: bool = True) -> None:
        """Record a problem for each bad row."""
        rows = np.flatnonzero(bad)
        self.add(kind, map(place, rows[:SHOWN].tolist()), len(rows), fatal=fatal)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Record what stops one file from being read, so that the others can still be checked."""
        try:
            yield
        except Refusal as refusal:
            self.error(refusal.kind, refusal.place)
        except InputError as error:
            self.error(str(error))
        except OSError as error:
            self.error(UNREADABLE, f"{error.filename}: {error.strerror or error}")

    def merge(self, other: "Problems") -> None:
        """Take over the problems that another thread or worker found."""
        for problem in other:
            self.add(problem.kind, problem.places, problem.count, fatal=problem.fatal)

    def __iter__(self) -> Iterator[Problem]:
        return iter(self._kinds.values())

    @property
    def failed(self) -> bool:
        """Whether there is an error."""
        return any(problem.fatal for problem in self)

    @property
    def warnings(self) -> tuple[str, ...]:
        """One message for each kind of warning."""
        return tuple(str(problem) for problem in self if not problem.fatal)

    def raise_errors(self) -> None:
        """Raise one `InputError` that lists every error, if there is any."""
        if self.failed:
            raise InputError("\n".join(str(problem) for problem in self if problem.fatal))


def across(places: Sequence[Place], sizes: Iterable[int]) -> Place:
    """Where a row stands, for parts of these sizes that were joined end to end."""
    starts = [0, *accumulate(sizes)]

    def place(row: int) -> str:
        part = bisect_right(starts, row) - 1
        return places[part](row - starts[part])

    return place


class Refusal(InputError):
    """An error at one place, of a kind that other files may share."""

    def __init__(self, kind: str, place: str) -> None:
        super().__init__(kind, place)
        self.kind, self.place = kind, place

    def __str__(self) -> str:
        return f"{self.place}: {self.kind}"


UNREADABLE = "A file is missing or cannot be opened. Check its path and permissions, and the split."
NOT_FINITE = "A number is missing, nan or inf. Remove the row, or fix what wrote it."
