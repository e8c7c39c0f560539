"""Why is the score so low? Each common mistake is undone on a sample, which is then scored again."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Floats, Ints
from vocEval.core.evaluation import Evaluation
from vocEval.core.geometry.upright import from_continuous, to_corners
from vocEval.core.matching import find_targets
from vocEval.core.ranking import rank
from vocEval.core.scores import Scores
from vocEval.core.settings import make_settings
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import Notice, some

SUSPECT = 0.6  # The mistakes are tested only below this area mAP.
_SAMPLE_BOXES = 8000


class _Guess(NamedTuple):
    """A mistake, and the boxes and labels with it undone."""

    cause: Notice
    box: Floats
    label: Ints


def area_map_of_detected(scores: Scores) -> float:
    """The area mAP over the classes with detections, so that a missing file is not mistaken for a bad one."""
    details = scores.details
    aps = details.ap("area")[0][(np.diff(details.bounds) > 0) & (details.objects > 0)]
    return float(aps.mean()) if len(aps) else 0.0


def likely_cause(truth: GroundTruth, detections: Detections, iou: float, from_files: bool) -> Notice | None:
    """The mistake whose undoing raises the score of a sample most, if it raises it by much."""
    if not len(truth) or not len(detections):
        return None
    detections = detections.select(rank(detections.score)[0][: min(_SAMPLE_BOXES, 100 + 10 * len(truth))])
    settings = make_settings(min(iou, 0.5), "voc")

    def score_with(box: Floats, label: Ints) -> float:
        changed = detections.with_boxes(np.clip(np.nan_to_num(box), -1e100, 1e100))
        changed.label = label
        return area_map_of_detected(Evaluation(truth, changed, settings))

    before = score_with(_points(detections), detections.label)
    if before >= SUSPECT:
        return None
    with np.errstate(all="ignore"):
        shapes = (
            _layouts(detections, from_files) if detections.corners is None else _angles(detections, detections.corners)
        )
        guesses = [*shapes, *_scales(truth, detections), *_labels(truth, detections, from_files)]
    after = [score_with(guess.box, guess.label) for guess in guesses]
    best = next(number for number, value in enumerate(after) if value >= max(after) - 0.01)  # The simplest is first.
    if after[best] - before < max(0.05, 0.3 * before):
        return None
    return Notice(
        "likely_cause",
        "Likely cause of the low score: {cause} On a sample, undoing that raises the area mAP from {before:.2f} to "
        "{after:.2f}. The score shown is for the input as it is.",
        cause=guesses[best].cause,
        before=before,
        after=after[best],
    )


def _points(detections: Detections) -> Floats:
    """The x and y of two corners of each box, or of all four if it is rotated."""
    return detections.box if detections.corners is None else detections.corners


def _swapped_axes(detections: Detections) -> _Guess:
    cause = Notice("cause_swapped_axes", "the x and y axes are swapped: the boxes are `y1 x1 y2 x2`.")
    points = _points(detections).reshape(len(detections), -1, 2)
    return _Guess(cause, points[..., ::-1].reshape(len(detections), -1), detections.label)


def _layouts(detections: Detections, from_files: bool) -> Iterator[_Guess]:
    box = detections.box
    sizes = np.hstack([box[:, :2], box[:, 2:] - box[:, :2] + 1])
    mistakes = {
        "sizes": (
            "the boxes are `x y w h`, with width and height in place of corners",
            "xywh",
            to_corners(box, "xywh"),
        ),
        "centres": ("the boxes are centres with a width and height, not corners", "cxcywh", to_corners(box, "cxcywh")),
        "corners": ("the boxes are corners, but were read as `x y w h`", "xyxy", sizes),
        "centres_as_sizes": (
            "the boxes are centres, but were read as `x y w h`",
            "cxcywh",
            from_continuous(sizes, "cxcywh") - 1,
        ),
    }
    for code, (text, layout, undone) in mistakes.items():
        option = f"--detection-format {layout}" if from_files else f'box_format="{layout}", for the predictions alone'
        yield _Guess(Notice(f"cause_{code}", text + " ({option}).", option=option), undone, detections.label)
    yield _swapped_axes(detections)
    cause = Notice("cause_corner_order", "the corners are in the order `x1 x2 y1 y2`.")
    yield _Guess(cause, box[:, [0, 2, 1, 3]], detections.label)


def _angles(detections: Detections, corners: Floats) -> Iterator[_Guess]:
    """Each box is turned about its centre, to the angle that it would have under another unit or sense."""
    points = corners[:, 0::2] + 1j * corners[:, 1::2]  # As complex numbers, points are turned by multiplying.
    centre = points.mean(axis=1, keepdims=True)
    angle = detections.attributes.get("angle", np.angle(points[:, 1] - points[:, 0]))
    mistakes = {
        "opposite_sense": ("the angles turn in the opposite sense; negate them.", -angle),
        "degrees": ("the angles are degrees, but were taken for radians.", np.radians(angle)),
        "degrees_opposite": (
            "the angles are degrees, not radians, and turn in the opposite sense.",
            -np.radians(angle),
        ),
        "radians": ("the angles are radians, but were taken for degrees.", np.degrees(angle)),
        "radians_opposite": (
            "the angles are radians, not degrees, and turn in the opposite sense.",
            -np.degrees(angle),
        ),
    }
    for code, (text, meant) in mistakes.items():
        turned = centre + (points - centre) * np.exp(1j * (meant - angle))[:, None]
        undone = np.stack([turned.real, turned.imag], axis=2).reshape(-1, 8)
        yield _Guess(Notice(f"cause_{code}", text), undone, detections.label)
    yield _swapped_axes(detections)


def _scales(truth: GroundTruth, detections: Detections) -> Iterator[_Guess]:
    """Sizes are estimated from how far the objects and as many of the best detections reach in each image."""
    images = len(truth.image_ids)
    points = _points(detections)
    order, bounds = rank(detections.score, detections.image, images)
    image = detections.image[order]
    best = order[np.arange(len(order)) - bounds[image] < np.bincount(truth.image, minlength=images)[image]]
    reach = np.zeros((2, images, 2))
    np.maximum.at(reach[0], truth.image, truth.box[:, 2:])
    np.maximum.at(reach[1], detections.image[best], detections.box[best, 2:])
    usable = np.asarray((reach > 0).all(axis=(0, 2)))
    if np.count_nonzero(usable[truth.image]) < 5:  # Some scale fits any few boxes.
        return
    factor = reach[1, usable] / reach[0, usable]

    def undone(cause: Notice, zoom: Floats, padding: Floats | None = None) -> _Guess:
        pairs = points.reshape(len(points), -1, 2)
        if padding is not None:
            pairs = pairs - padding[:, None]
        return _Guess(cause, (pairs / zoom[:, None]).reshape(len(points), -1), detections.label)

    def input_size(code: str, size: str, side: float) -> Notice:
        text = (
            f"the boxes are scaled to the network's input size, about {size}; scale them back to each image's own size."
        )
        return Notice(f"cause_{code}", text, side=side, height=height)

    sized = (truth.image_size[usable] > 0).all(axis=1)
    if sized.any():
        size, sized_factor = truth.image_size[usable][sized], factor[sized]
        own = np.where(truth.image_size > 0, truth.image_size, 1)[detections.image]
        width, height = map(_input_side, np.median(sized_factor * size, axis=0))
        yield undone(input_size("stretched", "{side:.0f} x {height:.0f}", width), (width, height) / own)

        side = _input_side(np.median((sized_factor * size)[np.arange(len(size)), size.argmax(axis=1)]))
        zoom = side / own.max(axis=1, keepdims=True)
        yield undone(input_size("longer_side", "{side:.0f} on the longer side", side), zoom)
        yield undone(input_size("letterbox", "{side:.0f} with letterbox padding", side), zoom, (side - own * zoom) / 2)

        side = float(np.median(sized_factor.mean(axis=1) * size.min(axis=1)))
        yield undone(
            input_size("shorter_side", "{side:.0f} on the shorter side", side), side / own.min(axis=1, keepdims=True)
        )
    x, y = np.median(factor, axis=0).tolist()
    text = "the boxes are scaled, by about {x:.2f} in x and {y:.2f} in y; scale them back to the image's own size."
    yield undone(Notice("cause_scaled", text, x=x, y=y), np.array([[x, y]]))


def _input_side(estimate: float) -> float:
    """Networks' inputs are multiples of 32."""
    rounded = 32 * np.round(estimate / 32)
    return float(rounded if abs(rounded - estimate) < 0.025 * estimate else estimate)


