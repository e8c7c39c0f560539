"""Look millions of strings up among many known ones, in array passes.

pyarrow's hash table takes one string at a time. Once it outgrows the CPU's cache, it waits for the memory on each,
and is about five times slower than this. With half a million images, that doubles the time of reading.
"""

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import Ints
from vocEval.parsing.arrow import Column, cuts_of

_MOST_WORDS = 32  # A word is eight bytes. Longer strings are never found.
_SLOTS_PER_STRING = 8
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)  # masks for 0 to 8 bytes of a word
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # the multiplier of Fibonacci hashing


class StringIndex:
    """A hash table of some distinct strings, given as a pyarrow array.

    A slot holds only one of them. So a few in a hundred are not found, but a string is never taken for another.
    """

    def __init__(self, known: Column) -> None:
        length = np.diff(cuts_of(known))
        self._words = _as_words(known, min(int(length.max()) // 8 + 1, _MOST_WORDS))
        self._length = np.where(length > 8 * _MOST_WORDS, -1, length)
        self._bits = (_SLOTS_PER_STRING * len(known)).bit_length()
        self._table = np.zeros(1 << self._bits, np.int32)
        self._table[self._slots(self._words)] = np.arange(len(known))

    def find(self, strings: Column) -> Ints:
        """The index of each of some strings among the known ones, or -1."""
        words = _as_words(strings, len(self._words))
        index = self._table.take(self._slots(words))
        is_same = self._length.take(index) == np.diff(cuts_of(strings))
        for known, word in zip(self._words, words, strict=True):
            is_same &= known.take(index) == word
        index[~is_same] = -1
        return index

    def _slots(self, words: list[NDArray[np.uint64]]) -> Ints:
        mixed = np.zeros(len(words[0]), np.uint64)
        for word in words:
            mixed ^= word
            mixed *= _GOLDEN_RATIO
            mixed ^= mixed >> np.uint64(32)
        mixed *= _GOLDEN_RATIO
        mixed >>= np.uint64(64 - self._bits)
        return mixed.view(np.int64)


def _as_words(strings: Column, count: int) -> list[NDArray[np.uint64]]:
    """The first `count` words of each string as integers, with zeros after the string's end."""
    padded = b"".join([strings.buffers()[2], bytes(8 * count)])
    word_at_each_byte: NDArray[np.uint64] = np.ndarray((len(padded) - 7,), "<u8", padded, strides=(1,))
    cuts = cuts_of(strings).astype(np.intp)
    start, length = cuts[:-1], np.diff(cuts)
    return [
        word_at_each_byte[skipped:][start] & _FIRST_BYTES.take(length - skipped, mode="clip")
        for skipped in range(0, 8 * count, 8)
    ]
