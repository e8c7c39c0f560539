import os
import pickle

import numpy as np
import pytest

import vocEval
from tests.projects import LEFT, RIGHT, coco, xml
from tests.scenes import B, scene
from tests.writers import write
from vocEval import InputError

ROWS = [[0, 0, 9, 9, 0.5], [20, 20, 29, 29, 0.25]]

# As Python 2 spells [[[], []], [float32 array of ROWS[0], []]], with its bytes in a `str`.
PYTHON_2 = (
    b"\x80\x02](](]]e](cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R(K\x01K\x01K\x05\x86"
    b"cnumpy\ndtype\nU\x02f4K\x00K\x01\x87R(K\x03U\x01<NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89U\x14"
    + np.array(ROWS[0], "<f4").tobytes()
    + b"tb]ee."
)


@pytest.fixture
def load(tmp_path):
    def detections(content, protocol=4, classes=("dog",)):
        write(tmp_path / "detections.pkl", content if isinstance(content, bytes) else pickle.dumps(content, protocol))
        return vocEval.load_detections(tmp_path, scene([B], []).truth(), classes=classes)

    return detections


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("empty", [[], np.zeros((0, 5), np.float32), np.array([])], ids=repr)
@pytest.mark.parametrize(
    "cell",
    [
        np.array(ROWS, np.float32),
        np.asfortranarray(ROWS),
        np.array(ROWS, ">f8"),
        ROWS,
        list(np.array(ROWS)),
        [list(row) for row in np.array(ROWS, np.float16)],
    ],
)
def test_cells(cell, empty, protocol, load):
    found = load([[[], []], [empty, cell]], protocol)
    assert (found.image.tolist(), found.box[0].tolist(), found.score.tolist()) == ([1, 1], list(B), [0.5, 0.25])


def test_python_2_and_arrays_of_objects(load):
    assert load(PYTHON_2).box.tolist() == [list(B)]
    cells = np.empty((2, 2), object)
    cells[1, 0] = np.array(ROWS)
    assert load(cells).image.tolist() == load(np.asfortranarray(cells)).image.tolist() == [0, 0]


def test_custom_classes_need_their_order(load):
    with pytest.raises(InputError, match=r"order.*--classes"):
        load([[[], []], [[], []]], classes=None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([[[], []]] * 4, "has 4 lists .* there are 1 classes"),
        ([[[]] * 3] * 2, "lists of 3 cells.* the image set has 2"),
        ([[], [np.ones((5, 4)), []]], r"cell \[1\]\[0\] is wrong"),
        ([[], [[["a"] * 5], []]], "is wrong"),
        ([[], [[[0, 0, 9, 9, np.nan]], []]], "nan or inf"),
        ([[], [[[0.1, 0.1, 0.5, 0.5, 0.9]], []]], r"0\.\.1"),
        ({"dog": []}, "does not hold a list"),
        ({(1, 2): []}, "keys are not text"),
        ({"all_boxes": [], 7: []}, "keys are not text"),
        ([{1, 2}], "a set"),
        ([{"img_id": 1, "pred_instances": {}}], "mmdetection 3.*CocoMetric"),
        (7, "does not hold a list"),
        (b"", "cut short"),
        (PYTHON_2[:-30], "cut short"),
        (b"\x80\x04]r\xff\xff\xff\x7f.", "past the limit"),
        (b"]p999999999\n.", "past the limit"),
        (b"\x80\x05\x96" + (1 << 40).to_bytes(8, "little") + b".", "cut short"),
        (b"]" * 17_000_000 + b".", "more operations than the limit"),
        (b"cnumpy\nndarray\n(I100000000000\ntR.", "does not hold a list"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refused(content, message, load):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize("cell", [np.ones((5000, 5)) * 5, [[5] * 5] * 5000], ids=["array", "list"])
def test_a_cell_repeated_out_of_all_proportion(cell, tmp_path):
    path = write(tmp_path / "a.pkl", pickle.dumps([[], [cell] * 20_000]))
    with pytest.raises(InputError, match="repeats its cells"):
        vocEval.load_detections(path, scene([], [], ids=range(20_000)).truth(), classes=["dog"])


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_nothing_in_a_pickle_runs(protocol, load, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(InputError, match=r"mkdir, which was refused"):
        load([[[], []], [np.array([MakesAFolder()], object), []]], protocol)
    assert not (tmp_path / "ran").exists()


ON_LEFT, ON_RIGHT = [[20, 10, 59, 49, 0.2]], [[120, 10, 159, 49, 0.2]]


def test_detectron_goes_through_coco_images_by_id(project):
    truth = coco({10: "a.jpg", 9: "b.jpg"}, {1: "dog"}, [(10, 1, [20, 10, 40, 40]), (9, 1, [120, 10, 40, 40])])
    project({"gt.json": truth, "d.pkl": {"all_boxes": [[[], []], [ON_RIGHT, ON_LEFT]]}})
    assert project.map("gt.json d.pkl") == 1


def test_a_pickle_without_a_list_says_which_order_it_takes(project, cli):
    project({"xml/a.xml": xml(("dog", LEFT)), "xml/b.xml": xml(("dog", RIGHT)), "c.txt": "dog"})
    project({"d.pkl": [[[], []], [ON_LEFT, ON_RIGHT]]})
    assert project.map("xml d.pkl --classes c.txt") == 1
    assert "in the order of the images' names" in cli("eval", "xml", "d.pkl", "--classes", "c.txt").out


def test_a_pickle_that_fits_two_sets_is_asked_about(project):
    project({"voc/Annotations/a.xml": xml(("dog", LEFT)), "voc/Annotations/b.xml": xml(("dog", RIGHT))})
    project({"voc/ImageSets/Main/test.txt": "a", "voc/ImageSets/Main/val.txt": "b"})
    project({"d.pkl": [[[]], [ON_RIGHT]], "c.txt": "dog"})
    assert "say which with --split" in project.error("voc d.pkl --classes c.txt")
    assert project.map("voc d.pkl --classes c.txt --split val") == 1


def test_the_limit_grows_with_the_images(project, monkeypatch):
    monkeypatch.setattr("vocEval.parsing.pickles.SPARE_OPERATIONS", 0)
    cells = [[np.zeros((0, 5)) for _ in range(30)] for _ in range(81)]
    cells[1][0] = np.array(ON_LEFT)
    truth = coco({at: f"{at}.jpg" for at in range(30)}, {at: f"c{at}" for at in range(80)}, [(0, 0, [20, 10, 40, 40])])
    assert project({"gt.json": truth, "d.pkl": cells}).map("gt.json d.pkl") == 1
