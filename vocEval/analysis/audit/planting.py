"""Plant faults in a copy of the labels, to learn what faults look like to these detectors."""

from typing import NamedTuple

import numpy as np

from vocEval.analysis.audit.ensemble import Ensemble, best_pairs
from vocEval.analysis.audit.suspects import KINDS, Suspects
from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.tables import GroundTruth

_SHARE = 0.1  # Each kind of fault is planted in this share of the labels.
_UNIT_BOX = np.array([0, 0, 1, 1])


class Planted(NamedTuple):
    """Labels with known faults."""

    truth: GroundTruth
    source: Ints  # Each label was made from this row of the real labels, or added (-1).
    faults: dict[str, Ints]  # These rows of the real labels got each kind of fault.


def plant_faults(truth: GroundTruth, rows: Ints, random: np.random.Generator) -> Planted:
    """Delete, relabel, redraw and add labels, chosen at random among `rows`."""
    kind = random.choice(len(KINDS) + 1, len(rows), p=[_SHARE] * len(KINDS) + [1 - _SHARE * len(KINDS)])
    deleted, relabelled, redrawn, copied = (rows[kind == number] for number in range(len(KINDS)))

    label = truth.label.copy()
    classes = len(truth.class_names)
    if classes > 1:
        label[relabelled] = (label[relabelled] + random.integers(1, classes, len(relabelled))) % classes
    box = (truth.box if truth.corners is None else truth.corners).copy()
    box[redrawn] = _redraw(box[redrawn], _wrong_edges(len(redrawn), random))
    elsewhere = _redraw(box[copied], _UNIT_BOX + np.tile(random.uniform(-1, 1, (len(copied), 2)), 2))

    kept = np.delete(np.arange(len(truth)), deleted)
    source = np.concatenate([kept, copied])
    faulty = truth.select(source).with_boxes(np.concatenate([box[kept], elsewhere]))
    faulty.label = label[source]
    faulty.image[len(kept) :] = random.integers(len(truth.image_ids), size=len(copied))
    source[len(kept) :] = -1
    return Planted(faulty, source, dict(zip(KINDS, (deleted, relabelled, redrawn, copied), strict=True)))


def match_proposals(truth: GroundTruth, ensemble: Ensemble) -> Ints:
    """The label that each proposal matches, or -1. Of several proposals on one label, the strongest counts."""
    proposal, gt_index, _ = best_pairs(truth, ensemble.proposals)
    gt_index, first = np.unique(gt_index, return_index=True)
    matched_gt = np.full(len(ensemble.proposals), -1)
    matched_gt[proposal[first]] = gt_index
    return matched_gt


def undoes_fault(kind: str, suspects: Suspects, planted: Planted, matched_gt: Ints) -> Flags:
    """Which suspects among the planted labels propose just what was there before."""
    if kind == "no_object":
        added: Flags = planted.source[suspects.gt_index] < 0
        return added
    original = matched_gt[suspects.proposal]
    undoes = np.isin(original, planted.faults[kind])
    if kind != "missing_object":
        undoes &= planted.source[suspects.gt_index] == original
    return undoes


def _wrong_edges(count: int, random: np.random.Generator) -> Floats:
    """New left, top, right and bottom edges for a unit box, which is moved, resized, or has edges out of place."""
    moved = np.tile(random.uniform(-0.6, 0.6, (count, 2)), 2)
    growth = np.exp(random.uniform(-0.7, 0.7, (count, 1)) + random.normal(0, 0.1, (count, 2))) - 1
    resized = np.hstack([-growth, growth]) / 2
    outward = random.uniform(-0.45, 0.8, (count, 4)) * random.integers(2, size=(count, 4))
    errors = np.stack([moved, resized, outward * np.array([-1, -1, 1, 1])])
    edges: Floats = _UNIT_BOX + errors[random.integers(len(errors), size=count), np.arange(count)]
    return edges


def _redraw(box: Floats, edges: Floats) -> Floats:
    """Upright or rotated boxes with new edges, which are given in shares of each box's own sides."""
    if box.shape[1] == 4:
        return np.tile(box[:, :2], 2) + edges * np.tile(box[:, 2:] - box[:, :2], 2)
    origin = box[:, :2]
    along = box[:, 2:4] - box[:, :2]
    across = box[:, 6:] - box[:, :2]
    left, top, right, bottom = edges.T[:, :, None]
    corners = ((left, top), (right, top), (right, bottom), (left, bottom))
    return np.hstack([origin + x * along + y * across for x, y in corners])
