"""Rotated boxes, beside the DOTA devkit and hotcoco."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import vocEval
from tools.benchmark import peers
from tools.benchmark.inputs import Inputs
from tools.benchmark.timing import HEADER, VOCEVAL, Row, Rows, check, faster, memory_row, process, race, with_memory
from vocEval import Detections, GroundTruth
from vocEval.core.arrays import Floats
from vocEval.core.geometry.rotated import corners_from_angle

_DEVKIT = "import sys; from dotadevkit.evaluate.task1 import evaluate; evaluate(*sys.argv[1:])"


def rotated(inputs: Inputs) -> Rows:
    """Two real detectors' results on the 458 images of DOTA's validation set. One's boxes that score 0.5 or more
    serve as the labels. From files, both sides are whole processes, and must agree on the mAP. From arrays, both
    get the same rectangles as `cx cy w h radians`. hotcoco's `obb` mode is narrowed to one threshold, and building
    its data sets is not counted. The last row is one generated image, in which each object overlaps several others.
    """
    yield HEADER
    folder = inputs.written("dota-validation", partial(_write_validation, inputs.data / "rotated" / "val-unlabelled"))
    yield partial(_from_files, folder)
    yield partial(_from_arrays, folder)
    yield partial(_one_image, inputs.written("dota-one-image", _write_one_image))


def _from_files(folder: Path) -> Row:
    devkit_paths = folder / "results" / "Task1_{:s}.txt", folder / "labelTxt" / "{:s}.txt", folder / "images.txt"
    ours = process(*VOCEVAL, "eval", folder / "labelTxt", folder / "results", "--json")
    theirs = race({"dotadevkit": process(sys.executable, "-c", _DEVKIT, *devkit_paths)}, rounds=1, warm_up=False)
    times = race({"vocEval": ours}, rounds=5) | theirs
    devkit_map = float(times["dotadevkit"].answer.split("map:")[1].split()[0])
    check(json.loads(times["vocEval"].answer)["map"], devkit_map, within=1e-6)
    return faster("DOTA's validation set, from files", times, target=10)


def _from_arrays(folder: Path) -> Row:
    import hotcoco

    truth, found = vocEval.load(folder / "labelTxt", folder / "results")
    objects, boxes = _as_rectangles(truth), _as_rectangles(found)

    def ours() -> float:
        labelled = GroundTruth(truth.image_ids, truth.class_names, truth.image, truth.label, objects)
        return vocEval.evaluate(labelled, Detections(found.image, found.label, boxes, found.score)).map_11point

    dataset = hotcoco.COCO(
        {
            "images": [{"id": number, "width": 20_000, "height": 20_000} for number in range(len(truth.image_ids))],
            "categories": [{"id": number, "name": name} for number, name in enumerate(truth.class_names)],
            "annotations": _annotations(truth, objects, np.ones(len(truth))),
        }
    )
    detections = dataset.load_res(_annotations(found, boxes, found.score))

    def theirs() -> float:
        evaluator: Any = hotcoco.COCOeval(dataset, detections, "obb")
        evaluator.params = peers.narrow(evaluator.params)
        evaluator.evaluate()
        evaluator.accumulate()
        return peers.mean_precision(evaluator.eval["precision"])

    times = race({"vocEval": ours, "hotcoco": theirs})
    check(times["vocEval"].answer, times["hotcoco"].answer, within=0.01)  # COCO's matching allows second choices.
    return faster(f"the same from arrays: {len(truth):,} objects, {len(found):,} detections", times, target=2)


def _one_image(folder: Path) -> Row:
    run = with_memory(*VOCEVAL, "eval", folder / "labelTxt", folder / "results", "--json")
    seconds, (output, memory) = race({"vocEval": run}, rounds=1, warm_up=False)["vocEval"]
    check(json.loads(output)["map"], 1)
    return memory_row("one image, 10,000 objects, 50,000 detections", seconds, memory, target=1)


def _as_rectangles(table: GroundTruth | Detections) -> Floats:
    """Rows of `cx cy w h radians`, from corners that are nearly those of rectangles."""
    assert table.corners is not None
    points = table.corners.reshape(-1, 4, 2)
    along, across = points[:, 1] - points[:, 0], points[:, 2] - points[:, 1]
    angle = np.arctan2(along[:, 1], along[:, 0])
    return np.column_stack([points.mean(axis=1), np.hypot(*along.T), np.hypot(*across.T), angle])


def _annotations(table: GroundTruth | Detections, boxes: Floats, score: Floats) -> list[dict[str, object]]:
    columns = table.image, table.label, peers.continuous(table.box), boxes, score
    return [
        {"id": number, "image_id": image, "category_id": label, "bbox": bounds, "obb": box, "score": value}
        | {"area": box[2] * box[3], "iscrowd": 0}
        for number, (image, label, bounds, box, value) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True), 1
        )
    ]


def _write_validation(source: Path, folder: Path) -> None:
    """The second detector also has the further images and classes of DOTA v2.0, which are left out."""
    for name in ("labelTxt", "results"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    labels: dict[str, list[str]] = {image: [] for image in (source / "val_images.txt").read_text("utf-8").split()}
    for path in sorted((source / "helton").iterdir()):
        for line in path.read_text("utf-8").splitlines():
            image, score, corners = line.split(maxsplit=2)
            if float(score) >= 0.5:
                labels[image].append(f"{corners.strip()} {path.stem.removeprefix('Task1_')} 0\n")
        lines = (source / "dlpnet" / path.name).read_text("utf-8").splitlines(keepends=True)
        (folder / "results" / path.name).write_text("".join(one for one in lines if one.split()[0] in labels), "utf-8")
    for image, lines in labels.items():
        (folder / "labelTxt" / f"{image}.txt").write_text("".join(lines), "utf-8")
    (folder / "images.txt").write_text("\n".join(labels), "utf-8")


def _write_one_image(folder: Path) -> None:
    """Each object is detected exactly with a high score, and four more times loosely with a low one."""
    random = np.random.default_rng(0)
    objects = random.uniform([0, 0, 30, 10, 0], [2000, 2000, 70, 25, np.pi], (10_000, 5))
    loose = np.tile(objects, (4, 1)) + random.normal(0, [3, 3, 3, 1, 0.1], (40_000, 5))
    scores = np.concatenate([random.uniform(0.6, 1, len(objects)), random.uniform(0, 0.5, len(loose))])
    found = np.column_stack([scores, corners_from_angle(np.concatenate([objects, loose]))])
    for name in ("labelTxt", "results"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    np.savetxt(folder / "labelTxt" / "P0001.txt", corners_from_angle(objects), fmt="%.1f " * 8 + "ship 0")
    np.savetxt(folder / "results" / "Task1_ship.txt", found, fmt="P0001 %.6f" + " %.1f" * 8)