def _labels(truth: GroundTruth, detections: Detections, from_files: bool) -> Iterator[_Guess]:
    classes = len(truth.class_names)
    box = _points(detections)
    option = "--classes, --first-class-id" if from_files else "class_names"
    if classes > 1:
        for shift, word in ((1, "high"), (-1, "low")):
            text = f"the class ids are shifted, off by one: each is one too {word} (see {{option}})."
            yield _Guess(Notice(f"cause_ids_{word}", text, option=option), box, (detections.label - shift) % classes)

    # For any other order of the classes, each class stands for the one that its best boxes lie on.
    best = np.arange(min(len(detections), len(truth)))
    targets = find_targets(truth, detections, best, 0.5, by_class=False)
    pairs = detections.label[targets.det_index].astype(np.int64) * classes + truth.label[targets.gt_index]
    pairs, votes = np.unique(pairs, return_counts=True)
    meant = np.arange(classes)
    order = np.argsort(votes, kind="stable")  # The pair with most votes comes last, and so it stands.
    for pair in pairs[order[votes[order] >= 3]].tolist():
        detected, true = divmod(pair, classes)
        meant[detected] = true
    moved = [f"{truth.class_names[a]!r} -> {truth.class_names[b]!r}" for a, b in enumerate(meant) if a != b]
    if moved:
        text = "the class ids are in another order ({moved}); see {option}."
        yield _Guess(
            Notice("cause_class_order", text, moved=some(moved, 3), option=option), box, meant[detections.label]
        )
