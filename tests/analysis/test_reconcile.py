"""`reconcile`: each number is the real tool's, and the steps lead there."""

import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vocEval
from tests import reference
from tests.dropin import originals
from tests.dropin.originals import on_plane, untied
from tests.reference import Detection, Object
from tests.scenes import FAR, B, scene, scenes, seeded, spaced
from vocEval.analysis.recipes import TOOLS

FIXTURES = "fixtures/VOCdevkit", "fixtures/results/hasty"


def as_written(table):
    return on_plane(table) if table.meta.continuous else table.box


def real_chainercv(truth, detections):
    scores = originals.chainercv_eval()(*originals.chainercv_arguments(truth, detections))
    return {"area": scores["map"]}


def real_mmdetection(truth, detections):
    arguments = originals.mmdet_arguments(*(table.with_boxes(as_written(table)) for table in (truth, detections)))
    return {
        label: originals.mmdet_eval()(*arguments, logger="silent", use_legacy_coordinate=True, eval_mode=mode)[0]
        for label, mode in (("area", "area"), ("11-point", "11points"))
    }


def real_coco(truth, detections):
    stats, _ = originals.pycocotools_stats(truth, detections, image_ids=truth.image_ids)
    return {"AP50-95": stats[0], "AP50": stats[1]}


def real_get_coco_map(truth, detections):
    stats, _ = originals.pycocotools_stats(truth, detections, as_written, area_offset=-10, image_ids=truth.image_ids)
    return {"AP50-95": stats[0], "AP50": stats[1]}


def real_torchmetrics(truth, detections):
    scores = originals.torchmetrics_scores(truth, detections, as_written)
    return {"AP50-95": scores["map"].item(), "AP50": scores["map_50"].item()}


def real_ultralytics(truth, detections):
    ap = originals.ultralytics_ap(truth, detections)
    return {"AP50-95": ap.mean(), "AP50": ap[:, 0].mean()}


REAL = {
    "chainercv": real_chainercv,
    "mmdetection": real_mmdetection,
    "coco": real_coco,
    "get_coco_map": real_get_coco_map,
    "torchmetrics": real_torchmetrics,
    "ultralytics": real_ultralytics,
}


def assert_ends_at_the_real_tool(tool, truth, detections):
    if not TOOLS[tool].stable:
        detections = untied(detections)
    way = vocEval.reconcile(vocEval.evaluate(truth, detections, metric="area"), to=tool)
    real, ours = REAL[tool](truth, detections), way.tools[tool]
    assert {label: ours.numbers[label] for label in real} == pytest.approx(real, abs=1e-6)
    assert way.result.map + sum(step.change for step in way.steps) == pytest.approx(real[ours.headline], abs=1e-6)


