"""The table of every box with its verdict."""

from pathlib import Path

import numpy as np

from vocEval.analysis.error_kinds import Verdict
from vocEval.analysis.explanation import Explanation
from vocEval.output.tables import write_table
from vocEval.parsing.categorical import Categorical


def write_verdicts(explanation: Explanation, path: Path) -> None:
    """Write a row for every detection and object. `partner` is the `row` of the other side's box that explains it."""
    truth, found, errors = explanation.result.truth, explanation.result.detections, explanation.errors
    box, partner = np.concatenate([found.box, truth.box]), np.concatenate([errors.aim, errors.taken_by])
    other_class = [np.append(truth.label, -1)[errors.aim], np.append(found.label, -1)[errors.taken_by]]
    names = list(truth.class_names)
    write_table(
        path,
        {
            "type": Categorical(["detection", "object"], np.repeat([0, 1], [len(found), len(truth)])),
            "row": np.concatenate([np.arange(len(found)), np.arange(len(truth))]),
            "image": Categorical(list(truth.image_ids), np.concatenate([found.image, truth.image])),
            "class": Categorical(names, np.concatenate([found.label, truth.label])),
            "score": np.concatenate([found.score, np.full(len(truth), np.nan)]),
            **dict(zip(("x1", "y1", "x2", "y2"), box.T, strict=True)),
            "verdict": Categorical(
                [verdict.name for verdict in Verdict], np.concatenate([errors.verdict, errors.fate])
            ),
            "partner": partner,
            "partner_class": Categorical(names, np.concatenate(other_class)),
            "iou": np.where(
                partner < 0, np.nan, np.append(errors.overlap, np.append(errors.overlap, 0)[errors.taken_by])
            ),
        },
    )
