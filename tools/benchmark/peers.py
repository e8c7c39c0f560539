"""The other evaluators.

Beside VOC's rule they are narrowed to the same work: one IoU, one area range, 11 recall points and no cap.
Each is imported only when it runs, because this file is also their whole process:

    python tools/benchmark/peers.py PEER TRUTH.json RESULTS.json
"""

import contextlib
import io
import os
import sys
from importlib import import_module
from typing import Any

import numpy as np

RUST = ("ultrafast-pycocotools", "hotcoco", "vernier")
LEVELS = [step / 10 for step in range(11)]
NO_CAP = 1_000_000


def narrow(params: Any) -> Any:
    """Set pycocotools-style parameters."""
    params.iouThrs, params.recThrs, params.maxDets = [0.5], LEVELS, [NO_CAP]
    params.areaRng, params.areaRngLbl = [[0, 1e10]], ["all"]
    return params


def mean_precision(precision: Any) -> float:
    """The mAP of COCO's precision array, in which -1 is undefined."""
    values = np.asarray(precision)
    return float(values[values > -1].mean())


def continuous(box: Any) -> Any:
    """`x y w h` of the same size as boxes in the devkit's frame."""
    return np.column_stack([box[:, :2] - 1, box[:, 2:] - box[:, :2] + 1])


def coco_arrays(truth: Any, found: Any) -> tuple[Any, Any, Any, Any, Any]:
    """The arrays as the peers want them. Making these is not counted against them."""
    rows = np.column_stack([found.image, continuous(found.box), found.score, found.label])
    return truth.image.astype(np.int64), truth.label.astype(np.int64), continuous(truth.box), truth.difficult, rows


def prepared(peer: str, images: int, classes: int, arrays: tuple[Any, ...]) -> tuple[Any, Any]:
    """A peer's two tables, by its fastest way in from arrays."""
    image, label, box, crowd, rows = arrays
    categories = [{"id": number, "name": str(number)} for number in range(classes)]
    area = box[:, 2] * box[:, 3]
    if peer == "vernier":
        from vernier.instance import CocoDataset

        side = np.full(images, 1000)
        columns = {"image_id": image, "category_id": label, "bbox": box, "area": area, "iscrowd": crowd}
        shown = {"id": np.arange(images), "width": side, "height": side}
        return CocoDataset.from_arrays(shown, {"id": np.arange(1, len(box) + 1), **columns}, categories), rows
    listed = [{"id": number, "width": 1000, "height": 1000} for number in range(images)]
    if peer == "hotcoco":
        import hotcoco

        truth = hotcoco.COCO.from_arrays(listed, categories, image, label, box, iscrowd=crowd)
        return truth, truth.load_res(rows)
    values = zip(image.tolist(), label.tolist(), box.tolist(), area.tolist(), crowd.tolist(), strict=True)
    annotations = [
        {"id": number, "image_id": i, "category_id": c, "bbox": b, "area": a, "iscrowd": int(d)}
        for number, (i, c, b, a, d) in enumerate(values, 1)
    ]
    dataset = {"images": listed, "categories": categories, "annotations": annotations}
    with contextlib.redirect_stdout(io.StringIO()):
        if peer == "pycocotools":
            truth = import_module("pycocotools.coco").COCO()
            truth.dataset = dataset | {"info": {}}
            truth.createIndex()
        else:
            truth = import_module("ultrafast_pycocotools").COCO(dataset, verbose=False)
        return truth, truth.loadRes(rows)


def evaluated(peer: str, truth: Any, found: Any) -> Any:
    """A pycocotools-style peer's evaluator, after matching."""
    evaluator = import_module(peer.replace("-", "_")).COCOeval(truth, found, "bbox")
    evaluator.params = narrow(evaluator.params)
    with contextlib.redirect_stdout(io.StringIO()):
        evaluator.evaluate()
    return evaluator


def score(peer: str, truth: Any, found: Any) -> float:
    """The 11-point mAP under COCO's matching."""
    if peer == "vernier":
        from vernier._core import Breakdown, evaluate_bbox_grid

        grid = evaluate_bbox_grid(
            truth,
            found,
            parity_mode="corrected",
            max_dets_per_image=NO_CAP,
            use_cats=True,
            iou_thresholds=[0.5],
            recall_thresholds=LEVELS,
            area_ranges=Breakdown.from_ranges("area", [("all", 0, 1e10)]),
            num_threads=os.cpu_count(),
        )
        return mean_precision(grid.accumulate([NO_CAP]).precision)
    evaluator = evaluated(peer, truth, found)
    with contextlib.redirect_stdout(io.StringIO()):
        evaluator.accumulate()
    return mean_precision(evaluator.eval["precision"])


def twelve_numbers(peer: str, truth: Any, found: Any) -> list[float]:
    """COCO's twelve numbers, with the peer's own defaults. What is undefined is -1."""
    if peer == "vernier":
        from vernier.instance import Evaluator

        return list(Evaluator().evaluate(truth, found, num_threads=os.cpu_count()).stats)
    module = "pycocotools.cocoeval" if peer == "pycocotools" else peer.replace("-", "_")
    with contextlib.redirect_stdout(io.StringIO()):
        evaluator = import_module(module).COCOeval(truth, found, "bbox")
        evaluator.evaluate()
        evaluator.accumulate()
        evaluator.summarize()
    return list(evaluator.stats)


def score_files(peer: str, truth_path: str, results_path: str) -> float:
    """The same, from COCO JSON."""
    if peer == "vernier":
        with open(truth_path, "rb") as truth_file, open(results_path, "rb") as results_file:
            return score(peer, truth_file.read(), results_file.read())
    with contextlib.redirect_stdout(io.StringIO()):
        truth = import_module(peer.replace("-", "_")).COCO(truth_path)
        return score(peer, truth, truth.loadRes(results_path))


def mmeval_input(truth: Any, found: Any) -> tuple[list[Any], list[Any]]:
    """The predictions and targets of each image, as mmeval wants them. Making these is not counted against it."""
    from tests.writers import groups

    predictions, targets = [], []
    for rows in groups(found.image, len(truth.image_ids)):
        predictions.append({"bboxes": found.box[rows], "scores": found.score[rows], "labels": found.label[rows]})
    for rows in groups(truth.image, len(truth.image_ids)):
        counted, difficult = rows[~truth.difficult[rows]], rows[truth.difficult[rows]]
        ignored = {"bboxes_ignore": truth.box[difficult], "labels_ignore": truth.label[difficult]}
        targets.append({"bboxes": truth.box[counted], "labels": truth.label[counted], **ignored})
    return predictions, targets


def mmeval_map(classes: int, predictions: list[Any], targets: list[Any]) -> float:
    """The 11-point mAP by mmeval's `VOCMeanAP`."""
    from mmeval import VOCMeanAP

    metric = VOCMeanAP(num_classes=classes, eval_mode="11points", use_legacy_coordinate=True, nproc=os.cpu_count())
    metric.add(predictions, targets)
    return float(metric.compute()["mAP"])


if __name__ == "__main__":
    print(score_files(*sys.argv[1:]))
