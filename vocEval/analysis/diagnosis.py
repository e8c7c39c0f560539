"""Why is the score so low? Each explanation is tested by undoing it on a sample and scoring again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, blocks
from vocEval.core.evaluation import Evaluation
from vocEval.core.geometry.upright import from_continuous, to_corners
from vocEval.core.matching import find_targets
from vocEval.core.ranking import rank
from vocEval.core.scores import Scores
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import some

_SUSPECT = 0.6  # area mAP below which the explanations are tested
_NEAR_ZERO = 0.02
_SAMPLE_IMAGES = 400
_SAMPLE_BOXES = 8000
_DISPLAY_THRESHOLD = 0.25  # the default of Ultralytics' and darknet's predict commands

_Fetch = Callable[[Flags], Detections]
_Guess = tuple[str, Floats, Ints]  # the cause, and the boxes and labels with it undone


class Coverage(NamedTuple):
    """The little that must be known about all the detections."""

    seen: Flags  # the images with a detection
    lowest: float  # score


def coverage(truth: GroundTruth, detections: Detections) -> Coverage:
    """One pass over the detections."""
    seen = np.zeros(len(truth.image_ids), bool)
    for block in blocks(len(detections)):
        seen.put(detections.image[block], True)
    return Coverage(seen, float(detections.score.min(initial=np.inf)))


def sample_images(seen: Coverage) -> Flags:
    """The images on which explanations are tested."""
    candidates = np.flatnonzero(seen.seen)
    chosen = np.zeros(len(seen.seen), bool)
    chosen[candidates[:: len(candidates) // _SAMPLE_IMAGES + 1]] = True
    return chosen


def in_images(detections: Detections, images: Flags) -> Detections:
    """The detections in the chosen images."""
    return detections.select(np.concatenate([images.take(detections.image[b]) for b in blocks(len(detections))]))


def cut_short(scores: Scores, seen: Coverage) -> str | None:
    """A note if low scores seem to have been thrown away."""
    assignment = scores.assignment
    if (
        seen.lowest < _DISPLAY_THRESHOLD
        or assignment.bounds[-1] < 10
        or len(assignment.tp_index) == scores.objects.sum()
    ):
        return None
    return (
        f"No score is below {_DISPLAY_THRESHOLD} (the lowest is {seen.lowest:.3g}): a display threshold seems to have "
        "cut the curves short, which lowers AP. For scoring, keep detections down to about 0.001."
    )


def wrong_split(truth: GroundTruth, seen: Coverage, sets: Callable[[], Mapping[str, Sequence[str]]]) -> str | None:
    """A warning if the detector seems to have run on only a part of the images."""
    covered, total = int(seen.seen.sum()), len(truth.image_ids)
    unseen = ~seen.seen[truth.image]
    if not covered or covered > 0.75 * total or unseen.sum() < max(0.25 * len(truth), 3):
        return None
    detected = {truth.image_ids[image] for image in np.flatnonzero(seen.seen).tolist()}
    fitting = {name: len(ids) for name, ids in sets().items() if len(ids) < total and detected.issubset(ids)}
    start = (
        f"Only {covered:,} of the {total:,} images have detections, so the split is likely wrong and the score too low."
    )
    if fitting:
        name = min(fitting, key=fitting.__getitem__)
        return f"{start} They fit the image set {name!r} ({fitting[name]:,} images): pass --split {name}."
    if truth.meta.split is None and covered <= total / 2:
        return f"{start} Pass --split with the list of images that the detector ran on."
    return None


def low_score(truth: GroundTruth, scores: Scores, seen: Coverage, fetch: _Fetch) -> str | None:
    """The likely cause of a suspiciously low score, or word that none was found for one near zero."""
    if not scores.assignment.bounds[-1]:
        return "There are no detections at all, so every class scores 0."
    cause = likely_cause(truth, scores, seen, fetch) if _measure(scores) < _SUSPECT else None
    if cause is None and scores.map_area < _NEAR_ZERO and scores.iou <= 0.5 and len(truth) >= 20:
        return (
            "The score is near zero, and it is not for scaled boxes, swapped axes, sizes in place of corners or "
            "shifted class ids. Check that the results belong to these images; `voceval report` draws them."
        )
    return cause


def cause_in_memory(result: Evaluation, below: float = _SUSPECT) -> str | None:
    """`likely_cause` of a result whose area mAP, over the classes with detections, is `below` that."""
    if _measure(result) >= below:
        return None
    truth, detections = result.truth, result.detections
    return likely_cause(truth, result, coverage(truth, detections), lambda images: in_images(detections, images))


def likely_cause(truth: GroundTruth, scores: Scores, seen: Coverage, fetch: _Fetch) -> str | None:
    """The mistake whose undoing raises the score most, if it raises it by much."""
    chosen = sample_images(seen)
    objects, found = truth.select(chosen[truth.image]), fetch(chosen)
    if not len(objects) or not len(found):
        return None
    found = found.select(rank(found.score)[0][: min(_SAMPLE_BOXES, 100 + 10 * len(objects))])
    settings = scores.settings._replace(iou=min(scores.iou, 0.5))

    def score_with(box: Floats, label: Ints) -> float:
        changed = found.with_boxes(np.nan_to_num(np.ascontiguousarray(box)))
        changed.label = label
        return _measure(Evaluation(objects, changed, settings))

    before = score_with(found.box, found.label)
    if before >= _SUSPECT:
        return None
    with np.errstate(all="ignore"):
        guesses = [*_layouts(found), *_scales(objects, found), *_labels(objects, found)]
    after = [score_with(box, label) for _, box, label in guesses]
    best = next(number for number, value in enumerate(after) if value >= max(after) - 0.01)  # the simplest
    if after[best] - before < max(0.05, 0.3 * before):
        return None
    return (
        f"Likely cause of the low score: {guesses[best][0]} On a sample, undoing that raises the area mAP from "
        f"{before:.2f} to {after[best]:.2f}. The score shown is for the input as it is."
    )


def _measure(scores: Scores) -> float:
    """Area mAP over the classes with detections, so that a missing file is not mistaken for a bad one."""
    aps = scores.aps.ap_area[(np.diff(scores.assignment.bounds) > 0) & (scores.objects > 0)]
    return float(aps.mean()) if len(aps) else 0.0


def _layouts(found: Detections) -> Iterator[_Guess]:
    box = found.box
    sizes = np.hstack([box[:, :2], box[:, 2:] - box[:, :2] + 1])
    for cause, undone in (
        (
            "the boxes are `x y w h`, with width and height in place of corners (--detection-format xywh).",
            to_corners(box, "xywh"),
        ),
        (
            "the boxes are centres with a width and height, not corners (--detection-format cxcywh).",
            to_corners(box, "cxcywh"),
        ),
        ("the boxes are corners, but were read as `x y w h` (--detection-format xyxy).", sizes),
        (
            "the boxes are centres, but were read as `x y w h` (--detection-format cxcywh).",
            from_continuous(sizes, "cxcywh") - 1,
        ),
        ("the x and y axes are swapped: the boxes are `y1 x1 y2 x2`.", box[:, [1, 0, 3, 2]]),
        ("the corners are in the order `x1 x2 y1 y2`.", box[:, [0, 2, 1, 3]]),
    ):
        yield cause, undone, found.label


def _scales(truth: GroundTruth, found: Detections) -> Iterator[_Guess]:
    """Sizes are estimated from how far the objects and as many of the best detections reach in each image."""
    images = len(truth.image_ids)
    order, bounds = rank(found.score, found.image, images)
    image = found.image[order]
    best = order[np.arange(len(order)) - bounds[image] < np.bincount(truth.image, minlength=images)[image]]
    reach = np.zeros((2, images, 2))
    np.maximum.at(reach[0], truth.image, truth.box[:, 2:])
    np.maximum.at(reach[1], found.image[best], found.box[best, 2:])
    usable = (reach > 0).all(axis=(0, 2))
    if not usable.any():
        return
    factor = reach[1, usable] / reach[0, usable]
    x, y = np.median(factor, axis=0)
    scaled = f"the boxes are scaled, by about {x:.2f} in x and {y:.2f} in y; scale them back to the image's own size."

    sized = (truth.image_size[usable] > 0).all(axis=1)
    if sized.any():
        size, factor = truth.image_size[usable][sized], factor[sized]
        own = np.where(truth.image_size > 0, truth.image_size, 1)[found.image]
        width, height = map(_input_side, np.median(factor * size, axis=0))
        cause = "the boxes are scaled to the network's input size, about {}; scale them back to each image's own size."
        yield (cause.format(f"{width:.0f} x {height:.0f}"), found.box * np.tile(own / (width, height), 2), found.label)

        side = _input_side(np.median((factor * size)[np.arange(len(size)), size.argmax(axis=1)]))
        zoom = side / own.max(axis=1, keepdims=True)
        yield cause.format(f"{side:.0f} on the longer side"), found.box / zoom, found.label
        padding = np.tile((side - own * zoom) / 2, 2)
        yield cause.format(f"{side:.0f} with letterbox padding"), (found.box - padding) / zoom, found.label

        side = np.median(factor.mean(axis=1) * size.min(axis=1))
        zoom = side / own.min(axis=1, keepdims=True)
        yield cause.format(f"{side:.0f} on the shorter side"), found.box / zoom, found.label
    yield scaled, found.box / (x, y, x, y), found.label


def _input_side(estimate: float) -> float:
    """Networks' inputs are multiples of 32."""
    rounded = 32 * np.round(estimate / 32)
    return float(rounded if abs(rounded - estimate) < 0.025 * estimate else estimate)


def _labels(truth: GroundTruth, found: Detections) -> Iterator[_Guess]:
    classes = len(truth.class_names)
    for shift, word in ((1, "high"), (-1, "low")) if classes > 1 else ():
        cause = f"the class ids are shifted, off by one: each is one too {word} (see --classes and --first-class-id)."
        yield cause, found.box, (found.label - shift) % classes

    # Any other order of the classes: let each class stand for the one that its best boxes lie on.
    best = np.arange(min(len(found), len(truth)))
    place, target, _ = find_targets(truth, found, best, 0.5, by_class=False)
    pairs = found.label[place].astype(np.int64) * classes + truth.label[target]
    pairs, votes = np.unique(pairs, return_counts=True)
    meant = np.arange(classes)
    for pair in pairs[np.argsort(votes, kind="stable")][np.sort(votes) >= 3].tolist():
        meant[pair // classes] = pair % classes
    moved = [f"{truth.class_names[a]!r} lies on {truth.class_names[b]!r}" for a, b in enumerate(meant) if a != b]
    if moved:
        cause = f"the class ids are in another order ({some(moved, 3)}); see --classes and --first-class-id."
        yield cause, found.box, meant[found.label]
