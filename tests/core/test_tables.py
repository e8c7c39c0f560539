import numpy as np
import pytest

import vocEval
from tests.scenes import B, scene

GOOD = {"image": [0], "label": [0], "box": [B], "score": [0.5]}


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
