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
    preference = np.arange(len(iou))
    choices = in_long_runs(det_index)
    keys = (tie_order[choices], -iou[choices], uncounted[gt_index[choices]], det_index[choices])
    preference[choices] = choices[np.lexsort(keys)]

    matched = np.zeros_like(enough)
    for threshold, reached in enumerate(enough):
        candidates = preference.compress(reached.take(preference))
        accepted = _accept_deferred(det_index.take(candidates), gt_index.take(candidates), reusable)
        matched[threshold, candidates[accepted]] = True
    return matched


def _accept_deferred(det_index: Ints, gt_index: Ints, reusable: Flags) -> Ints:
    """The pairs that a greedy loop over the detections would match, found without that loop.

    All objects prefer detections in the same order, by rank, so the greedy result is the only stable matching.
    Deferred acceptance finds it: each detection claims its favourite object, each object keeps its best-ranked
    claimant, and whoever is turned away claims its next choice. VOC's rule is the first round.

    Args:
        det_index: Shape (pairs,), rising. The pairs of one detection are in the order of its preference.
        gt_index: Shape (pairs,).
        reusable: Shape (objects,). These turn nobody away.
    """
    nobody = len(det_index)
    is_later_choice = np.zeros(nobody + 1, bool)
    is_later_choice[1:-1] = det_index[1:] == det_index[:-1]
    holder = np.full(len(reusable), nobody)
    accepted = []

    claims = np.flatnonzero(~is_later_choice[:-1])
    while len(claims):
        claimed = gt_index.take(claims)
        accepted.append(claims.compress(reusable.take(claimed)))
        earlier_holder = holder.take(claimed)
        np.minimum.at(holder, claimed, claims)
        won = holder.take(claimed) == claims
        turned_away = np.where(won, earlier_holder, claims)
        next_choice = turned_away.compress((turned_away < nobody) & ~reusable.take(claimed)) + 1
        claims = next_choice.compress(is_later_choice.take(next_choice))
    return np.concatenate([*accepted, holder.compress((holder < nobody) & ~reusable)])
