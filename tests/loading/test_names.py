"""Splits, image ids, class names and the names of result files."""

import json
import pickle
import shutil

import pytest

import vocEval
from tests import writers
from tests.reference import Detection, Object
from tests.scenes import FAR, B, scene
from tests.writers import write, xml_object

HIT = "000001 0.1 1 1 10 10\n"


@pytest.fixture
def dog(on_disk):
    return on_disk(scene([B], [B]))


def perfect(ids=("000001",), names=("dog",)):
    places = [(image, label) for image in range(len(ids)) for label in range(len(names))]
    boxes = [(1 + 20 * at, 1, 10 + 20 * at, 10) for at in range(len(places))]
    pairs = list(zip(places, boxes, strict=True))
    return scene([Object(*at, box) for at, box in pairs], [Detection(*at, box, 0.1) for at, box in pairs], ids, names)


@pytest.mark.parametrize(
    "listing",
    [
        "000001 -1\n\n000002  1\n",
        "\ufeff000001\r\n000002",
        "000001\t0\r000002\t1\r",
        "C:\\data\\JPEGImages\\000001.JPG\n/data/my images/000002.jpg\n",
        "JPEGImages/000001.jpg Annotations/000001.xml\nJPEGImages/000002.jpg Annotations/000002.xml\n",
        'image_id,\n"000001",\n000002,\n,\n',
        "# the test set\n000001\n000002\n",
    ],
)
def test_image_sets(listing, dog):
    write(dog.voc / "ImageSets/Main/test.txt", listing)
    assert vocEval.load_ground_truth(dog.voc).image_ids == ("000001", "000002")


def test_an_id_listed_twice(dog, cli):
    write(dog.voc / "ImageSets/Main/test.txt", "000001\n000002\n000001\n")
    got = cli.json("eval", dog.voc, dog.results)
    assert (got["map"], "twice" in got["warnings"][0]) == (1, True)


@pytest.mark.parametrize("form", ["voc", "text", "parquet", "csv"])
def test_ids_are_opaque(form, on_disk, tmp_path, cli):
    saved = on_disk(perfect(ids=["shot (2)", "v.1", "v.2", "a#t=3", "a", "a 2", "a 1", "#7", "NA"]))
    path = writers.RESULTS[form](tmp_path, saved.truth, saved.found)
    assert cli.json("eval", saved.voc, path)["classes"]["dog"]["tp"] == 9


@pytest.mark.parametrize("name", ["img/000001.jpg", "D:\\my data\\000001.PNG", "000001.jpg", '"000001"'])
def test_a_path_names_its_image(name, dog, cli):
    write(dog.results / "comp4_det_test_dog.txt", HIT.replace("000001", name))
    assert cli.json("eval", dog.voc, dog.results)["map"] == 1


@pytest.mark.parametrize(("name", "cause"), [("000009", "another split"), ("1", "leading zeros")])
def test_an_image_outside_the_set(name, cause, dog, cli):
    write(dog.results / "comp4_det_test_dog.txt", HIT + "\n" + HIT.replace("000001", name) * 13)
    error = cli.error("eval", dog.voc, dog.results)
    assert all(part in error for part in (cause, "Found 13", "comp4_det_test_dog.txt, line 3"))


def test_a_json_integer_names_the_only_image_with_that_number(on_disk, tmp_path, cli):
    results = write(
        tmp_path / "r.json", json.dumps([{"image_id": 1, "category_id": "dog", "bbox": [0, 0, 10, 10], "score": 0.1}])
    )
    assert cli.json("eval", on_disk(scene([B], [])).voc, results)["map"] == 1
    assert "fits several images" in cli.error("eval", on_disk(scene([B], [], ids=["000001", "01"])).voc, results)


def test_letter_case_and_spaces_in_a_class(dog, cli):
    write(dog.voc / "Annotations/000001.xml", f"<annotation>{xml_object(' Dog ', B)}</annotation>")
    assert cli.json("eval", dog.voc, dog.results)["map"] == 1


