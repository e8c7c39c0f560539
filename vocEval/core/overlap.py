"""Find which objects each detection overlaps, in array passes and bounded memory.

A search has three steps. Each detection looks up the objects of its group, which are its candidates. Their upright
bounds are compared with its own, which rules most pairs out. Only the rest get an IoU in their own geometry.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, in_long_runs, run_starts
from vocEval.core.geometry import rotated
from vocEval.core.geometry.shapes import Table, paired_iou
from vocEval.core.geometry.upright import as_columns, intersection
from vocEval.core.sorting import stable_order
from vocEval.core.strips import Strips
from vocEval.errors import InputError

MOST_PAIRS = 20_000_000  # One search lists no more than this. Matching them takes about 2 GB.

_CROWDED = 8  # With this many objects in the typical group, it pays to cut the groups into strips.
_PAIRS = 1 << 17  # This many pairs are compared at a time.
_BUFFER_ROWS = 9  # A pair takes five numbers for its object, and four to work in.
_SLACK = 0.999  # A bound that rules pairs out is loosened by this factor, to allow for rounding.
# Counts of candidates fall into bands: 0, 1, 2, 3 to 4, 5 to 7, 8 to 11, and on by about half as much again.
_BAND_LIMITS = (0, 1, 2, 4, 7, 11, 16, 24, 36, 54, 80, 128, 256, 512, 1024, 2048)
_BAND_OF_COUNT = np.searchsorted(_BAND_LIMITS, np.arange(_BAND_LIMITS[-1] + 2)).astype(np.int8)
_BANDS_WITH_CANDIDATES = np.arange(1, _BAND_OF_COUNT[-1] + 2, dtype=np.int8)


class Targets(NamedTuple):
    """Pairs of a detection and an object that it overlaps."""

    det_index: Ints  # an index into some list of detections, such as their ranking
    gt_index: Ints  # the object's row
    iou: Floats

    def take(self, indices: Ints) -> "Targets":
        """Some of the pairs."""
        return Targets(self.det_index.take(indices), self.gt_index.take(indices), self.iou.take(indices))

    def in_order(self) -> "Targets":
        """The pairs by detection, then by falling IoU, then by object."""
        order = stable_order(self.det_index)
        choices = in_long_runs(self.det_index.take(order))
        det_index, gt_index, iou = self.take(order.take(choices))
        order[choices] = order[choices[np.lexsort((gt_index, -iou, det_index))]]
        return self.take(order)

    @staticmethod
    def concatenate(parts: Iterable["Targets"]) -> "Targets":
        """Any number of parts, end to end."""
        empty = Targets(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0))
        return Targets(*map(np.concatenate, zip(empty, *parts, strict=True)))


class ObjectIndex:
    """Objects sorted by group. A group is whatever may match: an image, or a class in an image.

    Args:
        objects: Their table.
        group: Shape (objects,), from 0 up. An object of group -1 is never found.
        continuous: Compute IoU from `x y w h`, as COCO does.
        crowd: Shape (objects,). An overlap with a crowd is the share of the detection that it covers.
    """

    def __init__(self, objects: Table, group: Ints, *, continuous: bool = False, crowd: Flags | None = None) -> None:
        self._objects, self._continuous, self._crowd = objects, continuous, crowd
        self._rows = stable_order(group + 1)
        sorted_group = group.take(self._rows)
        self._first = run_starts(sorted_group)
        self._groups = sorted_group.take(self._first)
        self._count = np.diff(self._first, append=len(group))
        self._strips = None
        if (self._count * self._count).sum() > _CROWDED * len(group):  # Each object weighs its group's size.
            self._strips = Strips(objects.box.take(self._rows, axis=0), self._first, self._count)
            self._rows = self._rows.take(self._strips.order)
        self._columns = _bounds_and_areas(objects, self._rows)
        if crowd is not None:
            self._columns[4, crowd.take(self._rows)] = 0  # A crowd's own area does not lower an overlap with it.

    def best(self, group: Ints, detections: Table, rows: Ints, min_iou: float) -> Targets:
        """The object that each detection overlaps most in its group. The first object wins a tie.

        Args:
            group: Shape (n,), the group of each detection.
            detections: Their table.
            rows: Shape (n,), their rows in it.
            min_iou: Overlaps below this are left out, and so are those of 0.

        Returns:
            At most one pair a detection, with rising indices into `rows`.
        """
        no_object = len(self._rows)  # This lies beyond every row, so the minimum below prefers any real object.
        best_iou = np.zeros(len(rows))
        best_object = np.full(len(rows), no_object)
        for det_index, gt_index, iou in self._batches(group, detections, rows, min_iou):
            np.maximum.at(best_iou, det_index, iou)
            is_best = iou == best_iou.take(det_index)
            np.minimum.at(best_object, det_index, np.where(is_best, gt_index, no_object))
        det_index = np.flatnonzero(_enough(best_iou, min_iou))
        return Targets(det_index, best_object.take(det_index), best_iou.take(det_index))

    def pairs(self, group: Ints, detections: Table, rows: Ints, min_iou: float) -> Targets:
        """As `best`, but every pair, in no order."""
        parts, total = [], 0
        for batch in self._batches(group, detections, rows, min_iou):
            parts.append(batch.take(np.flatnonzero(_enough(batch.iou, min_iou))))
            total += len(parts[-1].iou)
            if total > MOST_PAIRS:
                raise InputError(
                    f"{len(rows):,} boxes overlap others in more than {MOST_PAIRS:,} pairs, which is too many to hold. "
                    "Thin the detections out with non-maximum suppression, or score them by VOC's rule."
                )
        return Targets.concatenate(parts)

    def _batches(self, group: Ints, detections: Table, rows: Ints, min_iou: float) -> Iterator[Targets]:
        """The pairs from `min_iou` up and some below it, in no order. A detection's pairs are in one batch."""
        near = self._near_pairs(group, detections, rows, min_iou)
        if detections.corners is None and not self._continuous and self._crowd is None:
            yield from near
            return
        for det_index, gt_index, _ in _joined(near):
            crowd = None if self._crowd is None else self._crowd.take(gt_index)
            det_rows = rows.take(det_index)
            iou = paired_iou(self._objects, gt_index, detections, det_rows, continuous=self._continuous, crowd=crowd)
            yield Targets(det_index, gt_index, iou)

    def _near_pairs(self, group: Ints, detections: Table, rows: Ints, min_iou: float) -> Iterator[Targets]:
        """The pairs whose bounds share enough for an IoU of `min_iou`, with the IoU that upright boxes then have."""
        det_index, first, count = self._candidates(group, detections, rows, min_iou)
        # All the batches share one buffer, because fresh memory costs as much as the arithmetic.
        buffer = np.empty(_BUFFER_ROWS * max(_PAIRS, count.max(initial=0)))
        for batch in _batches_of_similar_counts(count):
            own_index = det_index.take(batch)
            columns = _bounds_and_areas(detections, rows.take(own_index))
            with np.errstate(all="ignore"):  # Wild corners give `nan`, which is near nothing.
                near = self._screen(columns, first.take(batch), count.take(batch), min_iou, buffer)
            yield near._replace(det_index=own_index.take(near.det_index))

    def _candidates(self, group: Ints, detections: Table, rows: Ints, min_iou: float) -> tuple[Ints, Ints, Ints]:
        """The detections whose group has objects. For each, the first sorted object that may match, and how many."""
        det_index, slot = self._find(group)
        if self._strips is None:
            return det_index, self._first.take(slot), self._count.take(slot)
        # An upright object must cover `min_iou` of each side of a detection. A rotated one need only touch it.
        share = _SLACK * min_iou if detections.corners is None else 0
        return det_index, *self._strips.candidates(slot, detections.box.take(rows.take(det_index), axis=0), share)

    def _screen(self, columns: Floats, first: Ints, count: Ints, min_iou: float, buffer: Floats) -> Targets:
        """Compare each detection in `columns` with the `count` sorted objects from `first` on.

        The pairs form a matrix. It has a column for each detection, and a row for its first, second... candidate.
        """
        nth = np.arange(count.max())[:, None]
        candidate = first + nth
        matrices = buffer[: _BUFFER_ROWS * candidate.size].reshape(_BUFFER_ROWS, *candidate.shape)
        objects = self._columns.take(candidate, axis=1, mode="wrap", out=matrices[:5])
        shared = intersection(objects, columns[:, None], scratch=matrices[5:])

        # The objects' numbers are no longer needed, so the next two results take their place.
        both_areas = np.add(objects[4], columns[4], out=objects[4])
        # An IoU of t needs an intersection of t / (1 + t) times the sum of both areas.
        needed = np.multiply(both_areas, _SLACK * min_iou / (1 + min_iou), out=objects[0])
        is_near = shared > needed
        fewest = count.min()
        is_near[fewest:] &= nth[fewest:] < count  # A detection with fewer candidates has run on into other groups.

        near = np.flatnonzero(is_near)
        shared = shared.take(near)
        iou = shared / (both_areas.take(near) - shared)
        column = near - near // len(first) * len(first)  # This is `near % len(first)`, which is slower in NumPy.
        return Targets(column, self._rows.take(candidate.take(near)), iou)

    def _find(self, group: Ints) -> tuple[Ints, Ints]:
        """The detections whose group has objects, and that group's slot in this index."""
        if not len(group) or not len(self._groups):
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        low = int(group.min())
        high = int(group.max()) + 1
        if high - low > 32 * len(group):  # The groups are too sparse for a lookup table to pay.
            slot = np.searchsorted(self._groups, group)
            det_index = np.flatnonzero(self._groups.take(slot, mode="clip") == group)
            return det_index, slot.take(det_index)
        start, stop = np.searchsorted(self._groups, (low, high))
        slot_of_group = np.full(high - low, -1, np.int32)
        slot_of_group[self._groups[start:stop] - low] = np.arange(start, stop)
        looked_up = slot_of_group.take(group - low)
        det_index = np.flatnonzero(looked_up >= 0)
        return det_index, looked_up.take(det_index).astype(np.intp)


