"""The real result sets, and generated ones of other shapes."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import vocEval
from tests import reference
from vocEval import Detections, GroundTruth
from vocEval.core.arrays import Floats, Ints

Tables: TypeAlias = tuple[GroundTruth, Detections]


class Shape(NamedTuple):
    """What to generate."""

    images: int
    classes: int
    objects: int
    detections: int
    side: int = 120  # of a typical box, in pictures of 1000 x 750
    digits: int = 6  # of the scores; 0 ties them all
    near: float = 0.2  # the share of detections that aim at an object


def generate(shape: Shape, seed: int = 0) -> Tables:
    """A plausible detector, with rows in image order as a loop would collect them."""
    random = np.random.default_rng(seed)

    def boxes(count: int) -> tuple[Ints, Ints, Floats]:
        size = (shape.side * random.uniform(0.4, 1.6, (count, 2))).round()
        corner = (1 + random.random((count, 2)) * ((1000, 750) - size)).round()
        image, label = (random.integers(most, size=count, dtype=np.int32) for most in shape[:2])
        return np.sort(image), label, np.hstack([corner, corner + size])

    objects = boxes(shape.objects)
    image, label, box = boxes(shape.detections)
    score = random.random(shape.detections) ** 4 * 0.6
    aiming = np.flatnonzero(random.random(shape.detections) < shape.near)
    target = aiming * shape.objects // shape.detections
    wobble = random.uniform(0.02, 0.5, len(aiming))
    image[aiming], label[aiming] = objects[0][target], objects[1][target]
    box[aiming] = objects[2][target] + (random.uniform(-1, 1, (len(aiming), 4)) * shape.side * wobble[:, None]).round(1)
    box[:, 2:] = np.maximum(box[:, 2:], box[:, :2])
    score[aiming] = (1 - 2 * wobble) ** 4 * random.uniform(0.5, 1, len(aiming))
    truth = GroundTruth(
        [f"{number:07d}" for number in range(shape.images)],
        [f"class{number:04d}" for number in range(shape.classes)],
        *objects,
        image_size=np.full((shape.images, 2), (1000, 750)),
    )
    return truth, Detections(image, label, box.round(1), score.round(shape.digits) if shape.digits else score * 0 + 0.1)


def literal_ap(truth: GroundTruth, found: Detections, label: int) -> float:
    """One class's area AP by the tests' literal reference."""
    objects, own = truth.select(truth.label == label), found.select(found.label == label)
    rows = [
        zip(table.image.tolist(), table.label.tolist(), table.box.tolist(), last.tolist(), strict=True)
        for table, last in ((objects, objects.difficult), (own, own.score))
    ]
    literal = [reference.Object(*row) for row in rows[0]], [reference.Detection(*row) for row in rows[1]]
    return float(reference.score_class(*literal, label).ap_area)


class Inputs:
    """The real data, and a folder for generated files."""

    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work
        self.voc = data / "VOCdevkit" / "VOC2007"
        self.expected: dict[str, Any] = json.loads((data / "expected.json").read_text("utf-8"))

    @cached_property
    def truth(self) -> GroundTruth:
        """VOC2007 test."""
        return vocEval.load_ground_truth(self.voc)

    def results(self, name: str) -> Path:
        """A real result set's folder."""
        return self.data / "detections" / name

    def real(self, name: str) -> Tables:
        """A real result set."""
        return self.truth, vocEval.load_detections(self.results(name), self.truth)

    def repeated(self, name: str, times: int) -> Tables:
        """A real result set with every image `times` over."""
        truth, found = self.real(name)
        ids = [f"{copy}{one}" for copy in range(times) for one in truth.image_ids]

        def columns(table: GroundTruth | Detections) -> tuple[Any, Any, Any]:
            image = np.arange(times)[:, None] * len(truth.image_ids) + table.image
            return image.ravel(), np.tile(table.label, times), np.tile(table.box, (times, 1))

        sizes, difficult = np.tile(truth.image_size, (times, 1)), np.tile(truth.difficult, times)
        larger = GroundTruth(ids, truth.class_names, *columns(truth), difficult, image_size=sizes)
        return larger, Detections(*columns(found), np.tile(found.score, times))

    def written(self, name: str, write: Callable[[Path], object]) -> Path:
        """A folder that `write` has filled, now or in an earlier run."""
        folder = self.work / name
        if not (folder / ".complete").exists():
            write(folder)
            (folder / ".complete").touch()
        return folder
