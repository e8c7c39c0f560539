"""Work that starts from arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import vocEval
from tests.writers import groups
from tools.benchmark import peers
from tools.benchmark.inputs import Inputs, Shape, Tables, generate, literal_ap
from tools.benchmark.timing import HEADER, Rows, check, faster, race, within
from vocEval import Detections, Evaluation, GroundTruth
from vocEval.analysis.breakdown import IOU_STEPS

REAL = ("rounded-495k", "darknet-inverted", "yolov2-epoch150", "ncnn")
SHAPES = {
    "ten images, 10,000 detections": Shape(10, 20, 300, 10_000),
    "500 images, 10,000 detections": Shape(500, 20, 1500, 10_000),
    "1,000 classes, 10,000 detections": Shape(500, 1000, 3000, 10_000),
    "1,000 classes, 500,000 detections": Shape(5000, 1000, 40_000, 500_000),
    "crowded (150 objects an image), 10,000 detections": Shape(30, 1, 4500, 10_000, side=40, near=0.9),
    "crowded, 300,000 detections": Shape(1000, 1, 150_000, 300_000, side=40, near=0.9),
    "one class, 90% of 200,000 on objects": Shape(5000, 1, 25_000, 200_000, near=0.9),
    "all scores distinct, 500,000": Shape(5000, 20, 15_000, 500_000, digits=17),
    "all scores tied, 500,000": Shape(5000, 20, 15_000, 500_000, digits=0),
    "5 million detections": Shape(50_000, 80, 350_000, 5_000_000),
}
COCO_RULE = 0.04  # how far COCO's matching may be from VOC's


def rebuilt(truth: GroundTruth, found: Detections) -> Tables:
    """Build both tables anew from their arrays, with all the checks that this takes."""
    objects = GroundTruth(truth.image_ids, truth.class_names, truth.image, truth.label, truth.box, truth.difficult)
    return objects, Detections(found.image, found.label, found.box, found.score)


def from_arrays(truth: GroundTruth, found: Detections) -> Evaluation:
    """Build both tables and score them."""
    return vocEval.evaluate(*rebuilt(truth, found), metric="11point")


def _tables_of(peer: str, truth: GroundTruth, found: Detections) -> Callable[[], tuple[Any, Any]]:
    return partial(peers.prepared, peer, len(truth.image_ids), len(truth.class_names), peers.coco_arrays(truth, found))


def arrays(inputs: Inputs) -> Rows:
    """`evaluate` against the Rust evaluators."""
    yield HEADER
    for name in (*REAL, *SHAPES):
        truth, found = inputs.real(name) if name in REAL else generate(SHAPES[name])
        work: dict[str, Callable[[], Any]] = {"vocEval": partial(from_arrays, truth, found)}
        for peer in peers.RUST:
            work[peer] = partial(
                lambda peer, tables: peers.score(peer, *tables()), peer, _tables_of(peer, truth, found)
            )
        times = race(work, 3 if len(found) > 1e6 else 9 if len(found) > 1e5 else 25)
        result = times["vocEval"].answer
        if name in REAL:
            check(result.map, inputs.expected[name]["map_11point"])
        else:
            label = int(truth.label[0])
            check(result.aps.ap_area[label], literal_ap(truth, found, label))
        for peer in peers.RUST:
            check(times[peer].answer, result.map, COCO_RULE)
        yield faster(f"`evaluate`, {name}", times, 2)


def _dicts(truth: GroundTruth, found: Detections) -> tuple[list[Any], list[Any]]:
    images = len(truth.image_ids)
    predictions = [
        {"boxes": found.box[r], "scores": found.score[r], "labels": found.label[r]} for r in groups(found.image, images)
    ]
    targets = [
        {"boxes": truth.box[r], "labels": truth.label[r], "difficult": truth.difficult[r]}
        for r in groups(truth.image, images)
    ]
    return predictions, targets


def _feed(names: tuple[str, ...], predictions: list[Any], targets: list[Any]) -> float:
    evaluator = vocEval.Evaluator(names)
    for prediction, target in zip(predictions, targets, strict=True):
        evaluator.update([prediction], [target])
    return float(evaluator.compute().map_11point)


def against_mmeval(inputs: Inputs) -> Rows:
    """The evaluator with VOC's own rule. It is slow enough for one run to tell."""
    yield HEADER
    for name in REAL[:2]:
        truth, found = inputs.real(name)
        dicts = _dicts(truth, found)
        theirs = race({"mmeval": partial(peers.mmeval_streaming, len(truth.class_names), *dicts)}, 1, warm_up=False)
        check(theirs["mmeval"].answer, inputs.expected[name]["map_11point"], 0.005)
        yield faster(f"`evaluate`, {name}", race({"vocEval": partial(from_arrays, truth, found)}) | theirs, 200)
        fed = race({"vocEval": partial(_feed, truth.class_names, *dicts)}, 5)
        yield faster(f"`Evaluator` image by image, {name}", fed | theirs, 50)


