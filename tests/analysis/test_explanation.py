"""Each analysis against its literal version."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import vocEval
from tests import reference
from tests.analysis import reference as literal
from tests.reference import Detection, Object
from tests.scenes import FAR, B, scene, scenes, seeded, spaced
from vocEval.analysis.conventions import tie_range
from vocEval.analysis.weak_spots import weak_spots
from vocEval.core.protocol import PROTOCOLS

SCORES = st.sampled_from([0.1, 0.5, 0.7, -3])


def close(value):
    return pytest.approx(value, abs=1e-12, nan_ok=True)


@given(scenes(), SCORES)
def test_counts_at_a_threshold(case, score):
    explanation = vocEval.analyze(case.evaluate(), score)
    right = literal.counts_at(case.objects, case.detections, score)
    assert explanation.thresholds.at(score)[1:4] == right
    assert sum(explanation.mistakes.false_positives.values()) == right[1]
    own = [[one for one in boxes if one.label == 0] for boxes in (case.objects, case.detections)]
    assert explanation.thresholds.at(score, "c0")[1:4] == literal.counts_at(*own, score)
    for image in explanation.mistakes.worst_images:
        own = [
            [one for one in boxes if case.ids[one.image] == image.image] for boxes in (case.objects, case.detections)
        ]
        assert image[1:] == literal.counts_at(*own, score)


@given(scenes(), st.sampled_from([0.3, 0.5, 1]))
def test_finding_a_threshold(case, wanted):
    counts = vocEval.analyze(case.evaluate()).thresholds
    scores = sorted({one.score for one in case.detections}, reverse=True)
    points = [(score, *literal.counts_at(case.objects, case.detections, score)) for score in scores]
    best = max((p for p in points if p[1]), key=lambda p: 2 * p[1] / (2 * p[1] + p[2] + p[3]), default=None)
    precise = max((p for p in points if p[1] and p[1] / (p[1] + p[2]) >= wanted), key=lambda p: p[1], default=None)
    thorough = next((p for p in points if p[1] and p[1] / (p[1] + p[3]) >= wanted), None)
    got = counts.best_f1(), counts.for_precision(wanted), counts.for_recall(wanted)
    assert [point and point[:4] for point in got] == [best, precise, thorough]


@given(scenes(), SCORES)
def test_confusion(case, score):
    matrix = vocEval.analyze(case.evaluate(), score).confusion.matrix
    assert matrix.tolist() == literal.confusion(case.objects, case.detections, len(case.names), score)


@given(scenes())
def test_log_average_miss_rate(case):
    assume(any(not one.difficult for one in case.objects))
    rate = vocEval.analyze(case.evaluate()).miss_rates.overall.log_average
    assert rate == close(literal.log_average_miss_rate(case.objects, case.detections, len(case.ids)))


def test_one_false_positive_in_a_hundred_images_is_within_the_first_rate():
    case = scene([B, Object(1, 0, B)], [FAR, B], ids=range(100))
    assert vocEval.analyze(case.evaluate()).miss_rates.overall.log_average == close(0.5)


def size(one):
    return "small" if reference.area(one.box) < 1024 else "medium" if reference.area(one.box) < 9216 else "large"


def shape(one):
    width, height = one.box[2] - one.box[0] + 1, one.box[3] - one.box[1] + 1
    return "tall" if height >= 1.5 * width else "wide" if width >= 1.5 * height else "square"


@given(scenes(zoom=17))
def test_breakdowns(case):
    case = case._replace(detections=[d for d in case.detections if d.box[2] >= d.box[0] and d.box[3] >= d.box[1]])
    explanation, both = vocEval.analyze(case.evaluate()), (case.objects, case.detections, len(case.names))
    assert explanation.by_iou.map == close([reference.mean_ap(*both, step / 20) for step in range(10, 20)])
    for got, group_of in ((explanation.by_size, size), (explanation.by_shape, shape)):
        tests = [lambda one, group=group, group_of=group_of: group_of(one) == group for group in got.groups]
        assert got.map == close([literal.map_of_group(*both, test) for test in tests])
    tests = [lambda one: not one.truncated, lambda one: one.truncated]
    assert explanation.by_truncation.map == close([literal.normalised_map(*both, test) for test in tests])


@given(scenes())
def test_tie_orders_are_the_extremes_of_all_orders(case):
    case = case._replace(detections=[one._replace(score=round(one.score)) for one in case.detections[:5]])
    assume(any(not one.difficult for one in case.objects))
    maps = [
        reference.mean_ap(case.objects, order, len(case.names)) for order in itertools.permutations(case.detections)
    ]
    conventions = vocEval.analyze(case.evaluate()).conventions
    assert tie_range(case.evaluate()) == close((min(maps), max(maps)))
    assert (conventions.worst_ties.map_area, conventions.best_ties.map_area) == close((min(maps), max(maps)))


@given(st.lists(st.floats(-1e3, 1e3), min_size=1))
def test_a_rounded_threshold_keeps_the_same_detections(scores):
    counts = vocEval.analyze(scene([B], [Detection(0, 0, B, score) for score in scores]).evaluate()).thresholds
    assert counts.at(counts.rounded(scores[0]))[1:4] == counts.at(scores[0])[1:4]


def test_a_miss_rate_of_zero_at_one_point_does_not_make_the_average_zero():
    boxes = spaced(10)
    case = scene(boxes, [boxes[0], *[FAR] * 10, *boxes[1:]], ids=range(10))
    curve = vocEval.analyze(case.evaluate()).miss_rates.overall
    assert curve.reference_recall.tolist() == [0.1] * 8 + [1]
    assert curve.log_average == pytest.approx(0.0705, abs=5e-5)


def test_a_class_that_only_the_detector_has_is_in_no_analysis():
    truth = vocEval.GroundTruth(["a"], ["dog"], [0], [0], [B])
    detections = vocEval.Detections([0, 0], [0, 1], [B, FAR], [0.9, 0.95], class_names=["dog", "cup"])
    answers = vocEval.analyze(vocEval.evaluate(truth, detections), 0.9)
    assert answers.thresholds.at(0.9).precision == 1
    assert answers.mistakes.worst_images == []
    assert answers.confusion.matrix.tolist() == [[1, 0], [0, 0]]


def test_objects_flagged_truncated_at_random_score_like_the_others(data):
    truth = vocEval.load_ground_truth(data / "VOCdevkit")
    detections = vocEval.load_detections(data / "detections" / "yolov2-epoch150", truth)
    maps = []
    for seed in range(10):
        truth.truncated = np.random.default_rng(seed).random(len(truth)) < 0.05
        maps.append(vocEval.analyze(vocEval.evaluate(truth, detections)).by_truncation.map)
    whole, truncated = np.transpose(maps)
    assert abs(whole - truncated).max() < 0.08
    assert abs(whole.mean() - truncated.mean()) < 0.025


def test_breakdowns_average_over_the_thresholds():
    case = seeded()
    both, first, second = (vocEval.analyze(case.evaluate(iou=iou)) for iou in ([0.5, 0.8], 0.5, 0.8))
    for name in ("by_size", "by_shape", "by_truncation"):
        assert getattr(both, name).ap == close((getattr(first, name).ap + getattr(second, name).ap) / 2)


def test_sizes_under_coco_are_its_own_three_numbers(data):
    folder = data / "coco" / "fake100"
    truth = vocEval.load_ground_truth(folder / "truth.json")
    result = vocEval.evaluate(truth, vocEval.load_detections(folder / "detections.json", truth), protocol="coco")
    answers = vocEval.analyze(result)
    assert answers.by_size.map == close([result.metrics[name] for name in ("APs", "APm", "APl")])
    assert answers.by_iou.mean == close(result.map)


def turned(table, radians):
    """The boxes of a table on the continuous plane, turned about the origin."""
    corners = (table.box - [1, 1, 0, 0])[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
    cos, sin = math.cos(radians), math.sin(radians)
    return table.with_boxes((corners @ [[cos, sin], [-sin, cos]] + 600).reshape(-1, 8))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_turning_the_whole_scene_changes_no_answer(protocol):
    case = seeded(images=60)
    upright = vocEval.analyze(case.evaluate(protocol=protocol, iou=[0.5003, 0.7003]), 0.3)
    tables = turned(case.truth(), 0.6), turned(case.found(), 0.6)
    rotated = vocEval.analyze(vocEval.evaluate(*tables, protocol=protocol, iou=[0.5003, 0.7003]), 0.3)
    assert rotated.errors.det_outcome.tolist() == upright.errors.det_outcome.tolist()
    assert rotated.confusion.matrix.tolist() == upright.confusion.matrix.tolist()
    assert rotated.by_size.ap == close(upright.by_size.ap)
    tall, square, wide = upright.by_shape.objects
    assert rotated.by_shape.objects == pytest.approx([square, tall + wide], abs=2)  # Some are exactly 3 to 2.


def test_a_crowd_excuses_a_detection_but_does_not_take_it_from_its_object():
    crowd = Object(0, 0, (1, 1, 200, 200), True)
    detections = [
        Detection(0, 1, (1, 1, 10, 9), 0.9),
        Detection(0, 0, (50, 50, 60, 60), 0.8),
        Detection(0, 1, (90, 90, 99, 99), 0.7),
    ]
    result = scene([crowd, Object(0, 1, B)], detections, names=["person", "dog"]).evaluate(protocol="coco")
    assert vocEval.analyze(result, 0).confusion.matrix.tolist() == [[0, 0, 0], [0, 1, 0], [0, 1, 0]]


def test_the_confusion_of_many_classes_is_sparse():
    objects = [Object(0, 19_999, B), Object(1, 19_999, B), Object(1, 7, FAR)]
    case = scene(objects, [Detection(0, 5, B, 1), Detection(1, 5, B, 1)], names=range(20_000))
    confusion = vocEval.analyze(case.evaluate(), 0.5).confusion
    assert len(confusion.count) == 2
    assert confusion.mistakes(3) == [("19999", "5", 2)]
    shown = confusion.worst(2)
    assert (shown.class_names, shown.matrix.tolist()) == (("5", "19999"), [[0, 0, 0], [2, 0, 0], [0, 0, 0]])


def test_calibration_by_hand():
    boxes = spaced(4)
    scored = [(boxes[0], 1.0), (FAR, 0.9), (boxes[1], 0.3), (FAR, 0.35), (FAR, 0.35), (boxes[3], 0.5)]
    case = scene([*boxes[:3], Object(0, 0, boxes[3], True)], [Detection(0, 0, *one) for one in scored])
    calibration = vocEval.analyze(case.evaluate(), 0.5).calibration
    assert calibration.detections.tolist() == [0, 0, 0, 3, 0, 0, 0, 0, 0, 2]
    assert calibration.precision[[3, 9]] == close([1 / 3, 0.5])
    assert calibration.mean_score[[3, 9]] == close([1 / 3, 0.95])
    assert (calibration.error, calibration.error_at_threshold) == close((0.45 * 2 / 5, 0.45))


@pytest.mark.parametrize("scores", [[], [0.5, 1.5], [-0.1]])
def test_scores_that_are_no_probabilities_have_no_calibration(scores):
    assert vocEval.analyze(scene([B], [Detection(0, 0, B, score) for score in scores]).evaluate()).calibration is None


def test_findings_put_the_largest_gain_and_the_weakest_class_first():
    boxes = spaced(8)
    objects = [Object(0, label, box) for label, box in zip([0, 0, 0, 0, 1, 1, 2, 3], boxes, strict=True)]
    hits = [Detection(0, objects[row].label, boxes[row], 0.5) for row in (0, 1, 2, 4, 6, 7)]
    case = scene(objects, [*hits, Detection(0, 2, FAR, 0.9)], names=["cat", "dog", "cow", "hen"])
    # The APs are 3/4, 1/2, 1/2 and 1. Misses cost the cat and the dog, and the background costs the cow.
    spots = weak_spots(vocEval.analyze(case.evaluate()))
    assert spots.fixes == [("missed", close(0.75 / 4), 2, ["dog", "cat"]), ("background", close(0.5 / 4), 1, ["cow"])]
    assert spots.weakest == [("dog", 0.5), ("cow", 0.5)]
    assert (spots.size_gap, spots.confused) == (None, None)
