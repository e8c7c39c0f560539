"""Slices of the images, and groups of classes."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocEval
from tests.analysis.test_explanation import close
from tests.scenes import scenes, seeded
from vocEval.core.protocol import PROTOCOLS


def alone(result, mask, **settings):
    return vocEval.evaluate(result.truth.subset(images=mask), result.detections.subset(images=mask), **settings)


@given(
    scenes() | st.builds(seeded, st.integers(0, 9), digits=st.just(1)), st.sampled_from(PROTOCOLS), st.integers(0, 99)
)
def test_a_slice_equals_scoring_it_alone(case, protocol, seed):
    result, random = case.evaluate(protocol=protocol), np.random.default_rng(seed)
    attributes = {
        name: random.integers(values, size=len(case.ids)).astype(str) for name, values in (("a", 2), ("b", 9))
    }
    slices = vocEval.analyze(result, slices=attributes).slices
    for attribute, values in attributes.items():
        assert list(slices.map[attribute]) == sorted(set(values))
        for value in set(values):
            right = alone(result, values == value, protocol=protocol)
            assert slices.map[attribute][value] == close(right.map)
            assert slices.class_ap[attribute][value] == close({c.name: c.ap for c in right.classes() if c.objects})
            assert slices.objects[attribute][value] == sum(one.objects for one in right.classes())
            assert slices.images[attribute][value] == len(right.truth.image_ids)


def test_the_interval_of_a_slice_is_like_that_of_scoring_it_alone():
    result, camera = seeded(images=600).evaluate(), np.arange(600) % 3
    intervals = vocEval.analyze(result, slices={"camera": camera, "all": [""] * 600}).slices.intervals
    assert intervals["all"][""] == close(vocEval.compare(result).models[0].map)
    assert intervals["camera"]["1"] == pytest.approx(
        vocEval.compare(alone(result, camera == 1)).models[0].map, abs=0.005
    )


def blinded(case, images):
    """The scene without every second detection on these images."""
    return case._replace(detections=[d for row, d in enumerate(case.detections) if d.image not in images or row % 2])


def test_a_slice_that_is_really_worse_is_named():
    camera = np.arange(900) % 10
    result = blinded(seeded(images=900), set(np.flatnonzero(camera == 4))).evaluate()
    slices = vocEval.analyze(result, slices={"weekday": np.arange(900) % 7, "camera": camera}).slices
    assert slices.worst == {"camera": "4"}


def test_a_slice_is_seldom_named_by_chance():
    """The slices are many and of very different sizes, so the lowest is far below the mean."""
    result, named = seeded(images=300).evaluate(), 0
    for seed in range(100):
        values = np.random.default_rng(seed + 1000).geometric(0.15, size=(2, 300))
        named += bool(vocEval.analyze(result, slices={"a": values[0], "b": values[1]}, seed=seed).slices.worst)
    assert named <= 10  # Five are expected, and more than ten come once in a hundred runs.


def test_comparing_slices_and_groups():
    case, camera = seeded(images=400), np.arange(400) % 2
    first, second = case.evaluate(), blinded(case, range(0, 400, 2)).evaluate()
    groups = {"pets": ["cat", "dog"], "one": ["dog"], "every": case.names}
    comparison = vocEval.compare([first, second], slices={"camera": camera}, groups=groups, replicates=200)
    (pair,), model = comparison.differences, comparison.models[1]
    assert pair.slices["camera"]["1"] == (0, 0, 0)
    assert pair.slices["camera"]["0"].value == close(alone(first, camera == 0).map - alone(second, camera == 0).map)
    assert pair.slices["camera"]["0"].significant
    assert model.groups["pets"].value == close((second["cat"].ap + second["dog"].ap) / 2)
    assert (model.groups["one"], model.groups["every"]) == (close(model.classes["dog"]), close(model.map))
    assert pair.groups["one"] == close(pair.classes["dog"])


def test_folders_are_the_default_slices():
    case = seeded(images=6)
    assert vocEval.analyze(case.evaluate()).slices is None
    in_folders = case._replace(ids=["day/1", "day/2", "night/a/1", "night/a/2", "night/a/3", "1"])
    assert vocEval.analyze(in_folders.evaluate()).slices.images == {"folder": {".": 1, "day": 2, "night/a": 3}}


def test_values_by_image_id():
    result = seeded(images=3).evaluate()
    with pytest.warns(vocEval.DataWarning, match="not in the ground truth: 999"):
        slices = vocEval.analyze(result, slices={"camera": {"000003": "b", "000001": 7, "999": "c"}}).slices
    assert slices.image_values == {"camera": ["7", "", "b"]}


def test_an_attribute_with_too_many_values_is_left_out():
    result, notes = seeded(images=1001).evaluate(), [f"note {number}" for number in range(1001)]
    with pytest.warns(vocEval.DataWarning, match="by note"):
        assert list(vocEval.analyze(result, slices={"note": notes, "day": [1] * 1001}).slices.map) == ["day"]
    with pytest.raises(vocEval.InputError, match="over 1,000"):
        vocEval.analyze(result, slices={"note": notes})


def test_measurements_are_sliced_in_quarters_and_whole_numbers_are_not():
    attributes = {"lux": [*(np.arange(40) + 0.5), math.nan], "camera": range(41)}
    with pytest.warns(vocEval.DataWarning, match="lux has 40 different numbers"):
        slices = vocEval.analyze(seeded(images=41).evaluate(), slices=attributes).slices
    assert slices.images["lux"] == {"": 1, "0.5 to 9.5": 10, "10.5 to 19.5": 10, "20.5 to 29.5": 10, "30.5 to 39.5": 10}
    assert len(slices.images["camera"]) == 41


def test_a_single_image_has_no_interval_and_no_significant_difference():
    case = seeded()
    comparison = vocEval.compare([case.evaluate(), case._replace(detections=[]).evaluate()], slices={"id": case.ids})
    score, difference = (
        comparison.models[0].slices.intervals["id"]["000001"],
        comparison.differences[0].slices["id"]["000001"],
    )
    assert score.value == difference.value > 0
    assert math.isnan(score.low) and not difference.significant


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"slices": ["a", "b", "c"]}, "must be a dict"),
        ({"slices": {"000001": "front"}}, "must name each attribute"),
        ({"slices": {"camera": ["a"]}}, "1 values, but there are 3 images"),
        ({"slices": {"camera": {1: "a"}}}, "none of the image ids"),
        ({"groups": ["cat"]}, "must be a dict"),
        ({"groups": {"cat": "base"}}, "lists of class names"),
        ({"groups": {"base": ["cat", "cow"]}}, "not scored: cow"),
    ],
)
def test_bad_slices_and_groups(choices, message):
    for call in (vocEval.analyze, vocEval.compare):
        with pytest.raises(vocEval.InputError, match=message):
            call(seeded(images=3).evaluate(), **choices)


def test_a_group_leaves_out_the_classes_without_objects():
    case = seeded()
    result = case._replace(names=[*case.names, "yeti"]).evaluate()
    means = vocEval.analyze(result, groups={"a": ["cat", "yeti", "cat"], "b": ["yeti"], "c": []}).groups
    assert means == close({"a": result["cat"].ap, "b": math.nan, "c": math.nan})
    assert math.isnan(vocEval.compare(result, groups={"c": []}).models[0].groups["c"].low)
