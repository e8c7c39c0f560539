import contextlib
import importlib.util
import io
import json
import pickle
import random
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocEval
from tests.scenes import FAR, B, scenes, seeded
from tests.training.dicts import as_dicts, crowded
from vocEval import DataWarning, Evaluator, GroundTruth, InputError
from vocEval.core.protocol import PROTOCOLS
from vocEval.output.words import catalogue

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="torch is not installed")
quiet = pytest.mark.filterwarnings("ignore::vocEval.errors.DataWarning")  # Random scenes have odd scores.

HIT = {"boxes": [B], "labels": [0], "scores": [0.9]}
TARGET = {"boxes": [B], "labels": [0]}


def by_image(case):
    return case._replace(detections=sorted(case.detections, key=lambda one: one.image))


@quiet
@given(scenes(), st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2))), st.booleans())
def test_any_split_and_order_gives_the_result_of_evaluate(case, repeats, loaded):
    predictions, targets = as_dicts(case, case.ids if loaded else [2, 10, 11])
    parts = [Evaluator(case.truth() if loaded else case.names) for _ in range(3)]
    for image, part in [*repeats, *((image, 2 - image) for image in range(3))]:
        parts[part].update(predictions[image : image + 1], None if loaded else targets[image : image + 1])
    merged = parts[0].merge(pickle.loads(pickle.dumps(parts[1]))).merge(parts[2])
    np.testing.assert_array_equal(merged.compute().class_ap, by_image(case).evaluate().class_ap)


@pytest.mark.parametrize(
    ("form", "box"), [("xyxy", (0, 0, 10, 10)), ("xywh", (0, 0, 10, 10)), ("cxcywh", (5, 5, 10, 10))]
)
def test_box_formats(form, box):
    evaluator = Evaluator(["dog"], box_format=form)
    evaluator.update([HIT | {"boxes": [box]}], [TARGET | {"boxes": [box]}])
    assert evaluator.compute().detections.box.tolist() == [list(B)]


@pytest.mark.parametrize(
    "names",
    [{2: "dog", 1: "cat"}, ["N/A", "cat", "dog", "N/A"], {"0": "N/A", "1": "N/A", "2": "dog"}, {2: "dog", 10**9: "x"}],
)
def test_names_by_label(names):
    evaluator = Evaluator(names)
    evaluator.update([HIT | {"labels": [2]}], [TARGET | {"labels": [2]}])
    assert evaluator.compute()["dog"].ap == 1


def test_labels_off_by_one_against_a_loaded_truth(sample):
    evaluator = Evaluator(["dog", "traffic light", "cat"], truth=sample.truth)
    evaluator.update(as_dicts(sample.scene, sample.scene.ids)[0])
    with pytest.warns(DataWarning, match="off by one"):
        evaluator.compute()


def test_background_is_skipped():
    evaluator = Evaluator(["__background__", "dog"])
    evaluator.update([{"boxes": [FAR, B], "labels": [0, 1], "scores": [0.9, 0.8]}], [{"boxes": [B], "labels": [1]}])
    assert evaluator.compute().as_dict("val/") == {
        "val/map": 1,
        "val/map_11point": 1,
        "val/map_area": 1,
        "val/ap/dog": 1,
    }


@pytest.mark.parametrize(
    ("prediction", "target", "message"),
    [
        (HIT | {"labels": [1]}, TARGET, r"predictions\[1\]: labels must index the 1 class_names"),
        (HIT, TARGET | {"labels": [-1]}, r"targets\[1\]: labels"),
        (HIT | {"scores": [np.nan]}, TARGET, "finite"),
        (HIT | {"boxes": np.array([[1, 1, np.inf, 9]])}, TARGET, r"predictions\[1\]: boxes must be finite"),
        (HIT, TARGET | {"boxes": np.array([[1, 1, np.nan, 9]])}, r"targets\[1\]: boxes must be finite"),
        (HIT, {"boxes": np.array([B]), "labels": np.array([-1])}, r"targets\[1\]: labels"),
        (HIT, TARGET | {"iscrowd": np.array([2])}, "iscrowd must hold 0 and 1"),
        (TARGET, TARGET, "'scores' is missing"),
        (HIT | {"image_id": 3}, TARGET, "to all or to none"),
        (HIT | {"image_id": 3}, TARGET | {"image_id": 4}, "its target has 4"),
    ],
)
def test_a_refused_batch_changes_nothing(prediction, target, message):
    evaluator = Evaluator(["dog"])
    evaluator.update([HIT], [TARGET])
    with pytest.raises(InputError, match=message):
        evaluator.update([HIT | {"boxes": [FAR]}, prediction], [TARGET, target])
    assert (len(evaluator), evaluator.compute().map) == (1, 1)


