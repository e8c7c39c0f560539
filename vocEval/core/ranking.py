"""Rank by falling score with ties in input order, several times faster than a stable argsort."""

from collections.abc import Sequence

import numpy as np

from vocEval.core.arrays import Floats, Ints, blocks, in_threads, index_in_runs, spans, stable_order

_PART = 1 << 17  # A thread ranks about this many rows at a time.


def rank(score: Floats, group: Ints | None = None, groups: int = 1) -> tuple[Ints, Ints]:
    """Order rows by group, then falling score, then row.

    Args:
        score: Shape (n,), finite float64.
        group: Shape (n,), from 0 to `groups - 1`.
        groups: How many groups there are.

    Returns:
        The rows in order, shape (n,), and where each group starts among them, shape (groups + 1,).

    >>> [part.tolist() for part in rank(np.array([0.5, 0.9, 0.5, 0.1]), np.array([1, 1, 1, 0]), 2)]
    [[3, 1, 0, 2], [0, 1, 4]]
    """
    if group is None or len(score) <= _PART or (group[1:] < group[:-1]).any():
        return _rank_packed(score, group, groups)

    # The rows come group by group, as from per-class files. So runs of whole groups are ranked side by side.
    bounds = np.searchsorted(group, np.arange(groups + 1, dtype=group.dtype))
    cuts = sorted({len(score), *(int(bounds[group[block.start]]) for block in blocks(len(score), _PART))})
    order = np.empty(len(score), np.int64)

    def rank_part(part: slice) -> None:
        np.add(_rank_packed(score[part], group[part], groups)[0], part.start, out=order[part])

    list(in_threads(rank_part, map(slice, cuts[:-1], cuts[1:])))
    return order, bounds


def _rank_packed(score: Floats, group: Ints | None, groups: int) -> tuple[Ints, Ints]:
    """`rank`, by sorting plain integers, for which NumPy has SIMD code.

    Each row becomes one integer that holds its group, the leading bits of its score and its row number. The rare
    rows whose scores differ only in the bits left out are put right afterwards.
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
        run, index = spans(first, np.searchsorted(key, prefix | row_mask, side="right") - first)
        exact_score = score[key[index] & row_mask]
        key[index] = key[index[np.lexsort((-exact_score, run))]]
    key &= row_mask
    return key, bounds


def rank_by_image(score: Floats, label: Ints, classes: int, image: Ints, ids: Sequence[str]) -> tuple[Ints, Ints]:
    """As `rank`, but equal scores rank by their images' ids before they rank by row, as in pycocotools."""
    position = _sorted_positions(ids).take(image)
    falls = np.flatnonzero(position[1:] < position[:-1])
    class_by_class = (label.take(falls) < label.take(falls + 1)).all() and (label[1:] >= label[:-1]).all()
    if not len(falls) or class_by_class:
        return rank(score, label, classes)
    by_image = stable_order(position)
    order, bounds = rank(score.take(by_image), label.take(by_image), classes)
    return by_image.take(order), bounds


def rank_in_group(group: Ints) -> Ints:
    """For each item, how many before it are of the same group.

    >>> rank_in_group(np.array([7, 3, 7, 7])).tolist()
    [0, 0, 1, 2]
    """
    by_group = stable_order(group)
    before = np.empty(len(group), np.intp)
    before[by_group] = index_in_runs(group.take(by_group))
    return before


def _sorted_positions(ids: Sequence[str]) -> Ints:
    """Where each id stands once they are sorted: as numbers if all are, else as text."""
    if len(set(map(len, ids))) == 1 and list(ids) == sorted(ids) and ids[0] >= "0":
        return np.arange(len(ids), dtype=np.int32)  # Padded numbers, as in VOC, sort alike in both ways.
    keys: Sequence[int] | Sequence[str]
    try:
        keys = list(map(int, ids))
    except ValueError:
        keys = ids
    position = np.empty(len(ids), np.int32)
    position[sorted(range(len(ids)), key=keys.__getitem__)] = np.arange(len(ids))
    return position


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
    prefixes = []
    for block in blocks(len(key)):
        part = key[block.start : block.stop + 1]
        ranked = score.take(part & row_mask)
        rises = np.flatnonzero(ranked[1:] > ranked[:-1])
        before, after = part[rises] & ~row_mask, part[rises + 1] & ~row_mask
        prefixes.append(before[before == after])
    return np.concatenate(prefixes)
