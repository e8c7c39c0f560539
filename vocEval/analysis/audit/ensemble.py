"""What the detectors see, on one scale and whatever the labels say."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, ratio
from vocEval.core.matching import Targets, find_pairs, find_targets
from vocEval.core.ranking import rank
from vocEval.core.tables import Detections, GroundTruth, pair

SAME_OBJECT = 0.5  # Two boxes with this IoU are taken for one object.
NEAR = 0.1  # Below this IoU, two boxes have nothing to do with each other.
_KEPT_PER_LABEL = 5  # A detector's best detections count, up to this many for each label.
_FEWEST_LABELS = 10  # A smaller data set is treated as one of this size.
_WEAKEST_PROPOSAL = np.log(_KEPT_PER_LABEL / 2)  # About two detections for each label are this strong.


class Detector(NamedTuple):
    """One detector's best detections, with their strength as their score."""

    detections: Detections
    rows: Ints  # Each detection has this row in the caller's table.
    has_class: Flags  # Shape (classes,).


class Ensemble:
    """The detectors together, and the objects that they propose.

    Attributes:
        detectors: Each detector's best detections.
        class_detectors: Shape (classes,), how many detectors have each class.
        proposals: The strongest detection of each object that any detector sees, strongest first.
        members: Shape (detectors, proposals), each detector's strongest detection of the proposal, or -1.
        strength: Shape (proposals,), the mean strength of those detections, with 0 for each -1.
        rival: Shape (proposals,), the strength of the strongest proposal of another class for the same object.
        neighbour: Shape (proposals,), the largest strength times IoU of another proposal of the same class.
    """

    def __init__(self, detectors: Sequence[Detector]) -> None:
        self.detectors = detectors
        self.class_detectors: Ints = np.sum([one.has_class for one in detectors], axis=0)
        self.proposals = detectors[0].detections.select([])
        for one in detectors:
            strong = one.detections.select(one.detections.score >= _WEAKEST_PROPOSAL)
            self.proposals = _without_duplicates(Detections.concatenate([self.proposals, strong]))

        count = len(self.proposals)
        label = self.proposals.label
        self.members = np.full((len(detectors), count), -1)
        total = np.zeros(count)
        for members, one in zip(self.members, detectors, strict=True):
            det_index, proposal, _ = best_pairs(self.proposals, one.detections)
            proposal, first = np.unique(proposal, return_index=True)
            members[proposal] = det_index[first]
            total[proposal] += one.detections.score[det_index[first]]
        self.strength = total / self.class_detectors[label]

        own, other, iou = find_pairs(
            self.proposals, self.proposals, np.arange(count), NEAR, by_class=False, ordered=False
        )
        same_class = label[own] == label[other]
        self.rival = maximum_by(own, self.strength[other], count, ~same_class & (iou >= SAME_OBJECT))
        self.neighbour = maximum_by(own, self.strength[other] * iou, count, same_class & (own != other))

    def support(self, truth: GroundTruth, thresholds: Sequence[float]) -> Floats:
        """Shape (thresholds, labels), the mean strength with which each label is found at each IoU threshold."""
        total = np.zeros((len(thresholds), len(truth)))
        for one in self.detectors:
            det_index, gt_index, iou = best_pairs(truth, one.detections)
            for row, threshold in zip(total, thresholds, strict=True):
                row += maximum_by(gt_index, one.detections.score[det_index], len(truth), iou >= threshold)
        return ratio(total, self.class_detectors[truth.label], otherwise=0)


def make_detector(truth: GroundTruth, detections: Detections) -> Detector:
    """Keep the best detections, strongest first, numbered by the images and classes of the whole truth.

    Detectors' scores cannot be compared, so a detection's strength comes from its rank. It grows with the
    logarithm, as the odds of a true positive roughly do, and is 0 for the last detection that is kept.
    """
    pair(truth, detections)  # This refuses anything but a table, before the table is used.
    detections = copy(detections)
    detections.attributes = {"row": np.arange(len(detections))}
    own_truth, detections = pair(truth, detections)
    class_number = {name: number for number, name in enumerate(truth.class_names)}
    own_classes = np.array([class_number[name] for name in own_truth.class_names], int)

    labels = max(len(own_truth), _FEWEST_LABELS)
    kept = detections.select(rank(detections.score)[0][: _KEPT_PER_LABEL * labels])
    kept.label = own_classes[kept.label]
    kept.class_names = truth.class_names
    kept.xywh = None
    falling = -kept.score
    # Equal scores share the middle of their ranks.
    ranks = (np.searchsorted(falling, falling, "left") + np.searchsorted(falling, falling, "right")) / 2
    # The order of the very best detections means little, so they get nearly the same strength.
    head_start = labels / 30
    kept.score = np.log((_KEPT_PER_LABEL * labels + head_start) / (ranks + head_start))
    return Detector(kept, kept.attributes.pop("row"), np.isin(np.arange(len(truth.class_names)), own_classes))


def best_pairs(objects: GroundTruth | Detections, detections: Detections) -> Targets:
    """Each detection that lies on an object of its class, with the object that it overlaps most."""
    return find_targets(objects, detections, np.arange(len(detections)), SAME_OBJECT)


def maximum_by(index: Ints, values: Floats, length: int, where: Flags | bool = True) -> Floats:
    """The largest of the chosen values with each index, and 0 where there is none."""
    largest = np.zeros(length)
    np.maximum.at(largest, index, np.where(where, values, 0))
    return largest


def _without_duplicates(detections: Detections) -> Detections:
    """The detections on which no stronger one of the same class lies, strongest first."""
    ranked = detections.select(rank(detections.score)[0])
    row, other, _ = find_pairs(ranked, ranked, np.arange(len(ranked)), SAME_OBJECT, ordered=False)
    keep = np.ones(len(ranked), bool)
    keep[row[other < row]] = False
    return ranked.select(keep)
