"""`verdicts.csv`, the table of every box with its outcome."""

from pathlib import Path

import numpy as np

from vocEval.analysis.error_kinds import Outcome
from vocEval.analysis.explanation import Explanation
from vocEval.output.tables import ColumnValues, write_table
from vocEval.parsing.categorical import Categorical

_CORNERS = tuple(f"corner{number}_{axis}" for number in (1, 2, 3, 4) for axis in "xy")


def write_outcomes(answers: Explanation, path: Path) -> None:
    """Write a row for every detection and object. `partner` is the `row` of the other side's box that explains it."""
    truth, detections, errors = answers.result.truth, answers.result.detections, answers.errors
    names = list(truth.class_names)
    columns: dict[str, ColumnValues] = {
        "type": Categorical(["detection", "object"], np.repeat([0, 1], [len(detections), len(truth)])),
        "row": np.concatenate([np.arange(len(detections)), np.arange(len(truth))]),
        "image": Categorical(list(truth.image_ids), np.concatenate([detections.image, truth.image])),
        "class": Categorical(names, np.concatenate([detections.label, truth.label])),
        "score": np.concatenate([detections.score, np.full(len(truth), np.nan)]),
    }
    columns.update(zip(("x1", "y1", "x2", "y2"), np.concatenate([detections.box, truth.box]).T, strict=True))
    if detections.corners is not None and truth.corners is not None:
        columns.update(zip(_CORNERS, np.concatenate([detections.corners, truth.corners]).T, strict=True))

    # A partner of -1 is none. As an index, it picks the value that is appended for it.
    partner_label = [np.append(truth.label, -1)[errors.gt_index], np.append(detections.label, -1)[errors.det_index]]
    det_iou = np.where(errors.gt_index < 0, np.nan, errors.iou)
    outcomes = np.concatenate([errors.det_outcome, errors.gt_outcome])
    columns["verdict"] = Categorical([outcome.name for outcome in Outcome], outcomes)
    columns["partner"] = np.concatenate([errors.gt_index, errors.det_index])
    columns["partner_class"] = Categorical(names, np.concatenate(partner_label))
    columns["iou"] = np.concatenate([det_iou, np.append(det_iou, np.nan)[errors.det_index]])
    write_table(path, columns)
