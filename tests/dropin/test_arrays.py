"""`eval_detection_voc` and `eval_map`, against ChainerCV and mmdetection."""

import logging

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import vocEval
from tests.dropin import originals
from tests.dropin.originals import untied
from tests.scenes import scenes, seeded

B = [1, 1, 10, 10]
THRESHOLDS = st.sampled_from([0.25, 0.5, 0.75])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # ChainerCV divides by 0 where it means nan
@given(scenes().filter(lambda scene: scene.objects), THRESHOLDS, st.booleans())
def test_eval_detection_voc_equals_chainercv(scene, iou, use_07_metric):
    detections = untied(scene.found())
    detections = detections.select((detections.box[:, 2:] >= detections.box[:, :2]).all(axis=1))
    arguments = originals.chainercv_arguments(scene.truth(), detections)
    theirs = originals.chainercv_eval()(*arguments, iou, use_07_metric)
    ours = vocEval.eval_detection_voc(*map(iter, arguments), iou, use_07_metric)
    assert ours.keys() == theirs.keys()
    np.testing.assert_allclose(ours["ap"], theirs["ap"], atol=1e-12)
    np.testing.assert_allclose(ours["map"], theirs["map"], atol=1e-12)


@given(
    scenes(),
    THRESHOLDS,
    st.booleans(),
    st.sampled_from(["area", "11points"]),
    st.sampled_from([None, [(0, 4), (4, 6), (3, 100)]]),
)
def test_eval_map_equals_mmdetection(scene, iou, legacy, mode, ranges):
    arguments = originals.mmdet_arguments(scene.truth(), untied(scene.found()))
    options = {"iou_thr": iou, "use_legacy_coordinate": legacy, "eval_mode": mode, "logger": "silent"}
    their_map, theirs = originals.mmdet_eval()(*arguments, ranges, **options)
    our_map, ours = vocEval.eval_map(*arguments, ranges, **options)
    assert our_map == pytest.approx(their_map, abs=1e-6)
    for our_class, their_class in zip(ours, theirs, strict=True):
        assert our_class.keys() == their_class.keys()
        for key, value in their_class.items():
            assert np.shape(our_class[key]) == np.shape(value)
            np.testing.assert_allclose(our_class[key], value, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"dataset": "voc"}, {"dataset": ("a", "猫", "c"), "scale_ranges": [(0, 64)]}])
def test_eval_map_prints_the_table_of_mmdetection(options, capsys):
    scene = seeded()
    arguments = originals.mmdet_arguments(scene.truth(), scene.found())
    originals.mmdet_eval()(*arguments, **options)
    theirs = capsys.readouterr().out
    vocEval.eval_map(*arguments, **options)
    assert capsys.readouterr().out == theirs


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_both_on_real_detections(data):
    truth, detections = vocEval.load(data / "VOCdevkit", data / "detections" / "ssd-pickle")
    truth, detections = truth.subset(images=range(800)), untied(detections.subset(images=range(800)))
    arguments = originals.chainercv_arguments(truth, detections)
    theirs = originals.chainercv_eval()(*arguments, use_07_metric=True)["ap"]
    assert vocEval.eval_detection_voc(*arguments, use_07_metric=True)["ap"] == pytest.approx(theirs, abs=1e-12)
    arguments = originals.mmdet_arguments(truth, detections)
    theirs, _ = originals.mmdet_eval()(*arguments, logger="silent")
    assert vocEval.eval_map(*arguments, logger="silent")[0] == pytest.approx(theirs, abs=1e-6)


def test_an_image_may_have_none_for_its_difficult_flags():
    scores = vocEval.eval_detection_voc([[B], []], [[0], []], [[0.9], []], [[B], [B]], [[0], [0]], [None, [True]])
    assert scores["map"] == 1


def test_voc07_means_eleven_points_as_in_mmdetection_2():
    arguments = [[[[*B, 0.9]]]], [{"bboxes": [B, [51, 51, 60, 60]], "labels": [0, 0]}]
    assert vocEval.eval_map(*arguments, dataset="voc07", logger="silent")[0] == pytest.approx(6 / 11)
    assert vocEval.eval_map(*arguments, dataset="voc07", logger="silent", eval_mode="area")[0] == 0.5