def test_two_spellings_of_a_class(on_disk, tmp_path, cli):
    voc = on_disk(scene([B, Object(1, 1, B)], [], names=["Car", "car"])).voc
    both = write(
        tmp_path / "both.csv", "image,class,score,x1,y1,x2,y2\n000001,Car,.1,1,1,10,10\n000001,car,.1,1,1,10,10\n"
    )
    one = write(tmp_path / "one" / "car.txt", HIT).parent

    def aps(*args):
        return {name: values["ap_area"] for name, values in cli.json("eval", voc, *args)["classes"].items()}

    assert aps(both) == {"Car": 1, "car": 0}
    assert aps(one, "--classes", write(tmp_path / "two.names", "Car\ncar\n")) == {"Car": 0, "car": 0}
    assert aps(one, "--classes", write(tmp_path / "one.names", "car\n")) == {"car": 0.5}
    assert "one class or two" in cli.error("eval", voc, one)


@pytest.mark.parametrize(
    "pattern",
    [
        "comp4_det_test_{}.txt",
        "comp4_0b9e-41d2_det_test_{}.txt",
        "det_test_{}.txt",
        "{}.txt",
        "comp3_det_my_val_{}.TXT",
        "yolo_{}.txt",
    ],
)
def test_each_class_gets_its_own_file(pattern, on_disk, tmp_path, cli):
    saved = on_disk(perfect(names=["light", "traffic_light", "test_tube", "tube", "det_x"]))
    got = cli.json("eval", saved.voc, writers.class_files(tmp_path / "named", saved.truth, saved.found, pattern))
    assert (got["map"], got["warnings"]) == (1, [])


@pytest.mark.parametrize("pattern", ["comp4_det_test_{}.txt", "{}.txt"])
def test_a_file_for_a_class_that_the_truth_lacks(pattern, dog, tmp_path, cli):
    write(tmp_path / "r" / pattern.format("dog"), HIT)
    write(tmp_path / "r" / pattern.format("hot_dog"), "never read")
    got = cli.json("eval", dog.voc, tmp_path / "r")
    assert (got["map"], "'hot_dog'" in got["warnings"][0]) == (1, True)


def test_the_split_in_a_name_only_chooses(dog, cli):
    sets = dog.voc / "ImageSets/Main"
    shutil.copy(sets / "test.txt", sets / "val.txt")
    assert cli.json("eval", dog.voc, dog.results, "--split", "val")["map"] == 1
    write(dog.results / "comp4_det_val_dog.txt", "")
    assert [cli.json("eval", dog.voc, dog.results, "--split", split)["map"] for split in ("val", "test")] == [0, 1]
    (dog.results / "comp4_det_test_dog.txt").unlink()
    assert "split val" in cli("eval", dog.voc, dog.results).out


def test_the_only_set_is_scored_and_a_wrong_name_lists_the_sets(dog, cli):
    sets = dog.voc / "ImageSets/Main"
    (sets / "test.txt").rename(sets / "val.txt")
    write(sets / "dog_val.txt", "000001 1\n")
    assert "split val" in cli("eval", dog.voc, dog.results).out
    assert "Its sets: val. Pass --split" in cli.error("eval", dog.voc, dog.results, "--split", "test")


def test_two_files_for_one_class(dog, cli):
    write(dog.results / "comp4_abc_det_test_dog.txt", HIT)
    error = cli.error("eval", dog.voc, dog.results)
    assert "comp4_abc_det_test_dog.txt" in error
    assert "comp4_det_test_dog.txt" in error


def test_a_missing_file_and_an_empty_folder(on_disk, cli):
    saved = on_disk(perfect(names=["cat", "dog"]))
    (saved.results / "comp4_det_test_cat.txt").unlink()
    got = cli.json("eval", saved.voc, saved.results)
    assert (got["map"], "no result file" in got["warnings"][0]) == (0.5, True)
    (saved.results / "comp4_det_test_dog.txt").unlink()
    assert "found no detection results" in cli.error("eval", saved.voc, saved.results)


@pytest.mark.parametrize(
    ("folder", "metric"), [("VOC2007", "11point"), ("VOC2012", "area"), ("mine", "area"), ("VOC20071", "area")]
)
def test_the_year_picks_the_headline(folder, metric, dog, tmp_path, cli):
    (tmp_path / "kit2008").mkdir()
    voc = dog.voc.rename(tmp_path / "kit2008" / folder)
    assert {cli.json("eval", path, dog.results)["metric"] for path in (voc, voc.parent, voc / "Annotations")} == {
        metric
    }


