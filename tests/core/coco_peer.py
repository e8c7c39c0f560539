"""pycocotools as the independent answer for COCO's rule."""

import contextlib
import copy
import io

import numpy as np

import vocEval
from vocEval.core.geometry.upright import from_continuous
from vocEval.core.metadata import Metadata

NAMES = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl")


def pycocotools_scores(dataset, results):
    """The twelve numbers by name, and each class's AP. What is undefined is `nan`."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = {"info": {}, **dataset}
        truth.createIndex()
        run = COCOeval(truth, truth.loadRes(copy.deepcopy(results)), "bbox")
        run.evaluate()
        run.accumulate()
        run.summarize()
    numbers, class_ap = run.stats, run.eval["precision"][:, :, :, 0, -1].mean(axis=(0, 1))
    numbers, class_ap = (np.where(values < 0, np.nan, values) for values in (numbers, class_ap))
    return dict(zip(NAMES, numbers.tolist(), strict=True)), class_ap


def tables_of(dataset, results):
    """Both tables from COCO's dicts, with the classes in the order of their ids."""
    images = {image["id"]: number for number, image in enumerate(dataset["images"])}
    labels = {key: number for number, key in enumerate(sorted(one["id"] for one in dataset["categories"]))}

    def columns(rows):
        xywh = np.array([row["bbox"] for row in rows], float).reshape(-1, 4)
        image, label = [images[row["image_id"]] for row in rows], [labels[row["category_id"]] for row in rows]
        return {"image": image, "label": label, "box": from_continuous(xywh, "xywh"), "xywh": xywh}

    objects = dataset["annotations"]
    truth = vocEval.GroundTruth(
        [f"picture{number}" for number in range(len(images))],
        labels,
        **columns(objects),
        difficult=[one["iscrowd"] for one in objects],
        area=[one["area"] for one in objects],
        meta=Metadata(coco_ids=tuple(map(str, images))),
    )
    return truth, vocEval.Detections(**columns(results), score=[row["score"] for row in results])


def dicts_of(truth, detections):
    """COCO's dicts from tables in the devkit's frame, as the usual converters write them."""

    def rows(table):
        xywh = np.column_stack([table.box[:, :2] - 1, table.box[:, 2:] - table.box[:, :2] + 1])
        for image, label, box in zip(table.image.tolist(), table.label.tolist(), xywh.tolist(), strict=True):
            yield {"image_id": int(truth.image_ids[image]), "category_id": label, "bbox": box}

    objects = [
        row | {"id": number, "area": row["bbox"][2] * row["bbox"][3], "iscrowd": int(difficult)}
        for number, (row, difficult) in enumerate(zip(rows(truth), truth.difficult, strict=True), 1)
    ]
    dataset = {
        "images": [{"id": int(image)} for image in truth.image_ids],
        "categories": [{"id": label, "name": name} for label, name in enumerate(truth.class_names)],
        "annotations": objects,
    }
    scores = detections.score.tolist()
    return dataset, [row | {"score": score} for row, score in zip(rows(detections), scores, strict=True)]
