"""Look up millions of strings among known ones, in array passes.

pyarrow can do this, but it hashes all the known strings again on every call, and with a million images
that costs more than the parsing.
"""

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import Flags, Ints, offsets
from vocEval.parsing import arrow

_MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_MOST_WORDS = 32  # of eight bytes; a longer string is left to the caller


class NameIndex:
    """A hash table of distinct strings."""

    def __init__(self, known: arrow.Column) -> None:
        self.words = min(-(-int(np.diff(arrow.cuts(known)[1]).max(initial=1)) // 8), _MOST_WORDS)
        self._shift = np.uint64(62 - len(known).bit_length())  # at least four buckets for each string
        words, length, bucket = self._split(known)
        order = np.argsort(bucket)
        self._words, self._length = words.take(order, axis=1), length.take(order)
        self._row = np.append(order, -1).astype(np.int32)
        self._starts = offsets(np.bincount(bucket, minlength=1 << 64 - int(self._shift))).astype(np.int32)

    def find(self, strings: arrow.Column) -> Ints:
        """The index of each of an array of strings among the known ones, or -1."""
        words, length, bucket = self._split(strings)
        if not len(self._length):
            return np.full(len(length), -1, np.int32)
        slot = self._starts.take(bucket).astype(np.intp)
        rest = np.flatnonzero(self._differs(slot, words, length))
        while len(rest):  # once for each further string in the fullest bucket
            slot[rest] += 1
            beyond = slot[rest] >= self._starts.take(bucket[rest] + 1)
            slot[rest[beyond]], rest = len(self._length), rest[~beyond]
            rest = rest[self._differs(slot[rest], words[:, rest], length[rest])]
        return self._row.take(slot)

    def _differs(self, slot: Ints, words: NDArray[np.uint64], length: Ints) -> Flags:
        differs: Flags = (self._length.take(slot, mode="clip") != length) | (length > 8 * self.words)
        for known, word in zip(self._words, words, strict=True):
            differs |= known.take(slot, mode="clip") != word
        return differs

    def _split(self, strings: arrow.Column) -> tuple[NDArray[np.uint64], Ints, Ints]:
        """Each string as zero-padded words of eight bytes, its length, and its bucket."""
        data, cuts = arrow.cuts(strings)
        start, length = cuts[:-1].astype(np.intp), np.diff(cuts)
        padded = np.concatenate([data, np.zeros(8 * self.words + 8, np.uint8)])
        at_each_byte = np.ndarray((len(padded) - 7,), "<u8", padded, strides=(1,))
        words, mixed = np.empty((self.words, len(start)), np.uint64), np.zeros(len(start), np.uint64)
        for number, word in enumerate(words):
            np.bitwise_and(at_each_byte[8 * number :][start], _MASKS.take(length - 8 * number, mode="clip"), out=word)
            mixed ^= word
            mixed *= _MIX
            mixed ^= mixed >> np.uint64(32)
        mixed *= _MIX
        return words, length, (mixed >> self._shift).view(np.int64)
