"""The resampling against scoring the resampled sets, and the intervals against simulations."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocEval
from tests import reference
from tests.analysis.test_explanation import close
from tests.reference import Object
from tests.scenes import FAR, B, scene, scenes, seeded
from vocEval.analysis.intervals import critical_values
from vocEval.analysis.resampling import draw_weights
from vocEval.core.arrays import offsets, spans


@given(scenes() | st.builds(seeded, st.integers(0, 3), digits=st.just(1)), st.sampled_from(["area", "11point"]))
def test_a_replicate_equals_scoring_the_resampled_set(case, metric):
    with pytest.warns(vocEval.DataWarning, match="too narrow"):
        (model,) = vocEval.compare(case.evaluate(metric=metric), replicates=5, seed=3).models
    (weights,) = draw_weights(len(case.ids), 5, 3, 5)
    assert weights.sum(axis=1).tolist() == [len(case.ids)] * 5
    for drawn, got in zip(weights, model.replicates, strict=True):
        objects, detections = (
            [one._replace(image=(one.image, copy)) for one in boxes for copy in range(drawn[one.image])]
            for boxes in (case.objects, case.detections)
        )
        right = [
            getattr(reference.score_class(objects, detections, label), f"ap_{metric}")
            for label in range(len(case.names))
        ]
        assert got == close(right)


def test_long_runs_of_false_positives_do_not_overflow_the_weights():
    detections = vocEval.Detections(np.zeros(70_001, int), np.zeros(70_001, int), [*[FAR] * 70_000, B], np.ones(70_001))
    result = vocEval.evaluate(scene([B], [], ids="a").truth(), detections)
    with pytest.warns(vocEval.DataWarning, match="too narrow"):
        assert vocEval.compare(result, replicates=4).models[0].map == close((1 / 70_001,) * 3)


def test_intervals_differences_and_ranks():
    case = seeded(images=80)
    worse = case._replace(detections=case.detections[::2])
    results = {"a": case.evaluate(), "same": case.evaluate(), "worse": worse.evaluate()}
    comparison = vocEval.compare(results, replicates=200)
    first = comparison.models[0]
    deviation = first.replicates.mean(axis=1).std()
    assert first.map.high - first.map.value == close(first.map.value - first.map.low)
    assert first.map.high - first.map.value == pytest.approx(1.96 * deviation, rel=0.02)
    assert [pair.second for pair in comparison.regressions] == ["worse"]
    assert [model.rank for model in comparison.models] == [(1, 1), (1, 1), (3, 3)]
    assert comparison.differences[0].map == (0, 0, 0)
    assert [pair.map.significant for pair in comparison.differences] == [False, True, True]
    assert comparison.differences[1].map.value == close(results["a"].map - results["worse"].map)
    assert vocEval.compare(results["a"], replicates=200).models[0].map == first.map
    assert vocEval.compare(results["a"], replicates=200, seed=1).models[0].map != first.map
    with pytest.raises(vocEval.InputError, match="another ground truth"):
        vocEval.compare([case.evaluate(), seeded(1).evaluate()])


def test_a_class_absent_from_some_replicates_keeps_its_interval():
    case = scene([B, Object(1, 1, B, True)], [B], names=["dog", "cat"])
    with pytest.warns(vocEval.DataWarning, match="too narrow"):
        classes = vocEval.compare(case.evaluate(), replicates=50).models[0].classes
    assert classes["dog"] == (1, 1, 1)
    assert all(map(math.isnan, classes["cat"]))


def test_the_interval_holds_the_map_of_many_small_classes():
    case = seeded(images=3000, names=range(600))
    detections = case.found()
    np.random.default_rng(0).shuffle(detections.score)
    result = vocEval.evaluate(case.truth(), detections)
    (model,) = vocEval.compare(result, replicates=200).models
    assert np.percentile(np.nanmean(model.replicates, axis=1), 10) > result.map  # the replicates are biased
    assert model.map.low < result.map < model.map.high


def drawn(result, images):
    """The result's tables on these images, which may repeat."""

    def rows(table):
        bounds = offsets(np.bincount(table.image, minlength=len(result.truth.image_ids)))
        image, index = spans(bounds[images], np.diff(bounds)[images])
        return image, table.select(np.argsort(table.image, kind="stable")[index])

    (gt_image, truth), (det_image, detections) = rows(result.truth), rows(result.detections)
    return (
        vocEval.GroundTruth(range(len(images)), truth.class_names, gt_image, truth.label, truth.box, truth.difficult),
        vocEval.Detections(det_image, detections.label, detections.box, detections.score),
    )


@pytest.mark.parametrize("settings", [{"protocol": "coco"}, {"protocol": "ultralytics"}, {"iou": [0.5, 0.8]}])
def test_a_replicate_is_exact_under_other_protocols(settings):
    result = seeded(images=40).evaluate(**settings)
    (model,) = vocEval.compare(result, replicates=100).models
    for weights, got in zip(next(draw_weights(40, 3, 0, 3)), model.replicates, strict=False):
        assert got == close(vocEval.evaluate(*drawn(result, np.repeat(np.arange(40), weights)), **settings).class_ap)


@pytest.mark.parametrize(("images", "t"), [(3, 4.303), (6, 2.571), (31, 2.042), (100_000, 1.960)])
def test_one_class_takes_students_t(images, t):
    (critical,) = critical_values(np.array([images], float), np.array([0]), 1)
    assert critical == pytest.approx(t * math.sqrt(1 + 1 / images**2), rel=0.01)


def generated_result(random, classes, objects_a_class):
    """A detector that finds four objects in five, with two false positives for each, in images of two objects."""
    objects = classes * objects_a_class
    image, label = random.integers(objects // 2, size=3 * objects), random.integers(classes, size=3 * objects)
    left = 1 + 20 * np.arange(3 * objects)
    box = np.column_stack([left, np.ones_like(left), left + 10, np.full_like(left, 10)])
    is_object = np.arange(3 * objects) < objects
    truth = vocEval.GroundTruth(range(objects // 2), range(classes), image[:objects], label[:objects], box[:objects])
    detections = vocEval.Detections(image, label, box, random.normal(1.5 * is_object))
    return vocEval.evaluate(truth, detections.select(~is_object | (random.random(3 * objects) < 0.8)))


def coverage(results):
    """How often an interval holds the mean mAP of all these test sets."""
    estimates = [
        vocEval.compare(result, replicates=100, seed=seed).models[0].map for seed, result in enumerate(results)
    ]
    value, low, high = np.transpose(estimates)
    return np.mean((low <= value.mean()) & (value.mean() <= high))


@pytest.mark.parametrize(("classes", "objects_a_class"), [(20, 7), (10, 30), (2, 600)])
def test_an_interval_holds_the_mean_of_equally_large_test_sets(classes, objects_a_class):
    random = np.random.default_rng(0)
    assert 0.93 <= coverage(generated_result(random, classes, objects_a_class) for _ in range(1000)) <= 0.97


def test_it_does_so_on_real_sets_of_seven_objects_a_class(data):
    truth = vocEval.load_ground_truth(data / "VOCdevkit")
    detections = vocEval.load_detections(data / "detections" / "ncnn", truth)
    whole = vocEval.evaluate(truth, detections.select(np.argsort(detections.image, kind="stable")))
    draws = np.random.default_rng(0).integers(len(truth.image_ids), size=(1000, 58))
    assert 0.93 <= coverage(vocEval.evaluate(*drawn(whole, images)) for images in draws) <= 0.97
