"""COCO's twelve numbers, beside the evaluators that were written for them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import vocEval
from tools.benchmark import peers
from tools.benchmark.in_memory import REAL, rebuilt
from tools.benchmark.inputs import Inputs, Shape, Tables, generate
from tools.benchmark.timing import HEADER, Row, Rows, Timed, check, faster, race
from vocEval import Detections, GroundTruth

COCO_SIZED = Shape(images=5000, classes=80, objects=37_000, detections=500_000)


def twelve_numbers(inputs: Inputs) -> Rows:
    """Every side runs with its own defaults and computes all twelve numbers, which must agree to 1e-9. A row "with
    tables" starts from arrays, by each side's fastest way in, and the row after it from tables that are already built.
    The named sets are real and the last is generated. pycocotools runs once, and building its tables is not counted.
    """
    yield HEADER
    for name in REAL:
        yield partial(_rows, name, partial(inputs.real, name))
    yield partial(_rows, "80 classes, 5,000 images, 500,000 detections", partial(generate, COCO_SIZED))


def _rows(name: str, load: Callable[[], Tables]) -> list[Row]:
    truth, detections = load()
    arrays = peers.coco_arrays(truth, detections)

    def tables(side: str) -> tuple[Any, Any]:
        if side == "vocEval":
            return rebuilt(truth, detections)
        return peers.prepared(side, len(truth.image_ids), len(truth.class_names), arrays)

    def from_arrays(side: str) -> list[float]:
        return _score(side, *tables(side))

    sides = ("vocEval", *peers.RUST)
    with_tables = race({side: partial(from_arrays, side) for side in sides}, 15)
    without = race({side: partial(_score, side, *tables(side)) for side in sides}, 15)
    original = race({"pycocotools": partial(_score, "pycocotools", *tables("pycocotools"))}, 1, warm_up=False)
    for times in (with_tables, without):
        _check_all(times, original["pycocotools"].answer)
    return [
        faster(f"{name}, with tables", with_tables, 2),
        faster("the same, tables built", without, 2),
        faster("the same, beside pycocotools", {"vocEval": with_tables["vocEval"]} | original, 50),
    ]


def _score(side: str, truth: GroundTruth, detections: Detections) -> list[float]:
    if side != "vocEval":
        return peers.twelve_numbers(side, truth, detections)
    numbers = vocEval.evaluate(truth, detections, protocol="coco").metrics
    return list(np.nan_to_num(list(numbers.values()), nan=-1))


def _check_all(times: dict[str, Timed], right: list[float]) -> None:
    for timed in times.values():
        for got, expected in zip(timed.answer, right, strict=True):
            check(got, expected)
