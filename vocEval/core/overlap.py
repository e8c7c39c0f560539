"""Find which objects each detection overlaps, in array passes and bounded memory."""

from itertools import pairwise

import numpy as np

from vocEval.core.arrays import Floats, Ints, offsets, run_starts, steps
from vocEval.core.geometry.upright import as_columns, iou

_CROWDED = 8  # objects in the typical group, from which it pays to rule pairs out before their IoU
_PAIRS = 1 << 15  # at a time
# Bands of counts of candidates: 0, 1, 2, 3 to 4, 5 to 7, 8 to 11, and on by about half as much again.
_BAND_OF = np.searchsorted([0, 1, 2, 4, 7, 11, 16, 24, 36, 54, 80, 128, 256, 512, 1024, 2048], np.arange(2050)).astype(
    np.int8
)
_BANDS = np.arange(1, _BAND_OF[-1] + 2, dtype=np.int8)


class ObjectIndex:
    """Objects sorted by group. A group is whatever may match: an image, or a class in an image."""

    def __init__(self, group: Ints, box: Floats) -> None:
        row = np.argsort(group)
        grouped = group.take(row)
        self._first = run_starts(grouped)
        self._groups = grouped.take(self._first)
        self._count = steps(np.append(self._first, len(group)))[1:]
        self._strips = None
        if (self._count * self._count).sum() > _CROWDED * len(group):
            self._strips = _Strips(box.take(row, axis=0), self._first, self._count)
            row = row.take(self._strips.order)
        self._columns = as_columns(box, row)
        self._countdown = (len(row) - row).astype(np.int32)  # largest for the first object, and never 0

    def best(self, group: Ints, box: Floats, rows: Ints, min_iou: float) -> tuple[Ints, Ints, Floats]:
        """The object that each detection overlaps most in its group. The first object wins a tie.

        Args:
            group: Shape (n,), the group of each detection.
            box: All the detections' boxes.
            rows: Shape (n,), which of those boxes are asked about.
            min_iou: Overlaps below this are of no interest.

        Returns:
            For the detections with a positive overlap from `min_iou` up: their rising places in `rows`, the
            objects' rows and the IoUs.
        """
        place, slot = self._find(group)
        rows = rows.take(place)
        if self._strips is None:
            first, count = self._first.take(slot), self._count.take(slot)
        else:
            first, count = self._strips.reach(slot, box.take(rows, axis=0), min_iou)

        # Detections with about equally many candidates form a matrix, with a row for each candidate.
        # One with fewer repeats its last.
        band = _BAND_OF.take(count, mode="clip")
        order = np.argsort(band, kind="stable")
        columns, first, last = as_columns(box, rows.take(order)), first.take(order), (first + count - 1).take(order)
        countdown, overlap = np.zeros(len(order), np.int32), np.zeros(len(order))
        for start, stop in pairwise(np.searchsorted(band.take(order), _BANDS).tolist()):
            if start == stop:
                continue
            down = np.arange((last[start:stop] - first[start:stop]).max() + 1)[:, None]
            width = max(_PAIRS // len(down), 1)
            for part in (slice(at, min(at + width, stop)) for at in range(start, stop, width)):
                candidate = np.minimum(first[part] + down, last[part])
                value = iou(self._columns.take(candidate, axis=1, mode="clip"), columns[:, None, part])
                winner = self._countdown.take(candidate, mode="clip")
                winner *= value == np.fmax.reduce(value, out=overlap[part])
                np.maximum.reduce(winner, out=countdown[part])

        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        touching = np.flatnonzero((overlap >= min_iou if min_iou else overlap > 0).take(back))
        back = back.take(touching)
        return place.take(touching), len(self._countdown) - countdown.take(back), overlap.take(back)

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

    def reach(self, slot: Ints, box: Floats, min_iou: float) -> tuple[Ints, Ints]:
        """For each detection, the first sorted object that it may overlap by `min_iou`, and how many."""
        # Such an object covers at least that share of the detection's width. The 0.999 allows for rounding.
        with np.errstate(over="ignore"):
            inset = np.clip(box[:, 2] - box[:, 0], 0, 1e300) * (0.999 * min_iou) - 1
        begins, ends = self._strips(slot, box[:, 0] + inset, box[:, 2] - inset)
        first = self._ended.take(begins)
        return first, np.maximum(self._begun.take(ends) - first, 0)

    def _strips(self, slot: Ints, *edges: Floats) -> list[Ints]:
        left, scale, first, last = (column.take(slot) for column in (self._left, self._scale, self._first, self._last))
        with np.errstate(over="ignore"):
            return [first + np.minimum(np.maximum((x - left) * scale, 0), last).astype(np.intp) for x in edges]
