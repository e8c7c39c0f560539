import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocEval
from tests.scenes import B, scene
from vocEval.core.ranking import rank

GOOD = {"image": [0], "label": [0], "box": [B], "score": [0.5]}
CLOSE = [np.nextafter(0.5, 1), 0.5, np.nextafter(0.5, 0), 0.0, -0.0, 5e-324]


@given(
    st.lists(st.tuples(st.integers(0, 3), st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from(CLOSE)))
)
def test_ranking_is_a_stable_sort(rows):
    group, score = np.array([g for g, _ in rows], int), np.array([s for _, s in rows], float)
    order, bounds = rank(score, group, 4)
    assert order.tolist() == sorted(range(len(rows)), key=lambda row: (rows[row][0], -rows[row][1]))
    assert np.diff(bounds).tolist() == np.bincount(group, minlength=4).tolist()


@pytest.mark.parametrize("part", [1, 7, 100])
def test_rows_that_come_group_by_group_are_ranked_in_parts(part, monkeypatch):
    monkeypatch.setattr("vocEval.core.ranking._PART", part)
    group = np.repeat(np.arange(9, dtype=np.int32), [0, 3, 150, 0, 1, 1, 40, 5, 0])
    score = np.random.default_rng(0).integers(-5, 5, len(group)) / 10
    order, bounds = rank(score, group, 9)
    assert order.tolist() == np.lexsort((-score, group)).tolist()
    assert bounds.tolist() == [0, 0, 3, 153, 153, 154, 155, 195, 200, 200]


def test_ranking_scores_that_differ_in_the_last_bits_across_blocks():
    score = np.append(1 - np.random.default_rng(0).integers(0, 5000, 200_000) * 2.0**-53, 0)
    np.testing.assert_array_equal(rank(score)[0], np.argsort(-score, kind="stable"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"box": [[1, 2, 3]]}, r"box must have shape \(n, 4\); got \(1, 3\)"),
        ({"box": [[1, 2, 3, 4], [1]]}, "box must be an array of numbers"),
        ({"box": [[1, 2, np.inf, 4]]}, "box must be finite; row 0"),
        ({"box": [[0.1, 0.2, 0.5, 1.02]]}, "in pixels, but the values lie in 0..1"),
        ({"score": [np.nan]}, "score must be finite"),
        ({"score": [0.1, 0.2]}, r"score must have shape \(1,\)"),
        ({"label": ["dog"]}, "label must hold numbers"),
        ({"label": [0.5]}, "whole numbers"),
        ({"label": [-1]}, "from 0 up"),
        ({"label": [1]}, "label must index the 1 class_names"),
        ({"image": [2]}, "image must index the 2 image_ids"),
    ],
)
def test_bad_columns(change, message):
    with pytest.raises(vocEval.InputError, match=message):
        vocEval.evaluate(scene([B], []).truth(), vocEval.Detections(**GOOD | change))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"iou": 50}, "0 to 1"),
        ({"iou": np.nan}, "0 to 1"),
        ({"iou": [0.5, 75]}, "0 to 1"),
        ({"iou": []}, "empty"),
        *(({"iou": text}, "such as 0.5:0.95") for text in ("0.5", "0.9:0.5", "0.5:0.93", "50:95", "0.5:nan", "a:b")),
        ({"protocol": "lvis"}, "voc, matlab"),
        ({"metric": "x"}, "11point"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(vocEval.InputError, match=message):
        scene([B], [B]).evaluate(**settings)


def test_names_must_be_distinct():
    with pytest.raises(vocEval.InputError, match="more than once: 'a'"):
        vocEval.GroundTruth(["a", "a"], ["dog"], [], [], [])


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float16, np.float32])
def test_narrow_types_do_not_overflow(dtype):
    big = np.array([[1, 1, 250, 250]], dtype)
    one = np.array([200], dtype)
    truth = vocEval.GroundTruth(range(250), range(250), one, one, big)
    assert vocEval.evaluate(truth, vocEval.Detections(one, one, big, one)).map == 1


def test_padding_rows_are_not_relative_boxes():
    assert scene([B], [B, *[(0, 0, 0, 0)] * 99]).evaluate().map == 1


def test_a_notebook_shows_names_as_text():
    shown = scene([B], [B], names=["<b>"]).evaluate()._repr_html_()
    assert "<td>&lt;b&gt;</td>" in shown
    assert "mAP 1.0000" in shown
