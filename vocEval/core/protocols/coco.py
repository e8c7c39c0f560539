"""COCO's rule for boxes and its twelve numbers, as pycocotools computes them."""

from functools import partial

import numpy as np

from vocEval.core.ap import Envelope, ends_of_runs
from vocEval.core.arrays import Flags, Floats, Ints, in_threads, offsets, ratio
from vocEval.core.details import MatchDetails
from vocEval.core.matchers import coco_matcher
from vocEval.core.protocol import TEN_THRESHOLDS, Protocol
from vocEval.core.ranking import rank_in_group
from vocEval.core.settings import object_area, outside

MEANINGS = {
    "AP": "mean over IoU 0.5:0.95",
    "AP50": "at IoU 0.5",
    "AP75": "at IoU 0.75",
    "APs": "small objects, up to 32 x 32 pixels",
    "APm": "medium objects",
    "APl": "large objects, from 96 x 96 pixels",
    "AR1": "recall with 1 detection for each image and class, mean over IoU 0.5:0.95",
    "AR10": "with 10 detections",
    "AR100": "with 100 detections",
    "ARs": "small objects",
    "ARm": "medium objects",
    "ARl": "large objects",
}

# The ranges of area include both ends, so an object of exactly 32 x 32 is both small and medium.
SIZES = {"s": (0, 32**2), "m": (32**2, 96**2), "l": (96**2, 1e10)}

_WORTH_THREADS = 150_000  # On fewer detections, threads mostly wait for each other.

# pycocotools takes its thresholds from `linspace`, whose 0.9 is 0.8999999999999999.
_CUTOFFS = dict(zip(TEN_THRESHOLDS, np.linspace(0.5, 0.95, 10).tolist(), strict=True))


def cutoff(threshold: float) -> float:
    """The number that pycocotools compares an IoU with."""
    return min(_CUTOFFS.get(threshold, threshold), 1 - 1e-10)


def twelve_numbers(details: MatchDetails) -> dict[str, Floats]:
    """Each class's value of COCO's twelve numbers, in their usual order."""
    ap = details.ap("101point")
    numbers = {"AP": ap.mean(axis=0), "AP50": ap[0], "AP75": ap[TEN_THRESHOLDS.index(0.75)]}
    areas = object_area(details.truth)
    tasks = [partial(_recalls_of_best, details), *(partial(_score_size, details, areas, size) for size in SIZES)]
    run_all = in_threads if len(details.order) > _WORTH_THREADS else map
    for more in run_all(lambda task: task(), tasks):
        numbers |= more
    return {name: numbers[name] for name in MEANINGS}


def _recalls_of_best(details: MatchDetails) -> dict[str, Floats]:
    """The recall of the best 1, 10 and 100 detections of each image and class, averaged over the thresholds."""
    truth = details.truth
    detections = details.detections
    det_index, gt_index, _ = details.pairs
    label = truth.label.take(gt_index)
    times_true = details.matched.sum(axis=0, dtype=np.int8)  # At so many thresholds a pair is a true positive.
    times_true[details.uncounted.take(gt_index)] = 0

    # Only the images and classes that have an object need their detections counted off.
    group = truth.group(detections.label, detections.image)
    with_objects = np.flatnonzero(np.isin(group, truth.group(truth.label, truth.image)).take(details.order))
    rank_in_image = np.zeros(len(detections), np.int32)
    rank_in_image[with_objects] = rank_in_group(group.take(details.order.take(with_objects)))
    rank = rank_in_image.take(det_index)

    objects = details.objects * len(details.matched)
    found = {most: np.bincount(label, np.where(rank < most, times_true, 0), len(objects)) for most in (1, 10, 100)}
    return {f"AR{most}": ratio(count, objects) for most, count in found.items()}


def _score_size(details: MatchDetails, object_areas: Floats, size: str) -> dict[str, Floats]:
    """AP and recall on one size. Objects of other sizes are ignored, and so are stray detections of other sizes."""
    truth = details.truth
    thresholds = len(details.assignments)
    classes = len(details.objects)
    if not truth.in_pixels:
        return dict.fromkeys((f"AP{size}", f"AR{size}"), np.full(classes, np.nan))
    uncounted = details.uncounted | outside(object_areas, SIZES[size])
    inside = ~outside(details.detection_area, SIZES[size]).take(details.order)
    inside[details.over_cap] = False

    curve, tp, fp = _points(details, uncounted, inside)
    objects = np.tile(np.bincount(truth.label, ~uncounted, classes), thresholds)
    found = np.zeros(len(objects), tp.dtype)
    np.maximum.at(found, curve, tp)
    recall = ratio(found, objects)
    ap = Envelope(curve, tp, tp / (tp + fp), objects).ap("101point", details.settings.protocol.coco_levels)
    return {
        f"AP{size}": ap.reshape(thresholds, classes).mean(axis=0),
        f"AR{size}": recall.reshape(thresholds, classes).mean(axis=0),
    }


def _points(details: MatchDetails, uncounted: Flags, inside: Flags) -> tuple[Ints, Ints, Ints]:
    """The curve, and the true and false positives so far, where a run of true positives ends.

    The false positives are the ranked detections that are `inside` the size range, less those that matched.
    """
    det_index, gt_index, _ = details.pairs
    is_counted, is_inside = ~uncounted.take(gt_index), inside.take(det_index)
    matched = details.matched_if(uncounted)
    pair = np.flatnonzero((is_counted | is_inside) & matched.any(axis=0))  # The others change no count.
    matched = matched.take(pair, axis=1)
    det_index = det_index.take(pair)

    # The thresholds' rows lie end to end, and each class of each row is a curve. The counts run on across curves.
    class_start = det_index.searchsorted(details.bounds[:-1])
    curve_start = (np.arange(len(matched))[:, None] * len(pair) + class_start).ravel()
    inside_before = offsets(inside)
    matched_before = offsets((matched & is_inside.take(pair)).ravel())
    false_before_curve = np.tile(inside_before.take(details.bounds[:-1]), len(matched)) - matched_before[curve_start]
    false_so_far = inside_before.take(det_index + 1) - matched_before[1:].reshape(matched.shape)

    true = np.flatnonzero(matched & is_counted.take(pair))
    true_before_curve = true.searchsorted(curve_start)
    fp = false_so_far.take(true)
    ends, curve = ends_of_runs(fp, np.append(true_before_curve, len(true)))
    return curve, ends + 1 - true_before_curve.take(curve), fp.take(ends) - false_before_curve.take(curve)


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
    meanings=tuple(MEANINGS.values()),
)
