"""COCO's rule equals pycocotools."""

import json

import numpy as np
import pytest

import vocEval
from tests.core.coco_peer import NAMES, dicts_of, pycocotools_scores, tables_of


def awkward_scene(seed):
    """Heaps of boxes on a coarse grid: equal IoUs, IoUs on thresholds, areas on borders, ties, crowds, full images."""
    random = np.random.default_rng(seed)
    image_ids = random.choice(200, random.integers(1, 5), replace=False).tolist()
    unit = random.choice([8, 16, 3.2, 0.1 * 96])

    def rows(count):
        corner, size = random.integers(0, 4, (count, 2)), random.choice([0, 2, 3, 4, 4, 5, 6, 8, 10, 12], (count, 2))
        for box in (np.hstack([corner, size]) * unit).tolist():
            yield {"image_id": int(random.choice(image_ids)), "category_id": int(random.choice([1, 1, 5])), "bbox": box}

    objects = list(rows(random.integers(1, 60)))
    for number, one in enumerate(objects, 1):
        area = random.choice([one["bbox"][2] * one["bbox"][3], 32**2, 96**2, 500, 2e10], p=[0.6, 0.1, 0.1, 0.15, 0.05])
        one |= {"id": number, "area": float(area), "iscrowd": int(random.random() < 0.1)}
    results = list(rows(random.choice([3, 40, 500])))
    for one in results:
        one["score"] = int(random.integers(6)) / 5 if seed % 2 else random.random()
        if random.random() < 0.05:
            one["bbox"][2] *= -1
    categories = [{"id": 1}, {"id": 5}, {"id": 9}]
    return {"images": [{"id": key} for key in image_ids], "categories": categories, "annotations": objects}, results


@pytest.mark.parametrize("seed", range(60))
def test_equals_pycocotools(seed):
    pytest.importorskip("pycocotools")
    dataset, results = awkward_scene(seed)
    numbers, class_ap = pycocotools_scores(dataset, results)
    result = vocEval.evaluate(*tables_of(dataset, results), protocol="coco")
    assert tuple(result.metrics) == NAMES
    assert result.metrics == pytest.approx(numbers, abs=1e-9, nan_ok=True)
    assert result.map == pytest.approx(numbers["AP"], abs=1e-9, nan_ok=True)
    np.testing.assert_allclose(result.class_ap, class_ap, atol=1e-9, rtol=0)


@pytest.mark.parametrize("seed", range(100, 112))
def test_the_command_equals_pycocotools(seed, tmp_path, cli):
    pytest.importorskip("pycocotools")
    dataset, results = awkward_scene(seed)
    if seed % 3 == 0:  # A class without any detection still counts, with an AP of 0.
        results = [one | {"category_id": 1} for one in results]
    for image in dataset["images"]:
        image |= {"file_name": f"{999 - image['id']}.jpg", "width": 640, "height": 480}
    for category in dataset["categories"]:
        category["name"] = f"class{category['id']}"
    truth_path, results_path = tmp_path / "truth.json", tmp_path / "results.json"
    truth_path.write_text(json.dumps(dataset), "utf-8")
    results_path.write_text(json.dumps(results), "utf-8")
    numbers, _ = pycocotools_scores(dataset, results)
    got = cli.json("eval", truth_path, results_path, "--protocol", "coco")["coco"]
    got = {name: np.nan if value is None else value for name, value in got.items()}
    assert got == pytest.approx(numbers, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("name", ["fake100", "photos200"])
def test_cocos_own_files(name, data, cli):
    folder = data / "coco" / name
    right = json.loads((folder / "expected.json").read_bytes())
    got = cli.json("eval", folder / "truth.json", folder / "detections.json", "--protocol", "coco")
    assert got["coco"] == pytest.approx(right["stats"], abs=1e-9)
    assert got["map"] == got["coco"]["AP"]
    for class_name, aps in right["classes"].items():
        assert got["classes"][class_name]["ap"] == pytest.approx(aps["AP"], abs=1e-9)
        assert got["by_iou"][0]["classes"][class_name]["ap"] == pytest.approx(aps["AP50"], abs=1e-9)


@pytest.mark.filterwarnings("ignore::vocEval.DataWarning")
@pytest.mark.parametrize("name", ["ncnn", "darknet-inverted", "rounded-495k"])
def test_real_voc_results(name, data):
    """On a tenth of the images, because pycocotools is slow. The benchmark checks the whole sets."""
    pytest.importorskip("pycocotools")
    truth = vocEval.load_ground_truth(data / "VOCdevkit" / "VOC2007")
    detections = vocEval.load_detections(data / "detections" / name, truth)
    whole = vocEval.evaluate(truth, detections)
    images = truth.image_ids[::-10]
    tables = whole.truth.subset(images=images), whole.detections.subset(images=images)
    numbers, _ = pycocotools_scores(*dicts_of(*tables))
    assert vocEval.evaluate(*tables, protocol="coco").metrics == pytest.approx(numbers, abs=1e-9)


def test_other_thresholds_have_no_twelve_numbers():
    tables = tables_of(*awkward_scene(3))
    whole = vocEval.evaluate(*tables, protocol="coco")
    assert vocEval.evaluate(*tables, "0.5:0.95", "coco").map == whole.map
    at_75 = vocEval.evaluate(*tables, 0.75, "coco")
    assert (at_75.map, at_75.metrics) == (whole.metrics["AP75"], {})
