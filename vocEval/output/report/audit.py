"""The findings of `voceval audit`, as the page shows them."""

from typing import NamedTuple

import numpy as np

from vocEval.analysis.audit import Box, audit
from vocEval.analysis.bootstrap import Comparison
from vocEval.output.audit import CAVEAT, KIND_WORDS
from vocEval.output.report.boxes import plane_boxes
from vocEval.output.text import Record
from vocEval.output.words import Words

_MOST_FAULTS = 1000
_MOST_EVIDENCE = 3  # detectors that a tile names


class AuditCard(NamedTuple):
    """The card of label faults. Its text is translated."""

    first: list[Record]  # the most likely, as static/audit.js draws them
    total: int
    kinds: dict[str, str]  # the name of each kind
    caveat: str
    warnings: list[str]


def audit_card(comparison: Comparison, words: Words) -> AuditCard:
    """The likely faults in the labels, going by all the detectors."""
    truth = comparison.models[0].result.truth
    result = audit(truth, {model.name: model.result.detections for model in comparison.models})
    images = {name: number for number, name in enumerate(truth.image_ids)}
    kinds = {kind: words(name) for kind, name in KIND_WORDS.items()}
    first = [
        {
            "image": images[finding.image],
            "kind": finding.kind,
            "kindName": kinds[finding.kind],
            "score": round(finding.score, 4),
            "label": _box(finding.label),
            "proposal": _box(finding.proposal),
            "evidenceCount": len(finding.evidence),
            "evidence": [
                {"detector": one.detector, "name": one.class_name, "score": one.score}
                for one in finding.evidence[:_MOST_EVIDENCE]
            ],
        }
        for finding in result.top(_MOST_FAULTS)
    ]
    return AuditCard(first, len(result), kinds, words(CAVEAT), [words.message(one) for one in result.warnings])


def _box(box: Box | None) -> Record | None:
    if box is None:
        return None
    drawn = plane_boxes(np.array(box.box), None if box.corners is None else np.array(box.corners))
    return {"name": box.class_name, "box": drawn.round(2).tolist()}
