"""The `ultralytics` protocol, against the validator's own functions."""

import json

import numpy as np
import pytest
from hypothesis import given

import vocEval
from tests.dropin.originals import ultralytics_ap, untied
from tests.reference import Object
from tests.scenes import FAR, B, scene, scenes, seeded


def assert_equals_the_validator(truth, detections):
    result = vocEval.evaluate(truth, detections, protocol="ultralytics")
    theirs = ultralytics_ap(result.truth, result.detections)
    ours = np.array([one.class_ap for one in result.by_iou.values()]).T
    np.testing.assert_allclose(ours[~np.isnan(result.class_ap)], theirs, atol=1e-12)
    if len(theirs):
        assert result.metrics == pytest.approx({"mAP50": theirs[:, 0].mean(), "mAP50-95": theirs.mean()}, abs=1e-12)


@given(scenes(most_objects=12, zoom=4).filter(lambda one: one.detections))
def test_crowded_scenes(one):
    assert_equals_the_validator(one.truth(), untied(one.found()))


@pytest.mark.parametrize("seed", range(3))
def test_a_decent_detector(seed):
    one = seeded(seed, images=100)
    assert_equals_the_validator(one.truth(), untied(one.found()))


@pytest.mark.parametrize("height", range(50, 100, 5))
def test_an_iou_exactly_on_each_threshold(height):
    one = scene([(1, 1, 100, 100)], [(1, 1, 100, height)])
    assert_equals_the_validator(one.truth(), one.found())


@pytest.mark.parametrize(
    ("objects", "detections", "ap50"),
    [
        ([B], [B], 0.995),
        ([B, (3, 1, 12, 10)], [B, (1, 1, 11, 10)], 0.995),
        ([B, FAR], [B], 0.495),
        ([Object(0, 0, FAR, True), B], [FAR, B], 0.4975),
    ],
    ids=["perfect", "second choice", "half found", "difficult is not labelled"],
)
def test_known_values(objects, detections, ap50):
    assert scene(objects, detections).evaluate(protocol="ultralytics").metrics["mAP50"] == pytest.approx(ap50)


@pytest.mark.filterwarnings("ignore::vocEval.DataWarning")
@pytest.mark.parametrize("project", ["shoes", "pets", "cars", "masks"])
def test_real_projects(project, data, cli, monkeypatch):
    monkeypatch.chdir(data / "yolo-projects" / project)
    with open("case.json", encoding="utf-8") as file:
        command = json.load(file)[0]["run"].split()
    truth, detections = vocEval.load(*command[1:3], first_class_id=1 if project == "cars" else None)
    assert_equals_the_validator(truth, untied(detections))
    theirs = ultralytics_ap(truth, untied(detections))
    printed = cli.json(*command, "--protocol", "ultralytics")["ultralytics"]
    assert printed == pytest.approx({"mAP50": theirs[:, 0].mean(), "mAP50-95": theirs.mean()}, abs=1e-12)
