"""`eval_detection_voc`, in place of ChainerCV's and of its copy in simple-faster-rcnn."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vocEval.core import checks
from vocEval.core.arrays import Flags, Ints
from vocEval.core.evaluation import Evaluation
from vocEval.core.settings import make_settings
from vocEval.core.tables import Detections, GroundTruth
from vocEval.dropin.per_image import array_of_rows, check_lengths, join
from vocEval.errors import InputError

_MOST_CLASSES = 1_000_000


def eval_detection_voc(
    pred_bboxes: Iterable[ArrayLike],
    pred_labels: Iterable[ArrayLike],
    pred_scores: Iterable[ArrayLike],
    gt_bboxes: Iterable[ArrayLike],
    gt_labels: Iterable[ArrayLike],
    gt_difficults: Iterable[ArrayLike | None] | None = None,
    iou_thresh: float = 0.5,
    use_07_metric: bool = False,
) -> dict[str, Any]:
    """Score detections as ChainerCV does. The first six arguments have one array for each image.

    Args:
        pred_bboxes: Each of shape (n, 4), `(y1, x1, y2, x2)` in pixels, both ends included.
        pred_labels: Each of shape (n,), class numbers from 0.
        pred_scores: Each of shape (n,).
        gt_bboxes: Each of shape (m, 4), as `pred_bboxes`.
        gt_labels: Each of shape (m,).
        gt_difficults: Each of shape (m,), or None. Difficult objects need not be found.
        iou_thresh: The overlap that a match needs.
        use_07_metric: Give the 11-point AP instead of the area AP.

    Returns:
        A dict. `ap` has an AP for each class number up to the largest, which is `nan` for a class without
        a countable object. `map` is the mean of the others.

    Examples:
        >>> scores = eval_detection_voc([[[1, 1, 9, 10]]], [[1]], [[0.9]], [[[1, 1, 10, 10]]], [[1]])
        >>> scores["ap"].tolist(), float(scores["map"])
        ([nan, 1.0], 1.0)
    """
    metric = "11point" if use_07_metric else "area"
    settings = make_settings(checks.fraction("iou_thresh", iou_thresh), "chainercv", False, metric)
    # The arguments may be branches of one iterator, as in ChainerCV's evaluator, so each is read only once.
    det_box, det_counts = join(pred_bboxes, 4, "pred_bboxes[{}]".format)
    det_label, label_counts = join(pred_labels, None, "pred_labels[{}]".format)
    score, score_counts = join(pred_scores, None, "pred_scores[{}]".format)
    check_lengths({"pred_bboxes": det_counts, "pred_labels": label_counts, "pred_scores": score_counts})

    gt_box, gt_counts = join(gt_bboxes, 4, "gt_bboxes[{}]".format)
    gt_label, label_counts = join(gt_labels, None, "gt_labels[{}]".format)
    check_lengths({"gt_bboxes": gt_counts, "gt_labels": label_counts})
    difficult = None if gt_difficults is None else _difficult(list(gt_difficults), gt_counts)
    if len(det_counts) != len(gt_counts):
        raise InputError(
            f"pred_bboxes has {len(det_counts):,} images and gt_bboxes has {len(gt_counts):,}; they must agree"
        )

    det_label = checks.indices("pred_labels", det_label, None)
    gt_label = checks.indices("gt_labels", gt_label, None)
    classes = int(max(det_label.max(initial=0), gt_label.max(initial=0))) + 1
    if classes > _MOST_CLASSES:
        raise InputError(f"labels must be below {_MOST_CLASSES:,}; got {classes - 1:,}. Number the classes from 0.")

    # IoU is the same whichever axis comes first, so the corners stay in ChainerCV's order.
    truth = GroundTruth(range(len(gt_counts)), range(classes), array_of_rows(gt_counts), gt_label, gt_box, difficult)
    result = Evaluation(truth, Detections(array_of_rows(det_counts), det_label, det_box, score), settings)
    return {"ap": result.class_ap, "map": np.float64(result.map)}


def _difficult(flags: list[ArrayLike | None], gt_counts: Ints) -> Flags:
    """Each object's flag. An image with None in place of its flags has no difficult object."""
    if len(flags) != len(gt_counts):
        raise InputError(
            f"gt_bboxes has {len(gt_counts):,} images and gt_difficults has {len(flags):,}; they must agree"
        )
    filled = (np.zeros(count, bool) if one is None else one for one, count in zip(flags, gt_counts, strict=True))
    difficult, counts = join(filled, None, "gt_difficults[{}]".format)
    check_lengths({"gt_bboxes": gt_counts, "gt_difficults": counts})
    return checks.flags("gt_difficults", difficult, None)
