"""How each well-known tool makes its number, spelt out so that one difference can be changed at a time."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import NamedTuple, TypeVar

import numpy as np

from vocEval.core.arrays import Floats, Ints, defined_mean, ratio
from vocEval.core.evaluation import Evaluation
from vocEval.core.geometry.upright import area
from vocEval.core.matchers import voc_matcher
from vocEval.core.protocol import Protocol, find_protocol
from vocEval.core.scores import class_counts
from vocEval.core.settings import make_settings
from vocEval.core.tables import Detections, GroundTruth

_Table = TypeVar("_Table", GroundTruth, Detections)


class Recipe(NamedTuple):
    """A protocol, and what a tool does to the boxes before and to the curve after it."""

    protocol: Protocol
    metric: str | None = None  # None: the protocol's
    thresholds: tuple[float, ...] | None = None  # None: the protocol's
    # None: boxes keep their true size. Otherwise the tool takes the corners as the files have them, and
    # adds this many pixels to each side.
    added_pixel: int | None = None
    image_order: Callable[[Sequence[str]], Ints] | None = None  # equal scores rank by image, in this order
    difficult_last: bool = False  # a difficult object loses an equal overlap to an ordinary one
    area_offset: float = 0  # added to each object's area
    ramp: bool = False  # the curve goes on from its last point straight to recall 1 and precision 0


class Tool(NamedTuple):
    """An evaluator that people use."""

    title: str
    recipe: Recipe
    stable: bool = True  # False: its sort leaves the order of equal scores to the CPU


def _as_listed(image_ids: Sequence[str]) -> Ints:
    return np.arange(len(image_ids))


def _by_id(image_ids: Sequence[str]) -> Ints:
    return np.array(sorted(range(len(image_ids)), key=image_ids.__getitem__), np.intp)


def _by_file_name(image_ids: Sequence[str]) -> Ints:
    return _by_id([f"{image_id}.txt" for image_id in image_ids])


def _float32(threshold: float) -> float:
    return float(np.float32(threshold))


def _torch_levels() -> tuple[float, ...]:
    """`torch.linspace(0, 1, 101)`, which steps in float32 from both ends towards the middle."""
    step = _float32(0.01)
    return tuple(_float32(k * step if k < 50 else 1 - (100 - k) * step) for k in range(101))


_VOC, _CHAINERCV, _ULTRALYTICS = map(find_protocol, ("voc", "chainercv", "ultralytics"))
_COCO_IN_ROW_ORDER = find_protocol("coco")._replace(ties_by_image=False)
_TORCHMETRICS = _COCO_IN_ROW_ORDER._replace(cutoff=_float32, coco_levels=_torch_levels())

TOOLS = {
    "voc": Tool("vocEval's default", Recipe(_VOC)),
    "matlab": Tool("the VOC devkit", Recipe(find_protocol("matlab"))),
    "py-faster-rcnn": Tool("voc_eval.py, YOLOX", Recipe(find_protocol("py-faster-rcnn")), stable=False),
    "chainercv": Tool("eval_detection_voc", Recipe(_CHAINERCV), stable=False),
    "mmdetection": Tool("its VOC metric", Recipe(_CHAINERCV, added_pixel=1, difficult_last=True), stable=False),
    "get_map": Tool("utils_map.py", Recipe(_VOC, "area", added_pixel=1, image_order=_by_file_name)),
    "get_coco_map": Tool(
        "utils_map.py", Recipe(_COCO_IN_ROW_ORDER, added_pixel=0, image_order=_by_id, area_offset=-10)
    ),
    "coco": Tool("pycocotools", Recipe(find_protocol("coco"))),
    "torchmetrics": Tool("MeanAveragePrecision", Recipe(_TORCHMETRICS, added_pixel=0, image_order=_as_listed)),
    "ultralytics": Tool("version 8.4.190", Recipe(_ULTRALYTICS), stable=False),
    "ultralytics-8.3": Tool(
        "version 8.3.0", Recipe(_ULTRALYTICS._replace(matcher=voc_matcher), ramp=True), stable=False
    ),
}


def follow(recipe: Recipe, truth: GroundTruth, detections: Detections, use_difficult: bool = False) -> Evaluation:
    """Score two tables by a recipe, all but its ramp."""
    truth, detections = _resized(truth, recipe.added_pixel), _resized(detections, recipe.added_pixel)
    if recipe.difficult_last:
        truth = truth.select(np.argsort(truth.difficult, kind="stable"))
    if recipe.area_offset:
        truth = copy(truth)
        truth.area = area(truth.box) + recipe.area_offset
    if recipe.image_order is not None:
        image_rank = np.argsort(recipe.image_order(detections.image_ids or truth.image_ids))
        detections = detections.select(np.argsort(image_rank.take(detections.image), kind="stable"))
    settings = make_settings(recipe.thresholds, recipe.protocol, use_difficult, recipe.metric)
    return Evaluation(truth, detections, settings)


def growth(table: GroundTruth | Detections, added_pixel: int | None) -> int:
    """By how many pixels a tool takes the sides of a table's boxes to be longer than they are."""
    if added_pixel is None:
        return 0
    return added_pixel if table.meta.continuous else added_pixel - 1


def _resized(table: _Table, added_pixel: int | None) -> _Table:
    pixels = growth(table, added_pixel)
    return table.with_boxes(table.box - np.array([pixels, pixels, 0, 0])) if pixels else table


def ramp_gain(result: Evaluation) -> Floats:
    """What the ramp adds to the mAP at each threshold: its area, by the trapezoid rule at 101 recalls."""
    levels = np.linspace(0, 1, 101)
    gains = []
    for threshold_index in range(len(result.thresholds)):
        counts = class_counts(result, threshold_index)
        recall = ratio(counts["tp"], counts["objects"])[:, None]
        precision = ratio(counts["tp"], counts["tp"] + counts["fp"], 0)[:, None]
        ramp = precision * np.where(levels < recall, 0, ratio(1 - levels, 1 - recall, 0))
        gains.append(defined_mean((ramp[:, 1:] + ramp[:, :-1]).mean(axis=1) / 2))
    return np.array(gains)
