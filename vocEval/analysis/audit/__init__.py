"""Is the label wrong, not the detector? Rank the likely faults in the ground truth.

The detectors propose objects (`ensemble`). Each disagreement with the labels is a suspect (`suspects`). Faults
planted in a copy of the labels (`planting`) show which suspects look like faults (`suspicion`).
"""

from collections.abc import Mapping, Sequence

import numpy as np

from vocEval.analysis.audit.ensemble import Ensemble, make_detector
from vocEval.analysis.audit.findings import Audit, Box, Evidence, Finding, FindingColumns
from vocEval.analysis.audit.planting import match_proposals
from vocEval.analysis.audit.suspects import KINDS, Suspects, auditable, find_suspects
from vocEval.analysis.audit.suspicion import score_suspects
from vocEval.core.arrays import Floats, Ints
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import InputError, Notice

__all__ = ["LOWEST_SCORE", "Audit", "Box", "Evidence", "Finding", "audit"]

LOWEST_SCORE = 0.02  # A suspect that scores less is not a finding.
_ENOUGH_MATCHED = 50
_MOST_DISAGREEMENT = 0.3


def audit(truth: GroundTruth, detections: Detections | Sequence[Detections] | Mapping[str, Detections]) -> Audit:
    """Rank the likely faults in the labels: missing objects, wrong classes, badly drawn boxes and labels on nothing.

    Look at each picture before you change a label. Correcting test labels from one model's proposals favours
    that model. Difficult objects, crowds and classes that no detector has are not put in doubt.

    Args:
        truth: The labels. They are not changed.
        detections: One detector's results on the same images, or several in a list or by name. Detectors that
            were not trained on these images, and that differ from each other, find the most.

    Returns:
        The findings that score at least 0.02, most likely first, each with its evidence and a proposal. The
        same input always gives the same result.

    Examples:
        >>> images = range(100)
        >>> truth = GroundTruth(images, ["cat", "dog"], images, [1] + [0] * 99, [[1, 1, 50, 50]] * 100)
        >>> cats = Detections(images, [0] * 100, [[1, 1, 50, 48]] * 100, [0.9] * 100)
        >>> finding = audit(truth, cats).findings[0]
        >>> finding.image, finding.kind, finding.label.class_name, finding.proposal.class_name
        ('0', 'wrong_class', 'dog', 'cat')
    """
    named = _by_name(detections)
    ensemble = Ensemble([make_detector(truth, table) for table in named.values()])
    suspects = find_suspects(truth, ensemble)
    matched_gt = match_proposals(truth, ensemble)
    columns = _most_likely(suspects, score_suspects(truth, ensemble, suspects, matched_gt))
    return Audit(truth, named, ensemble, columns, _warnings(truth, ensemble, matched_gt))


def _warnings(truth: GroundTruth, ensemble: Ensemble, matched_gt: Ints) -> tuple[str, ...]:
    """The audit needs detectors that mostly agree with the labels. `matched_gt` is each proposal's label, or -1."""
    matched = int(np.count_nonzero(matched_gt >= 0))
    if matched < _ENOUGH_MATCHED:
        template = (
            "The detections match only {matched:,} of the labels. That is too few to learn what a fault looks like, "
            "so the audit's scores are rough and it may miss faults."
        )
        return (Notice("audit_few_labels", template, matched=matched),)
    half_of_labels = np.count_nonzero(auditable(truth, ensemble)) // 2 + 1
    surest = np.argsort(-ensemble.strength, kind="stable")[:half_of_labels]
    share = float(np.mean(matched_gt[surest] < 0))
    if share > _MOST_DISAGREEMENT:
        template = (
            "{share:.0%} of the surest detections match no label. Either very many labels are wrong, or the "
            "detectors are too weak to judge them and the audit's scores are too high. Look at a few findings."
        )
        return (Notice("audit_disagreement", template, share=share),)
    return ()


def _by_name(detections: object) -> dict[str, Detections]:
    if isinstance(detections, Mapping):
        named = {str(name): table for name, table in detections.items()}
    else:
        tables = detections if isinstance(detections, list | tuple) else [detections]
        named = {f"detector {number}": table for number, table in enumerate(tables, 1)}
    if not named:
        raise InputError("audit needs the results of at least one detector")
    return named


def _most_likely(suspects: Mapping[str, Suspects], scores: Mapping[str, Floats]) -> FindingColumns:
    """All kinds in one ranking. A label or a proposal appears once, with its most likely explanation."""
    columns = FindingColumns(
        np.repeat(np.arange(len(KINDS)), [len(scores[kind]) for kind in KINDS]),
        np.concatenate([scores[kind] for kind in KINDS]),
        np.concatenate([suspects[kind].gt_index for kind in KINDS]),
        np.concatenate([suspects[kind].proposal for kind in KINDS]),
    )
    order = np.argsort(-columns.score, kind="stable")
    order = order[columns.score[order] >= LOWEST_SCORE]
    kept = []
    labels: set[int] = set()
    proposals: set[int] = set()
    for row, gt_index, proposal in np.column_stack([order, columns.gt_index[order], columns.proposal[order]]).tolist():
        label_is_taken = gt_index >= 0 and gt_index in labels
        proposal_is_taken = proposal >= 0 and proposal in proposals
        if not label_is_taken and not proposal_is_taken:
            kept.append(row)
            labels.add(gt_index)
            proposals.add(proposal)
    return FindingColumns._make(column[kept] for column in columns)
