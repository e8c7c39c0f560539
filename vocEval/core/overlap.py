"""Find which objects each detection overlaps, in array passes and bounded memory."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from vocEval.core.arrays import BLOCK, Floats, Ints, offsets, run_starts, spans
from vocEval.core.boxes import iou, shared_length

_CROWDED = 8  # objects in the typical group, from which it pays to rule pairs out before their IoU
_PAIRS = BLOCK // 2  # at a time


class ObjectIndex:
    """Objects sorted by group. A group is whatever may match: an image, or a class in an image."""

    def __init__(self, group: Ints, box: Floats) -> None:
        self._row = np.argsort(group)
        grouped = group.take(self._row)
        self._first = run_starts(grouped)
        self._groups = grouped.take(self._first)
        self._count = np.diff(self._first, append=len(group))
        self._strips = None
        if (self._count * self._count).sum() > _CROWDED * len(group):
            self._strips = _Strips(box.take(self._row, axis=0), self._first, self._count)
            self._row = self._row.take(self._strips.order)
        self._box = box.take(self._row, axis=0)
        self._top, self._bottom = self._box[:, 1].copy(), self._box[:, 3].copy()

    def best(self, group: Ints, box: Floats, rows: Ints) -> tuple[Ints, Ints, Floats]:
        """The object that each detection overlaps most in its group. The first object wins a tie.

        Args:
            group: Shape (n,), the group of each detection.
            box: All the detections' boxes.
            rows: Shape (n,), which of those boxes are asked about.

        Returns:
            For the detections with a positive overlap: their rising places in `rows`, the
            objects' rows and the IoUs.
        """
        place, slot = self._find(group)
        target = np.full(len(place), len(self._row))
        overlap = np.zeros(len(place))
        for detection, row, value in self._pairs(slot, box.take(rows.take(place), axis=0)):
            np.maximum.at(overlap, detection, value)
            winners = np.flatnonzero(value == overlap.take(detection))
            np.minimum.at(target, detection.take(winners), self._row.take(row.take(winners)))
        touching = np.flatnonzero(overlap > 0)
        return place.take(touching), target.take(touching), overlap.take(touching)

    def _find(self, group: Ints) -> tuple[Ints, Ints]:
        """The detections whose group has objects, and that group's slot in this index."""
        if not len(group) or not len(self._groups):
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        low, high = int(group.min()), int(group.max()) + 1
        if high - low > 32 * len(group):  # too sparse for a table to pay
            slot = np.searchsorted(self._groups, group)
            place = np.flatnonzero(self._groups.take(slot, mode="clip") == group)
            return place, slot.take(place)
        start, stop = np.searchsorted(self._groups, (low, high))
        table = np.zeros(high - low, np.int32)
        table[self._groups[start:stop] - low] = np.arange(start + 1, stop + 1)
        entry = table.take(group - low)
        place = np.flatnonzero(entry > 0)
        return place, entry.take(place).astype(np.intp) - 1

    def _pairs(self, slot: Ints, box: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Batches of (detection, sorted object, IoU) that cover every overlap. None splits a detection."""
        if self._strips is None:
            first, count = self._first.take(slot), self._count.take(slot)
        else:
            first, count = self._strips.reach(slot, box)
            top, bottom = box[:, 1].copy(), box[:, 3].copy()
        bounds = offsets(count)
        cuts = np.searchsorted(bounds, np.arange(0, bounds[-1], _PAIRS)).tolist()
        for start, stop in pairwise([*cuts, len(slot)]):
            detection, row = spans(first[start:stop], count[start:stop])
            detection += start
            if self._strips is not None:
                with np.errstate(over="ignore"):
                    height = shared_length(
                        top.take(detection), bottom.take(detection), self._top.take(row), self._bottom.take(row)
                    )
                level = np.flatnonzero(height > 0)
                detection, row = detection.take(level), row.take(level)
            yield detection, row, iou(box.take(detection, axis=0), self._box.take(row, axis=0))


class _Strips:
    """Narrows a crowded group to the objects that lie near a detection along x.

    A group of n objects is cut into n vertical strips, numbered on from the previous group's. With
    the objects sorted by the strip where they begin, those that can touch a detection are one range:
    after all that end left of it, and before all that begin right of it.
    """

    def __init__(self, box: Floats, first: Ints, count: Ints) -> None:
        self._first, self._last = first, count - 1
        self._left = np.minimum.reduceat(box[:, 0], first)
        with np.errstate(over="ignore"):
            width = np.maximum.reduceat(box[:, 2], first) - self._left
        self._scale = count / np.clip(width, 1, 1e300)
        slot = np.repeat(np.arange(len(count)), count)
        begins, ends = self._strips(slot, box[:, 0], box[:, 2])
        self.order = np.argsort(begins)
        self._begun = np.cumsum(np.bincount(begins, minlength=len(box)))
        self._ended = offsets(np.bincount(np.maximum.accumulate(ends.take(self.order)), minlength=len(box)))

    def reach(self, slot: Ints, box: Floats) -> tuple[Ints, Ints]:
        """For each detection, the first sorted object that it may touch, and how many."""
        begins, ends = self._strips(slot, box[:, 0] - 1, box[:, 2] + 1)
        first = self._ended.take(begins)
        return first, np.maximum(self._begun.take(ends) - first, 0)

    def _strips(self, slot: Ints, *edges: Floats) -> list[Ints]:
        left, scale, first, last = (column.take(slot) for column in (self._left, self._scale, self._first, self._last))
        with np.errstate(over="ignore"):
            return [first + np.minimum(np.maximum((x - left) * scale, 0), last).astype(np.intp) for x in edges]
