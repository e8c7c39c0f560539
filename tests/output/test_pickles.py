"""The pickles of many classes, which several threads write."""

import pickle

import numpy as np
import pytest

import vocEval
from vocEval.output.pickles import write_pickles

CLASSES = 250


@pytest.fixture(scope="module")
def result():
    """Each class has one object. Its detector finds that after a few false positives."""
    labels = np.arange(CLASSES)
    truth = vocEval.GroundTruth(["a"], labels, np.zeros(CLASSES, int), labels, [[1, 1, 10, 10]] * CLASSES)
    misses = np.repeat(labels, labels % 7)
    box = [[50, 50, 60, 60]] * len(misses) + [[1, 1, 10, 10]] * CLASSES
    label = np.append(misses, labels)
    return vocEval.evaluate(truth, vocEval.Detections(np.zeros_like(label), label, box, np.ones(len(label))))


def test_each_class_gets_its_own_curve(result, tmp_path):
    write_pickles(result, tmp_path / "new")
    assert len(list((tmp_path / "new").iterdir())) == CLASSES
    for label in range(CLASSES):
        curve = pickle.loads((tmp_path / "new" / f"{label}_pr.pkl").read_bytes())
        misses = label % 7
        assert curve["rec"].tolist() == [0] * misses + [1]
        assert curve["prec"].tolist() == [0] * misses + [1 / (misses + 1)]
        assert curve["ap"] == pytest.approx(1 / (misses + 1))


def test_a_file_that_cannot_be_written_is_an_error_and_leaves_no_part_behind(result, tmp_path):
    (tmp_path / "222_pr.pkl").mkdir()
    with pytest.raises(OSError, match=r"222_pr\.pkl"):
        write_pickles(result, tmp_path)
    assert all(path.name.endswith("_pr.pkl") for path in tmp_path.iterdir())