@pytest.mark.parametrize("form", ["voc", "xyxy", "cxcywh"])
def test_relative_boxes(form):
    with pytest.raises(InputError, match=r"0\.\.1"):
        Evaluator(["dog"], box_format=form).update([HIT | {"boxes": [[0.2, 0.2, 0.4, 0.4]]}], [TARGET])


def test_what_is_kept_is_copied():
    evaluator, arrays = (
        Evaluator(["dog"]),
        {key: np.array(value, float if key != "labels" else int) for key, value in HIT.items()},
    )
    evaluator.update([arrays], [TARGET])
    for array in arrays.values():
        array += 100
    assert evaluator.compute().map == 1
    evaluator.reset()
    with pytest.raises(InputError, match="no image"):
        evaluator.compute()


def test_ids_that_repeat_with_other_contents():
    evaluator = Evaluator(["dog"])
    evaluator.update([HIT], [TARGET | {"image_id": 0}])
    with pytest.raises(InputError, match="different targets"):
        evaluator.update([HIT], [{"boxes": [FAR], "labels": [0], "image_id": 0}])
    evaluator.update([HIT | {"scores": [0.8]}], [TARGET | {"image_id": 0}])
    with pytest.warns(DataWarning, match="reset"):
        assert evaluator.compute()["dog"].detections == 1


def test_a_loaded_truth(sample):
    evaluator = Evaluator(sample.scene.names, truth=vocEval.load_ground_truth(sample.voc))
    predictions, _ = as_dicts(sample.scene, range(1, 31))
    evaluator.update(predictions[:10])
    with pytest.warns(DataWarning, match="Only 10 of the 30"):
        assert evaluator.compute().map_area < sample.map
    with pytest.raises(InputError, match="image_id 99 is not in the ground truth"):
        evaluator.update([HIT | {"image_id": 99}])
    evaluator.update(random.Random(0).sample(predictions, 30))
    result = evaluator.compute()
    assert (result.map_area, result.metric) == (sample.map, "11point")
    assert vocEval.analyze(result).errors.kinds["background"].errors > 0


def test_merging_and_gathering_need_like_evaluators_and_ids():
    evaluator = Evaluator(["dog"])
    with pytest.raises(InputError, match="same class names"):
        evaluator.merge(Evaluator(["dog"], iou=0.7))
    evaluator.update([HIT], [TARGET])
    with pytest.raises(InputError, match="pads its last batch"):
        evaluator.gather()


def score(predictions, targets=None, *names, **arguments):
    evaluator = Evaluator(*names, **arguments)
    evaluator.update(predictions, targets)
    return evaluator.compute()


def left_out(table):
    assert table.meta.rows == len(table) + sum(count.number for count in table.meta.left_out)
    return {count.reason: count.number for count in table.meta.left_out}


