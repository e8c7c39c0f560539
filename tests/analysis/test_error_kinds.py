"""The kinds of error against their literal version, and against tidecv."""

import json
from collections import Counter

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocEval
from tests.analysis import reference as literal
from tests.analysis.test_explanation import close
from tests.reference import Detection, Object, score_class
from tests.scenes import FAR, B, scene, scenes, seeded
from vocEval.analysis.error_kinds import TIDE_NAMES, Outcome
from vocEval.core.protocol import PROTOCOLS


def counts(errors):
    return {name: kind.errors for name, kind in errors.kinds.items() if kind.errors}


@given(scenes() | st.builds(seeded, st.integers(0, 9)), st.sampled_from([0.05, 0.5, 0.75]))
def test_kinds_and_gains(case, iou):
    result = case.evaluate(iou=iou)
    errors = vocEval.analyze(result).errors
    kinds, missed = literal.error_kinds(case.objects, case.detections, iou)
    outcomes = zip(errors.det_outcome, errors.gt_index, strict=True)
    assert dict(enumerate((Outcome(kind).name, None if row < 0 else row) for kind, row in outcomes)) == kinds
    assert np.flatnonzero(errors.gt_outcome == Outcome.missed).tolist() == missed
    for name, kind in errors.kinds.items():
        fixed = literal.map_when_fixed(case.objects, case.detections, len(case.names), name, iou)
        assert kind.gain == close(fixed - result.map)


def test_the_gain_of_each_class():
    case = seeded()
    result, (kinds, _) = case.evaluate(), literal.error_kinds(case.objects, case.detections)
    kept = [one for row, one in enumerate(case.detections) if kinds[row][0] != "duplicate"]
    right = [score_class(case.objects, kept, label).ap_area for label in range(3)] - result.class_ap
    assert right.max() > 0
    assert vocEval.analyze(result).errors.kinds["duplicate"].class_gain == close(right)


@given(scenes(), st.sampled_from(PROTOCOLS))
def test_every_false_positive_has_one_kind_under_every_protocol(case, protocol):
    result = case.evaluate(protocol=protocol)
    errors = vocEval.analyze(result).errors
    by_class = sum(kind.class_errors for name, kind in errors.kinds.items() if name != "missed")
    assert by_class.tolist() == [one.fp for one in result.classes()]
    assert np.count_nonzero(errors.det_outcome == Outcome.hit) == sum(one.tp for one in result.classes())
    assert not any(kind.gain < -1e-12 for kind in errors.kinds.values())


def test_a_wrong_class_comes_before_a_duplicate():
    case = scene([B, Object(0, 1, (1, 1, 10, 11))], [B, B], names=["person", "bicycle"])
    assert counts(vocEval.analyze(case.evaluate()).errors) == {"wrong_class": 1}


def test_a_difficult_object_explains_no_error():
    case = scene([Object(0, 0, B, True), FAR], [Detection(0, 0, (1, 1, 10, 3), 0.9), FAR])
    assert counts(vocEval.analyze(case.evaluate()).errors) == {"background": 1}


def run_tide(objects, detections):
    """tidecv's run on COCO's records."""
    tidecv = pytest.importorskip("tidecv")
    truth, found = tidecv.Data("truth", max_dets=10_000), tidecv.Data("found")
    for one in objects:
        add = truth.add_ignore_region if one["iscrowd"] else truth.add_ground_truth
        add(one["image_id"], one["category_id"], one["bbox"])
    for one in detections:
        truth.images[one["image_id"]]  # TIDE passes over an image that its truth has not heard of.
        found.add_detection(one["image_id"], one["category_id"], one["score"], one["bbox"])
    with matplotlib.rc_context():  # TIDE() sets seaborn's style, which would change the plots of later tests.
        return tidecv.TIDE().evaluate(truth, found)


def tide_counts(run):
    return Counter(error.short_name for error in run.errors)


def test_the_counts_equal_tidecvs_on_real_detections(data):
    folder = data / "coco" / "photos200"
    objects, detections = (json.loads((folder / name).read_text("utf-8")) for name in ("truth.json", "detections.json"))
    truth = vocEval.load_ground_truth(folder / "truth.json")
    result = vocEval.evaluate(truth, vocEval.load_detections(folder / "detections.json", truth), protocol="coco")
    ours = {TIDE_NAMES[name]: count for name, count in counts(vocEval.analyze(result).errors).items()}

    # TIDE leaves detections on crowds out of the AP, but counts them as errors. We ignore them altogether.
    errors = run_tide(objects["annotations"], detections).errors
    on_crowds = {
        error.pred["_id"] for error in errors if error.short_name != "Miss" and error.pred["info"]["used"] is None
    }
    others = [one for row, one in enumerate(detections) if row not in on_crowds]
    assert len(on_crowds) == len(result.details.assignment.ignored_index) > 0
    assert ours == tide_counts(run_tide(objects["annotations"], others))


@pytest.mark.parametrize("seed", range(5))
def test_the_counts_and_the_gains_equal_tidecvs_in_crowded_images(seed):
    random = np.random.default_rng(seed)
    image, label = random.integers(20, size=300), random.integers(3, size=300)
    box = np.hstack([random.uniform(0, 150, (300, 2)), random.uniform(20, 60, (300, 2))])
    near = random.integers(300, size=700)
    det_label = np.where(random.random(700) < 0.8, label[near], random.integers(3, size=700))
    det_box, score = box[near] + random.normal(0, 1, (700, 4)) * [9, 9, 2, 2], random.random(700)

    def records(*columns):
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [dict(zip(("image_id", "category_id", "bbox", "score"), row, strict=False), iscrowd=0) for row in rows]

    def corners(xywh):
        return np.hstack([xywh[:, :2] + 1, xywh[:, :2] + xywh[:, 2:]])

    run = run_tide(records(image, label, box), records(image[near], det_label, det_box, score))
    truth = vocEval.GroundTruth(range(20), range(3), image, label, corners(box))
    result = vocEval.evaluate(
        truth, vocEval.Detections(image[near], det_label, corners(det_box), score), protocol="coco"
    )
    kinds = vocEval.analyze(result).errors.kinds
    assert {TIDE_NAMES[name]: kind.errors for name, kind in kinds.items()} == tide_counts(run)
    gains = {error.short_name: gain / 100 for error, gain in run.fix_main_errors().items()}
    # TIDE's recall levels are k / 100, where pycocotools has a linspace that differs in the last digit.
    assert {TIDE_NAMES[name]: kind.gain for name, kind in kinds.items()} == pytest.approx(gains, abs=1e-3)
