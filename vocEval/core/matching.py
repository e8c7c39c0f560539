"""The steps of matching: rank the detections, find their candidate objects, then assign them at each threshold.

Candidates do not depend on what is already matched, so they are found once and serve every higher threshold.
Most detections overlap no object, and only the others are listed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, blocks, in_threads
from vocEval.core.geometry.shapes import Table
from vocEval.core.matchers import voc_matcher
from vocEval.core.overlap import ObjectIndex
from vocEval.core.overlap import Targets as Targets
from vocEval.core.protocol import Protocol
from vocEval.core.settings import Settings
from vocEval.core.tables import GroundTruth

_SEARCHED = 1 << 17  # A thread searches for this many detections at a time. On fewer, threads gain nothing.


class Assignment(NamedTuple):
    """Which ranked detections are true positives or ignored at one threshold. All others are false positives."""

    bounds: Ints  # where each class starts in the ranking, and where the last one ends
    tp_index: Ints  # the true positives, as rising indices into the ranking
    gt_index: Ints  # the object that each of them found
    ignored_index: Ints  # the detections that are neither true nor false, as rising indices into the ranking

    def flags(self) -> tuple[Flags, Flags]:
        """Which ranked detections are true positives, and which are false ones."""
        return true_and_false(int(self.bounds[-1]), self.tp_index, self.ignored_index)


def true_and_false(detections: int, tp_index: Ints, ignored_index: Ints) -> tuple[Flags, Flags]:
    """Which of some ranked detections are true positives, and which are false ones."""
    true = np.zeros(detections, bool)
    true[tp_index] = True
    false = ~true
    false[ignored_index] = False
    return true, false


def reaches(iou: Floats, threshold: float, protocol: Protocol) -> Flags:
    """Which overlaps are enough for a match."""
    cutoff = protocol.cutoff(threshold)
    return iou > cutoff if protocol.strict else iou >= cutoff


def assign(targets: Targets, bounds: Ints, difficult: Flags, threshold: float, protocol: Protocol) -> Assignment:
    """VOC's rule: the first detection to claim an object is a true positive, unless the object is difficult."""
    enough = reaches(targets.iou, threshold, protocol)
    return assignment_of(targets, voc_matcher(targets, enough[None], difficult, difficult)[0], bounds, difficult)


def assignment_of(pairs: Targets, matched: Flags, bounds: Ints, uncounted: Flags) -> Assignment:
    """A detection that is matched with a counted object is a true positive. With any other, it is ignored."""
    chosen = np.flatnonzero(matched)
    det_index, gt_index = pairs.det_index.take(chosen), pairs.gt_index.take(chosen)
    ignored = uncounted.take(gt_index)
    return Assignment(bounds, det_index.compress(~ignored), gt_index.compress(~ignored), det_index.compress(ignored))


def index_objects(truth: GroundTruth, settings: Settings, *, by_class: bool = True) -> ObjectIndex:
    """The objects as a protocol sees them, grouped by class and image or by image alone."""
    group = truth.group(truth.label, truth.image) if by_class else truth.image
    if settings.difficult == "dropped":
        group = np.where(settings.exempt(truth), -1, group)
    crowd = truth.crowd if settings.difficult == "crowd" else None
    return ObjectIndex(truth, group, continuous=settings.protocol.continuous, crowd=crowd)


def find_targets(
    truth: Table,
    detections: Table,
    rows: Ints,
    min_iou: float,
    *,
    by_class: bool = True,
    index: ObjectIndex | None = None,
) -> Targets:
    """The object that each of some detections overlaps most. The first object wins a tie.

    Args:
        truth: The objects.
        detections: A table of the same images and classes.
        rows: Shape (n,), the detections to ask about.
        min_iou: Overlaps below this are left out, and so are those of 0.
        by_class: Look among the objects of a detection's own class, or among all of its image.
        index: From `index_objects` with the same `by_class`, for a protocol's own geometry.

    Returns:
        At most one pair a detection, with rising indices into `rows`.
    """
    return _search(ObjectIndex.best, truth, detections, rows, min_iou, by_class, index)


def find_pairs(
    truth: Table,
    detections: Table,
    rows: Ints,
    min_iou: float,
    *,
    by_class: bool = True,
    index: ObjectIndex | None = None,
    ordered: bool = True,
) -> Targets:
    """As `find_targets`, but every pair. If `ordered`, they are by detection, then by falling IoU, then by object."""
    pairs = _search(ObjectIndex.pairs, truth, detections, rows, min_iou, by_class, index)
    return pairs.in_order() if ordered else pairs


def _search(
    find: Callable[[ObjectIndex, Ints, Table, Ints, float], Targets],
    truth: Table,
    detections: Table,
    rows: Ints,
    min_iou: float,
    by_class: bool,
    index: ObjectIndex | None,
) -> Targets:
    objects = index or ObjectIndex(truth, truth.group(truth.label, truth.image) if by_class else truth.image)

    def search(block: slice) -> Targets:
        part = rows[block]
        group = detections.image.take(part)
        if by_class:
            group = truth.group(detections.label.take(part), group)
        found = find(objects, group, detections, part, min_iou)
        return found._replace(det_index=found.det_index + block.start)

    return Targets.concatenate(in_threads(search, blocks(len(rows), _SEARCHED)))
