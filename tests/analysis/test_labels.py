"""Scored labels and the classification task."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics

import vocEval
from tests import reference
from tests.conftest import FIXTURES
from tests.writers import write


@given(
    st.lists(st.tuples(st.booleans(), st.integers(-5, 5).map(lambda n: n / 4) | st.floats(-1, 1))), st.integers(-4, 4)
)
def test_equals_scikit_learn(rows, quarter):
    assume(len({label for label, _ in rows}) == 2)
    labels, scores = map(np.array, zip(*rows, strict=True))
    result = vocEval.evaluate_binary(labels, scores, threshold=quarter / 4)
    point = result.point
    assert [point.tn, point.fp, point.fn, point.tp] == metrics.confusion_matrix(
        labels, scores >= quarter / 4
    ).ravel().tolist()
    assert point.f1 == pytest.approx(metrics.f1_score(labels, scores >= quarter / 4))
    fpr, tpr, thresholds = metrics.roc_curve(labels, scores, drop_intermediate=False)
    precision, recall, _ = metrics.precision_recall_curve(labels, scores)
    np.testing.assert_allclose([result.roc.fpr, result.roc.tpr], [fpr, tpr])
    np.testing.assert_allclose(
        [result.curve.precision, result.curve.recall, result.curve.threshold],
        [precision[-2::-1], recall[-2::-1], thresholds[1:]],
    )
    assert result.auc == pytest.approx(metrics.roc_auc_score(labels, scores))
    assert result.ap_step == pytest.approx(metrics.average_precision_score(labels, scores))
    assert result.ap_area == pytest.approx(-np.diff(recall) @ np.maximum.accumulate(precision[:-1]))


def test_melons(cli):
    got = cli.json("binary", FIXTURES / "melons.csv")
    assert [got[key] for key in ("tp", "fp", "fn", "tn", "recall", "fpr")] == [50, 10, 30, 10, 0.625, 0.5]
    assert round(got["precision"], 3) == 0.833


def test_float32_scores_reach_the_threshold_that_they_print_as():
    assert vocEval.evaluate_binary([1, 0], np.float32([0.7, 0.1]), threshold=0.7).point.tp == 1


def test_one_class_only(tmp_path, cli):
    path = write(tmp_path / "a.csv", "label,score\n1,0.9\n1,0.2\n")
    got = cli.json("binary", path, "--out", tmp_path / "out")
    assert (got["auc"], got["fpr"], got["recall"]) == (None, None, 0.5)
    assert "AUC are undefined" in cli("binary", path).err


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("y_true;y_score\nTRUE;0,9\nFALSE;0,2\n", []),
        ("标签\t得分\n是\t0.9\n否\t0.2\n", []),
        ("score label\n 0.9   +1\n 0.2   -1.0\n", []),
        ("id,Label,Score\n1,好瓜,0.9\n2,坏瓜,0.2\n", ["--positive", "好瓜"]),
        ("label,p (a),p (b)\n1,0,0.9\n0,1,0.2\n", ["--score-column", "p (b)"]),
        ("ripe,p\n2,0.9\n1,0.2\n", ["--positive", "2", "--label-column", "ripe", "--score-column", "p"]),
    ],
)
def test_tables_of_labels(content, options, tmp_path, cli):
    got = cli.json("binary", write(tmp_path / "a.csv", content), *options)
    assert (got["tp"], got["tn"], got["auc"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("label,score\ngood,1\nbad,0\n", "--positive"),
        ("label,score\n1,1\n0,0\n-1,0\n", "--positive"),
        ("label,score\n1,1\n,0\n", "line 3"),
        ("label,score\n1,1\nNA,0\n", "line 3"),
        ("label,score\n1,nan\n", "line 2"),
        ("a,b\n1,0.5\n", "--label-column"),
        ("label,score\n", "no rows"),
    ],
)
def test_refused_tables(content, message, tmp_path, cli):
    assert message in cli.error("binary", write(tmp_path / "a.csv", content))


def test_classification_by_hand(tmp_path, cli):
    sets = tmp_path / "VOC2012" / "ImageSets" / "Main"
    write(sets / "val.txt", "a\nb\nc\nd\ne\n")
    write(sets / "train_val.txt", "a -1\nb  1\nc  0\nd  1\ne -1\n")
    write(sets / "dog_val.txt", "a 1\nb -1\nc -1\nd -1\ne -1\n")
    write(tmp_path / "r" / "comp1_cls_val_train.txt", "c 9\nb -2\na -2\ne -7\n")
    got = cli.json("classify", tmp_path, tmp_path / "r", "--out", tmp_path / "out")
    right = reference.curve(["ignored", "fp", "tp", "fp", "tp"], 2)
    train = got["classes"]["train"]
    assert (train["ap_area"], train["ap_11point"]) == pytest.approx((right.ap_area, right.ap_11point))
    assert train["auc"] == metrics.roc_auc_score([0, 1, 1, 0], [-2, -2, -99, -7])
    assert (got["classes"]["dog"]["ap_area"], got["map"], len(got["warnings"])) == (0, 0.25, 2)
    for content, message in (("z 1\n", "outside the set"), ("a 1\na 2\n", "two different scores")):
        write(tmp_path / "r" / "comp1_cls_val_dog.txt", content)
        assert message in cli.error("classify", tmp_path, tmp_path / "r")
