"""Which detection gets which object. VOC's rule comes first; the others add second choices to it.

A matcher takes:
    pairs: The candidate pairs of a ranked detection and an object, by detection, then falling IoU, then object.
    enough: Shape (thresholds, pairs), whether a pair's IoU reaches each threshold.
    uncounted: Shape (objects,), those that need not be found.
    reusable: Shape (objects,), those that any number of detections may match, such as crowds.

It returns shape (thresholds, pairs): which pairs are matched at each threshold.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from vocEval.core.arrays import Flags, Ints, in_long_runs
from vocEval.core.overlap import Targets

Matcher: TypeAlias = Callable[[Targets, Flags, Flags, Flags], Flags]


def voc_matcher(pairs: Targets, enough: Flags, uncounted: Flags, reusable: Flags) -> Flags:
    """Each detection claims only the object that it overlaps most, and the first to claim an object gets it."""
    matched = np.zeros_like(enough)
    for threshold, reached in enumerate(enough):
        claims = np.flatnonzero(reached)
        gt_index = pairs.gt_index.take(claims)
        first_claim = np.full(len(uncounted), len(reached))
        np.minimum.at(first_claim, gt_index, claims)
        matched[threshold, claims] = (first_claim.take(gt_index) == claims) | reusable.take(gt_index)
    return matched


def greedy_matcher(pairs: Targets, enough: Flags, uncounted: Flags, reusable: Flags) -> Flags:
    """By rank, each detection takes the free object that it overlaps most. The first object wins a tie.

    A detection takes an uncounted object only if it can have no counted one.
    """
    return _match_greedily(pairs, enough, uncounted, reusable, tie_order=pairs.gt_index)


def coco_matcher(pairs: Targets, enough: Flags, uncounted: Flags, reusable: Flags) -> Flags:
    """As `greedy_matcher`, but the last object wins a tie."""
    return _match_greedily(pairs, enough, uncounted, reusable, tie_order=-pairs.gt_index)


def _match_greedily(pairs: Targets, enough: Flags, uncounted: Flags, reusable: Flags, tie_order: Ints) -> Flags:
    det_index, gt_index, iou = pairs
    # Only a detection with several candidates has an order of preference among them.
    choices = in_long_runs(det_index)
    keys = (tie_order[choices], -iou[choices], uncounted[gt_index[choices]], det_index[choices])
    preferred = choices[np.lexsort(keys)]

    # Each pair with a reusable object gets an object of its own, which turns nobody away.
    claimed = gt_index.copy()
    own = np.flatnonzero(reusable.take(gt_index))
    claimed[own] = len(reusable) + np.arange(len(own))
    # The pairs are matched in the order of preference, and put back in their own order at the end.
    claimed[choices] = claimed[preferred]
    in_order = enough.copy()
    in_order[:, choices] = enough[:, preferred]

    matched = np.zeros_like(enough)
    for threshold, reached in enumerate(in_order):
        candidates = np.flatnonzero(reached)
        accepted = _accept_deferred(det_index.take(candidates), claimed.take(candidates), len(reusable) + len(own))
        matched[threshold][candidates] = accepted
    matched[:, preferred] = matched[:, choices]
    return matched


def _accept_deferred(det_index: Ints, gt_index: Ints, objects: int) -> Flags:
    """Which pairs a greedy loop over the detections would match, found without that loop.

    All objects prefer detections in the same order, by rank, so the greedy result is the only stable matching.
    Deferred acceptance finds it: each detection claims its favourite object, each object keeps its best-ranked
    claimant, and whoever is turned away claims its next choice. VOC's rule is the first round.

    Args:
        det_index: Shape (pairs,), rising. The pairs of one detection are in the order of its preference.
        gt_index: Shape (pairs,).
        objects: How many there are.
    """
    pairs = len(det_index)
    is_first_choice = np.ones(pairs + 1, bool)
    is_first_choice[1:-1] = det_index[1:] != det_index[:-1]
    has_next_choice = ~is_first_choice[1:]
    holder = np.full(objects, pairs)

    claims = np.flatnonzero(is_first_choice[:-1])
    may_move = claims[:0]  # the claims that have a next choice to fall back on
    while len(claims):
        np.minimum.at(holder, gt_index.take(claims), claims)
        may_move = np.concatenate([may_move, claims.compress(has_next_choice.take(claims))])
        turned_away = holder.take(gt_index.take(may_move)) != may_move
        claims = may_move[turned_away] + 1
        may_move = may_move[~turned_away]
    accepted: Flags = holder.take(gt_index) == np.arange(pairs)
    return accepted
