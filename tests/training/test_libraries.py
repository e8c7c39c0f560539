"""The recipes of docs/training.md and the dicts of other libraries, each against the real library.

Models are tiny and random. Their own boxes, moved a little, serve as the objects, so that scores are neither 0 nor 1.
"""

import importlib
import os
import re
import sys

import numpy as np
import pytest

import vocEval
from tests import writers
from tests.conftest import ROOT
from tests.scenes import seeded
from tests.training.dicts import crowded

pytestmark = pytest.mark.filterwarnings("ignore::vocEval.errors.DataWarning")  # Random models earn every warning.

TORCHMETRICS_KEYS = {
    **{"AP": "map", "AP50": "map_50", "AP75": "map_75", "APs": "map_small", "APm": "map_medium", "APl": "map_large"},
    **{
        "AR1": "mar_1",
        "AR10": "mar_10",
        "AR100": "mar_100",
        "ARs": "mar_small",
        "ARm": "mar_medium",
        "ARl": "mar_large",
    },
}


@pytest.fixture(autouse=True)
def _recipes(tmp_path, monkeypatch):
    """Make the page's files importable, and keep the libraries off the network."""
    page = (ROOT / "docs" / "training.md").read_text("utf-8")
    for name, text in re.findall(r"^```python file=(\w+_recipe\.py)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    if sys.platform == "linux":
        monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")


def needs_with_torchvision(module):
    try:
        pytest.importorskip("torchvision")
    except RuntimeError as error:
        pytest.skip(f"torchvision was built for another torch: {error}")
    pytest.importorskip(module)
    pytest.importorskip("torchmetrics")


def by_torchmetrics(predictions, targets, box_format="xyxy"):
    from torchmetrics.detection import MeanAveragePrecision

    # By default torchmetrics rounds pycocotools' thresholds to float32.
    thresholds = {
        "iou_thresholds": np.linspace(0.5, 0.95, 10).tolist(),
        "rec_thresholds": np.linspace(0, 1, 101).tolist(),
    }
    metric = MeanAveragePrecision(box_format, sync_on_compute=False, **thresholds)
    metric.warn_on_many_detections = False
    metric.update(predictions, targets)
    result = metric.compute()
    return {ours: float(result[theirs]) for ours, theirs in TORCHMETRICS_KEYS.items()}


def assert_twelve(logged, prefix, expected):
    assert 0.05 < expected["AP"] < 0.95
    ours = {name: logged.get(prefix + name, -1) for name in expected}
    assert ours == pytest.approx(expected, abs=1e-6)  # torchmetrics returns float32


def in_processes(work, count, folder):
    """What `work(folder)` returns in each of `count` processes, which are set up as by torchrun."""
    if count == 1:
        return [work(folder)]
    from torch.distributed.launcher import LaunchConfig, elastic_launch

    config = LaunchConfig(
        1, 1, count, rdzv_backend="c10d", rdzv_endpoint="127.0.0.1:0", local_addr="127.0.0.1", max_restarts=0
    )
    return list(elastic_launch(config, work)(folder).values())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("box_format", ["xyxy", "xywh", "cxcywh"])
def test_torchmetrics(box_format, dtype):
    needs_with_torchvision("torchmetrics")
    import torch
    from torchvision.ops import box_convert

    for seed in range(3):
        sides = [
            [{key: torch.from_numpy(column) for key, column in one.items()} for one in side]
            for side in crowded(seed, dtype=dtype)
        ]
        for one in sides[0] + sides[1]:
            one["boxes"] = box_convert(one["boxes"], "xywh", box_format)
        evaluator = vocEval.Evaluator(protocol="coco", box_format=None if box_format == "xyxy" else box_format)
        evaluator.update(*sides)
        assert_twelve(evaluator.compute().as_dict(), "", by_torchmetrics(*sides, box_format))


def collate_pairs(batch):
    return tuple(zip(*batch, strict=True))


def fit_with_lightning(folder):
    import lightning
    import torch
    from lightning.pytorch.callbacks import ModelCheckpoint
    from lightning_recipe import Detector
    from torchvision.models.detection import FCOS
    from torchvision.models.detection.anchor_utils import AnchorGenerator

    torch.manual_seed(0)
    backbone = torch.nn.Conv2d(3, 32, 16, stride=16)
    backbone.out_channels = 32
    anchors = AnchorGenerator(((64,),), ((1.0,),))
    model = FCOS(backbone, 3, 64, 64, anchor_generator=anchors, score_thresh=0, detections_per_img=8)
    torch.nn.init.constant_(model.head.regression_head.bbox_reg.bias, 0.3)
    images = list(torch.rand(7, 3, 96, 96))
    with torch.no_grad():
        targets = [
            {"boxes": detections["boxes"][::3] + number, "labels": detections["labels"][::3], "image_id": number}
            for number, detections in enumerate(model.eval()(images))
        ]
    loader = torch.utils.data.DataLoader(list(zip(images, targets, strict=True)), 2, collate_fn=collate_pairs)
    checkpoint = ModelCheckpoint(folder, monitor="val/map", mode="max")
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=int(os.environ.get("WORLD_SIZE", 1)),
        max_epochs=2,
        limit_train_batches=1,
        logger=False,
        enable_progress_bar=False,
        callbacks=[checkpoint],
    )
    trainer.fit(Detector(model.train(), ["cat", "dog", "cow"]), loader, loader)
    assert checkpoint.best_model_score >= trainer.callback_metrics["val/map"]
    with torch.no_grad():
        expected = by_torchmetrics(model.eval()(images), targets)
    return {name: float(value) for name, value in trainer.callback_metrics.items()}, expected


