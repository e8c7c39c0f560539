"""Read the files of one input in parts, side by side, and join their raw columns."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, takewhile
from typing import Any, TypeAlias

from vocEval.formats import Format
from vocEval.parsing.problems import Problems
from vocEval.progress import track
from vocEval.raw.boxes import RawBoxes, Source, concatenate, of_one_shape

# Like the builtin `map`. A cluster passes its own, to spread the reading over its workers.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

_SHORT_ROW = 24  # bytes


def read_parts(
    format: Format,
    source: Source,
    problems: Problems,
    mapper: Mapper,
    title: str,
    give_up: Callable[[], bool] = lambda: False,
) -> RawBoxes:
    """As much as can be read before `give_up` is true. `title` is for the progress bar.

    Raises:
        InputError: If nothing can be read.
    """
    pieces = _in_order(format, format.split(source), problems, mapper, title)
    first = list(islice(pieces, 1))
    if not first:
        problems.raise_errors()
    pieces = takewhile(lambda _: not give_up(), pieces)
    if source.scored:
        return concatenate(chain(first, pieces), _likely_most_rows(source.paths))
    return concatenate(of_one_shape([*first, *pieces]))  # Labellers mix upright and rotated boxes.


def read_part(format: Format, source: Source) -> tuple[list[RawBoxes], Problems]:
    """As much of one part as can be read, and its problems."""
    problems = Problems()
    return list(_pieces(format, source, problems)), problems


def _in_order(
    format: Format, parts: Sequence[Source], problems: Problems, mapper: Mapper, title: str
) -> Iterator[RawBoxes]:
    if len(parts) == 1:  # Its pieces can be passed on one by one.
        yield from _pieces(format, parts[0], problems)
        return
    for pieces, own in track(mapper(partial(read_part, format), parts), title, len(parts)):
        problems.merge(own)
        yield from pieces


def _likely_most_rows(paths: Sequence[str]) -> int:
    """A generous guess at the rows in some files, from the sizes of a few."""
    step = len(paths) // 100 + 1
    return step * sum(os.path.getsize(path) for path in paths[::step] if os.path.isfile(path)) // _SHORT_ROW


def _pieces(format: Format, source: Source, problems: Problems) -> Iterator[RawBoxes]:
    with problems.catching():
        yield from format.read(source, problems)
