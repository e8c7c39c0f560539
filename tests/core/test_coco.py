"""COCO's rule equals pycocotools."""

import numpy as np
import pytest

import vocEval
from tests.core.coco_peer import NAMES, pycocotools_scores, tables_of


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
