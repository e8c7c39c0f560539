"""The real tools, called on vocEval's tables. A function skips its test if its package is absent."""

import contextlib
import importlib.util
import io
import sys
from copy import copy
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest import mock

import numpy as np
import pytest


def _import_alone(name, **stand_ins):
    """Import one module without running the packages above it, which need compiled code that it does not use."""
    top, *middle, _ = name.split(".")
    spec = importlib.util.find_spec(top)
    if spec is None:
        pytest.skip(f"{top} is not installed")
    folder, packages = Path(spec.origin).parent, {}
    for depth in range(len(middle) + 1):
        package = ModuleType(".".join([top, *middle[:depth]]))
        package.__path__ = [str(folder.joinpath(*middle[:depth]))]
        packages[package.__name__] = package
    sys.modules.update(packages)
    sys.modules[top].__spec__ = spec
    with mock.patch.dict(sys.modules, stand_ins):
        return importlib.import_module(name)


@cache
def chainercv_eval():
    """ChainerCV's `eval_detection_voc`. It asks Chainer only whether an array is NumPy's or CuPy's."""
    pytest.importorskip("six")
    backends = SimpleNamespace(cuda=SimpleNamespace(get_array_module=lambda array: np))
    chainer = {"chainer": ModuleType("chainer"), "chainer.backends": backends}
    overlaps = _import_alone("chainercv.utils.bbox.bbox_iou", **chainer)
    return _import_alone("chainercv.evaluations.eval_detection_voc", **{overlaps.__name__: overlaps}).eval_detection_voc


class _NoPool:
    """Does the work in this process. A new one could not import mmdetection, which needs compiled code."""

    def __init__(self, processes):
        pass

    def starmap(self, function, arguments):
        return [function(*one) for one in arguments]

    def close(self):
        pass


@cache
def mmdet_eval():
    """mmdetection's `eval_map`."""
    pytest.importorskip("mmengine.logging")
    pytest.importorskip("terminaltables")
    module = _import_alone("mmdet.evaluation.functional.mean_ap")
    module.Pool = _NoPool
    return module.eval_map


def by_image(table, images, *columns):
    """Each column as a list with one array for each image."""
    order = np.argsort(table.image, kind="stable")
    cuts = np.searchsorted(table.image[order], np.arange(1, images))
    return [np.split(column[order], cuts) for column in columns]


def on_plane(table):
    """Corners on a continuous plane, of the same size as the table's boxes."""
    return table.box - [1, 1, 0, 0]


def chainercv_arguments(truth, detections):
    images, y_first = len(truth.image_ids), [1, 0, 3, 2]
    return [
        *by_image(detections, images, detections.box[:, y_first], detections.label, detections.score),
        *by_image(truth, images, truth.box[:, y_first], truth.label, truth.difficult),
    ]


def mmdet_arguments(truth, detections):
    images, classes = len(truth.image_ids), range(len(truth.class_names))
    det_results = [
        [rows[label == one] for one in classes]
        for rows, label in zip(
            *by_image(detections, images, np.c_[detections.box, detections.score], detections.label), strict=True
        )
    ]
    annotations = [
        {"bboxes": box[~hard], "labels": label[~hard], "bboxes_ignore": box[hard], "labels_ignore": label[hard]}
        for box, label, hard in zip(*by_image(truth, images, truth.box, truth.label, truth.difficult), strict=True)
    ]
    return det_results, annotations


def ultralytics_ap(truth, detections):
    """The validator's AP of shape (classes with objects, 10). Its converters leave difficult objects out."""
    torch = pytest.importorskip("torch")
    pytest.importorskip("ultralytics")
    from ultralytics.models.yolo.detect import DetectionValidator
    from ultralytics.utils.metrics import ap_per_class

    validator = DetectionValidator.__new__(DetectionValidator)  # its constructor would make a folder for a run
    validator.iouv, validator.niou = torch.linspace(0.5, 0.95, 10), 10
    truth, images = truth.select(~truth.difficult), len(truth.image_ids)
    detections = detections.select(np.lexsort((-detections.score, detections.image)))

    def tensors(table):
        boxes, labels = by_image(table, images, on_plane(table).astype(np.float32), table.label)
        return [{"bboxes": torch.tensor(a), "cls": torch.tensor(b)} for a, b in zip(boxes, labels, strict=True)]

    tp = [validator._process_batch(*image)["tp"] for image in zip(tensors(detections), tensors(truth), strict=True)]
    return ap_per_class(np.concatenate(tp), detections.score, detections.label, truth.label)[5]


def pycocotools_stats(truth, detections, corners=on_plane, area_offset=0, image_ids=None):
    """The twelve numbers, with difficult objects as crowds."""
    coco = pytest.importorskip("pycocotools.coco")
    cocoeval = pytest.importorskip("pycocotools.cocoeval")
    ids = image_ids or range(len(truth.image_ids))

    def records(table):
        rows = zip(table.image.tolist(), table.label.tolist(), corners(table).tolist(), strict=True)
        return [
            {"image_id": ids[image], "category_id": label, "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for image, label, (x1, y1, x2, y2) in rows
        ]

    objects = [
        one | {"id": number, "iscrowd": int(crowd), "area": one["bbox"][2] * one["bbox"][3] + area_offset}
        for number, (one, crowd) in enumerate(zip(records(truth), truth.crowd, strict=True), 1)
    ]
    results = [
        one | {"score": score} for one, score in zip(records(detections), detections.score.tolist(), strict=True)
    ]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        labels = coco.COCO()
        labels.dataset = {
            "images": [{"id": one} for one in ids],
            "categories": [{"id": label} for label in range(len(truth.class_names))],
            "annotations": objects,
        }
        labels.createIndex()
        evaluator = cocoeval.COCOeval(labels, labels.loadRes(results), "bbox")
        evaluator.evaluate()
        evaluator.accumulate()
        evaluator.summarize()
    return evaluator.stats, printed.getvalue().splitlines()[-12:]


def torchmetrics_scores(truth, detections, corners):
    """It is given `x y w h`, so that it has no work for torchvision, which does not load beside every torch."""
    torch = pytest.importorskip("torch")
    pytest.importorskip("pycocotools")
    torchvision = mock.MagicMock(box_convert=lambda boxes, **formats: boxes)

    def dicts(table, **columns):
        box = corners(table)
        columns |= {"boxes": np.c_[box[:, :2], box[:, 2:] - box[:, :2]], "labels": table.label.astype(np.int64)}
        parts = by_image(table, len(truth.image_ids), *columns.values())
        return [dict(zip(columns, map(torch.tensor, image), strict=True)) for image in zip(*parts, strict=True)]

    with pytest.MonkeyPatch.context() as patch:
        for name in ("torchvision", "torchvision.models", "torchvision.ops"):
            patch.setitem(sys.modules, name, torchvision)
        metric = pytest.importorskip("torchmetrics.detection").MeanAveragePrecision(box_format="xywh")
        metric.warn_on_many_detections = False
        metric.update(dicts(detections, scores=detections.score), dicts(truth, iscrowd=truth.crowd.astype(np.int64)))
    return metric.compute()


def untied(detections):
    """The detections with distinct scores in the same order, for the tools that leave ties to chance."""
    detections = copy(detections)
    detections.score = 1 - (np.argsort(np.argsort(-detections.score, kind="stable")) + 1) / (len(detections) + 1)
    return detections