@pytest.mark.parametrize("processes", [1, 2])
def test_lightning(processes, tmp_path):
    needs_with_torchvision("lightning")
    for logged, expected in in_processes(fit_with_lightning, processes, tmp_path):
        assert_twelve(logged, "val/", expected)


def fit_with_hugging_face(folder):
    import torch
    import transformers
    from hugging_face_recipe import DetectionTrainer

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.YolosConfig(
        **sizes, image_size=[32, 48], num_detection_tokens=8, initializer_range=0.3, id2label={0: "cat", 1: "dog"}
    )
    model = transformers.YolosForObjectDetection(config)
    processor = transformers.YolosImageProcessor(size={"height": 32, "width": 48})
    images = [torch.randint(256, (3, 100 + 20 * number, 240), dtype=torch.uint8) for number in range(7)]

    @torch.no_grad()
    def predict():
        outputs = model.eval()(**processor(images, return_tensors="pt"))
        return processor.post_process_object_detection(outputs, 0, [image.shape[1:] for image in images])

    dataset, targets = [], []
    for number, (image, detections) in enumerate(zip(images, predict(), strict=True)):
        boxes = (detections["boxes"][::3] + 0.7 * number).clip(torch.zeros(4), torch.tensor([240, image.shape[1]] * 2))
        targets.append({"boxes": boxes, "labels": detections["labels"][::3]})
        objects = [
            {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1), "category_id": label}
            for (x1, y1, x2, y2), label in zip(boxes.tolist(), detections["labels"][::3].tolist(), strict=True)
        ]
        dataset.append((image, {"image_id": number, "annotations": objects}))

    def collate(batch):
        pictures, annotations = map(list, collate_pairs(batch))
        return processor(pictures, annotations, return_tensors="pt")

    arguments = transformers.TrainingArguments(
        str(folder),
        use_cpu=True,
        num_train_epochs=2,
        per_device_eval_batch_size=2,
        eval_strategy="epoch",
        save_strategy="best",
        metric_for_best_model="map",
        remove_unused_columns=False,
        report_to="none",
        disable_tqdm=True,
    )
    trainer = DetectionTrainer(model, arguments, collate, dataset, dataset, processing_class=processor)
    trainer.train()
    logged = trainer.evaluate()
    assert trainer.state.best_metric >= logged["eval_map"] and logged["eval_loss"] > 0
    return logged, by_torchmetrics(predict(), targets)


@pytest.mark.parametrize("processes", [1, 2])
def test_hugging_face(processes, tmp_path):
    needs_with_torchvision("transformers")
    for logged, expected in in_processes(fit_with_hugging_face, processes, tmp_path):
        assert_twelve(logged, "eval_", expected)


