"""Rank by falling score with ties in input order, several times faster than a stable argsort."""

from collections.abc import Sequence

import numpy as np

from vocEval.core.arrays import Floats, Ints, blocks, in_threads, index_in_runs, spans
from vocEval.core.sorting import spare_bits, stable_order

_PART = 1 << 17  # A thread ranks about this many rows at a time.
_LARGE_GROUP = 1 << 18  # With more rows than this, a group's keys outgrow the CPU's cache.
# Keys of 32 bits sort fastest. With more rows or groups than these, too many rows would share one, so they get 48.
_ROWS_FOR_SHORT_KEYS = 1 << 20
_GROUPS_FOR_SHORT_KEYS = 1 << 10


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
    if group is None:
        group = np.zeros(len(score), np.int32)
    order = _rank_part(score, group) if len(score) <= _PART else _rank_in_parts(score, group, groups)
    return order, np.searchsorted(group, np.arange(groups + 1, dtype=group.dtype), sorter=order)


def _rank_in_parts(score: Floats, group: Ints, groups: int) -> Ints:
    """Sort the rows into bins that follow each other in the ranking, and then rank runs of bins side by side."""
    bins = group
    if len(score) > groups * _LARGE_GROUP:
        # The scores divide such groups further, as far as that fits the 16 bits that one pass of the sort takes.
        bins = _keys(score, group, max(16, groups.bit_length())).astype(np.int32)
    is_sorted = bool((bins[1:] >= bins[:-1]).all())  # Rows from per-class files are.
    order = np.arange(len(score), dtype=np.intp) if is_sorted else stable_order(bins)
    first_bins = bins[order[[block.start for block in blocks(len(score), _PART)]]]
    cuts = sorted({*np.searchsorted(bins, first_bins, sorter=order).tolist(), len(score)})

    def rank_run(run: slice) -> None:
        if is_sorted:
            np.add(_rank_part(score[run], group[run]), run.start, out=order[run])
        else:
            rows = order[run]
            order[run] = rows.take(_rank_part(score.take(rows), group.take(rows)))

    list(in_threads(rank_run, map(slice, cuts[:-1], cuts[1:])))
    return order


def _rank_part(score: Floats, group: Ints) -> Ints:
    """Rank by integer keys that hold only a score's leading bits, and then put the few rows right that need more."""
    if not len(score):
        return np.zeros(0, np.intp)
    needs_long_keys = len(score) > _ROWS_FOR_SHORT_KEYS or np.ptp(group) >= _GROUPS_FOR_SHORT_KEYS
    key = _keys(score, group, min(48, spare_bits(len(score))) if needs_long_keys else 32)
    order = stable_order(key)

    ranked_score = score.take(order)
    rises = np.flatnonzero(ranked_score[1:] > ranked_score[:-1])
    before, after = key[order[rises]], key[order[rises + 1]]
    is_misordered = before == after  # Between two groups, the score may well rise.
    if is_misordered.any():
        shared = np.unique(before[is_misordered])
        first = np.searchsorted(key, shared, sorter=order)
        run, index = spans(first, np.searchsorted(key, shared, side="right", sorter=order) - first)
        order[index] = order[index[np.lexsort((-ranked_score[index], run))]]
    return order


def _keys(score: Floats, group: Ints, bits: int) -> Ints:
    """Integers below `2 ** bits` that never fall along the ranking: the group, and then the score's leading bits."""
    first_group = group.min()
    score_bits = bits - int(group.max() - first_group).bit_length()
    # Floats from +0.0 up order as their bit patterns do. The addition also turns -0.0 into +0.0.
    with np.errstate(over="ignore"):
        key = (score + (0.0 - min(score.min(), 0.0))).view(np.int64)
    top = int(key.max())
    dropped = max((top - int(key.min())).bit_length() - score_bits, 0)
    np.subtract(top, key, out=key)
    key >>= dropped
    if score_bits < bits:
        key |= np.left_shift(group - first_group, score_bits, dtype=np.int64)
    return key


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