@pytest.mark.parametrize("iou", [None, 0.7, [0.5, 0.75], "0.5:0.95"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_protocol_gives_the_result_of_evaluate(protocol, iou):
    case = seeded(digits=1)
    result = score(*as_dicts(case), case.names, box_format="voc", protocol=protocol, iou=iou)
    np.testing.assert_equal(result.as_dict(), case.evaluate(protocol=protocol, iou=iou).as_dict())


@pytest.mark.parametrize(
    ("arguments", "continuous"),
    [
        ({}, False),
        ({"protocol": "coco"}, True),
        ({"protocol": "ultralytics"}, True),
        ({"protocol": "coco", "box_format": "voc"}, False),
        ({"target_box_format": "xyxy"}, True),
    ],
)
def test_the_frame_of_bare_corners(arguments, continuous):
    result = score([HIT], [TARGET], **arguments)
    assert result.truth.box.tolist() == result.detections.box.tolist() == [[2, 2, 10, 10] if continuous else list(B)]


def coco_file(path, targets, ids):
    objects = [
        {"image_id": image_id, "bbox": box, "category_id": 2 * label + 1, "iscrowd": crowd, "area": area}
        for image_id, target in zip(ids, targets, strict=True)
        for box, label, crowd, area in zip(*(np.array(column).tolist() for column in target.values()), strict=True)
    ]
    dataset = {
        "images": [{"id": one, "file_name": f"p{one}.jpg", "width": 400, "height": 200} for one in ids],
        "categories": [{"id": 2 * label + 1, "name": f"c{label}"} for label in range(3)],
        "annotations": [{"id": number, **one} for number, one in enumerate(objects, 1)],
    }
    path.write_text(json.dumps(dataset), encoding="utf-8")
    return path


@pytest.mark.parametrize("protocol", ["voc", "coco"])
def test_bare_corners_take_the_frame_of_a_loaded_truth(protocol, tmp_path):
    coco = coco_file(tmp_path / "truth.json", [TARGET | {"iscrowd": [0], "area": [100]}], [7])
    result = score([HIT | {"image_id": 7}], truth=vocEval.load_ground_truth(coco), protocol=protocol)
    assert result.detections.box.tolist() == [[2, 2, 10, 10]]
    result = score([HIT | {"image_id": 7}], truth=GroundTruth(["7"], ["dog"], [0], [0], [B]), protocol=protocol)
    assert result.detections.box.tolist() == [list(B)]


def test_category_ids_without_their_names(tmp_path):
    truth = vocEval.load_ground_truth(coco_file(tmp_path / "truth.json", [TARGET | {"iscrowd": [0], "area": [9]}], [7]))
    with pytest.raises(InputError, match=r"pass truth\.meta\.category_ids"):
        score([HIT | {"labels": [5], "image_id": 7}], truth=truth)


def test_classes_that_are_numbers_are_not_taken_by_position():
    truth = GroundTruth(["a"], ["1", "2", "10"], [0], [0], [B])
    with pytest.raises(InputError, match="number or its position"):
        Evaluator(truth=truth)
    evaluator = Evaluator({int(name): name for name in truth.class_names}, truth=truth)
    evaluator.update([{"image_id": "a", "boxes": [B], "labels": [1], "scores": [0.1]}])
    assert evaluator.compute()["1"].ap == 1

    evaluator = Evaluator(truth=GroundTruth(["a"], ["0", "1"], [0], [1], [B]))
    evaluator.update([{"image_id": "a", "boxes": [B], "labels": [1], "scores": [0.1]}])
    assert evaluator.compute()["1"].ap == 1


def test_relative_predictions_take_their_size_from_a_loaded_truth(tmp_path):
    coco = coco_file(tmp_path / "truth.json", [TARGET | {"iscrowd": [0], "area": [100]}], [7])
    prediction = HIT | {"image_id": 7, "boxes": [[1 / 400, 1 / 200, 11 / 400, 11 / 200]]}
    result = score([prediction], truth=vocEval.load_ground_truth(coco), box_format="xyxy-rel")
    np.testing.assert_allclose(result.detections.box, result.truth.box)


@quiet
@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_coco_equals_pycocotools(seed, loaded, tmp_path):
    pytest.importorskip("pycocotools")
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    predictions, targets = crowded(seed)
    ids = random.Random(seed).sample(range(200), len(targets))
    path = coco_file(tmp_path / "truth.json", targets, ids)
    results = [
        {"image_id": image_id, "bbox": box, "category_id": 2 * label + 1, "score": score}
        for image_id, prediction in zip(ids, predictions, strict=True)
        for box, label, score in zip(*(column.tolist() for column in prediction.values()), strict=True)
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO(path)
        peer = COCOeval(coco, coco.loadRes(results), "bbox")
        peer.evaluate(), peer.accumulate(), peer.summarize()

    if loaded:
        truth = vocEval.load_ground_truth(path)
        evaluator = Evaluator(truth.meta.category_ids, truth=truth, box_format="xywh", protocol="coco")
        evaluator.update([one | {"labels": 2 * one["labels"] + 1} for one in predictions], image_ids=ids)
    else:
        evaluator = Evaluator(box_format="xywh", protocol="coco")
        evaluator.update(predictions, targets, image_ids=np.array(ids))
    ours = np.nan_to_num(list(evaluator.compute().metrics.values()), nan=-1)
    np.testing.assert_allclose(ours, peer.stats, rtol=0, atol=1e-12)


@pytest.mark.parametrize(("protocol", "objects"), [("voc", 1), ("coco", 2)])
def test_difficult_and_iscrowd_together(protocol, objects):
    target = {"boxes": [B, FAR, FAR], "labels": [0, 0, 0], "difficult": [0, 1, 0], "iscrowd": [0, 0, 1]}
    assert score([HIT], [target], protocol=protocol)["0"].objects == objects


def test_a_stale_area_matters_only_where_it_is_used():
    assert score([HIT], [TARGET | {"area": [5, 6]}]).map == 1
    with pytest.raises(InputError, match=r"targets\[0\]: area must have shape"):
        score([HIT], [TARGET | {"area": [5, 6]}], protocol="coco")


def test_a_format_for_each_side():
    prediction, target = HIT | {"boxes": [[20, 30, 60, 50]]}, TARGET | {"boxes": [[20, 30, 40, 20]]}
    result = score([prediction], [target], box_format="xyxy", target_box_format="xywh")
    assert result.truth.box.tolist() == result.detections.box.tolist() == [[21, 31, 60, 50]]


# The box (100, 25, 300, 75) in an image 400 wide and 100 high, which the processor has halved.
HUGGING_FACE = {"boxes": [[0.5] * 4], "class_labels": [0], "orig_size": [100, 400], "size": [50, 200], "area": [2500]}


@pytest.mark.parametrize("box_format", [None, "xyxy"])
@pytest.mark.parametrize("protocol", ["voc", "coco"])
def test_hugging_face_targets(protocol, box_format):
    result = score([HIT | {"boxes": [[100, 25, 300, 75]]}], [HUGGING_FACE], protocol=protocol, box_format=box_format)
    assert result.truth.box.tolist() == result.detections.box.tolist() == [[101, 26, 300, 75]]
    if protocol == "coco":
        assert (result.truth.area.tolist(), result.metrics["APl"]) == ([10_000], pytest.approx(1))


def test_a_repeat_in_a_batch_with_other_padding():
    evaluator = Evaluator()
    for side in (0.5, 0.25):
        prediction = HIT | {"boxes": [np.array([200, 50, 600, 150]) * side]}
        evaluator.update([prediction], [HUGGING_FACE | {"boxes": [[side] * 4], "image_id": 1}])
    with pytest.warns(DataWarning, match="came twice"):
        assert (len(evaluator), evaluator.compute().map) == (1, 1)


@pytest.mark.parametrize(
    ("target", "arguments", "message"),
    [
        (HUGGING_FACE | {"boxes": [B]}, {}, "seem to be pixels"),
        (HUGGING_FACE | {"orig_size": [0, 400]}, {}, "a height and a width"),
        ({"boxes": [[0.5] * 4], "class_labels": [0]}, {}, "set target_box_format"),
        ({"boxes": [[0.5] * 4], "labels": [0]}, {"target_box_format": "cxcywh-rel"}, "orig_size"),
        (TARGET | {"boxes": [[*B, 0]]}, {"box_format": "xyxy"}, "5 columns"),
        (TARGET | {"boxes": [[*B, 0]]}, {}, "one side has rotated boxes"),
        (TARGET | {"boxes": [[*B, 0, 0]]}, {}, "must have shape"),
        (np.array([B]), {}, r"targets\[0\]: each image needs a dict"),
        (TARGET, {"class_names": {"dog": 0}}, "id2label"),
        (TARGET, {"truth": "fixtures/VOCdevkit"}, "must be a GroundTruth"),
        (TARGET, {"class_names": ["cup"], "truth": GroundTruth(["a"], ["dog"], [0], [0], [B])}, "none of the"),
    ],
)
def test_what_is_refused(target, arguments, message):
    with pytest.raises(InputError, match=message):
        score([HIT], [target], **arguments)


@pytest.mark.parametrize("image_ids", ["a", 3, [1, 2]])
def test_image_ids_must_be_one_for_each_image(image_ids):
    with pytest.raises(InputError, match="an id for each of the 1"):
        Evaluator().update([HIT], [TARGET], image_ids=image_ids)


@pytest.mark.parametrize("first", [0, 7, 10**12])
def test_without_names_the_labels_are_the_classes(first):
    case = seeded()
    predictions, targets = (
        [one | {"labels": [first + 2 * label for label in one["labels"]]} for one in side] for side in as_dicts(case)
    )
    result = score(predictions, targets)
    assert result.class_names == (str(first), str(first + 2), str(first + 4))
    np.testing.assert_array_equal(result.class_ap, case.evaluate().class_ap)


def test_a_detector_with_other_classes_than_the_truth():
    truth = GroundTruth(["a"], ["cat", "dog", "cow"], [0, 0, 0], [0, 1, 2], [FAR, B, FAR])
    result = score([HIT | {"image_id": "a.jpg"}], None, ["dog"], truth=truth)
    assert (result.map, result.class_names) == (1, ("dog",))
    assert "1 of 3 classes" in repr(result)
    assert [count.number for count in result.truth.meta.left_out] == [2]

    prediction = {"boxes": [B] * 4, "labels": [0, 1, 1, 2], "scores": [0.99, 0.95, 0.95, 0.9], "image_id": "a"}
    with pytest.warns(DataWarning, match="lacks the classes cup, so their 2 detections"):
        result = score([prediction], None, ["__background__", "cup", "Dog"], truth=truth)
    assert (result.map, result.class_names) == (1, ("dog",))
    assert left_out(result.detections) == {"detector_only": 2, "background": 1}


@pytest.mark.parametrize(
    "options",
    [{"only": ["dog"]}, {"rename": {"cat": "pet", "dog": "pet"}}, {"rename": {"cat": "dog", "dog": "cat"}}],
)
def test_classes_are_chosen_and_renamed_as_for_files(options, sample):
    expected = vocEval.evaluate(*vocEval.load(sample.voc, sample.results, **options))
    truth = vocEval.load_ground_truth(sample.voc, **options)
    predictions, _ = as_dicts(sample.scene, [f"JPEGImages/{name}.jpg" for name in sample.scene.ids])
    result = score(predictions, None, ["Cat", "dog", "traffic_light"], truth=truth)
    assert (result.as_dict(), result.method) == (expected.as_dict(), expected.method)
    assert left_out(result.detections) == left_out(expected.detections)
    with pytest.raises(InputError, match="Pass class_names"):
        Evaluator(truth)


def test_a_truth_that_was_loaded_with_the_detectors_classes(sample):
    with pytest.warns(DataWarning, match="traffic light"):
        truth = vocEval.load_ground_truth(sample.voc, classes=["cat", "dog", "cup"])
    with pytest.warns(DataWarning, match="lacks the classes cup"):
        result = score(as_dicts(sample.scene, sample.scene.ids)[0], truth=truth)
    assert result.class_ap.tolist() == sample.scene.evaluate(metric="11point").class_ap[:2].tolist()
    assert result.detections.meta.other_classes == {"cup": (sample.found.label == 2).sum()}


def test_faulty_targets_are_reported_in_both_languages():
    target = {"boxes": [B, FAR, (9, 9, 5, 5), (7, 7, 7.5, 7.5)], "labels": [1, 0, 1, 1]}
    with pytest.warns(DataWarning) as caught:
        result = score([HIT | {"labels": [1]}], [target], ["__background__", "dog"], box_format="xyxy")
    assert [str(one.message) for one in caught] == list(result.warnings)
    assert [(one.code, one.parameters["count"]) for one in result.warnings] == [
        ("background_targets", "1"),
        ("inverted_targets", "1"),
    ]
    assert all("1 个" in catalogue("zh")[one.code].format(**one.parameters) for one in result.warnings)
    assert left_out(result.truth) == {"background": 1}


def test_a_low_score_is_diagnosed_without_a_loaded_truth():
    predictions, targets = as_dicts(seeded())
    with pytest.warns(DataWarning, match="scaled"):
        score([one | {"boxes": np.multiply(one["boxes"], 2)} for one in predictions], targets)


def detections(boxes, class_id, confidence=None, **data):
    """A stand-in for supervision's `Detections`. The real class is in test_libraries.py."""
    columns = {"xyxy": np.array(boxes), "class_id": np.array(class_id), "confidence": confidence, "data": data}
    return SimpleNamespace(**columns)


def test_detections_meet_by_name():
    target = detections([B, FAR], [0, 1], class_name=["dog", "cat"])
    prediction = detections([B, B], [16, 41], [0.5, 0.9], class_name=["dog", "cup"])
    truth = GroundTruth(["a"], ["dog", "cat"], [0, 0], [0, 1], [(2, 2, 10, 10), FAR])
    for evaluator in (Evaluator(), Evaluator(truth)):
        evaluator.update(prediction, target, image_ids=["a"])
        with pytest.warns(DataWarning, match="lacks the classes cup"):
            assert evaluator.compute().as_dict() == pytest.approx(
                {"map": 0.5, "map_11point": 0.5, "map_area": 0.5, "ap/dog": 1, "ap/cat": 0}
            )
    named = score([detections([B], [0], [0.9], class_name=["class0"])], [target], ["Hund", "Katze"])
    assert named["Hund"].ap == 1
    with pytest.raises(InputError, match="both 'cup' and 'dog'"):
        score([detections([B, B], [0, 0], [0.5, 0.9], class_name=["dog", "cup"])], [target])


def rotated_scene(seed=0, images=9):
    """Tables, and the same as dicts: predictions with an angle and targets with corners. Some images are empty."""
    random = np.random.default_rng(seed)
    image, label = np.sort(random.integers(2, images, 40)), random.integers(2, size=40)
    box = random.uniform([50, 50, 40, 8, -1.5], [400, 400, 90, 20, 1.5], (40, 5))
    near, scores = box + random.normal(0, [1, 1, 3, 1, 0.15], (40, 5)), random.random(40)
    truth = GroundTruth(range(images), ["ship", "plane"], image, label, box)
    predictions, targets = [], []
    for number in range(images):
        rows = image == number
        predictions.append({"boxes": near[rows], "labels": label[rows], "scores": scores[rows], "image_id": number})
        targets.append({"boxes": truth.corners[rows], "labels": label[rows]})
    predictions[0] |= {"boxes": []}
    targets[0] |= {"boxes": np.zeros((0, 4))}
    return truth, vocEval.Detections(image, label, near, scores), predictions, targets


@pytest.mark.parametrize("loaded", [False, True])
def test_rotated_boxes(loaded):
    truth, detections, predictions, targets = rotated_scene()
    expected = vocEval.evaluate(truth, detections, protocol="dota")
    upright = vocEval.evaluate(truth.with_boxes(truth.box), detections.with_boxes(detections.box), protocol="dota")
    assert 0.2 < expected.map < upright.map
    targets[3]["boxes"] = targets[3]["boxes"].reshape(-1, 4, 2)
    result = score(predictions, targets, truth.class_names, truth=truth if loaded else None, protocol="dota")
    assert result.as_dict() == expected.as_dict()


def test_rotated_boxes_on_only_one_side_or_in_only_some_images():
    _, _, predictions, targets = rotated_scene()
    with pytest.warns(DataWarning, match="no detections"):
        assert score([predictions[0]], [targets[3]]).map == 0
    with pytest.raises(InputError, match="of one kind in all images"):
        score([predictions[3], HIT | {"image_id": 99}], targets[3:5])


@pytest.mark.parametrize("box_format", ["xywh", "cxcywh"])
def test_corners_on_both_sides_taken_for_sizes(box_format):
    """This raises the score, so the low-score tests never see it."""
    predictions, targets = as_dicts(seeded(images=60))
    with pytest.warns(DataWarning, match="look like corners"):
        score(predictions, targets, box_format=box_format)
    for one in predictions + targets:
        one["boxes"] = [(x1, y1, x2 - x1, y2 - y1) for x1, y1, x2, y2 in one["boxes"]]
    assert score(predictions, targets, box_format=box_format).warnings == ()


def test_degrees_on_both_sides():
    box = {"boxes": [[50, 50, 60, 10, 45]]}
    with pytest.warns(DataWarning, match="look like degrees") as caught:
        score([HIT | box], [TARGET | box])
    assert len(caught) == 2


@quiet
@pytest.mark.parametrize("names", [None, ["dog"]])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_epoch_without_a_box(protocol, names):
    nothing = {"boxes": [], "labels": [], "scores": []}
    assert np.isnan(score([nothing], [nothing], names, protocol=protocol).map)
    assert np.isnan(score([HIT], [nothing], names, protocol=protocol).map)
    assert score([nothing], [TARGET], names, protocol=protocol).map == 0


def test_torch_is_not_imported():
    code = f"import sys, vocEval; e = vocEval.Evaluator(['a']); e.update([{HIT}], [{TARGET}]); e.compute()"
    code += "; print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@needs_torch
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_tensors(dtype):
    import torch

    boxes = torch.tensor([B], dtype=getattr(torch, dtype), requires_grad=True) * 1
    prediction = {"boxes": boxes, "scores": [boxes[0, 0]], "labels": torch.tensor([0])}
    empty = {"boxes": torch.zeros(0, 4), "scores": torch.zeros(0), "labels": torch.zeros(0)}
    evaluator = Evaluator(["dog"])
    evaluator.update((prediction, empty), [TARGET | {"image_id": torch.tensor([n])} for n in (7, 8)])
    assert (evaluator.compute().map, evaluator.compute().truth.image_ids) == (0.5, ("7", "8"))


def one_process_of_two(rank, folder):
    import torch.distributed as dist
    from torch.utils.data import DistributedSampler

    dist.init_process_group("gloo", init_method=(folder / "store").as_uri(), rank=rank, world_size=2)
    case = seeded(images=31, digits=1)
    predictions, targets = as_dicts(case, range(31))
    evaluator, nameless = Evaluator(case.names), Evaluator(case.names)
    for image in DistributedSampler(range(31), shuffle=True):
        evaluator.update([predictions[image]], [targets[image]])
    seen = len(evaluator)
    nameless.update([HIT] * rank, [TARGET] * rank)  # only one process is at fault, and both must hear of it
    with pytest.raises(InputError, match="image_id"):
        nameless.gather()
    _, _, predictions, targets = rotated_scene()
    rotated = Evaluator(protocol="dota")
    own = slice(1, None) if rank else slice(2)  # The first process sees only empty images.
    rotated.update(predictions[own], targets[own])
    results = seen, evaluator.gather().compute().class_ap, rotated.gather().compute().class_ap
    (folder / f"{rank}.pkl").write_bytes(pickle.dumps(results))
    dist.destroy_process_group()


@needs_torch
def test_two_processes_with_a_padding_sampler(tmp_path, monkeypatch):
    import torch.multiprocessing

    if sys.platform == "linux":
        monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(one_process_of_two, (tmp_path,), nprocs=2)
    for rank in range(2):
        seen, aps, rotated = pickle.loads((tmp_path / f"{rank}.pkl").read_bytes())
        assert seen == 16
        np.testing.assert_array_equal(aps, seeded(images=31, digits=1).evaluate().class_ap)
        np.testing.assert_array_equal(rotated, vocEval.evaluate(*rotated_scene()[:2], protocol="dota").class_ap)