def streaming(inputs: Inputs) -> Rows:
    """`Evaluator` against hotcoco's."""
    yield HEADER
    for name in REAL:
        truth, found = inputs.real(name)
        dicts = _dicts(truth, found)
        theirs = partial(peers.hotcoco_streaming, len(truth.class_names), *dicts)
        times = race({"vocEval": partial(_feed, truth.class_names, *dicts), "hotcoco": theirs}, 5)
        in_order = found.select(np.argsort(found.image, kind="stable"))
        check(times["vocEval"].answer, from_arrays(truth, in_order).map)
        check(times["hotcoco"].answer, times["vocEval"].answer, COCO_RULE)
        yield faster(f"`Evaluator` image by image, {name}", times, 1.5)


def analysis(inputs: Inputs) -> Rows:
    """The analyses, on `rounded-495k`, and scored labels."""
    from sklearn import metrics

    yield HEADER
    truth, found = inputs.real("rounded-495k")
    right, once = inputs.expected["rounded-495k"], partial(from_arrays, truth, found)

    def ten() -> list[float]:
        result = once()
        return [result.map, *(result.at(step).map for step in IOU_STEPS[1:])]

    times = race({"vocEval": ten, "one threshold": once}, 15)
    check(times["vocEval"].answer[5], right["iou_0.75"]["map_11point"])
    yield within("ten IoU thresholds", times, 2)

    tables = _tables_of("hotcoco", truth, found)
    times = race(
        {
            "vocEval": lambda: vocEval.analyze(once()).errors,
            "hotcoco": lambda: peers.evaluated("hotcoco", *tables()).tide_errors(),
        }
    )
    false = sum(kind.errors for name, kind in times["vocEval"].answer.kinds.items() if name != "missed")
    check(false, sum(one["fp"] for one in right["classes"].values()))
    yield faster("kinds of error", times, 2)

    times = race(
        {"vocEval": lambda: vocEval.compare(once()), "100 `evaluate`": lambda: [once().map for _ in range(100)]}, 3
    )
    check(times["vocEval"].answer.models[0].replicates.mean(), right["map_11point"], 0.01)
    yield within("1,000 replicates", times, 1)

    random = np.random.default_rng(0)
    labels = random.random(10_000_000) < 0.3
    scores = random.normal(size=len(labels)) + labels

    def ours(scores: Any) -> float:
        result = vocEval.evaluate_binary(labels, scores)
        _ = result.point, result.curve.precision, result.curve.recall
        return result.auc

    def theirs(scores: Any) -> float:
        """Only the ROC curve and its area, which is less than ours does."""
        return float(metrics.auc(*metrics.roc_curve(labels, scores, drop_intermediate=False)[:2]))

    for name, values in (("distinct", scores), ("tied", scores.round(3))):
        times = race({"vocEval": partial(ours, values), "scikit-learn": partial(theirs, values)}, 3)
        check(times["vocEval"].answer, times["scikit-learn"].answer)
        yield faster(f"`evaluate_binary`, 10 million {name} scores", times, 2)
