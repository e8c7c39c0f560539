"""The overlap pass and the matchers, against comparing every pair and a plain greedy loop."""

import numpy as np
import pytest

import vocEval
from vocEval.core.geometry import rotated
from vocEval.core.geometry.shapes import area, outline, paired_iou
from vocEval.core.matching import find_pairs, find_targets
from vocEval.core.metadata import Metadata
from vocEval.core.nms import suppress


def tables(seed, turned):
    """Crowded images, wide or tall, with thin and fat boxes on a grid, and detections near them."""
    random = np.random.default_rng(seed)
    spread = (300, 60) if seed % 2 else (60, 300)
    shapes = np.hstack([random.integers(0, spread, (150, 2)), random.choice([2, 10, 20, 60], (150, 2))]).astype(float)
    shapes = np.column_stack([shapes, random.integers(8, size=150) * np.pi / 8])
    near = np.tile(shapes, (2, 1)) + random.integers(-1, 2, (300, 5)) * [2, 2, 1, 1, 0.1]

    def columns(rows):
        box = rows if turned else np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4]])
        return np.arange(len(rows)) % 2, np.arange(len(rows)) % 3 // 2, box

    truth = vocEval.GroundTruth(["a", "b"], ["x", "y"], *columns(shapes))
    return truth, vocEval.Detections(*columns(near), random.integers(20, size=300) / 20)


def every_pair(truth, detections, min_iou, by_class=True):
    """(detection, object, IoU) by detection, then falling IoU, then object."""
    det, gt = np.indices((len(detections), len(truth))).reshape(2, -1)
    iou = paired_iou(truth, gt, detections, det)
    kept = (iou > 0) & (iou >= min_iou) & (truth.image[gt] == detections.image[det])
    if by_class:
        kept &= truth.label[gt] == detections.label[det]
    return sorted(zip(det[kept], gt[kept], iou[kept], strict=True), key=lambda pair: (pair[0], -pair[2], pair[1]))


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(("seed", "min_iou"), list(enumerate([0, 0.1, 0.3, 0.5, 0.5, 0.9])))
def test_no_pair_is_ruled_out_wrongly(seed, min_iou, turned, monkeypatch):
    monkeypatch.setattr("vocEval.core.overlap._PAIRS", 100)
    monkeypatch.setattr("vocEval.core.matching._SEARCHED", 128)
    truth, detections = tables(seed, turned)
    for by_class in (True, False):
        right = every_pair(truth, detections, min_iou, by_class)
        search = (truth, detections, np.arange(len(detections)), min_iou)
        assert list(zip(*find_pairs(*search, by_class=by_class), strict=True)) == right
        best = {pair[0]: pair for pair in reversed(right)}
        assert list(zip(*find_targets(*search, by_class=by_class), strict=True)) == sorted(best.values())


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_second_choices_equal_a_greedy_loop(seed, turned):
    truth, detections = tables(seed, turned)
    pairs, taken = every_pair(truth, detections, 0.1), {}
    for row in np.argsort(-detections.score, kind="stable"):
        free = [gt for det, gt, _ in pairs if det == row and gt not in taken]
        if free:
            taken[free[0]] = row
    details = vocEval.evaluate(truth, detections, 0.1, "ultralytics").details
    _, tp_index, gt_index, _ = details.assignment
    assert dict(zip(gt_index, details.order[tp_index], strict=True)) == taken


def test_rotated_suppression_uses_the_polygons():
    cross = [[50, 50, 80, 6, np.pi / 4], [50, 50, 80, 6, -np.pi / 4], [50, 51, 80, 6, np.pi / 4]]
    detections = vocEval.Detections([0] * 3, [0] * 3, cross, [0.9, 0.8, 0.7])
    assert suppress(vocEval.GroundTruth(["a"], ["x"], [], [], []), detections).score.tolist() == [0.9, 0.8]


@pytest.mark.parametrize("turned", [False, True])
def test_an_outline_has_the_area_of_its_box(turned):
    truth, _ = tables(0, turned)
    np.testing.assert_allclose(rotated.area(outline(truth).reshape(-1, 8)), area(truth))


def test_a_format_brings_its_protocol_unless_one_is_chosen():
    truth, detections = tables(0, turned=True)
    truth.meta = Metadata(protocol="dota")
    assert vocEval.evaluate(truth, detections).method == "11-point, IoU > 0.5, protocol dota"
    assert vocEval.evaluate(truth, detections, protocol="voc").method == "area, IoU >= 0.5, protocol voc"


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr("vocEval.core.overlap.MOST_PAIRS", 99)
    heap = [0] * 10, [0] * 10, [[1, 1, 9, 9]] * 10
    truth, detections = vocEval.GroundTruth(["a"], ["x"], *heap), vocEval.Detections(*heap, np.arange(10))
    assert vocEval.evaluate(truth, detections)["x"].tp == 1
    with pytest.raises(vocEval.InputError, match="more than 99 pairs"):
        vocEval.evaluate(truth, detections, protocol="ultralytics")
