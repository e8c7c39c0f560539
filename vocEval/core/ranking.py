"""Rank by falling score with ties in input order, several times faster than a stable argsort."""

import numpy as np

from vocEval.core.arrays import Floats, Ints, blocks, spans


def rank(score: Floats, group: Ints | None = None, groups: int = 1) -> tuple[Ints, Ints]:
    """Order rows by group, then falling score, then row.

    NumPy sorts plain integers with SIMD, but not indices, and not stably. So each row becomes one
    integer that holds its group, the leading bits of its score and its row number. The rare rows
    whose scores differ only in the bits left out are put right afterwards.

    Args:
        score: Shape (n,), finite float64.
        group: Shape (n,), from 0 to `groups - 1`.

    Returns:
        The rows in order, shape (n,), and where each group starts among them, shape (groups + 1,).

    >>> [part.tolist() for part in rank(np.array([0.5, 0.9, 0.5, 0.1]), np.array([1, 1, 1, 0]), 2)]
    [[3, 1, 0, 2], [0, 1, 4]]
    """
    if not len(score):
        return np.zeros(0, np.int64), np.zeros(groups + 1, np.int64)
    row_bits = len(score).bit_length()
    group_shift = 63 - groups.bit_length()
    key = _leading_bits(score, group_shift - row_bits)
    for block in blocks(len(key)):
        part = key[block]
        part <<= row_bits
        part |= np.arange(block.start, block.stop)
        if group is not None:
            part |= np.left_shift(group[block], group_shift, dtype=np.int64)
    key.sort()
    bounds = np.searchsorted(key, np.arange(groups + 1, dtype=np.int64) << group_shift)

    row_mask = (1 << row_bits) - 1
    prefix = _misordered(key, score, row_mask)
    if len(prefix):
        prefix = np.unique(prefix)
        first = np.searchsorted(key, prefix)
        run, place = spans(first, np.searchsorted(key, prefix | row_mask, side="right") - first)
        key[place] = key[place[np.lexsort((-score[key[place] & row_mask], run))]]
    key &= row_mask
    return key, bounds


def _leading_bits(score: Floats, bits: int) -> Ints:
    """Integers below `2 ** bits` that never rise as the score does."""
    # Floats from +0.0 up order as their bit patterns do. The addition also turns -0.0 into +0.0.
    with np.errstate(over="ignore"):
        key = (score + (0.0 - min(score.min(), 0.0))).view(np.int64)
    top = int(key.max())
    dropped = max((top - int(key.min())).bit_length() - bits, 0)
    np.subtract(top, key, out=key)
    key >>= dropped
    return key


def _misordered(key: Ints, score: Floats, row_mask: int) -> Ints:
    """Without their rows, the sorted keys that equal the next one although its score is higher."""
    found = []
    for block in blocks(len(key)):
        part = key[block.start : block.stop + 1]
        ranked = score.take(part & row_mask)
        rises = np.flatnonzero(ranked[1:] > ranked[:-1])
        before, after = part[rises] & ~row_mask, part[rises + 1] & ~row_mask
        found.append(before[before == after])
    return np.concatenate(found)
