"""Every disagreement between the labels and the detectors, with the features that tell how suspect it is.

No feature names a class. If one did, a fault that runs through a whole class would pass for a detector's habit.
"""

from typing import NamedTuple

import numpy as np

from vocEval.analysis.audit.ensemble import NEAR, SAME_OBJECT, Ensemble, maximum_by
from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.geometry.shapes import area, outline
from vocEval.core.matching import find_pairs
from vocEval.core.tables import GroundTruth

KINDS = ("missing_object", "wrong_class", "bad_box", "no_object")
_GOOD_FIT = 0.75  # From this IoU up, a label needs no better box.
_TOUCHING = 1e-4


class Suspects(NamedTuple):
    """The possible faults of one kind."""

    gt_index: Ints  # This label is in doubt. It is -1 for a missing object.
    proposal: Ints  # This proposal would take its place. It is -1 for a label on nothing.
    features: Floats  # The shape is (n, features). Constant factors make each feature vary by about 1.


def auditable(truth: GroundTruth, ensemble: Ensemble) -> Flags:
    """Which labels a detector can speak against: those of its classes that it is meant to find."""
    flags: Flags = (ensemble.class_detectors[truth.label] > 0) & ~truth.difficult & ~truth.crowd
    return flags


def find_suspects(truth: GroundTruth, ensemble: Ensemble) -> dict[str, Suspects]:
    """The suspects of each kind."""
    overlaps = _Overlaps(truth, ensemble)
    return {
        "missing_object": overlaps.missing_objects(),
        "wrong_class": overlaps.wrong_classes(),
        "bad_box": overlaps.bad_boxes(),
        "no_object": overlaps.no_objects(),
    }


