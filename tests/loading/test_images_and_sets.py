"""Which image a name means, and which set is scored."""

import sys

import pytest

import vocEval
from tests.projects import LEFT, PICTURE, RIGHT, coco, left_out, results, xml

DOG, HIT, MISS = xml(("dog", LEFT)), "dog 0.2 21 11 60 50\n", "dog 0.2 121 11 160 50\n"
TRUTH, FOUND = "image,class,x1,y1,x2,y2\n", "image,class,score,x1,y1,x2,y2\n"


def devkit(**sets):
    files = {f"VOC/Annotations/{name}.xml": DOG for names in sets.values() for name in names}
    return files | {f"VOC/ImageSets/Main/{split}.txt": "\n".join(names) for split, names in sets.items()}


def test_subfolders_are_read_on_both_sides(project):
    project({"xml/a.xml": DOG, "xml/b.xml": DOG, "xml/sub/c d.xml": DOG, "det/a.txt": HIT, "det/night/b.txt": HIT})
    assert project.map("xml det") == 2 / 3


def test_a_list_may_quote_a_path_with_a_space(project):
    files = {
        "e/Annotations/a.xml": DOG,
        "e/Annotations/sub/b c.xml": DOG,
        "e/ImageSets/Main/default.txt": 'a\n"sub/b c"',
    }
    project(files | {"det/a.txt": HIT})
    assert project.map("e det") == project.map("e/Annotations det") == 0.5


def test_hidden_and_stray_files_are_counted(project):
    strays = {
        "xml/.old/a.xml": DOG,
        "xml/Thumbs.db": "x",
        "det/.ipynb_checkpoints/a.txt": MISS,
        "det/classes.txt": "dog",
    }
    record = project({"xml/a.xml": DOG, "det/a.txt": HIT, **strays}).json("eval xml det")
    assert (record["map"], record["warnings"]) == (1, [])
    assert (
        left_out(record, "truth")
        == left_out(record, "detections")
        == {("files", "hidden"): 1, ("files", "other_kind"): 1}
    )


def test_a_log_among_the_results_is_named(project):
    project({"xml/a.xml": DOG, "det/a.txt": HIT, "det/timing.txt": "took 3 s"})
    assert project.map("xml det", "timing.txt") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_links_are_followed_but_not_in_a_circle(project):
    project({"xml/a.xml": DOG, "other/b.xml": DOG, "det/a.txt": HIT})
    (project.root / "xml" / "more").symlink_to(project.root / "other")
    (project.root / "other" / "back").symlink_to(project.root / "xml")
    assert project.map("xml det") == 0.5


@pytest.mark.parametrize("name", ["val/0001.jpg", "0001", "/mnt/b/val/0001.png", "D:\\x\\VAL\\images\\0001.jpg"])
def test_a_name_that_fits_the_path(name, project):
    project(
        {"gt.csv": TRUTH + "/home/a/val/0001.jpg,dog,21,11,60,50", "det.csv": FOUND + f"{name},dog,0.2,21,11,60,50"}
    )
    assert project.map("gt.csv det.csv") == 1


@pytest.mark.parametrize("names", [["train/0001.jpg"], ["train/0001.jpg", "val/0001.jpg"]])
def test_a_path_in_another_folder_is_another_image(names, project):
    rows = "".join(f"{name},dog,0.2,21,11,60,50\n" for name in names)
    project({"gt.csv": TRUTH + "val/0001.jpg,dog,21,11,60,50", "det.csv": FOUND + rows})
    assert "train/0001" in project.error("gt.csv det.csv")


@pytest.mark.parametrize("names", [("day/a.jpg", "night/a.jpg"), ("a.jpg", "a.png"), ("a", "night/a")])
def test_two_paths_never_become_one_image(names, project):
    project({"xml/a.xml": DOG, "det.csv": FOUND + "".join(f"{name},dog,0.2,21,11,60,50\n" for name in names)})
    assert "Different paths" in project.error("xml det.csv")


def test_a_short_name_serves_only_where_it_fits_one_image(project):
    project({"xml/day/a.xml": DOG, "xml/night/a.xml": xml(("dog", RIGHT)), "det/a.txt": HIT, "good/day/a.txt": HIT})
    assert "fits several images" in project.error("xml det")
    assert project.map("xml det --split day") == 1
    assert project.map("xml good") == 0.5


def test_a_split_tells_images_of_one_name_apart(project):
    rows = "train/0001.jpg,dog,100,10,150,60\nval/0001.jpg,dog,21,11,60,50"
    project({"gt.csv": TRUTH + rows, "det.csv": FOUND + "val/0001.jpg,dog,0.2,21,11,60,50", "val.txt": "val/0001.jpg"})
    assert project.map("gt.csv det.csv --split val.txt") == 1


def test_a_split_column_makes_sets(project):
    rows = "1.jpg,dog,100,10,150,60,train\n2.jpg,dog,100,10,150,60,train\n1.jpg,dog,21,11,60,50,val"
    project({"gt.csv": TRUTH.replace("\n", ",split\n") + rows, "det/1.txt": HIT})
    assert project.map("gt.csv det --truth-format per-split") == 1
    assert project.map("gt.csv det --split train --truth-format per-split") == 0


