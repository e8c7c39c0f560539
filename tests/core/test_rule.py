"""Small inputs on which evaluators in use go wrong, through every interface."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocEval
from tests import reference
from tests.conftest import voc_paths
from tests.reference import Detection, Object
from tests.scenes import FAR, B, scene, scenes, spaced
from tests.training.dicts import as_dicts
from vocEval.core.nms import suppress
from vocEval.core.protocols import PROTOCOLS

OTHER = (101, 101, 110, 110)
TWO = ("dog", "cat")
TEN = spaced(10)

CASES = {
    "both ends count": (scene([(1, 1, 4, 4)], [(1, 1, 3, 3)]), {}, 1),
    "9/16 is not more": (scene([(1, 1, 4, 4)], [(1, 1, 3, 3)]), {"iou": 0.5626}, 0),
    "IoU at the threshold": (scene([B], [(1, 1, 10, 5)]), {}, 1),
    "and strictly": (scene([B], [(1, 1, 10, 5)]), {"protocol": "py-faster-rcnn"}, 0),
    "tie, miss first": (scene([B], [Detection(0, 0, FAR, 0.1), Detection(0, 0, B, 0.1)]), {}, 0.5),
    "tie, hit first": (scene([B], [Detection(0, 0, B, 0.1), Detection(0, 0, FAR, 0.1)]), {}, 1),
    "99 of 100": (scene(spaced(100), spaced(99)), {}, 0.99),
    "99 of 100, 11-point": (scene(spaced(100), spaced(99)), {"metric": "11point"}, 10 / 11),
    "twice on a difficult one": (scene([Object(0, 0, OTHER, True), B], [OTHER, OTHER, B]), {}, 1),
    "inside a difficult one": (scene([Object(0, 0, (100, 100, 200, 200), True), B], [OTHER, B]), {}, 0.5),
    "difficult counted": (scene([Object(0, 0, OTHER, True), B], [B]), {"use_difficult": True}, 0.5),
    "a duplicate": (scene([B, OTHER], [B, B, OTHER]), {}, 5 / 6),
    "no second choice": (scene([B, (3, 1, 12, 10)], [B, (1, 1, 11, 10)]), {}, 0.5),
    "an image without objects": (scene([B], [Detection(1, 0, B, 0.9), B]), {}, 0.5),
    "a class never detected": (scene([B, Object(0, 1, OTHER)], [B], names=TWO), {}, 0.5),
    "a class of difficult ones": (scene([B, Object(0, 1, OTHER, True)], [B], names=TWO), {}, 1),
    "threshold 0": (scene([B], [FAR, (10, 10, 30, 30)]), {"iou": 0}, 0.5),
    "inverted and negative": (
        scene([B], [(10, 1, -40, 10), (10, 10, 1, 1), (-9, -9, -2, -2), (-1, -1, 10, 10)]),
        {},
        0.25,
    ),
    "wild corners": (scene([B], [(-1e308, -1e308, 1e308, 1e308), B]), {}, 0.5),
} | {
    f"{hits} of 10 under {protocol}": (scene(TEN, TEN[:hits]), {"protocol": protocol, "metric": "11point"}, level / 11)
    for protocol, levels in {"voc": (4, 7, 8), "matlab": (3, 7, 8), "py-faster-rcnn": (3, 6, 7)}.items()
    for hits, level in zip((3, 6, 7), levels, strict=True)
}


@pytest.mark.filterwarnings("ignore::vocEval.DataWarning")  # Several cases are odd enough to earn a hint.
@pytest.mark.parametrize(("case", "settings", "right"), CASES.values(), ids=CASES)
def test_cases(case, settings, right, on_disk, cli):
    settings = {"iou": 0.5, "protocol": "voc", "metric": "area", "use_difficult": False} | settings
    iou, protocol, metric, difficult = settings.values()
    saved = on_disk(case)
    evaluator = vocEval.Evaluator(case.names, **settings)
    evaluator.update(*as_dicts(case))
    flags = ["--iou", iou, "--protocol", protocol, "--metric", metric]
    if difficult:
        flags.append("--use-difficult")
    countable = [name for name in case.names if name not in case.evaluate(**settings).undefined]
    aps = [
        vocEval.voc_eval(
            *voc_paths(saved.voc, saved.results), name, None, iou, metric == "11point", difficult, protocol
        )[2]
        for name in countable
    ]
    got = [
        case.evaluate(**settings).map,
        evaluator.compute().map,
        cli.json("eval", saved.voc, saved.results, *flags)["map"],
        np.mean(aps),
    ]
    assert got == pytest.approx([right] * 4, abs=1e-12)


@pytest.mark.parametrize("count", [1, 3, 7, 10, 49, 100])
def test_a_perfect_detector_scores_exactly_one(count):
    result = scene(spaced(count), spaced(count)).evaluate()
    curve = result["dog"].recall, result["dog"].precision
    assert result.map_11point == result.map_area == vocEval.voc_ap(*curve) == vocEval.voc_ap(*curve, True) == 1.0


@pytest.mark.filterwarnings("ignore:A class has objects but its result file is empty:vocEval.DataWarning")
def test_an_undefined_class_is_named(on_disk, cli):
    saved = on_disk(CASES["a class of difficult ones"][0])
    assert math.isnan(saved.scene.evaluate()["cat"].ap_area)
    assert cli.json("eval", saved.voc, saved.results)["classes"]["cat"]["ap_area"] is None
    assert "left out of the mean: cat" in cli("eval", saved.voc, saved.results).out
    with pytest.warns(vocEval.DataWarning, match="no countable object"):
        assert vocEval.voc_eval(*voc_paths(saved.voc, saved.results), "cat")[2] == 0.0


def assert_as_reference(case, iou=0.5, protocol="voc"):
    result = case.evaluate(iou=iou, protocol=protocol)
    for label, got in enumerate(result.classes()):
        right = reference.score_class(case.objects, case.detections, label, iou, protocol)
        for field in right._fields:
            np.testing.assert_allclose(getattr(got, field), getattr(right, field), atol=1e-12, err_msg=field)


@given(
    scenes() | scenes(most_objects=40),
    st.sampled_from([0, 0.25, 0.5, 0.75, 1]),
    st.sampled_from(list(reference.LEVELS)),
)
def test_equals_the_literal_rule(case, iou, protocol):
    assert_as_reference(case, iou, protocol)


@pytest.mark.parametrize("seed", range(4))
def test_crowded_scenes_in_small_batches(seed, monkeypatch):
    monkeypatch.setattr("vocEval.core.overlap._PAIRS", 50)
    monkeypatch.setattr("vocEval.core.arrays.blocks.__defaults__", (64,))
    monkeypatch.setattr("vocEval.core.matching._SEARCHED", 200)
    dice = np.random.default_rng(seed)

    def boxes(count):
        corner = dice.integers(-20, 200, (count, 2)) / 2
        return np.hstack([corner, corner + dice.integers(0, 30, (count, 2))]).tolist()

    objects = [Object(at % 2, at % 3 // 2, box, at % 7 == 0) for at, box in enumerate(boxes(300))]
    found = [Detection(at % 3, at % 2, box, dice.integers(9) / 9) for at, box in enumerate(boxes(600))]
    assert_as_reference(scene(objects, found, ids="abc", names=TWO), iou=seed / 8)


def test_sparse_groups():
    objects = [Object(at * 37 % 900, at % 50, B) for at in range(60)]
    found = [Detection(at * 37 % 900, at % 50, B, at / 99) for at in range(20, 90)]
    assert_as_reference(scene(objects, found, ids=range(900), names=range(50)))


@given(scenes())
def test_other_thresholds_reuse_the_matches(case):
    np.testing.assert_array_equal(
        case.evaluate().at(0.3, use_difficult=True).class_ap, case.evaluate(iou=0.3, use_difficult=True).class_ap
    )


@given(scenes(), st.lists(st.sampled_from([0.1, 0.25, 0.5, 0.75]), min_size=1, unique=True))
def test_several_thresholds_give_the_mean(case, thresholds):
    result = case.evaluate(iou=thresholds)
    right = [
        [reference.score_class(case.objects, case.detections, label, iou).ap_area for label in range(len(case.names))]
        for iou in thresholds
    ]
    np.testing.assert_allclose([one.class_ap for one in result.by_iou.values()], right, atol=1e-12)
    np.testing.assert_allclose(result.map, reference.mean(np.mean(right, axis=0)), atol=1e-12)


@given(scenes(), st.sampled_from(PROTOCOLS), st.sampled_from(PROTOCOLS), st.booleans())
def test_changing_the_protocol_equals_starting_with_it(case, first, second, use_difficult):
    changed = case.evaluate(protocol=first).at(protocol=second, use_difficult=use_difficult)
    fresh = case.evaluate(protocol=second, use_difficult=use_difficult)
    assert changed.method == fresh.method
    np.testing.assert_equal(changed.as_dict(), fresh.as_dict())


def test_the_headline_says_when_classes_are_left_out():
    case = scene([B, Object(0, 1, OTHER, True), Object(0, 2, OTHER)], [B], names=("dog", "cat", "cow"))
    assert case.evaluate(use_difficult=True).method == "area, IoU >= 0.5, protocol voc, difficult objects counted"
    assert case.evaluate().method.endswith("protocol voc, 2 of 3 classes")
    only_dogs = vocEval.Detections([0], [0], [B], [0.9], class_names=["dog"])
    assert "1 of 3 classes" in repr(vocEval.evaluate(case.truth(), only_dogs))


@pytest.mark.parametrize("spread", [(40, 40), (400, 400), (10, 3000)])
def test_suppression_of_many_boxes(spread, monkeypatch):
    monkeypatch.setattr("vocEval.core.nms._LARGEST_BATCH", 40)
    monkeypatch.setattr("vocEval.core.nms.BLOCK", 70)
    dice = np.random.default_rng(0)
    corner = dice.integers(0, spread, (400, 2))
    boxes = np.hstack([corner, corner + dice.integers(5, 40, (400, 2))]).tolist()
    case = scene([], [Detection(at % 2, 0, box, dice.integers(50) / 50) for at, box in enumerate(boxes)])
    kept = suppress(case.truth(), case.found())
    assert kept.box.tolist() == [boxes[row] for row in reference.suppress(case.detections)]


@given(scenes())
def test_suppression_equals_the_literal_one(case):
    kept = suppress(case.truth(), case.found())
    right = [case.detections[row] for row in reference.suppress(case.detections)]
    assert (kept.score.tolist(), kept.box.tolist()) == ([one.score for one in right], [list(one.box) for one in right])
