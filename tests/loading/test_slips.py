"""Slips in a data set that would lower or raise its score without a word."""

import json

import pytest

from tests.loading.test_dataset_habits import BOX, DOG, FOUND, HIT, LABEL, TRUTH, YOLO_HIT, yolo
from tests.projects import LEFT, PICTURE, RIGHT, coco, left_out, xml

BOTH_SETS = "train: images/train\nval: images/val"
UNLABELLED = {"ds/images/val/z.jpg": PICTURE}
LABELME = json.dumps({"shapes": [{"label": "dog", "points": [[20, 10], [60, 50]]}]})


@pytest.mark.parametrize(
    ("place", "content"),
    [("labels/z.txt", LABEL), ("labels/train/z.txt", LABEL), ("labels/val/z.xml", DOG), ("images/val/z.json", LABELME)],
)
def test_a_picture_whose_labels_lie_elsewhere_is_no_background(project, place, content):
    project(yolo(BOTH_SETS) | UNLABELLED | {f"ds/{place}": content})
    assert place in project.error("ds p").replace("\\", "/")
    project({"ds/labels/val/z.txt": ""})  # the remedy for a picture that is a background after all
    assert project.json("eval ds p")["map"] == 0.5


def test_a_background_may_share_its_name_with_a_picture_of_another_set(project):
    assert project(yolo(BOTH_SETS, train="cz", val="ab") | UNLABELLED).map("ds p") == 0.5


@pytest.mark.parametrize(
    "files",
    [
        {"ds/labels/train/z.txt": LABEL},  # Its own picture was deleted, and the sets share their other names too.
        {"ds/labels/z.txt": LABEL, "ds/images/z.jpg": PICTURE},
        {"ds/images/val/z.json": '{"label": "background", "source": "camera 1"}'},
    ],
)
def test_a_file_that_only_shares_the_name_of_a_background(project, files):
    assert project(yolo(BOTH_SETS, train="ab", val="ab") | UNLABELLED | files).map("ds p --split val") == 0.5


def test_an_annotation_that_a_converter_skipped_gets_a_warning(project):
    project(yolo(BOTH_SETS) | UNLABELLED | {f"ds/images/val/{name}.xml": DOG for name in "abz"})
    assert project.map("ds p", warning="z.xml") == 0.5


@pytest.mark.parametrize(
    ("second", "disagree"),
    [("cat\ndog", True), ("dog", False), ("Dog\ncat\nbird", False), ("puppy\ncat", False), ("", False)],
)
def test_class_lists_in_the_folders_of_one_set(project, second, disagree):
    project({"l/x/a.txt": LABEL, "l/y/b.txt": LABEL, "l/x/classes.txt": "dog\ncat", "l/y/classes.txt": second})
    project({"names.txt": "dog\ncat", "p/a.txt": YOLO_HIT})
    if disagree:
        assert "the class id 0 is 'dog'" in project.error("l p --classes names.txt")
    else:
        assert project.map("l p --classes names.txt") == 0.5


def test_a_set_without_labels_points_to_the_others(project):
    project(yolo("val: images/val\ntest: images/test") | {f"ds/images/test/{name}.jpg": PICTURE for name in "ab"})
    assert project.error("ds p").strip().endswith("pass --split with its name: val")
    assert project.map("ds p --split val") == 0.5


@pytest.mark.parametrize(("size", "score", "warning"), [((200, 100), 1, None), ((416, 416), 0, "size differs")])
def test_the_size_that_scales_relative_boxes_is_compared_with_the_picture(project, size, score, warning):
    project({"x/a.xml": xml(("dog", LEFT), size=size), "x/a.jpg": PICTURE, "p/a.txt": YOLO_HIT, "names.txt": "dog"})
    assert project.map("x p --classes names.txt", warning) == score


@pytest.mark.parametrize("row", ["background,0,0,0,0", "No finding,0,0,1,1", "none,-1,-1,-1,-1"])
def test_a_placeholder_stands_for_an_image_without_objects(project, row):
    project({"g.csv": f"{TRUTH}a,dog,21,11,60,50\nb,{row}\n", "p/a.txt": HIT, "p/b.txt": "dog 0.9 21 11 60 50"})
    record = project.json("eval g.csv p")
    assert (record["map"], left_out(record, "truth")) == (0.5, {("rows", "placeholder"): 1})


