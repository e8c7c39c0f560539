"""COCO's rule for boxes and its twelve numbers, as pycocotools computes them."""

from functools import partial

import numpy as np

from vocEval.core.ap import Envelope
from vocEval.core.arrays import Flags, Floats, Ints, cumsum_in_runs, in_threads, ratio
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
    classes = len(details.objects)
    tp_index = np.concatenate([one.tp_index for one in details.assignments])
    label = truth.label.take(np.concatenate([one.gt_index for one in details.assignments]))

    # Only the images and classes that have an object need their detections counted off.
    group = truth.group(detections.label, detections.image)
    det_index = np.flatnonzero(np.isin(group, truth.group(truth.label, truth.image)).take(details.order))
    rank_in_image = np.zeros(len(detections), np.int32)
    rank_in_image[det_index] = rank_in_group(group.take(details.order.take(det_index)))
    tp_rank = rank_in_image.take(tp_index)

    objects = details.objects * len(details.assignments)
    found = np.bincount(label, minlength=classes)
    lost = {most: np.bincount(label.compress(tp_rank >= most), minlength=classes) for most in (1, 10, 100)}
    return {f"AR{most}": ratio(found - count, objects) for most, count in lost.items()}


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
    objects = np.tile(np.bincount(truth.label[~uncounted], minlength=classes), thresholds)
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
    pair = np.flatnonzero(~uncounted.take(gt_index) | inside.take(det_index))  # The others change no count.
    matched = details.matched_if(uncounted).take(pair, axis=1)
    det_index, gt_index = det_index.take(pair), gt_index.take(pair)
    label = details.truth.label.take(gt_index)
    inside_index = np.flatnonzero(inside)
    inside_before_class = inside_index.searchsorted(details.bounds)
    inside_so_far = inside_index.searchsorted(det_index, "right") - inside_before_class.take(label)

    threshold = np.repeat(np.arange(len(matched)), [np.count_nonzero(row) for row in matched])
    match = np.flatnonzero(matched) - threshold * len(pair)
    curve = threshold * len(details.objects) + label.take(match)
    fp = inside_so_far.take(match) - cumsum_in_runs(inside.take(det_index).take(match), curve)
    true = np.flatnonzero(~uncounted.take(gt_index).take(match))
    curve = curve.take(true)
    fp = fp.take(true)

    # Precision only climbs until the next false positive, so the last point before it is enough.
    is_end = np.ones(len(curve), bool)
    is_end[:-1] = (fp[1:] != fp[:-1]) | (curve[1:] != curve[:-1])
    ends = np.flatnonzero(is_end)
    curve_start = curve.searchsorted(np.arange(len(matched) * len(details.objects)))
    curve = curve.take(ends)
    return curve, ends + 1 - curve_start.take(curve), fp.take(ends)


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
