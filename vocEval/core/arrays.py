"""Array types, and the few array idioms that the package leans on."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Flags: TypeAlias = NDArray[np.bool_]

T = TypeVar("T")
R = TypeVar("R")

BLOCK = 1 << 16  # With this many rows at a time, temporaries stay in the CPU's cache and memory stays bounded.
_MOST_THREADS = 8  # More threads only queue for the interpreter lock.


def blocks(length: int, size: int = BLOCK) -> list[slice]:
    """Cut `range(length)` into equal slices of at most `size`. There is always at least one."""
    count = max(1, math.ceil(length / size))
    return [slice(length * k // count, length * (k + 1) // count) for k in range(count)]


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on all cores. It runs only a few items ahead, so results do not pile up."""
    rest = iter(items)
    first = list(islice(rest, 2))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = min(cores, _MOST_THREADS)
    if len(first) < 2 or threads < 2:
        yield from map(work, chain(first, rest))
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[R]] = deque()
        for item in chain(first, rest):
            running.append(pool.submit(work, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def count_each(values: Ints, size: int) -> Ints:
    """How often each of `range(size)` occurs. `bincount` copies narrow integers, so it gets a block at a time.

    >>> count_each(np.array([2, 0, 2]), 4).tolist()
    [1, 0, 2, 0]
    """
    counts = np.zeros(size, np.int64)
    for block in blocks(len(values), max(BLOCK, 4 * size)):
        counts += np.bincount(values[block], minlength=size)
    return counts


def compress_in_place(values: NDArray[Any], keep: Flags) -> NDArray[Any]:
    """The rows to keep, moved up to the start of `values`.

    >>> compress_in_place(np.array([5, 6, 7]), np.array([True, False, True])).tolist()
    [5, 7]
    """
    end = 0
    for block in blocks(len(keep), BLOCK // 4):
        kept = values[block] if keep[block].all() else values[block].compress(keep[block], axis=0)
        values[end : end + len(kept)] = kept
        end += len(kept)
    return values[:end]


def spans(first: Ints, count: Ints) -> tuple[Ints, Ints]:
    """Every member of the ranges `first[k] : first[k] + count[k]`, as (its k, the member).

    >>> [part.tolist() for part in spans(np.array([5, 0]), np.array([2, 1]))]
    [[0, 0, 1], [5, 6, 0]]
    """
    owner = np.repeat(np.arange(len(count)), count)
    member = (first - offsets(count)[:-1]).take(owner)
    member += np.arange(len(member))
    return owner, member


def offsets(count: Ints | Flags) -> Ints:
    """Where each of consecutive runs of these lengths starts, and where the last one ends."""
    bounds = np.zeros(len(count) + 1, np.intp)
    np.cumsum(count, out=bounds[1:])
    return bounds


def steps(values: NDArray[Any]) -> NDArray[Any]:
    """Each value minus the one before it, the first minus 0: `np.diff` with `prepend`, at a third of the cost."""
    result = values.copy()
    result[1:] -= values[:-1]
    return result


def run_starts(values: NDArray[Any]) -> Ints:
    """Where each run of equal values starts."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return np.flatnonzero(starts)


def in_long_runs(values: NDArray[Any]) -> Ints:
    """The indices of the values that equal a neighbour.

    >>> in_long_runs(np.array([3, 5, 5, 7])).tolist()
    [1, 2]
    """
    repeats = values[1:] == values[:-1]
    in_run = np.zeros(len(values), bool)
    in_run[1:] = repeats
    in_run[:-1] |= repeats
    return np.flatnonzero(in_run)


def index_in_runs(values: Ints) -> Ints:
    """Each value's index within its run of equal values.

    >>> index_in_runs(np.array([0, 0, 4, 4, 4])).tolist()
    [0, 1, 0, 1, 2]
    """
    starts = run_starts(values)
    return np.arange(len(values)) - np.repeat(starts, np.diff(starts, append=len(values)))


def ratio(part: ArrayLike, whole: ArrayLike, otherwise: float = np.nan) -> Floats:
    """`part / whole`, and `otherwise` where `whole` is 0."""
    result = np.full(np.broadcast(part, whole).shape, otherwise, np.float64)
    np.divide(part, whole, out=result, where=np.not_equal(whole, 0))
    return result


def defined_mean(values: Floats) -> Floats:
    """The mean along the last axis of the values that are not `nan`; `nan` if there is none."""
    defined = ~np.isnan(values)
    return ratio(np.where(defined, values, 0).sum(axis=-1), defined.sum(axis=-1))
