"""`Evaluator` beside other evaluators that take a training loop's batches."""

import contextlib
import io
import os
from functools import partial
from typing import Any, TypeAlias

import numpy as np

import vocEval
from tests.writers import groups
from tools.benchmark import peers
from tools.benchmark.inputs import Inputs
from tools.benchmark.timing import HEADER, Row, Rows, check, faster, race
from vocEval import Detections, GroundTruth

Batches: TypeAlias = list[tuple[Any, ...]]

OTHER_RULE = 0.04  # how far COCO's matching may be from VOC's


def streaming(inputs: Inputs) -> Rows:
    """An epoch of 4,952 images, from the first batch to the score.

    Each side gets its batches ready made, and converting them is not timed: a dict of arrays for each image for
    vocEval and mmeval, and COCO's annotations with one array of detections for each batch for hotcoco. Our time goes
    mostly to the dicts, so it depends little on the number of detections. Under VOC's rule hotcoco is narrowed to one
    threshold, one size range and 11 recall levels. Under COCO's rule both give the twelve numbers.
    """
    yield HEADER
    for name in ("rounded-495k", "ncnn"):
        for protocol, batch_size in (("voc", 1), ("voc", 16), ("coco", 16)):
            yield partial(_beside_hotcoco, inputs, name, protocol, batch_size)
    yield partial(_beside_mmeval, inputs, "ncnn")


def _beside_hotcoco(inputs: Inputs, name: str, protocol: str, batch_size: int) -> Row:
    truth, detections = inputs.real(name)
    ours = partial(_feed, truth.class_names, _dicts(truth, detections, batch_size), protocol)
    theirs = partial(_feed_hotcoco, len(truth.class_names), _coco_batches(truth, detections, batch_size), protocol)
    times = race({"vocEval": ours, "hotcoco": theirs}, 5)
    check(times["vocEval"].answer, times["hotcoco"].answer, 1e-5 if protocol == "coco" else OTHER_RULE)
    return faster(f"`Evaluator`, {protocol}, batches of {batch_size}, {name}", times, 2)


def _beside_mmeval(inputs: Inputs, name: str) -> Row:
    truth, detections = inputs.real(name)
    batches = _dicts(truth, detections, 16)
    times = race({"vocEval": partial(_feed, truth.class_names, batches, "voc")}, 5)
    times |= race({"mmeval": partial(_feed_mmeval, len(truth.class_names), _mmeval_batches(batches))}, 1, warm_up=False)
    check(times["vocEval"].answer, inputs.expected[name]["map_11point"], 1e-4)  # Ties rank by image here.
    check(times["mmeval"].answer, times["vocEval"].answer, 0.005)
    return faster(f"`Evaluator`, voc, batches of 16, {name}", times, 2)


def _dicts(truth: GroundTruth, detections: Detections, batch_size: int) -> Batches:
    images = len(truth.image_ids)
    predictions = [
        {
            "boxes": detections.box[rows],
            "scores": detections.score[rows],
            "labels": detections.label[rows].astype(np.int64),
        }
        for rows in groups(detections.image, images)
    ]
    targets = [
        {"boxes": truth.box[rows], "labels": truth.label[rows].astype(np.int64), "difficult": truth.difficult[rows]}
        for rows in groups(truth.image, images)
    ]
    return [(predictions[k : k + batch_size], targets[k : k + batch_size]) for k in range(0, images, batch_size)]


def _feed(names: tuple[str, ...], batches: Batches, protocol: str) -> float:
    evaluator = vocEval.Evaluator(names, box_format="voc", protocol=protocol)
    for predictions, targets in batches:
        evaluator.update(predictions, targets)
    result = evaluator.compute()
    return result.metrics["AP"] if protocol == "coco" else result.map_11point


def _coco_batches(truth: GroundTruth, detections: Detections, batch_size: int) -> Batches:
    images = [{"id": number} for number in range(len(truth.image_ids))]
    image, label, box, crowd, results = peers.coco_arrays(truth, detections)
    columns = zip(image.tolist(), label.tolist(), box.tolist(), crowd.tolist(), strict=True)
    objects = [
        {"id": number, "image_id": i, "category_id": c, "bbox": b, "area": b[2] * b[3], "iscrowd": int(d)}
        for number, (i, c, b, d) in enumerate(columns, 1)
    ]
    starts = range(0, len(images), batch_size)
    object_rows, result_rows = (groups(table.image // batch_size, len(starts)) for table in (truth, detections))
    return [
        (images[start : start + batch_size], [objects[row] for row in object_rows[k]], results[result_rows[k]])
        for k, start in enumerate(starts)
    ]


def _feed_hotcoco(classes: int, batches: Batches, protocol: str) -> float:
    import hotcoco

    params = hotcoco.Params("bbox") if protocol == "coco" else peers.narrow(hotcoco.Params("bbox"))
    stream = hotcoco.StreamingEval([{"id": number, "name": str(number)} for number in range(classes)], params=params)
    for batch in batches:
        stream.update(*batch)
    evaluator: Any = stream.finalize()
    evaluator.accumulate()
    if protocol != "coco":
        return peers.mean_precision(evaluator.eval["precision"])
    with contextlib.redirect_stdout(io.StringIO()):
        evaluator.summarize()
    return float(evaluator.stats[0])


def _mmeval_batches(batches: Batches) -> Batches:
    def prediction(ours: Any) -> dict[str, Any]:
        return {"bboxes": ours["boxes"], "scores": ours["scores"], "labels": ours["labels"]}

    def target(objects: Any) -> dict[str, Any]:
        box, label, hard = objects["boxes"], objects["labels"], objects["difficult"]
        return {"bboxes": box[~hard], "labels": label[~hard], "bboxes_ignore": box[hard], "labels_ignore": label[hard]}

    return [(list(map(prediction, predictions)), list(map(target, targets))) for predictions, targets in batches]


def _feed_mmeval(classes: int, batches: Batches) -> float:
    from mmeval import VOCMeanAP

    metric = VOCMeanAP(num_classes=classes, eval_mode="11points", use_legacy_coordinate=True, nproc=os.cpu_count())
    for batch in batches:
        metric.add(*batch)
    return float(metric.compute()["mAP"])
