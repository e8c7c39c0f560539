"""Work that starts from arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any

import vocEval
from tools.benchmark import peers
from tools.benchmark.inputs import Inputs, Shape, Tables, generate, literal_ap
from tools.benchmark.timing import HEADER, Row, Rows, check, faster, race, within
from vocEval import Detections, Evaluation, GroundTruth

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
    """`evaluate` under VOC's rule beside the fastest of three Rust evaluators. Each side starts from arrays and builds
    its own tables. The peers are narrowed to the same work: one IoU, one range of areas, 11 recall points and no cap.
    The named sets are real and the others generated.
    """
    yield HEADER
    for name in (*REAL, *SHAPES):
        yield partial(_beside_rust, inputs, name)
    yield partial(_ten_thresholds, inputs, REAL[0])


def _beside_rust(inputs: Inputs, name: str) -> Row:
    truth, found = inputs.real(name) if name in REAL else generate(SHAPES[name])
    work: dict[str, Callable[[], Any]] = {"vocEval": partial(from_arrays, truth, found)}
    for peer in peers.RUST:
        work[peer] = partial(_peer_from_arrays, peer, _tables_of(peer, truth, found))
    times = race(work, 3 if len(found) > 2e5 else 9, warm_up=len(found) < 1e6)

    result = times["vocEval"].answer
    if name in REAL:
        check(result.map, inputs.expected[name]["map_11point"])
    else:
        label = int(truth.label[0])
        check(result[truth.class_names[label]].ap_area, literal_ap(truth, found, label))
    for peer in peers.RUST:
        check(times[peer].answer, result.map, COCO_RULE)
    return faster(f"`evaluate`, {name}", times, 2 if len(found) > 10_000 else None)


def _peer_from_arrays(peer: str, tables: Callable[[], tuple[Any, Any]]) -> float:
    return peers.score(peer, *tables())


def _ten_thresholds(inputs: Inputs, name: str) -> Row:
    truth, found = inputs.real(name)

    def ten() -> Evaluation:
        return vocEval.evaluate(*rebuilt(truth, found), "0.5:0.95", metric="11point")

    times = race({"vocEval": ten, "one threshold": partial(from_arrays, truth, found)}, 15)
    check(times["vocEval"].answer.by_iou[0.75].map, inputs.expected[name]["iou_0.75"]["map_11point"])
    return within(f"ten IoU thresholds, {name}", times, 2)


def against_mmeval(inputs: Inputs) -> Rows:
    """mmeval follows VOC's own rule, and is slow enough for one run to tell. The two sides do not start from the same
    form: vocEval gets flat arrays, and mmeval a dict of arrays for each image.
    """
    yield HEADER
    yield partial(_beside_mmeval, inputs, "rounded-495k")


def _beside_mmeval(inputs: Inputs, name: str) -> Row:
    truth, found = inputs.real(name)
    theirs = partial(peers.mmeval_map, len(truth.class_names), *peers.mmeval_input(truth, found))
    times = race({"vocEval": partial(from_arrays, truth, found)}) | race({"mmeval": theirs}, 1, warm_up=False)
    check(times["mmeval"].answer, times["vocEval"].answer.map, 0.005)
    return faster(f"`evaluate` from flat arrays, {name}", times, 200)
