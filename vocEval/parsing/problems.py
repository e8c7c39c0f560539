"""Collect what is wrong with the input and what is left out of it, so that one message can list all of it."""

from bisect import bisect_right
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import NamedTuple, TypeAlias

import numpy as np

from vocEval.core.arrays import Flags, Ints
from vocEval.core.metadata import Count
from vocEval.errors import InputError, Notice

Place: TypeAlias = Callable[[int], str]  # tells where a row stands in the files

SHOWN = 10  # A message lists this many places for each kind of problem.

UNREADABLE = "A file is missing or cannot be opened. Check its path and permissions, and the split."
NOT_FINITE = "A number is missing, nan or inf. Remove the row, or fix what wrote it."


class Refusal(InputError):
    """An error at one place, of a kind that other files may share."""

    def __init__(self, kind: str, place: str) -> None:
        super().__init__(kind, place)
        self.kind, self.place = kind, place

    def __str__(self) -> str:
        return f"{self.place}: {self.kind}"


class Reason(NamedTuple):
    """Why something is left out, such as `Reason("rows", "outside_set", "detection", "outside the set")`."""

    unit: str
    code: str
    noun: str
    phrase: str


class _Occurrences(NamedTuple):
    place: Place
    rows: Sequence[int] | Ints
    file: str | None


@dataclass(eq=False, repr=False)
class Problem:
    """One kind of problem, and where it occurs. Places are spelled out only when they are asked for."""

    kind: str  # the cause and the remedy; a `Notice` for a warning
    fatal: bool
    occurrences: list[_Occurrences] = field(default_factory=list)

    @property
    def count(self) -> int:
        """How often it occurs."""
        return max(sum(len(one.rows) for one in self.occurrences), 1)

    def places(self, most: int | None = SHOWN) -> list[str]:
        """The first `most` places, or all."""
        return list(islice((one.place(int(row)) for one in self.occurrences for row in one.rows), most))

    def lines(self) -> list[str]:
        """The kind with its count, the first places, and how many more there are."""
        places = self.places()
        if not places:
            return [self.kind]
        if self.count > len(places):
            places.append(f"and {self.count - len(places):,} more")
        return [f"{self.kind} Found {self.count:,}:", *places]


class Problems:
    """Errors, which stop the scoring; warnings, which do not; and counts of what is left out."""

    def __init__(self) -> None:
        self._kinds: dict[str, Problem] = {}
        self._left_out: dict[Reason, tuple[int, tuple[str, ...]]] = {}

    def error(self, kind: str, *places: str, file: str | None = None) -> None:
        """Record an error at each place. With `file`, it counts only if that file turns out to be scored."""
        self._add(kind, True, _Occurrences(places.__getitem__, range(len(places)), file))

    def warning(self, kind: Notice, *places: str, file: str | None = None) -> None:
        """Record a warning at each place."""
        self._add(kind, False, _Occurrences(places.__getitem__, range(len(places)), file))

    def rows(self, kind: str, bad: Flags | Ints, place: Place, *, file: str | None = None) -> None:
        """Record a problem for each bad row: a warning if `kind` is a `Notice`, and otherwise an error."""
        rows = np.flatnonzero(bad) if bad.dtype == bool else np.asarray(bad, np.intp)
        if len(rows):
            self._add(kind, not isinstance(kind, Notice), _Occurrences(place, rows, file))

    def leave_out(self, reason: Reason, number: int, examples: Iterable[str] = ()) -> None:
        """Count some files, images, rows or columns that are not scored."""
        if number:
            before, known = self._left_out.get(reason, (0, ()))
            known = tuple(dict.fromkeys([*known, *islice(examples, SHOWN)]))[:SHOWN]
            # Each part of a table leaves out the same columns.
            total = max(before, number) if reason.unit == "columns" else before + number
            self._left_out[reason] = int(total), known

    @contextmanager
    def catching(self, file: str | None = None) -> Iterator[None]:
        """Record what stops one file from being read, so that the others can still be checked."""
        try:
            yield
        except Refusal as refusal:
            self.error(refusal.kind, refusal.place, file=file)
        except InputError as error:
            self.error(str(error), file=file)
        except OSError as error:
            self.error(UNREADABLE, f"{error.filename}: {error.strerror or error}", file=file)

    def merge(self, other: "Problems", *, but_files: Container[str | None] = ()) -> None:
        """Take over what another thread or worker found, except in some files."""
        for problem in other:
            for one in problem.occurrences:
                if one.file not in but_files:
                    self._add(problem.kind, problem.fatal, one)
        for reason, (number, examples) in other._left_out.items():
            self.leave_out(reason, number, examples)

    def __iter__(self) -> Iterator[Problem]:
        return iter(self._kinds.values())

    @property
    def failed(self) -> bool:
        """Whether there is an error."""
        return any(problem.fatal for problem in self)

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """One message for each kind of warning."""
        return tuple(one.kind.at(one.places(), one.count) for one in self if isinstance(one.kind, Notice))

    @property
    def left_out(self) -> tuple[Count, ...]:
        """One count for each reason."""
        counts = []
        for reason, (number, examples) in self._left_out.items():
            noun = reason.noun if number == 1 else f"{reason.noun}s"
            counts.append(Count(reason.unit, reason.code, number, f"{noun} {reason.phrase}", examples))
        return tuple(counts)

    def raise_errors(self) -> None:
        """Raise one `InputError` that lists every error, if there is any."""
        if self.failed:
            paragraphs = ["\n  ".join(problem.lines()) for problem in self if problem.fatal]
            raise InputError("\n".join(paragraphs))

    def _add(self, kind: str, fatal: bool, occurrences: _Occurrences) -> None:
        self._kinds.setdefault(kind, Problem(kind, fatal)).occurrences.append(occurrences)


def across(places: Sequence[Place], sizes: Iterable[int]) -> Place:
    """Where a row stands, for parts of these sizes that were joined end to end."""
    starts = [0, *accumulate(sizes)]

    def place(row: int) -> str:
        part = bisect_right(starts, row) - 1
        return places[part](row - starts[part])

    return place


def among(place: Place, rows: Ints) -> Place:
    """Where a row stands, after only these rows were kept."""
    return lambda row: place(int(rows[row]))
