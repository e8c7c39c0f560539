"""Narrow a crowded group of objects, such as a page of text, to those that lie near a detection."""

import numpy as np

from vocEval.core.arrays import Floats, Ints, offsets

_WIDEST = 1e300  # Wild corners are held to this distance, so that nothing overflows.


class Strips:
    """Each group of n objects, cut into n strips along one axis. The strips are numbered on from group to group.

    The objects are sorted by the strip in which they begin. Those that can touch a detection are then one range:
    after all that end before it, and before all that begin after it.

    Args:
        box: Shape (objects, 4), sorted by group.
        first: Where each group starts.
        count: How many objects it has.

    Attributes:
        order: Sorts the objects by their strips. Each stays within its group.
    """

    def __init__(self, box: Floats, first: Ints, count: Ints) -> None:
        with np.errstate(all="ignore"):
            origin = np.minimum.reduceat(box[:, :2], first)
            extent = np.clip(np.maximum.reduceat(box[:, 2:], first) - origin, 1, _WIDEST)
            # The better axis is the one along which the objects cover less of their groups: y for lines of text.
            covered = np.add.reduceat(box[:, 2:] - box[:, :2], first) / extent
            self._axis = int(np.argmin((covered * count[:, None]).sum(axis=0)))
        self._first, self._count = first, count
        self._origin = origin[:, self._axis]
        self._strips_per_pixel = count / extent[:, self._axis]

        group = np.repeat(np.arange(len(count)), count)
        first_strip, last_strip = self._strips_of(group, box[:, self._axis], box[:, self._axis + 2])
        self.order = np.argsort(first_strip)
        # For each strip: how many objects begin in it or before, and how many of the first ones all end before it.
        self._begun = np.cumsum(np.bincount(first_strip, minlength=len(box)))
        furthest_end = np.maximum.accumulate(last_strip.take(self.order))
        self._ended = offsets(np.bincount(furthest_end, minlength=len(box)))

    def candidates(self, group: Ints, box: Floats, share: float) -> tuple[Ints, Ints]:
        """For each detection, the first sorted object that may cover that share of its side, and how many."""
        low, high = box[:, self._axis], box[:, self._axis + 2]
        # Such an object reaches at least this far into the detection, from either end.
        with np.errstate(over="ignore"):
            inset = np.clip(high - low, 0, _WIDEST) * share - 1
        first_strip, last_strip = self._strips_of(group, low + inset, high - inset)
        first = self._ended.take(first_strip)
        return first, np.maximum(self._begun.take(last_strip) - first, 0)

    def _strips_of(self, group: Ints, *edges: Floats) -> list[Ints]:
        """The strip that each edge lies in. One outside its group's extent lies in the nearest."""
        origin, strips_per_pixel = self._origin.take(group), self._strips_per_pixel.take(group)
        first, last = self._first.take(group), self._count.take(group) - 1
        strips = []
        for edge in edges:
            with np.errstate(over="ignore"):
                within_group = np.clip((edge - origin) * strips_per_pixel, 0, last)
            strips.append(first + within_group.astype(np.intp))
        return strips
