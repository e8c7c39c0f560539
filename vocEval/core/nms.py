"""Non-maximum suppression, as py-faster-rcnn applies it before scoring."""

from functools import partial

import numpy as np

from vocEval.core.arrays import BLOCK, Flags, Ints, in_threads, index_in_runs
from vocEval.core.overlap import ObjectIndex
from vocEval.core.ranking import rank
from vocEval.core.sorting import stable_order
from vocEval.core.tables import Detections, GroundTruth

_LARGEST_BATCH = 1024  # At most this many boxes of a group are compared with each other, pair by pair.


def suppress(truth: GroundTruth, detections: Detections, threshold: float = 0.3) -> Detections:
    """Drop each box whose IoU with a kept, higher-ranked box of its class and image is `threshold` or more.

    What is kept stays in row order.
    """
    group = truth.group(detections.label, detections.image)
    rows, _ = rank(detections.score)
    rows = rows.take(stable_order(group.take(rows)))
    # Cutting between groups, about once a block, keeps the memory bounded.
    sorted_group = group.take(rows)
    cuts = np.unique(np.searchsorted(sorted_group, sorted_group[BLOCK::BLOCK]))
    kept = np.zeros(len(detections), bool)
    for winners in in_threads(partial(_kept_rows, detections, group, threshold), np.split(rows, cuts)):
        kept[winners] = True
    return detections.select(kept)


def _kept_rows(detections: Detections, group: Ints, threshold: float, rows: Ints) -> Ints:
    """Those that are kept of the rows of some whole groups, given by group and then by rank.

    Each round settles the best remaining boxes of every group among themselves, then drops whatever the kept ones
    overlap. The batches start small, because in a dense heap the first few boxes remove most others.
    """
    kept, batch_size = [rows[:0]], 1
    while len(rows):
        in_batch = index_in_runs(group[rows]) < batch_size
        batch, rows = rows[in_batch], rows[~in_batch]
        winners = batch[_survivors(detections.select(batch), group[batch], threshold)]
        kept.append(winners)
        index = ObjectIndex(detections.select(winners), group[winners])
        rows = np.delete(rows, index.best(group[rows], detections, rows, threshold).det_index)
        batch_size = min(4 * batch_size, _LARGEST_BATCH)
    return np.concatenate(kept)


def _survivors(boxes: Detections, group: Ints, threshold: float) -> Flags:
    """Which boxes, given by group and then by rank, no surviving box before them suppresses."""
    worse, better, _ = ObjectIndex(boxes, group).pairs(group, boxes, np.arange(len(boxes)), threshold)
    alive = np.ones(len(boxes), bool)
    undecided = better < worse
    while undecided.any():
        worse, better = worse[undecided], better[undecided]
        # A box that nothing threatens any more survives for certain, so those that it overlaps do not.
        threatened = np.zeros(len(boxes), bool)
        threatened[worse] = True
        alive[worse[~threatened[better]]] = False
        undecided = alive[worse] & alive[better]
    return alive