def test_any_subset_is_scored_and_the_rest_counted(project):
    project({"xml/day.xml": DOG, "xml/night.xml": DOG, "night.txt": "night"})
    record = project({"det/dog.txt": "day 0.2 1 1 9 9\nnight 0.1 21 11 60 50\n"}).json("eval xml det --split night.txt")
    assert (record["map"], record["classes"]["dog"]["detections"], record["warnings"]) == (1, 1, [])
    assert left_out(record, "detections") == {("rows", "outside_set"): 1}
    assert left_out(record, "truth") == {("images", "outside_set"): 1, ("files", "outside_set"): 1}


@pytest.mark.parametrize(
    ("name", "images", "split"),
    [
        ("dog", "c", "val"),
        ("dog", "ac", "trainval"),
        ("dog", "e", "test"),
        ("comp4_det_trainval_dog", "c", "trainval"),
        ("comp4_det_test_dog", "cd", "val"),
    ],
)
def test_the_set_is_chosen_from_the_detections(name, images, split, project):
    project(devkit(train="ab", val="cd", trainval="abcd", test="ef"))
    project({f"det/{name}.txt": "".join(f"{image} 0.2 21 11 60 50\n" for image in images)})
    assert f"split {split})" in project.json("eval VOC det")["inputs"]["truth"]


def test_detections_in_no_one_set_or_outside_the_one_asked_for(project):
    project(devkit(val="ab", test="cd") | {"det/a.txt": HIT, "both/a.txt": HIT, "both/c.txt": HIT})
    assert "pass --split val" in project.error("VOC det --split test")
    assert "--split" in project.error("VOC both")
    assert project.map("VOC both --split test") == 0.5


def test_two_sets_that_fit_alike(project):
    project({"xml/val/1.xml": DOG, "xml/test/1.xml": DOG, "det/1.txt": HIT})
    assert project.map("xml det") == 1
    project({"xml/test/1.xml": xml(("dog", RIGHT))})
    assert "alike" in project.error("xml det")


@pytest.mark.parametrize(("sets", "split"), [("train val test", "test"), ("train val", "val"), ("mine", "mine")])
def test_the_set_without_detections(sets, split, project):
    project(devkit(**{name: [name] for name in sets.split()}))
    assert vocEval.load_ground_truth("VOC").image_ids == (split,)


def test_roboflows_coco_export(project):
    for split, name in (("train", "t.jpg"), ("valid", "v.jpg"), ("test", "x.jpg")):
        project(
            {
                f"ds/{split}/_annotations.coco.json": coco({0: name}, {1: "dog"}, [(0, 1, [20, 10, 40, 40])]),
                f"ds/{split}/{name}": PICTURE,
            }
        )
    project({"det/v.txt": "dog 0.2 20 10 60 50", "r.json": results((0, 1, [20, 10, 40, 40]))})
    assert project.map("ds det") == project.map("ds r.json --split val") == 1
    assert "alike" in project.error("ds r.json")


def test_numbers_that_are_both_ids_and_names(project):
    boxes = {1: [20, 10, 40, 40], 2: [120, 10, 40, 40]}
    project({"gt.json": coco({1: "002.jpg", 2: "001.jpg"}, {0: "dog"}, [(key, 0, box) for key, box in boxes.items()])})
    project(
        {
            "ids.json": results((1, 0, boxes[1]), (2, 0, boxes[2])),
            "names.json": results((2, 0, boxes[1]), (1, 0, boxes[2])),
        }
    )
    assert project.map("gt.json ids.json") == project.map("gt.json names.json --detection-format by-name") == 1
    assert "by-name" in project.error("gt.json names.json")


def test_a_rows_file_name_beats_its_number(project):
    rows = results((1, "dog", [120, 10, 40, 40]), file_name="001.jpg") + results(
        (1, "dog", [20, 10, 40, 40]), file_name="1.jpg"
    )
    project({"xml/001.xml": xml(("dog", RIGHT)), "xml/1.xml": DOG, "predictions.json": rows})
    assert project.map("xml predictions.json") == 1


@pytest.mark.parametrize(
    ("folder", "metric"), [("helmets_2000", "area"), ("data2007", "area"), ("voc_2007_test", "11point")]
)
def test_only_a_folder_like_voc2007_sets_the_year(folder, metric, project):
    project({f"{folder}/a.xml": DOG, "det/a.txt": HIT})
    assert project.json(f"eval {folder} det")["metric"] == metric


def test_results_inside_the_folder_of_annotations(project):
    project({"a.txt": "dog 21 11 60 50", "det/a.txt": HIT})
    assert project.map(". det") == 1


def test_detections_know_their_images(project):
    project({"xml/a.xml": DOG, "xml/b.xml": xml(("dog", RIGHT)), "det/a.txt": HIT})
    truth, found = vocEval.load("xml", "det")
    assert vocEval.evaluate(truth.subset(images=["b", "a"]), found).map == 0.5
    with pytest.raises(vocEval.InputError, match="images that this ground truth lacks"):
        vocEval.evaluate(truth.subset(images=["b"]), found)
    assert len(vocEval.load_detections("det", truth.subset(images=["a"]))) == 1
    with pytest.raises(vocEval.InputError, match="must be a GroundTruth"):
        vocEval.evaluate("xml", found)
    with pytest.raises(vocEval.InputError, match="must be a GroundTruth"):
        vocEval.load_detections("det", "xml")
    with pytest.raises(vocEval.InputError, match=r"mask of rows must have shape \(1,\)"):
        found.select([True, False])