def test_supervision():
    sv = pytest.importorskip("supervision")
    assert importlib.import_module("supervision_recipe").result.map == pytest.approx(0.9)

    predictions, targets = crowded(0)
    for one in predictions + targets:
        one["boxes"] = sv.xywh_to_xyxy(one["boxes"])
    from_dicts, from_detections = vocEval.Evaluator(protocol="coco"), vocEval.Evaluator(protocol="coco")
    from_dicts.update(predictions, targets)
    for detections, objects in zip(predictions, targets, strict=True):
        from_detections.update(
            sv.Detections(detections["boxes"], confidence=detections["scores"], class_id=detections["labels"]),
            sv.Detections(
                objects["boxes"], class_id=objects["labels"], data={k: objects[k] for k in ("iscrowd", "area")}
            ),
        )
    from_detections.update([sv.Detections.empty()], [sv.Detections(np.zeros((0, 4)))])
    assert from_detections.compute().as_dict() == from_dicts.compute().as_dict()

    unscored = sv.Detections(np.array([[0, 0, 20, 20]]), class_id=np.array([0]))
    with pytest.raises(vocEval.InputError, match="no confidence"):
        from_detections.update(unscored, unscored)


def test_oriented_boxes_of_supervision():
    sv = pytest.importorskip("supervision")

    def diagonal(corners):
        data = {"xyxyxyxy": np.array([corners], float), "class_name": np.array(["ship"])}
        return sv.Detections(np.array([[0, 0, 50, 50]]), confidence=np.ones(1), class_id=np.array([3]), data=data)

    down, up = diagonal([(5, 0), (50, 45), (45, 50), (0, 5)]), diagonal([(0, 45), (45, 0), (50, 5), (5, 50)])
    evaluator = vocEval.Evaluator()
    evaluator.update([down, up], [down, down])
    assert evaluator.compute()["ship"].ap == 0.5


@pytest.mark.parametrize("year", [2007, 2012])
@pytest.mark.parametrize("chosen", [range(20), [13, 2, 5, 9, 17]], ids=["twenty", "five"])
def test_detectron2(chosen, year, tmp_path):
    pytest.importorskip("detectron2")
    import torch
    from detectron2.data.datasets.pascal_voc import CLASS_NAMES, register_pascal_voc
    from detectron2.evaluation import PascalVOCDetectionEvaluator, inference_on_dataset
    from detectron2.structures import Boxes, Instances
    from detectron2_recipe import VocEvaluator

    scene = seeded(images=150, names=CLASS_NAMES)
    truth, detections = scene.truth(), scene.found()
    # The stock evaluator rounds scores to three decimals. These stay distinct, so that the order of ties has no say.
    scores = detections.score.argsort().argsort() / 1000
    labels = np.array([chosen.index(label) if label in chosen else -1 for label in detections.label])
    folder = writers.voc_truth(tmp_path / "dataset", truth)
    for path in folder.glob("Annotations/*.xml"):  # The stock evaluator insists on a pose.
        path.write_text(path.read_text("utf-8").replace("</object>", "<pose>Left</pose></object>"), encoding="utf-8")
    register_pascal_voc(tmp_path.name, str(folder), "test", year, [CLASS_NAMES[label] for label in chosen])

    def model(inputs):
        rows = (detections.image == truth.image_ids.index(inputs[0]["image_id"])) & (labels >= 0)
        boxes = Boxes(torch.tensor(detections.box[rows] - [1, 1, 0, 0]))
        columns = {"scores": torch.tensor(scores[rows]), "pred_classes": torch.tensor(labels[rows])}
        return [{"instances": Instances((384, 512), pred_boxes=boxes, **columns)}]

    batches = [[{"image_id": image_id}] for image_id in truth.image_ids]
    stock = inference_on_dataset(model, batches, PascalVOCDetectionEvaluator(tmp_path.name))
    ours = inference_on_dataset(model, batches, VocEvaluator(tmp_path.name))
    assert 10 < stock["bbox"]["AP"] < 90
    assert ours == {"bbox": pytest.approx(stock["bbox"], abs=1e-9)}
