"""COCO's rule for boxes and its twelve numbers, as pycocotools computes them."""

import numpy as np

from vocEval.core.ap import Envelope
from vocEval.core.arrays import Flags, Floats, cumsum_in_runs, offsets, ratio
from vocEval.core.details import MatchDetails
from vocEval.core.geometry.shapes import area
from vocEval.core.matchers import coco_matcher
from vocEval.core.protocol import TEN_THRESHOLDS, Protocol
from vocEval.core.settings import object_area, outside

# The ranges of area include both ends, so an object of exactly 32 x 32 is both small and medium.
SIZES = {"s": (0, 32**2), "m": (32**2, 96**2), "l": (96**2, 1e10)}

# pycocotools takes its thresholds from `linspace`, whose 0.9 is 0.8999999999999999.
_CUTOFFS = dict(zip(TEN_THRESHOLDS, np.linspace(0.5, 0.95, 10).tolist(), strict=True))


def cutoff(threshold: float) -> float:
    """The number that pycocotools compares an IoU with."""
    return min(_CUTOFFS.get(threshold, threshold), 1 - 1e-10)


def twelve_numbers(details: MatchDetails) -> dict[str, Floats]:
    """Each class's value of COCO's twelve numbers, in their usual order."""
    ap = details.ap("101point")
    precisions = {"AP": ap.mean(axis=0), "AP50": ap[0], "AP75": ap[TEN_THRESHOLDS.index(0.75)]}
    recalls = {f"AR{most}": _recall_of_best(details, most) for most in (1, 10, 100)}
    for size, (size_ap, size_recall) in _by_size(details).items():
        precisions[f"AP{size}"], recalls[f"AR{size}"] = size_ap, size_recall
    return precisions | recalls


def _recall_of_best(details: MatchDetails, most: int) -> Floats:
    """The recall, averaged over the thresholds, of the `most` best detections of each image and class."""
    found = np.concatenate([one.gt_index[details.rank_in_image[one.tp_index] < most] for one in details.assignments])
    count = np.bincount(details.truth.label.take(found), minlength=len(details.objects))
    return ratio(count, details.objects * len(details.assignments))


def _by_size(details: MatchDetails) -> dict[str, tuple[Floats, Floats]]:
    """AP and recall for each size. Objects of other sizes are ignored, and so are stray detections of other sizes."""
    if not details.truth.in_pixels:
        unknown = np.full(len(details.objects), np.nan)
        return dict.fromkeys(SIZES, (unknown, unknown))
    truth_area, detection_area = object_area(details.truth), area(details.detections).take(details.order)
    by_size = {}
    for size, limits in SIZES.items():
        uncounted = details.uncounted | outside(truth_area, limits)
        inside = ~outside(detection_area, limits)
        inside[details.over_cap] = False
        by_size[size] = _score_size(details, uncounted, inside)
    return by_size


def _score_size(details: MatchDetails, uncounted: Flags, inside: Flags) -> tuple[Floats, Floats]:
    """AP and recall if only the ranked detections that are `inside` can be false positives."""
    pairs, label = details.pairs, details.truth.label
    thresholds, classes = len(details.assignments), len(details.objects)
    threshold, pair = np.divmod(np.flatnonzero(details.matched_if(uncounted)), max(len(pairs.iou), 1))
    det_index, gt_index = pairs.det_index.take(pair), pairs.gt_index.take(pair)
    curve = threshold * classes + label.take(gt_index)

    # The false positives before a match are the detections inside the range, less those that matched.
    true = np.flatnonzero(~uncounted.take(gt_index))
    matched_inside = cumsum_in_runs(inside.take(det_index), curve).take(true)
    det_index, gt_index, curve = det_index.take(true), gt_index.take(true), curve.take(true)
    inside_before = offsets(inside)
    fp = inside_before.take(det_index + 1) - inside_before.take(details.bounds).take(label.take(gt_index))
    fp -= matched_inside
    tp = cumsum_in_runs(np.ones(len(curve), bool), curve)

    objects = np.tile(np.bincount(label[~uncounted], minlength=classes), thresholds)
    ap = Envelope(curve, tp, tp / (tp + fp), objects).ap("101point", details.settings.protocol.coco_levels)
    recall = ratio(np.bincount(curve, minlength=len(objects)), objects)
    return ap.reshape(thresholds, classes).mean(axis=0), recall.reshape(thresholds, classes).mean(axis=0)


PROTOCOL = Protocol(
    "coco",
    metric="101point",
    thresholds=TEN_THRESHOLDS,
    cutoff=cutoff,
    continuous=True,
    difficult="crowd",
    matcher=coco_matcher,
    max_detections=100,
    ties_by_image=True,
    area_range=(0, 1e10),
    named_metrics=twelve_numbers,
)
