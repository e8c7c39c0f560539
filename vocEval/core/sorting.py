"""Sort integers stably, several times faster than NumPy's `argsort`."""

from collections.abc import Callable
from functools import cache
from time import perf_counter

import numpy as np

from vocEval.core.arrays import Ints

_DIGIT_BITS = 16  # NumPy has a radix sort for integers up to this long.


def stable_order(values: Ints) -> Ints:
    """The indices that sort integers from 0 up, with ties in input order.

    >>> stable_order(np.array([2, 0, 2, 1])).tolist()
    [1, 3, 0, 2]
    """
    bits = int(values.max(initial=0)).bit_length()
    if _DIGIT_BITS < bits <= spare_bits(len(values)) and is_simd_sort_faster():
        return _packed_order(values)
    return _radix_order(values, bits)


def spare_bits(rows: int) -> int:
    """How many bits a positive 64-bit integer has left beside a row number."""
    return 63 - rows.bit_length()


def _radix_order(values: Ints, bits: int) -> Ints:
    """Sort by one digit after the other, from the lowest."""
    order = np.argsort(values.astype(np.uint8 if bits <= 8 else np.uint16), kind="stable")
    for shift in range(_DIGIT_BITS, bits, _DIGIT_BITS):
        digit = (values >> shift).astype(np.uint16).take(order)
        order = order.take(np.argsort(digit, kind="stable"))
    return order


def _packed_order(values: Ints) -> Ints:
    """Pack each value with its row number into one integer, since NumPy sorts plain integers with SIMD."""
    row_bits = len(values).bit_length()
    packed: Ints = np.left_shift(values, row_bits, dtype=np.int64)
    packed |= np.arange(len(values))
    packed.sort()
    packed &= (1 << row_bits) - 1
    return packed


@cache
def is_simd_sort_faster() -> bool:
    """Whether NumPy's sort of plain integers beats its radix sort on this machine, as a short race tells.

    It usually does. It is several times slower where NumPy has no SIMD sort for the CPU, or a poor one, as for
    AMD's Zen 4.
    """
    scrambled = np.arange(4096, dtype=np.int64) * 2654435761 % (1 << 32)
    return _best_time(lambda: _packed_order(scrambled)) < _best_time(lambda: _radix_order(scrambled, 32))


def _best_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times)