def test_eval_map_takes_relative_boxes_unless_it_adds_a_pixel():
    arguments = (
        [[[[0.3, 0.3, 0.4, 0.4, 0.9], [0.1, 0.1, 0.2, 0.2, 0.8]]]],
        [{"bboxes": [[0.1, 0.1, 0.2, 0.2]], "labels": [0]}],
    )
    assert vocEval.eval_map(*arguments, logger="silent")[0] == 0.5
    with pytest.raises(vocEval.InputError, match="pixels"):
        vocEval.eval_map(*arguments, use_legacy_coordinate=True)


@pytest.mark.parametrize("logger", ["detector", logging.getLogger("detector")])
def test_eval_map_logs(logger, caplog, capsys):
    with caplog.at_level(logging.INFO, "detector"):
        vocEval.eval_map([[[[*B, 0.9]]]], [{"bboxes": [B], "labels": [0]}], logger=logger)
    assert "| mAP   |     |      |        | 1.000 |" in caplog.text
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tpfp_fn": max}, "VOC's rule only"),
        ({"dataset": "oid_v6"}, "VOC's rule only"),
        ({"iou_thr": [0.5, 0.75]}, "iou_thr must be a number"),
        ({"eval_mode": "11point"}, "area or 11points"),
        ({"det_results": [[[]]]}, "1 images and annotations has 2"),
        ({"det_results": [[[]], [[], []]]}, r"det_results\[1\] has 2 classes"),
        ({"det_results": [[[]], [np.ones((1, 4))]]}, r"det_results\[1\]\[0\] must have shape \(n, 5\)"),
        ({"det_results": [[[]], [np.full((1, 5), np.nan)]]}, r"det_results\[1\]\[0\] must be finite"),
        ({"annotations": [{"bboxes": [B], "labels": [1]}] * 2}, "label 1, but det_results has only 1"),
        ({"annotations": [{"bboxes": [B], "labels": []}] * 2}, "in image 0, bboxes has 1 rows and labels has 0"),
        ({"annotations": [{"boxes": [B]}] * 2}, "keys bboxes and labels"),
    ],
)
def test_eval_map_refuses(change, message):
    arguments = {"det_results": [[[]], [[]]], "annotations": [{"bboxes": [B], "labels": [0]}] * 2}
    with pytest.raises(vocEval.InputError, match=message):
        vocEval.eval_map(**arguments | change)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[B]], [[0]], [[0.9]], [[B], [B]], [[0], [0]]), "1 images and gt_bboxes has 2"),
        (([[B]], [[0]], [[0.9, 0.8]], [[B]], [[0]]), "pred_scores has 2"),
        (([[B]], [[-1]], [[0.9]], [[B]], [[0]]), "pred_labels must hold whole numbers from 0"),
        (([[B]], [[10**12]], [[0.9]], [[B]], [[0]]), "Number the classes from 0"),
        (([[B]], [[0]], [[0.9]], [[B]], [[0]], [[0, 1]]), "gt_difficults has 2"),
    ],
)
def test_eval_detection_voc_refuses(arguments, message):
    with pytest.raises(vocEval.InputError, match=message):
        vocEval.eval_detection_voc(*arguments)


@given(scenes(), THRESHOLDS, st.sampled_from(["area", "11points"]))
def test_the_chainercv_protocol_equals_mmeval(scene, iou, mode):
    mmeval = pytest.importorskip("mmeval")
    truth, detections = scene.truth(), untied(scene.found())
    assume(not truth.difficult.all())
    truth = truth.select(np.argsort(truth.difficult, kind="stable"))
    images, classes = len(truth.image_ids), len(truth.class_names)
    columns = originals.by_image(detections, images, detections.box, detections.score, detections.label)
    predictions = [
        dict(zip(("bboxes", "scores", "labels"), image, strict=True)) for image in zip(*columns, strict=True)
    ]
    metric = mmeval.VOCMeanAP(iou, num_classes=classes, eval_mode=mode, use_legacy_coordinate=True, nproc=1)
    theirs = metric(predictions, originals.mmdet_arguments(truth, detections)[1])["mAP"]
    ours = vocEval.evaluate(truth, detections, iou, "chainercv", metric=mode.removesuffix("s"))
    assert ours.map == pytest.approx(theirs, abs=1e-6)
