"""The DOTA devkit's `voc_eval`: the same answers, and each difference that the docs list."""

import json

import pytest

from tests.conftest import FIXTURES
from tests.writers import write
from vocEval import DataWarning, InputError
from vocEval.dropin.dota import voc_eval

SQUARE, FAR = "0 0 10 0 10 10 0 10", "50 50 60 50 60 60 50 60"


def paths(root, results):
    return str(root / results / "Task1_{:s}.txt"), str(root / "labelTxt" / "{:s}.txt"), str(root / "images.txt")


@pytest.fixture
def files(tmp_path):
    def save(labels, ship, images="a\n"):
        write(tmp_path / "labelTxt" / "a.txt", labels)
        write(tmp_path / "results" / "Task1_ship.txt", ship)
        write(tmp_path / "images.txt", images)
        return paths(tmp_path, "results")

    return save


@pytest.mark.parametrize("name", ["ship", "small-vehicle"])
@pytest.mark.parametrize("options", [(), (0.7, True), (0.5, True, "1.5")])
def test_the_curves_are_the_devkits(name, options):
    devkit = pytest.importorskip("dotadevkit.evaluate.task1")
    arguments = *paths(FIXTURES / "rotated", "results/askew"), name, *options
    for ours, theirs in zip(voc_eval(*arguments), devkit.voc_eval(*arguments), strict=True):
        assert ours == pytest.approx(theirs, abs=1e-12)


@pytest.mark.filterwarnings("ignore::vocEval.errors.DataWarning")
@pytest.mark.parametrize(("folder", "results"), [("vehicles", "Task1"), ("val18", "helton"), ("val18", "dlpnet")])
def test_the_devkits_values_on_real_results(folder, results, data):
    root = data / "rotated" / folder
    for name, expected in json.loads((root / "expected.json").read_text("utf-8"))[results]["classes"].items():
        for key, use_07_metric in (("ap_area", False), ("ap_11point", True)):
            ap = voc_eval(*paths(root, results), name, use_07_metric=use_07_metric)[2]
            assert ap == pytest.approx(expected[key], abs=1e-9)


def test_an_iou_on_the_threshold_is_no_match(files):
    arguments = files(f"{SQUARE} ship 0\n", "a 0.9 0 0 10 0 10 5 0 5\n")
    assert [voc_eval(*arguments, "ship", threshold)[2] for threshold in (0.5, 0.49)] == [0, 1]


def test_equal_scores_keep_the_order_of_the_file(files):
    assert voc_eval(*files(f"{SQUARE} ship 0\n", f"a 0.9 {FAR}\na 0.9 {SQUARE}\n"), "ship")[2] == 0.5
    assert voc_eval(*files(f"{SQUARE} ship 0\n", f"a 0.9 {SQUARE}\na 0.9 {FAR}\n"), "ship")[2] == 1


def test_an_empty_result_file(files):
    with pytest.warns(DataWarning, match="is empty"):
        rec, prec, ap = voc_eval(*files(f"{SQUARE} ship 0\n", ""), "ship")
    assert (len(rec), len(prec), ap) == (0, 0, 0)


def test_a_class_without_a_result_file(files):
    with pytest.warns(DataWarning, match="no result file"):
        assert voc_eval(*files(f"{SQUARE} ship 0\n{FAR} plane 0\n", f"a 0.9 {SQUARE}\n"), "plane")[2] == 0


@pytest.mark.parametrize("labels", ["", f"{SQUARE} plane 0\n", f"{SQUARE} ship 1\n"])
def test_a_class_without_objects(labels, files):
    with pytest.warns(DataWarning, match="no countable object"):
        rec, _, ap = voc_eval(*files(labels, f"a 0.9 {FAR}\n"), "ship")
    assert (rec.tolist(), ap) == ([0], 0)


def test_a_label_line_that_is_cut_short(files):
    with pytest.raises(InputError, match=r"a\.txt(:|, line )2"):
        voc_eval(*files(f"{SQUARE} ship 0\n0 0 10 0 10\n", f"a 0.9 {SQUARE}\n"), "ship")


def test_an_image_that_is_listed_twice(files):
    with pytest.warns(DataWarning, match="once"):
        assert voc_eval(*files(f"{SQUARE} ship 0\n", f"a 0.9 {SQUARE}\n", "a\na\n"), "ship")[2] == 1


def test_results_on_patches(files):
    with pytest.raises(InputError, match="patches"):
        voc_eval(*files(f"{SQUARE} ship 0\n", f"a__1__0___512 0.9 {SQUARE}\n"), "ship")


def test_an_unknown_version(files):
    with pytest.raises(InputError, match="version must be"):
        voc_eval(*files("", ""), "ship", version="3")
