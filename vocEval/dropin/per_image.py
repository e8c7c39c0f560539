"""Join the arrays that ChainerCV's and mmdetection's functions take, one for each image, into columns."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vocEval.core import checks
from vocEval.core.arrays import Ints
from vocEval.errors import InputError


def join(arrays: Iterable[ArrayLike], width: int | None, name: Callable[[int], str]) -> tuple[NDArray[Any], Ints]:
    """Put arrays end to end. An empty one may have any shape.

    Args:
        arrays: Each of shape (n, width), or (n,) if `width` is None.
        width: The number of columns.
        name: What an error calls the array at an index.

    Returns:
        The rows of all the arrays, and how many each had.

    >>> [part.tolist() for part in join([[7, 8], [], [9]], None, str)]
    [[7, 8, 9], [2, 0, 1]]
    """
    row_shape = () if width is None else (width,)
    filled, lengths = [], []
    for index, array in enumerate(arrays):
        # There may be millions of arrays, so the usual ones pass without a call.
        if not (isinstance(array, np.ndarray) and array.ndim and array.shape[1:] == row_shape):
            array = checks.numbers(name(index), array, (None, *row_shape))
        lengths.append(len(array))
        if len(array):
            filled.append(array)
    counts = np.array(lengths, np.intp)
    rows = np.concatenate(filled) if filled else np.zeros((0, *row_shape))
    if rows.dtype.kind not in "biuf" or not np.isfinite(rows).all():
        for index, array in zip(np.flatnonzero(counts).tolist(), filled, strict=True):
            checks.finite(name(index), array, (None, *row_shape))
    return rows, counts


def check_lengths(counts: dict[str, Ints]) -> None:
    """Check that these arguments have equally many images, and equally many rows in each image."""
    (first_name, first), *others = counts.items()
    for name, other in others:
        if len(other) != len(first):
            raise InputError(f"{first_name} has {len(first):,} images and {name} has {len(other):,}; they must agree")
        if (other != first).any():
            image = int(np.argmax(other != first))
            raise InputError(
                f"in image {image}, {first_name} has {first[image]:,} rows and {name} has {other[image]:,}; "
                "they must agree"
            )


def array_of_rows(counts: Ints) -> Ints:
    """For each joined row, the index of the array that it came from."""
    return np.repeat(np.arange(len(counts)), counts)
