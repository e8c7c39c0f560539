import os
import pickle

import numpy as np
import pytest

import vocEval
from tests.projects import LEFT, RIGHT, coco, left_out, xml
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


def walking_dog(names):
    """A folder of annotations with a dog at another place in each, and the cell that finds each."""
    files = {f"xml/{name}.xml": xml(("dog", (50 * at + 1, 1, 50 * at + 40, 40))) for at, name in enumerate(names)}
    return files | {"c.txt": "dog"}, {name: [[50 * at, 0, 50 * at + 39, 39, 0.2]] for at, name in enumerate(names)}


@pytest.mark.parametrize(
    "order",
    [
        ["b", "a"],
        ["1", "2", "10"],
        ["a", "B", "c"],
        [*(f"a{n:02}" for n in range(90)), *(f"b{n}" for n in range(1, 11))],
    ],
    ids=lambda order: order[-1],
)
def test_without_a_list_the_boxes_must_bear_out_the_order(order, project):
    files, cells = walking_dog(order)
    project(files | {"d.pkl": [[], [cells[name] for name in sorted(order)]]})
    assert project.map("xml d.pkl --classes c.txt") == 1
    project({"d.pkl": [[], [cells[name] for name in order]], "seen.txt": "\n".join(order)})
    assert "--split with a file" in project.error("xml d.pkl --classes c.txt")
    assert project.map("xml d.pkl --classes c.txt --split seen.txt") == 1


def test_a_coco_file_in_another_order_than_the_pickle(project):
    truth = coco({1: "a.jpg", 2: "b.jpg"}, {1: "dog"}, [(1, 1, [20, 10, 40, 40]), (2, 1, [120, 10, 40, 40])])
    project({"gt.json": truth, "d.pkl": [[], [ON_RIGHT, ON_LEFT]], "seen.txt": "b\na"})
    assert "--split with a file" in project.error("gt.json d.pkl")
    assert project.map("gt.json d.pkl --split seen.txt") == 1


def test_a_real_pickle_bears_out_the_order_of_names(data):
    truth = vocEval.load_ground_truth(data / "VOCdevkit/VOC2007/Annotations")
    detections = vocEval.load_detections(data / "detections/ssd-pickle", truth)
    assert vocEval.evaluate(truth, detections).map == pytest.approx(0.705500, abs=1e-6)


def test_a_subset_of_a_pickles_images(project):
    files, cells = walking_dog("abcde")
    project({name.replace("xml/", "voc/Annotations/"): text for name, text in files.items()} | files)
    project({"voc/ImageSets/Main/test.txt": "d\nb\na\nc", "night.txt": "a\nd"})
    project({"test.pkl": [[], [cells["d"], cells["b"], [], cells["c"]]], "all.pkl": [[], list(cells.values())]})
    record = project.json("eval voc test.pkl --classes c.txt --split night.txt")
    assert (record["map"], left_out(record, "detections")) == (0.5, {("rows", "outside_set"): 2})
    assert project.map("xml all.pkl --classes c.txt --split night.txt") == 1
    reordered = vocEval.load_ground_truth("voc").subset(images=list("abcd"))
    assert vocEval.evaluate(reordered, vocEval.load_detections("test.pkl", reordered, classes=["dog"])).map == 0.75
    project({"voc/ImageSets/Main/val.txt": "a\nb\nd\ne"})
    assert "test, val" in project.error("voc test.pkl --classes c.txt --split night.txt")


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


def test_a_coco_files_order_stands_if_nothing_speaks_against_it(project):
    truth = coco({1: "a.jpg", 2: "b.jpg"}, {1: "dog"}, [(1, 1, [20, 10, 40, 40]), (2, 1, [20, 10, 40, 40])])
    project({"gt.json": truth, "d.pkl": [[], [ON_LEFT, [[300, 10, 339, 49, 0.1]]]]})
    assert project.map("gt.json d.pkl") == 0.5


def test_frames_of_a_video_bear_out_their_order(project):
    files = {f"xml/{at:03}.xml": xml(("dog", (at + 1, 1, at + 60, 60))) for at in range(30)}
    cells = [[[at + 1, 0, at + 60, 59, 0.2]] for at in range(30)]  # Each box lies where the dog is one frame later.
    assert project(files | {"c.txt": "dog", "d.pkl": [[], cells]}).map("xml d.pkl --classes c.txt") == 1


def test_a_pickle_of_another_set_of_the_same_length(project):
    files, cells = walking_dog("abcd")
    project({name.replace("xml/", "V/Annotations/"): content for name, content in files.items()})
    project({f"V/ImageSets/Main/{name}.txt": "\n".join(ids) for name, ids in (("trainval", "ab"), ("test", "cd"))})
    project({"V/ImageSets/Main/val.txt": "b", "d.pkl": [[], [cells["c"], cells["d"]]]})
    assert "--split with a file" in project.error("V d.pkl --classes c.txt --split val")
    assert project({"d.pkl": [[], [cells["a"], cells["b"]]]}).map("V d.pkl --classes c.txt --split val") == 1


def test_a_bad_number_is_reported_in_its_own_cell(project):
    cells = [[[], []], [[], np.array([[20, 10, 59, 49, 0.5], [20, 10, 59, np.nan, 0.4]])]]
    project({"xml/a.xml": xml(), "xml/b.xml": xml(("dog", LEFT)), "set.txt": "a\nb", "names.txt": "dog"})
    project({"detections.pkl": cells})
    assert "cell [1][1]" in project.error("xml detections.pkl --split set.txt --classes names.txt")
