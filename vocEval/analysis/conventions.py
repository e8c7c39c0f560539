"""Why does my number differ from theirs? The score under each protocol, and each order of tied scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vocEval.core.ap import average_precision
from vocEval.core.arrays import defined_mean, offsets, run_starts
from vocEval.core.evaluation import Evaluation
from vocEval.core.matching import reaches
from vocEval.core.protocol import PROTOCOLS


class Means(NamedTuple):
    """Both mAPs."""

    map_11point: float
    map_area: float


@dataclass(frozen=True, eq=False)
class Conventions:
    """The same detections, scored as other tools would."""

    protocols: dict[str, Means]
    best_ties: Means  # true positives first among equal scores
    worst_ties: Means  # and as late as they can be


def conventions(result: Evaluation) -> Conventions:
    """Score under every protocol, and under the two extreme orders of ties."""
    others = {name: result.at(protocol=name) for name in PROTOCOLS}
    protocols = {name: Means(other.map_11point, other.map_area) for name, other in others.items()}

    # Order within a tie cannot change how many of its detections are hits, only which come first.
    bounds, hits, found, _ = result.assignment
    score = result.ranked_scores()
    edges = np.union1d(run_starts(score), bounds)
    tie = np.searchsorted(edges, hits, side="right")
    label = np.searchsorted(bounds, hits, side="right") - 1
    false = offsets(result.assignment.flags()[1])
    before, after = (false[edges[side]] - false[bounds[label]] for side in (tie - 1, tie))

    # A duplicate cannot precede its hit: it would be the hit. At worst, hits with most duplicates go first.
    place, target, overlap = result.matches.targets
    hit_score = np.full(len(result.truth), np.nan)
    hit_score[found] = score[hits]
    tied = reaches(overlap, result.iou, result.settings.protocol) & (score[place] == hit_score[target])
    duplicates = np.bincount(target[tied], minlength=len(hit_score))[found] - 1
    passed = offsets(duplicates[np.lexsort((-duplicates, tie))])
    still_to_come = passed[np.searchsorted(tie, tie, side="right")] - passed[:-1]

    tp = np.arange(1, len(hits) + 1) - np.searchsorted(hits, bounds)[label]
    best, worst = (
        average_precision(label, tp, tp / (tp + fp), result.objects, result.settings.protocol.recall_levels)
        for fp in (before, after - still_to_come)
    )
    return Conventions(protocols, *(Means(*defined_mean(np.array(aps)).tolist()) for aps in (best, worst)))
