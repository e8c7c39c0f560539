"""Turn what a caller passes into arrays of the right shape and range, or say what is wrong."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vocEval.core.arrays import Flags, Floats, Ints, blocks
from vocEval.core.geometry.upright import looks_relative
from vocEval.errors import InputError, some


def numbers(name: str, values: ArrayLike, shape: tuple[int | None, ...]) -> NDArray[Any]:
    """`values` as a numeric array of `shape`, where None stands for any number of rows."""
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if array.size == 0 and not shape[0]:
        return np.empty((0, *(side or 0 for side in shape[1:])), np.intp)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers; got values of type {array.dtype}")
    if array.ndim != len(shape) or array.shape[1:] != shape[1:] or shape[0] not in (None, len(array)):
        raise InputError(f"{name} must have shape {str(shape).replace('None', 'n')}; got {array.shape}")
    return array


def finite(name: str, values: ArrayLike, shape: tuple[int | None, ...]) -> Floats:
    """`values` as float64, none of them `nan` or infinite."""
    array = np.require(numbers(name, values, shape), np.float64, ["C_CONTIGUOUS", "ALIGNED"])
    if not all(np.isfinite(array[block]).all() for block in blocks(len(array))):
        row = int(np.argwhere(~np.isfinite(array))[0, 0])
        raise InputError(f"{name} must be finite; row {row} is {array[row].tolist()}")
    return array


def refuse_relative(name: str, box: Floats) -> None:
    """With the frame's `+ 1`, boxes in 0..1 would all overlap and get a high, wrong score."""
    if looks_relative(box):
        raise InputError(
            f"{name} must be in pixels, but the values lie in 0..1, such as {box[0].tolist()}. "
            "Multiply relative (normalised) boxes by the image's width and height."
        )


def indices(name: str, values: ArrayLike, rows: int | None) -> Ints:
    """`values` as whole numbers from 0 up."""
    array = numbers(name, values, (rows,))
    whole = array
    if array.dtype not in (np.int64, np.int32):
        with np.errstate(invalid="ignore"):
            whole = array.astype(np.int64)
    was_rounded = whole is not array and (whole != array).any()
    if was_rounded or whole.min(initial=0) < 0:
        row = int(np.argmax((whole < 0) | (whole != array)))
        raise InputError(f"{name} must hold whole numbers from 0 up; row {row} is {array[row]}")
    return whole


def within(name: str, values: Ints, target: str, size: int) -> None:
    """Check that `values` index the `size` entries of `target`."""
    if len(values) and values.max() >= size:
        row = int(np.argmax(values >= size))
        raise InputError(f"{name} must index the {size} {target}, from 0; row {row} is {values[row]}")


def flags(name: str, values: ArrayLike | None, rows: int | None) -> Flags:
    """`values` as booleans; all false if there are none."""
    if values is None:
        return np.zeros(rows or 0, bool)
    array = numbers(name, values, (rows,))
    result: Flags = array.astype(bool, copy=False)
    if result is not array and (result != array).any():
        row = int(np.argmax(result != array))
        raise InputError(f"{name} must hold 0 and 1, or booleans; row {row} is {array[row]}")
    return result


def distinct_names(name: str, values: Iterable[object]) -> tuple[str, ...]:
    """`values` as strings, no two alike."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list; got {values!r}")
    names = tuple(map(str, values))
    if len(set(names)) < len(names):
        twice = [repr(text) for text in repeated(names)]
        raise InputError(f"{name} must be distinct; got more than once: {some(twice)}")
    return names


def repeated(names: Iterable[str]) -> list[str]:
    """The names that occur more than once, in order of appearance."""
    return [name for name, count in Counter(names).items() if count > 1]


def fraction(name: str, value: Any) -> float:
    """`value` as a float from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not 0 <= value <= 1:
        raise InputError(f"{name} must be a number from 0 to 1; got {value!r}")
    return float(value)


def threshold(value: Any) -> float:
    """`value` as a score threshold: any finite number."""
    if not isinstance(value, int | float | np.number) or not np.isfinite(value):
        raise InputError(f"the score threshold must be a finite number; got {value!r}")
    return float(value)


def width(values: ArrayLike) -> int:
    """How many columns a table of numbers has, or 0 if it is not one."""
    try:
        shape = np.shape(values)
    except (ValueError, TypeError, RuntimeError):
        return 0
    return shape[1] if len(shape) == 2 else 0
