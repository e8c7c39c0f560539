"""Why does my number differ from theirs? The score under each protocol, and each order of tied scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vocEval.analysis.thresholds import Thresholds
from vocEval.core.ap import average_precision
from vocEval.core.arrays import defined_mean
from vocEval.core.evaluation import Evaluation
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
    worst_ties: Means  # false positives first


def conventions(result: Evaluation, counts: Thresholds) -> Conventions:
    """Score under every protocol, and under the two extreme orders of ties."""
    others = {name: result.at(protocol=name) for name in PROTOCOLS}
    protocols = {name: Means(other.map_11point, other.map_area) for name, other in others.items()}

    # Order within a tie cannot change how many of its detections are hits, only which come first.
    steps = [np.zeros((4, 0), np.int64)]
    for label, curve in enumerate(counts.classes.values()):
        rises = np.flatnonzero(np.diff(curve.tp, prepend=0))
        steps.append(
            np.array(
                [np.full(len(rises), label), curve.tp[rises], np.append(0, curve.fp)[rises], curve.fp[rises]]
            )
        )
    labels, tp, fp_before, fp_after = np.hstack(steps)
    best, worst = (
        average_precision(labels, tp, tp / (tp + fp), result.objects, result.settings.protocol.recall_levels)
        for fp in (fp_before, fp_after)
    )
    return Conventions(protocols, *(Means(*defined_mean(np.array(aps)).tolist()) for aps in (best, worst)))
