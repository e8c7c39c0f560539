"""Non-maximum suppression, as py-faster-rcnn applies it before scoring."""

import numpy as np

from vocEval.core.arrays import run_starts
from vocEval.core.geometry.upright import as_columns, iou
from vocEval.core.ranking import rank
from vocEval.core.tables import Detections, GroundTruth


def suppress(truth: GroundTruth, detections: Detections, threshold: float = 0.3) -> Detections:
    """Drop each box whose IoU with a kept, higher-ranked box of its class and image is `threshold` or more.

    Every round keeps the best remaining box of every group at once. What is kept stays in row order.
    """
    rows, _ = rank(detections.score)
    group = truth.group(detections.label, detections.image)
    rows = rows[np.argsort(group[rows], kind="stable")]
    columns = as_columns(detections.box, np.arange(len(detections)))
    kept = np.zeros(len(detections), bool)
    while len(rows):
        starts = run_starts(group[rows])
        kept[rows[starts]] = True
        best = np.repeat(rows[starts], np.diff(starts, append=len(rows)))
        overlap = iou(columns.take(best, axis=1), columns.take(rows, axis=1))
        rows = rows[~(overlap >= threshold) & (rows != best)]
    return detections.select(kept)