def _batches_of_similar_counts(count: Ints) -> Iterator[Ints]:
    """Indices of the detections that have candidates, in batches that fill a matrix of about `_PAIRS` pairs well."""
    band = _BAND_OF_COUNT.take(count, mode="clip")
    by_band = np.argsort(band, kind="stable")
    bounds = np.searchsorted(band.take(by_band), _BANDS_WITH_CANDIDATES)
    for start, stop in pairwise(bounds.tolist()):
        if start < stop:
            members = by_band[start:stop]
            size = max(_PAIRS // int(count.take(members).max()), 1)
            for left in range(0, len(members), size):
                yield members[left : left + size]


def _enough(iou: Floats, min_iou: float) -> Flags:
    """Which overlaps are positive and reach `min_iou`."""
    return iou >= min_iou if min_iou > 0 else iou > 0


def _bounds_and_areas(table: Table, rows: Ints) -> Floats:
    """Shape (5, n): the upright bounds of some rows, and the areas of their own shapes."""
    columns = as_columns(table.box, rows)
    if table.corners is not None:
        columns[4] = rotated.area(table.corners.take(rows, axis=0))
    return columns


def _joined(parts: Iterable[Targets]) -> Iterator[Targets]:
    """The same pairs in fewer parts, each large enough to be worth a pass."""
    waiting: list[Targets] = []
    pairs = 0
    for part in parts:
        waiting.append(part)
        pairs += len(part.iou)
        if pairs >= _PAIRS:
            yield Targets.concatenate(waiting)
            waiting, pairs = [], 0
    if pairs:
        yield Targets.concatenate(waiting)
