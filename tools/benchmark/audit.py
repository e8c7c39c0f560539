"""How well and how fast `audit` finds faults in the labels, beside cleanlab."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

import vocEval
from tools.benchmark.inputs import Inputs
from tools.benchmark.timing import Row, Rows, duration, race
from vocEval import Detections, GroundTruth
from vocEval.core.arrays import Flags, Floats

_DETECTORS = ("yolov2-epoch150", "ncnn", "ssd-pickle")
_FAULTS = 150


def audit(inputs: Inputs) -> Rows:
    """Of VOC2007's objects that are not difficult, 150 are deleted, 150 get another class, and 150 are shifted along
    both axes by 20% to 35% of their size. The images are ranked by their most suspect finding, and the figure is the
    average precision of that ranking. Faults that VOC2007 already had count against it. Both sides start from arrays.
    With one detector the target is 0.6, twice cleanlab's `get_label_quality_scores`, and a twentieth of its time.
    """
    truth, faulty = with_faults(inputs.truth)
    found = {name: inputs.real(name)[1] for name in _DETECTORS}
    yield ["results", "vocEval", "cleanlab", "ratio", "target", "met"]
    for name, detections in found.items():
        yield partial(_one_detector, name, truth, detections, faulty)
    yield partial(_all_detectors, truth, list(found.values()), faulty)


def with_faults(truth: GroundTruth) -> tuple[GroundTruth, Flags]:
    """The labels with faults, and which images have one."""
    random = np.random.default_rng(2007)
    chosen = random.choice(np.flatnonzero(~truth.difficult), (3, _FAULTS), replace=False)
    deleted, relabelled, shifted = chosen
    label, box, classes = truth.label.copy(), truth.box.copy(), len(truth.class_names)
    label[relabelled] = (label[relabelled] + random.integers(1, classes, _FAULTS)) % classes
    share = random.uniform(0.2, 0.35, (_FAULTS, 2)) * random.choice([-1, 1], (_FAULTS, 2))
    box[shifted] += np.tile(share * (box[shifted, 2:] - box[shifted, :2] + 1), 2)
    changed = GroundTruth(truth.image_ids, truth.class_names, truth.image, label, box, truth.difficult)
    faulty = np.isin(np.arange(len(truth.image_ids)), truth.image[chosen])
    return changed.select(np.delete(np.arange(len(truth)), deleted)), faulty


def _one_detector(name: str, truth: GroundTruth, found: Detections, faulty: Flags) -> Row:
    from cleanlab.object_detection.rank import get_label_quality_scores

    peer = partial(get_label_quality_scores, *_for_cleanlab(truth, found), verbose=False)
    theirs = race({"cleanlab": peer}, rounds=1, warm_up=False)["cleanlab"]
    ours = race({"vocEval": lambda: vocEval.audit(truth, found).image_scores}, rounds=3)["vocEval"]
    our_ap, their_ap = _average_precision(ours.answer, faulty), _average_precision(-theirs.answer, faulty)
    speed = theirs.seconds / ours.seconds
    met = our_ap >= 0.6 and our_ap >= 2 * their_ap and speed >= 20
    return [
        f"`{name}`",
        f"AP {our_ap:.3f} in {duration(ours.seconds)}",
        f"AP {their_ap:.3f} in {duration(theirs.seconds)}",
        f"{our_ap / their_ap:.1f}x the AP, {speed:.0f}x as fast",
        "AP 0.6, 2x, 20x",
        "yes" if met else "**no**",
    ]


def _all_detectors(truth: GroundTruth, found: Sequence[Detections], faulty: Flags) -> Row:
    ours = race({"vocEval": lambda: vocEval.audit(truth, found).image_scores}, rounds=3)["vocEval"]
    ap = _average_precision(ours.answer, faulty)
    return ["all three", f"AP {ap:.3f} in {duration(ours.seconds)}", "", "", "AP 0.7", "yes" if ap >= 0.7 else "**no**"]


def _average_precision(score: Floats, faulty: Flags) -> float:
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(faulty, score))


def _for_cleanlab(truth: GroundTruth, found: Detections) -> tuple[list[Any], list[Any]]:
    """A dict of labels for each image, and for each image an array of detections for each class."""
    labels, predictions = [], []
    rows = np.column_stack([found.box, found.score])
    for image in range(len(truth.image_ids)):
        objects, own = truth.image == image, np.flatnonzero(found.image == image)
        labels.append({"bboxes": truth.box[objects], "labels": truth.label[objects]})
        predictions.append([rows[own[found.label[own] == label]] for label in range(len(truth.class_names))])
    return labels, predictions
