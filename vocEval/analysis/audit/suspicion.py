"""Score each suspect by how much it looks like a planted fault, and how little like the usual disagreements."""

import math

import numpy as np

from vocEval.analysis.audit.ensemble import Ensemble
from vocEval.analysis.audit.planting import plant_faults, undoes_fault
from vocEval.analysis.audit.suspects import KINDS, Suspects, auditable, find_suspects
from vocEval.core.arrays import Flags, Floats, Ints, blocks
from vocEval.core.tables import GroundTruth

_LABELS_TO_PLANT_IN = 20_000  # A smaller data set is used several times over.
_MOST_COPIES = 30
_PLAINEST = 0.3  # This share of the planted faults is taken to be unlike any mistake of a detector.
_NEWTON_STEPS = 8
_ROWS = 512  # BLAS would spread a larger product over threads, which is many times slower on a busy machine.
# A detector that finds nothing may simply have missed the object, so that is never strong evidence.
_HIGHEST_NO_OBJECT_SCORE = 0.3


def score_suspects(
    truth: GroundTruth, ensemble: Ensemble, suspects: dict[str, Suspects], matched_gt: Ints
) -> dict[str, Floats]:
    """A score from 0 to 1 for each suspect of each kind. `matched_gt` is the label that each proposal matches."""
    rows = np.flatnonzero(auditable(truth, ensemble))
    random = np.random.default_rng(0)
    examples: dict[str, list[Floats]] = {kind: [] for kind in KINDS}
    copies = min(math.ceil(_LABELS_TO_PLANT_IN / max(len(rows), 1)), _MOST_COPIES)
    for _ in range(copies):
        planted = plant_faults(truth, rows, random)
        for kind, of_kind in find_suspects(planted.truth, ensemble).items():
            examples[kind].append(of_kind.features[undoes_fault(kind, of_kind, planted, matched_gt)])

    return {kind: _scores(kind, np.concatenate(examples[kind]), suspects[kind].features) for kind in KINDS}


def _scores(kind: str, planted: Floats, real: Floats) -> Floats:
    """Score the real suspects by the share of faults among suspects with their features."""
    if not len(planted) or not len(real):
        return np.zeros(len(real))
    is_planted = np.arange(len(planted) + len(real)) < len(planted)
    logit = _logistic_regression(np.concatenate([planted, real]), is_planted)
    # The real suspects that look like the plainest planted faults tell how many real faults there are.
    as_plain = np.count_nonzero(logit[~is_planted] >= np.quantile(logit[is_planted], 1 - _PLAINEST))
    faults = min(as_plain / _PLAINEST + 1, len(real))
    share = np.exp(logit[~is_planted]) * faults / len(planted)
    # An estimated share can exceed 1. Both formulas bring it below their limit and keep the order.
    scores: Floats = np.tanh(share)
    if kind == "no_object":
        scores = _HIGHEST_NO_OBJECT_SCORE * share / (1 + share)
    # One or two plain cases may be a detector's rare mistakes. Many make each of them more credible.
    return scores * (as_plain + 2) / (as_plain + 4)


def _logistic_regression(features: Floats, outcome: Flags) -> Floats:
    """The fitted log odds of each row's outcome. A ridge penalty keeps a fit on few rows moderate."""
    features = np.column_stack([features - features.mean(axis=0), np.ones(len(features))])
    ridge = np.append(np.ones(features.shape[1] - 1), 0.01)
    weights, logit = np.zeros(len(ridge)), np.zeros(len(features))
    for _ in range(_NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-logit))
        gradient = np.einsum("ij,i", features, outcome - chance) - ridge * weights
        weighted = features * (chance * (1 - chance))[:, None]
        hessian = np.diag(ridge) + sum(weighted[rows].T @ features[rows] for rows in blocks(len(features), _ROWS))
        weights += np.linalg.solve(hessian, gradient)
        logit = np.einsum("ij,j", features, weights).clip(-30, 30)
    return logit