def test_a_class_called_empty_keeps_its_objects(project):
    project({"g.csv": f"{TRUTH}a,dog,21,11,60,50\na,empty,1,1,9,9\n", "p/a.txt": HIT})
    assert project.map("g.csv p") == 0.5


@pytest.mark.parametrize(
    ("name", "is_copy"), [("old/a", True), ("a (1)", True), ("a - 副本", True), ("Copy of a", True), ("ab", False)]
)
def test_a_copy_of_an_annotation_gets_a_warning(project, name, is_copy):
    project({"x/a.xml": DOG, f"x/{name}.xml": DOG, "p/a.txt": HIT})
    assert project.map("x p", "seem to be copies" if is_copy else None) == 0.5


def test_a_similar_name_with_other_objects_is_no_copy(project):
    assert project({"x/a.xml": DOG, "x/a_flipped.xml": xml(("dog", RIGHT)), "p/a.txt": HIT}).map("x p") == 0.5


def test_labels_that_were_appended_twice_get_a_warning(project):
    rows = "".join(f"{name},dog,21,11,60,50\n" for name in "abc")
    project({"g.csv": TRUTH + 2 * rows} | {f"p/{name}.txt": HIT for name in "abc"})
    assert project.map("g.csv p", warning="50% of the objects") == 0.5


@pytest.mark.parametrize("column", ["method", "weights", "Model version"])
def test_two_models_in_one_table_are_asked_about(project, column):
    rows = "a,dog,0.2,21,11,60,50,small\na,dog,0.3,21,11,60,50,large\n"
    project({"x/a.xml": DOG, "r.csv": f"{FOUND.strip()},{column}\n{rows}"})
    assert f"several values of `{column}`" in project.error("x r.csv")


@pytest.mark.parametrize("options", ["", "--classes names.txt"])
def test_classes_that_differ_in_leading_zeros_stay_apart(project, options):
    project({"x/a.xml": xml(("0", LEFT), ("00", RIGHT)), "p/a.txt": "00 0.2 21 11 60 50", "names.txt": "00\n0"})
    record = project.json(f"eval x p {options}")
    counts = {name: (one["objects"], one["detections"], one["ap_area"]) for name, one in record["classes"].items()}
    assert counts == {"0": (1, 0, 0), "00": (1, 1, 0)}


@pytest.mark.parametrize("row", [{"name": "dog", "box": {"x1": 20}}, {"image_id": "a", "category_id": 0, "bbox": BOX}])
def test_one_json_file_for_each_image_is_not_taken_for_a_whole_run(project, row):
    project({"x/a.xml": DOG, "x/b.xml": DOG, "p/a.json": json.dumps([row]), "p/b.json": "[]"})
    assert "a JSON file for each image" in project.error("x p")


@pytest.mark.parametrize(
    ("truth", "name", "number"),
    [("g.json", "dog", 1), ("g.json", "dog", 77), ("x", "dog", 5), ("g.json", "2", 2), ("g.json", "puppy", 2)],
)
def test_results_with_both_an_id_and_a_name(project, truth, name, number):
    row = {"image_id": 1, "category_id": number, "category_name": name, "bbox": BOX, "score": 0.2}
    project({"g.json": coco({1: "1.jpg"}, {1: "cat", 2: "dog"}, [(1, 2, BOX)]), "x/1.xml": DOG})
    project({"r.json": json.dumps([row])})
    assert project.map(f"{truth} r.json --protocol voc") == 1
    if number == 1:
        assert project.map("g.json r.json --protocol voc --first-class-id 1") == 0


def test_a_result_set_that_lacks_a_class_of_another_gets_a_warning(project):
    row = "a 0.2 21 11 60 50"
    project({"x/a.xml": xml(("dog", LEFT), ("cat", LEFT)), "all/dog.txt": row, "all/cat.txt": row, "dog.txt": row})
    (warning,) = [one for one in project.json("compare x all dog.txt")["warnings"] if "lacks a class" in one]
    assert "dog" in warning and "'cat'" in warning