def test_a_devkit_with_two_years(dog, tmp_path, cli):
    shutil.copytree(dog.voc, tmp_path / "VOC2012")
    assert "several data sets" in cli.error("eval", tmp_path, dog.results)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.names", "no\r\ndog\r\n\r\n"),
        ("a.txt", "0: no\n1: dog\n"),
        ("a.txt", "no, dog"),
        ("a.csv", "name\nno\ndog\n"),
        ("a.txt", "id,name\n0,no\n1,dog\n"),
        ("a.txt", "dog,1\nno,0\n"),
        ("a.txt", '["no", "dog"]'),
        ("a.pbtxt", "item {\n  id: 2\n  name: 'no'\n}\nitem { name: 'dog' id: 1 }\n"),
        ("data.yaml", "nc: 2\nnames: [no, 'dog']\n"),
        ("data.yaml", "names:\n  1: dog\n  0: no\n"),
        ("a.names", "__background__\ndog\nno\n"),
    ],
)
def test_class_lists(name, content, dog, tmp_path, cli):
    results = write(tmp_path / "r" / "000001.txt", "1 0.1 1 1 10 10\n").parent
    got = cli.json("eval", dog.voc, results, "--classes", write(tmp_path / name, content))
    assert (set(got["classes"]), got["map"]) == ({"dog"}, 1)


def test_numeric_ids_need_names_and_a_base(on_disk, tmp_path, cli):
    saved = on_disk(
        scene([Object(0, 1, B), Object(0, 0, FAR), Object(1, 2, B)], [Detection(0, 1, B, 0.1)], names="abc")
    )
    classes = ["--classes", write(tmp_path / "a.names", "a\nb\nc\n")]
    results = writers.coco_results(tmp_path / "r.json", saved.truth, saved.found, by_name=True)
    assert "--classes" in cli.error("eval", saved.voc, results)
    assert "--first-class-id" in cli.error("eval", saved.voc, results, *classes)
    assert cli.json("eval", saved.voc, results, *classes, "--first-class-id", 1)["classes"]["b"]["tp"] == 1
    text = write(tmp_path / "r" / "000002.txt", "3 0.1 1 1 10 10\n").parent
    assert "off by one" in cli.error("eval", saved.voc, text, *classes)


@pytest.mark.parametrize("form", ["text", "csv"])
@pytest.mark.parametrize("names", [("1", "2", "15"), ("Boeing 747", "class 1", "stop sign")])
def test_classes_named_with_numbers(form, names, tmp_path, cli):
    case = perfect(names=names)
    truth = writers.TRUTHS["text" if " " in names[0] else "voc"](tmp_path, case.truth())
    got = cli.json("eval", truth, writers.RESULTS[form](tmp_path, case.truth(), case.found()))
    assert (set(got["classes"]), got["map"]) == (set(names), 1)


def test_a_class_list_that_fits_no_object(dog, tmp_path, cli):
    assert "none of the objects' classes" in cli.error(
        "eval", dog.voc, dog.results, "--classes", write(tmp_path / "a.txt", "cat")
    )


def test_files_named_after_both_images_and_classes(on_disk, tmp_path, cli):
    saved = on_disk(perfect(ids="12", names="12"))
    results = writers.class_files(tmp_path / "r", saved.truth, saved.found, "{}.txt")
    assert "--detection-format voc" in cli.error("eval", saved.voc, results)
    assert cli.json("eval", saved.voc, results, "--detection-format", "voc")["map"] == 1


def test_the_devkits_results_folder_names_the_split(dog, tmp_path, cli):
    write(dog.voc / "ImageSets/Main/val.txt", "000001\n")
    write(tmp_path / "kit" / "VOC2007" / "Main" / "comp4_det_val_dog.txt", HIT)
    assert all("split val" in cli("eval", dog.voc, tmp_path / path).out for path in ("kit", "kit/VOC2007"))


def test_a_pickle_with_a_cell_for_an_id_that_is_listed_again(dog, tmp_path, cli):
    write(dog.voc / "ImageSets/Main/test.txt", "000002\n000002\n000001\n")
    path = write(tmp_path / "a.pkl", pickle.dumps([[], [[], [], [[0, 0, 9, 9, 0.1]]]]))
    assert cli.json("eval", dog.voc, path, "--classes", write(tmp_path / "a.txt", "background\ndog\n"))["map"] == 1