class _Overlaps:
    """The labels and the proposals, with all their pairs that overlap."""

    def __init__(self, truth: GroundTruth, ensemble: Ensemble) -> None:
        self.truth, self.ensemble, self.proposals = truth, ensemble, ensemble.proposals
        # These four have an entry for each pair.
        rows = np.arange(len(self.proposals))
        pairs = find_pairs(truth, self.proposals, rows, _TOUCHING, by_class=False, ordered=False)
        self.proposal, self.gt_index, self.iou = pairs
        self.same_class = truth.label[self.gt_index] == self.proposals.label[self.proposal]
        # These have one for each proposal.
        self.own_iou = self._max_per_proposal(self.iou, self.same_class)
        self.unlabelled = self.own_iou < SAME_OBJECT
        # These have one for each label.
        self.support, self.tight_support = ensemble.support(truth, (SAME_OBJECT, _GOOD_FIT))
        self.auditable = auditable(truth, ensemble)
        self.label_area = _usable_area(area(truth))

        # Nothing can be learnt about proposals that are larger than any label.
        self.proposal_area = _usable_area(area(self.proposals))
        self.proposal_size = np.log(np.minimum(self.proposal_area, self.label_area.max(initial=1)))
        self.labels_in_image = np.bincount(truth.image, minlength=len(truth.image_ids))
        self.proposals_in_image = np.bincount(self.proposals.image, minlength=len(truth.image_ids))
        self.groups = np.sort(truth.group(truth.label, truth.image))

    def missing_objects(self) -> Suspects:
        """Proposals that match no label of their class, and do not lie in a crowd of it."""
        area_ratio = self.label_area[self.gt_index] / self.proposal_area[self.proposal]
        covered = self.iou / (1 + self.iou) * (1 + area_ratio)  # The label covers this share of the proposal.
        in_crowd = self._max_per_proposal(covered, self.same_class & self.truth.crowd[self.gt_index]) >= SAME_OBJECT
        rows = np.flatnonzero(self.unlabelled & ~in_crowd)
        features = [
            *self._proposal_features(rows),
            self.labels_in_image[self.proposals.image[rows]] == 0,
            3 * self.own_iou[rows],
            self._max_per_proposal(covered, self.same_class)[rows].clip(0, 1),
            3 * self._max_per_proposal(self.iou, ~self.same_class)[rows] ** 2,
            3 * self._max_per_proposal(self.iou, self.support[self.gt_index] == 0)[rows],
            self._count_labels(self.proposals.label[rows], self.proposals.image[rows]) > 0,
        ]
        return Suspects(np.full(len(rows), -1), rows, np.column_stack(features))

    def wrong_classes(self) -> Suspects:
        """Labels that match a proposal of another class, which has no label of its own."""
        pairs = (self.iou >= SAME_OBJECT) & self.unlabelled[self.proposal] & self.auditable[self.gt_index]
        proposal, gt_index = self.proposal[pairs], self.gt_index[pairs]
        image = self.truth.image[gt_index]
        features = [
            *self._proposal_features(proposal),
            3 * self.iou[pairs],
            self.support[gt_index],
            self.support[gt_index] > 0,
            self._count_labels(self.proposals.label[proposal], image) > 0,
            self._count_labels(self.truth.label[gt_index], image) > 1,
        ]
        return Suspects(gt_index, proposal, np.column_stack(features))

    def bad_boxes(self) -> Suspects:
        """Labels that are the nearest to a proposal of their class, but fit it badly."""
        nearest = self.same_class & (self.iou == self.own_iou[self.proposal])
        pairs = nearest & (self.iou >= NEAR) & (self.iou < _GOOD_FIT) & self.auditable[self.gt_index]
        proposal, gt_index, iou = self.proposal[pairs], self.gt_index[pairs], self.iou[pairs]
        strongest = self._max_per_label(self.ensemble.strength[self.proposal], nearest)
        growth = np.log(self.proposal_area[proposal] / self.label_area[gt_index])
        edge_errors = _edge_errors(outline(self.truth.select(gt_index)), outline(self.proposals.select(proposal)))
        features = [
            *self._proposal_features(proposal),
            strongest[gt_index] - self.ensemble.strength[proposal],
            self.support[gt_index],
            self.tight_support[gt_index],
            self.tight_support[gt_index] > 0,
            3 * iou,
            10 * np.maximum(iou - SAME_OBJECT, 0),
            growth,
            np.abs(growth),
            *np.log(0.05 + np.sort(edge_errors, axis=0)),
        ]
        return Suspects(gt_index, proposal, np.column_stack(features))

    def no_objects(self) -> Suspects:
        """Labels that no detector finds."""
        rows = np.flatnonzero(self.auditable & (self.support == 0))
        nearby = self.ensemble.strength[self.proposal] * self.iou
        image = self.truth.image[rows]
        features = [
            self._max_per_label(nearby, self.same_class)[rows],
            self._max_per_label(nearby, self.same_class)[rows] > 0,
            self._max_per_label(nearby, self.unlabelled[self.proposal])[rows],
            np.log(self.label_area[rows]),
            np.log(self.labels_in_image[image]),
            self._count_labels(self.truth.label[rows], image) > 1,
        ]
        return Suspects(rows, np.full(len(rows), -1), np.column_stack(features))

    def _proposal_features(self, rows: Ints) -> list[Floats]:
        """What makes a proposal credible: its strength and size, and how busy its surroundings are."""
        strength, image = self.ensemble.strength[rows], self.proposals.image[rows]
        return [
            strength,
            strength**2 / 4,
            self.ensemble.rival[rows],
            self.ensemble.neighbour[rows],
            self.proposal_size[rows],
            np.log(self.proposals_in_image[image]),
            np.log1p(self.labels_in_image[image]),
        ]

    def _count_labels(self, label: Ints, image: Ints) -> Ints:
        """How many labels each class has in each image."""
        group = self.truth.group(label, image)
        return np.searchsorted(self.groups, group, "right") - np.searchsorted(self.groups, group, "left")

    def _max_per_proposal(self, values: Floats, where: Flags) -> Floats:
        return maximum_by(self.proposal, values, len(self.proposals), where)

    def _max_per_label(self, values: Floats, where: Flags) -> Floats:
        return maximum_by(self.gt_index, values, len(self.truth), where)


def _usable_area(pixels: Floats) -> Floats:
    """Areas with a finite logarithm, also for inverted and wild boxes."""
    return np.nan_to_num(pixels).clip(1, 1e12)


def _edge_errors(label: Floats, proposal: Floats) -> Floats:
    """Shape (4, n): how far each edge of a label lies from the proposal's, in shares of the proposal's size.

    Both are outlines of shape (n, 4, 2), and are measured along the label's own sides.
    """
    label, proposal = label.T.copy(), proposal.T.copy()
    run, rise = label[:, 1] - label[:, 0]
    angle = np.arctan2(rise, run)
    errors = []
    for cos, sin in ((np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))):
        drawn, seen = (x * cos + y * sin for x, y in (label, proposal))
        size = np.ptp(seen, axis=0).clip(1)
        errors += [(drawn.min(axis=0) - seen.min(axis=0)) / size, (drawn.max(axis=0) - seen.max(axis=0)) / size]
    return np.abs(errors)
