"""Read the files of one input in parts, side by side, and join their raw columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

from vocEval.formats import Format
from vocEval.parsing.problems import Problems
from vocEval.progress import track
from vocEval.raw.boxes import RawBoxes, Source, concatenate

# Like the builtin `map`. A cluster passes its own, to spread the reading over its workers.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


def read_parts(format: Format, source: Source, problems: Problems, mapper: Mapper, title: str) -> RawBoxes:
    """As much as can be read. `title` is for the progress bar.

    Raises:
        InputError: If nothing can be read.
    """
    parts = format.split(source)

    def in_order() -> Iterator[RawBoxes]:
        pieces = _pieces(format, parts[0], problems) if len(parts) == 1 else side_by_side()
        first = next(pieces, None)
        if first is None:
            problems.raise_errors()
        else:
            yield first
            yield from pieces

    def side_by_side() -> Iterator[RawBoxes]:
        for pieces, own in track(mapper(partial(read_part, format), parts), title, len(parts)):
            problems.merge(own)
            yield from pieces

    return concatenate(in_order())


def read_part(format: Format, source: Source) -> tuple[list[RawBoxes], Problems]:
    """As much of one part as can be read, and its problems."""
    problems = Problems()
    return list(_pieces(format, source, problems)), problems


def _pieces(format: Format, source: Source, problems: Problems) -> Iterator[RawBoxes]:
    with problems.catching():
        yield from format.read(source, problems)
