"""Read the chosen files of either side into raw columns, in parts that can be read side by side."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from vocEval.core.arrays import Ints, in_threads
from vocEval.formats import Format
from vocEval.loading.cache import CacheEntry
from vocEval.loading.frames import is_turned
from vocEval.loading.images import ImageLookup
from vocEval.parsing.problems import Problems
from vocEval.progress import track
from vocEval.raw.boxes import RawBoxes, Source, concatenate, of_one_shape

# Like the builtin `map`. A cluster passes its own, to spread the reading over its workers.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

_SHORT_ROW = 24  # bytes
_SAMPLE = 2000  # A summary has at most this many rows.


class ResultSummary(NamedTuple):
    """What must be known about some results before their rows can be resolved."""

    sample: RawBoxes  # a few rows, with all the distinct images and classes
    class_rows: Ints  # how many rows each class has
    turned: bool  # whether any box has an angle other than 0


@dataclass(eq=False, repr=False)
class Results:
    """A result set that has been read."""

    path: Path
    format: Format
    source: Source
    problems: Problems
    raw: Any  # the raw columns, or on a cluster the parts that the workers hold
    sample: RawBoxes  # These three are its summary.
    class_rows: Ints
    turned: bool
    only_class: str | None = None  # the class of the one file, if the caller has said which it is
    lookup: ImageLookup | None = None  # what its names stand for, if that was needed to choose the set


def read_annotations(format: Format, source: Source, problems: Problems, mapper: Mapper = map) -> RawBoxes:
    """The raw columns of annotation files. XML comes from the cache if no file has changed."""
    entry = CacheEntry(source) if format.module == "voc_xml" else None
    if entry is not None and (cached := entry.load()) is not None:
        return cached
    own = Problems()
    # Only XML is worth spreading over a cluster.
    raw = _read_parts(format, source, own, mapper if entry else map, "Reading annotations")
    problems.merge(own)
    if entry is not None and not own.failed:
        entry.save(raw)
    return raw


def read_results(
    path: Path, format: Format, source: Source, problems: Problems, give_up: Callable[[], bool] = lambda: False
) -> Results:
    """Read the files on all cores. The rest of them is not read once `give_up` is true."""
    raw = _read_parts(format, source, problems, in_threads, "Reading results", give_up)
    return Results(path, format, source, problems, raw, *summarize(raw))


def summarize(raw: RawBoxes) -> ResultSummary:
    """The summary of some raw results."""
    sample = raw.select(np.arange(0, len(raw), len(raw) // _SAMPLE + 1))
    return ResultSummary(replace(sample, place=str), raw.label.counts(), is_turned(raw))


def read_part(format: Format, source: Source) -> tuple[list[RawBoxes], Problems]:
    """As much of one part as can be read, and its problems."""
    problems = Problems()
    return list(_pieces(format, source, problems)), problems


def _read_parts(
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