def scorable(one):
    return one.detections and any(
        not each.difficult and min(np.subtract(each.box[2:], each.box[:2])) > 3 for each in one.objects
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # ChainerCV divides by 0 where it means nan
@pytest.mark.parametrize("tool", REAL)
@settings(max_examples=20)
@given(one=scenes(zoom=2).filter(scorable), continuous=st.booleans())
def test_small_scenes_end_at_the_real_tool(tool, one, continuous):
    truth, detections = one.truth(), one.found()
    if tool == "chainercv":  # An inverted box can give ChainerCV an IoU of 0 / 0, which it takes for a match.
        detections = detections.select((detections.box[:, 2:] >= detections.box[:, :2]).all(axis=1))
    truth.meta = detections.meta = truth.meta._replace(continuous=continuous)
    assert_ends_at_the_real_tool(tool, truth, detections)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("tool", REAL)
def test_real_detections_end_at_the_real_tool(tool, data):
    with pytest.warns(vocEval.DataWarning, match="class that the ground truth lacks"):
        truth, detections = vocEval.load(data / "VOCdevkit", data / "detections" / "rounded-495k")
    truth, detections = (table.subset(images=range(150)) for table in (truth, detections))
    detections.meta = detections.meta._replace(path="")
    assert_ends_at_the_real_tool(tool, truth, detections)


@pytest.mark.parametrize("protocol", ["voc", "matlab", "py-faster-rcnn"])
def test_the_devkits_relatives_equal_the_reference(protocol):
    one = seeded(digits=1)
    classes = [reference.score_class(one.objects, one.detections, label, protocol=protocol) for label in range(3)]
    assert vocEval.reconcile(one.evaluate()).tools[protocol].numbers == pytest.approx(
        {"11-point": np.mean([c.ap_11point for c in classes]), "area": np.mean([c.ap_area for c in classes])}
    )


@pytest.mark.parametrize(("seed", "recorded"), [(0, [0.8432569849, 0.5608035433]), (1, [0.7722150542, 0.4719731874])])
def test_ultralytics_8_3(seed, recorded):
    """Two versions cannot be installed together, so these were recorded from `originals.ultralytics_ap` under 8.3.0."""
    numbers = vocEval.reconcile(seeded(seed, images=100).evaluate()).tools["ultralytics-8.3"].numbers
    assert list(numbers.values()) == pytest.approx(recorded, abs=1e-9)


@settings(max_examples=60)
@given(
    scenes(zoom=2).filter(scorable),
    st.sampled_from(["voc", "py-faster-rcnn", "coco", "ultralytics"]),
    st.sampled_from([None, 0.3, "0.5:0.7"]),
    st.sampled_from([None, "11point", "101point"]),
    st.booleans(),
    st.sampled_from(list(TOOLS)),
)
def test_the_steps_add_up_from_any_start(one, protocol, iou, metric, use_difficult, tool):
    result = one.evaluate(protocol=protocol, iou=iou, metric=metric, use_difficult=use_difficult)
    way = vocEval.reconcile(result, to=tool)
    maps = [result.map, *(step.map for step in way.steps)]
    assert maps[-1] == way.tools[tool].map
    assert [step.change for step in way.steps] == [after - before for before, after in pairwise(maps)]


@pytest.mark.parametrize(
    ("objects", "detections", "tool", "difference", "change"),
    [
        ([B], [(1, 1, 10, 5)], "torchmetrics", "the pixel", -1),
        ([Object(0, 0, (101, 101, 200, 200), True), B], [(111, 111, 120, 120), B], "coco", "difficult objects", 0.5),
        ([Object(0, 0, FAR, True), B], [FAR, B], "ultralytics", "difficult objects", -0.5),
        ([B, (3, 1, 12, 10)], [B, (1, 1, 11, 10)], "coco", "second choices", 0.5),
        ([Object(0, 0, B, True), B], [B], "mmdetection", "equal overlaps", 1),
        (spaced(125), spaced(125), "coco", "the cap", -0.2),
        ([B], [(40, 30, 20, 50), B], "coco", "odd sizes", 0.5),
        ([B], [(1, 1, 10, 5)], "py-faster-rcnn", "IoU test", -1),
        ([B], [B], "ultralytics", "AP formula", -0.005),
        ([B, FAR], [B], "ultralytics-8.3", "end of the curve", 0.255),
        ([B], [Detection(1, 0, B, 0.5), Detection(0, 0, B, 0.5)], "get_map", "tie order", 0.5),
        ([B], [(1, 1, 10, 7)], "coco", "IoU thresholds", -0.5),
    ],
)
def test_each_difference_is_named(objects, detections, tool, difference, change):
    steps = vocEval.reconcile(scene(objects, detections).evaluate(), to=tool).steps
    assert {step.difference: step.change for step in steps}[difference] == pytest.approx(change)


def test_the_range_of_ties_is_given_for_tools_that_leave_them_to_chance():
    way = vocEval.reconcile(scene([B], [Detection(0, 0, FAR, 0.5), Detection(0, 0, B, 0.5)]).evaluate())
    assert way.tie_range == way.tools["py-faster-rcnn"].tie_range == (0.5, 1)
    assert way.tools["coco"].tie_range is None


@pytest.mark.parametrize("tool", ["coco", "ultralytics", "py-faster-rcnn"])
def test_the_command(tool, cli, checkout):
    record = cli.json("reconcile", *FIXTURES, "--to", tool)
    assert record["map"] == cli.json("eval", *FIXTURES)["map"]
    assert record["steps"][-1]["map"] == cli.json("eval", *FIXTURES, "--protocol", tool)["map"]

    text = cli("reconcile", *FIXTURES, "--to", tool).out
    *changes, total = map(float, re.findall(r" ([+-]\d\.\d{4}) ", text))
    assert len(changes) == len(record["steps"])
    assert sum(changes) == pytest.approx(total, abs=1e-12)
    assert text.rstrip().endswith(f"{record['tools'][tool]['map']:.4f}")


def test_refusals(cli, checkout):
    assert "one of voc, matlab" in cli.error("reconcile", *FIXTURES, "--to", "yolo")
    with pytest.raises(vocEval.InputError, match=r"result of vocEval\.evaluate"):
        vocEval.reconcile(seeded().truth())
    truth = vocEval.GroundTruth(["a"], ["ship"], [0], [0], [[50, 50, 20, 10, 0.3]])
    with pytest.raises(vocEval.InputError, match="upright"):
        vocEval.reconcile(vocEval.evaluate(truth, vocEval.Detections([0], [0], truth.corners, [0.9])))
