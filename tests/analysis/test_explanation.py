"""Each analysis against its literal version."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import vocEval
from tests import reference
from tests.reference import Detection, Object
from tests.scenes import FAR, B, scene, scenes, seeded
from vocEval.analysis.bootstrap import draw_weights
from vocEval.analysis.error_kinds import Verdict
from vocEval.analysis.examples import disagreement, examples

SCORES = st.sampled_from([0.1, 0.5, 0.7, -3])


def close(value):
    return pytest.approx(value, abs=1e-12, nan_ok=True)


@given(scenes(), SCORES)
def test_counts_at_a_threshold(case, score):
    explanation = vocEval.analyze(case.evaluate(), score)
    right = reference.counts_at(case.objects, case.detections, score)
    assert explanation.thresholds.at(score)[1:4] == right
    assert sum(explanation.mistakes.false_positives.values()) == right[1]
    own = [[one for one in boxes if one.label == 0] for boxes in (case.objects, case.detections)]
    assert explanation.thresholds.at(score, "c0")[1:4] == reference.counts_at(*own, score)
    for image in explanation.mistakes.worst_images:
        own = [
            [one for one in boxes if case.ids[one.image] == image.image] for boxes in (case.objects, case.detections)
        ]
        assert image[1:] == reference.counts_at(*own, score)


@given(scenes(), st.sampled_from([0.3, 0.5, 1]))
def test_finding_a_threshold(case, wanted):
    counts = vocEval.analyze(case.evaluate()).thresholds
    scores = sorted({one.score for one in case.detections}, reverse=True)
    points = [(score, *reference.counts_at(case.objects, case.detections, score)) for score in scores]
    best = max((p for p in points if p[1]), key=lambda p: 2 * p[1] / (2 * p[1] + p[2] + p[3]), default=None)
    precise = max((p for p in points if p[1] and p[1] / (p[1] + p[2]) >= wanted), key=lambda p: p[1], default=None)
    thorough = next((p for p in points if p[1] and p[1] / (p[1] + p[3]) >= wanted), None)
    got = counts.best_f1(), counts.for_precision(wanted), counts.for_recall(wanted)
    assert [point and point[:4] for point in got] == [best, precise, thorough]


@given(scenes(), SCORES)
def test_confusion(case, score):
    matrix = vocEval.analyze(case.evaluate(), score).confusion.matrix
    assert matrix.tolist() == reference.confusion(case.objects, case.detections, len(case.names), score)


@given(scenes() | st.builds(seeded, st.integers(0, 9)), st.sampled_from([0.05, 0.5, 0.75]))
def test_kinds_of_error(case, iou):
    result = case.evaluate(iou=iou)
    errors = vocEval.analyze(result).errors
    kinds, missed = reference.error_kinds(case.objects, case.detections, iou)
    assert {
        row: (Verdict(errors.verdict[row]).name, None if aim < 0 else aim) for row, aim in enumerate(errors.aim)
    } == kinds
    assert np.flatnonzero(errors.fate == Verdict.missed).tolist() == missed
    assert sum(kind.errors for kind in errors.kinds.values()) - len(missed) == sum(one.fp for one in result.classes())
    for name, kind in errors.kinds.items():
        assert kind.gain == close(
            reference.map_when_fixed(case.objects, case.detections, len(case.names), name, iou) - result.map
        )


@given(scenes())
def test_log_average_miss_rate(case):
    assume(any(not one.difficult for one in case.objects))
    rate = vocEval.analyze(case.evaluate()).miss_rates.overall.log_average
    assert rate == close(reference.log_average_miss_rate(case.objects, case.detections, len(case.ids)))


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
        assert got.map == close([reference.map_of_group(*both, test, test) for test in tests])
    tests = [lambda one: not one.truncated, lambda one: one.truncated]
    assert explanation.by_truncation.map == close(
        [reference.map_of_group(*both, test, lambda _: True) for test in tests]
    )


@given(scenes())
def test_tie_orders_are_the_extremes_of_all_orders(case):
    case = case._replace(detections=[one._replace(score=round(one.score)) for one in case.detections[:5]])
    assume(any(not one.difficult for one in case.objects))
    maps = [
        reference.mean_ap(case.objects, order, len(case.names)) for order in itertools.permutations(case.detections)
    ]
    conventions = vocEval.analyze(case.evaluate()).conventions
    assert (conventions.worst_ties.map_area, conventions.best_ties.map_area) == close((min(maps), max(maps)))


@given(scenes() | st.builds(seeded, st.integers(0, 3), digits=st.just(1)), st.sampled_from(["area", "11point"]))
def test_a_replicate_equals_scoring_the_resampled_set(case, metric):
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
    found = vocEval.Detections(np.zeros(70_001, int), np.zeros(70_001, int), [*[FAR] * 70_000, B], np.ones(70_001))
    result = vocEval.evaluate(scene([B], [], ids="a").truth(), found)
    assert vocEval.compare(result, replicates=4).models[0].map == close((1 / 70_001,) * 3)


def test_intervals_differences_and_ranks():
    case = seeded(images=80)
    worse = case._replace(detections=case.detections[::2])
    results = {"a": case.evaluate(), "same": case.evaluate(), "worse": worse.evaluate()}
    comparison = vocEval.compare(results, replicates=200)
    first = comparison.models[0]
    assert first.map[1:] == close(np.percentile(first.replicates.mean(axis=1), [2.5, 97.5]))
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
    classes = vocEval.compare(case.evaluate(), replicates=50).models[0].classes
    assert classes["dog"] == (1, 1, 1)
    assert all(map(math.isnan, classes["cat"]))


def test_examples_and_disagreements():
    other = (101, 101, 110, 110)
    first = vocEval.analyze(scene([B, other], [FAR, B, Detection(0, 0, FAR, 0.9)]).evaluate(), 0)
    second = vocEval.analyze(scene([B, other], [other]).evaluate(), 0)
    assert examples(first, 2) == [("background", 2, -1), ("missed", -1, 1)]
    assert disagreement(first, second, 5) == (1, [("hit", 1, 0)])


def test_the_interval_holds_the_map_of_many_small_classes():
    case = seeded(images=3000, names=range(600))
    found = case.found()
    np.random.default_rng(0).shuffle(found.score)
    result = vocEval.evaluate(case.truth(), found)
    (model,) = vocEval.compare(result, replicates=200).models
    assert np.percentile(np.nanmean(model.replicates, axis=1), 10) > result.map  # the replicates are biased
    assert model.map.low < result.map < model.map.high


@given(st.lists(st.floats(-1e3, 1e3), min_size=1))
def test_a_rounded_threshold_keeps_the_same_detections(scores):
    counts = vocEval.analyze(scene([B], [Detection(0, 0, B, score) for score in scores]).evaluate()).thresholds
    assert counts.at(counts.rounded(scores[0]))[1:4] == counts.at(scores[0])[1:4]
