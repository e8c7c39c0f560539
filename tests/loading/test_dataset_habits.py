"""Data sets as labelling tools, exports and moved projects leave them."""

import pytest

import vocEval
from tests.projects import LEFT, LEFT_YOLO, PICTURE, RIGHT_YOLO, coco, left_out, results, xml
from vocEval.dataset.class_lists import BACKGROUND, read_class_list

DOG, HIT, BOX = xml(("dog", LEFT)), "dog 0.2 21 11 60 50\n", [20, 10, 40, 40]
LABEL, YOLO_HIT = f"0 {LEFT_YOLO}\n", f"0 {LEFT_YOLO} 0.2\n"
TRUTH, FOUND = "image,class,x1,y1,x2,y2\n", "image,class,score,x1,y1,x2,y2\n"


def yolo(sets, root="ds", **names):
    files = {f"{root}/data.yaml": f"{sets}\nnames: [dog]\n", "p/a.txt": YOLO_HIT}
    for split, own in (names or {"train": "cde", "val": "ab"}).items():
        files |= {f"{root}/images/{split}/{name}.jpg": PICTURE for name in own}
        files |= {f"{root}/labels/{split}/{name}.txt": LABEL for name in own}
    return files


@pytest.mark.parametrize("val", ["val: /kaggle/input/x/images/val", "valid: images/val", "validation: images/val"])
def test_val_is_found_beside_a_train_that_is_as_written(project, val):
    assert project(yolo(f"train: images/train\n{val}")).map("ds p") == 0.5


@pytest.mark.parametrize("train", ["cde", "ace"])
@pytest.mark.parametrize("val", ["images/gone", "/elsewhere/images/train", "/elsewhere/images/val"])
def test_a_broken_val_is_blamed_and_no_other_folder_stands_in(project, val, train):
    project(yolo(f"train: images/train\nval: {val}", train=train) | {"images/val/a.jpg": PICTURE})
    assert f"names '{val}'" in project.error("ds p")
    with pytest.raises(vocEval.InputError, match="--split train"):
        vocEval.load_ground_truth("ds")
    assert len(vocEval.load_ground_truth("ds", split="train")) == 3


def test_a_broken_set_that_is_not_meant_does_no_harm(project):
    assert project(yolo("train: gone\nval: images/val\ntest: images/test")).map("ds p") == 0.5


def test_other_files_in_the_folders_of_a_data_yaml_are_counted(project):
    others = {"ds/labels/val.cache": "x", "ds/labels/val/classes.txt": "dog", "ds/images/val/Thumbs.db": "x"}
    record = project(yolo("val: images/val") | others).json("eval ds p")
    assert (record["map"], left_out(record, "truth")) == (0.5, {("files", "other_kind"): 3})


def test_paths_in_one_file_name_the_sets(project):
    rows = "".join(f"images/{name}.jpg,dog,21,11,60,50\n" for name in ("val/a", "val/b", "train/c", "train/d"))
    one, other = "a,dog,0.2,21,11,60,50\n", "c,dog,0.2,21,11,60,50\nd,dog,0.2,21,11,60,50\n"
    project({"g.csv": TRUTH + rows, "val.csv": FOUND + one, "all.csv": FOUND + one + other})
    assert project.map("g.csv val.csv") == 1 / 2
    assert project.map("g.csv all.csv") == 3 / 4
    assert len(vocEval.load_ground_truth("g.csv")) == 4


def test_cvats_folders_are_sets(project):
    names = ("obj_valid_data/a", "obj_valid_data/b", "obj_train_data/c")
    project({f"ds/{name}.txt": LABEL for name in names} | {"ds/obj.names": "dog", "p/a.txt": YOLO_HIT})
    assert project.map("ds p") == project.map("ds p --split val") == 0.5


@pytest.mark.parametrize("split", ["val2017", "val"])
def test_the_split_chooses_among_cocos_files(project, split):
    val = coco({1: "a.jpg", 2: "b.jpg"}, {1: "dog"}, [(1, 1, BOX), (2, 1, BOX)])
    other = coco({1: "c.jpg"}, {1: "dog"}, [(1, 1, BOX)])
    files = {"instances_val2017": val, "instances_train2017": other, "person_keypoints_val2017": other}
    project({f"coco/annotations/{name}.json": one for name, one in files.items()} | {"r.json": results((1, 1, BOX))})
    record = project.json(f"eval coco r.json --split {split} --protocol voc --metric area")
    assert (record["map"], left_out(record, "truth")) == (0.5, {("files", "other_kind"): 2})
    assert "instances_val2017.json" in project.error("coco r.json")


def test_a_split_may_list_cocos_image_ids(project):
    objects = [(key, 1, BOX) for key in (1, 2, 3)]
    project({"g.json": coco({1: "a.jpg", 2: "b.jpg", 3: "c.jpg"}, {1: "dog"}, objects), "s.txt": "3\n1\n"})
    assert list(vocEval.load_ground_truth("g.json", split="s.txt").image_ids) == ["c", "a"]
    project({"r.json": results((1, 1, BOX)), "bad.txt": "1\n2\n9\n"})
    assert "'9'" in project.error("g.json r.json --split bad.txt")
    project({"n.json": coco({1: "3.jpg", 2: "1.jpg", 3: "2.jpg"}, {1: "dog"}, objects), "t.txt": "3.jpg\n1.jpg"})
    assert "with their extension" in project.error("n.json r.json --split s.txt")
    assert list(vocEval.load_ground_truth("n.json", split="t.txt").image_ids) == ["3", "1"]


@pytest.mark.parametrize("folder", ["d", "d/val"])
def test_detections_on_a_picture_without_annotation_get_a_remedy_that_works(project, folder):
    project({f"{folder}/a.xml": DOG, f"{folder}/a.jpg": PICTURE, f"{folder}/b.jpg": PICTURE})
    project({"p/a.txt": HIT, "p/b.txt": HIT.replace("0.2", "0.9")})
    assert f"--split {folder} to score" in project.error("d p").replace("\\", "/")
    assert project.map(f"d p --split {folder}", warning="no annotation") == 0.5


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("_darknet.labels", {"valid/a.txt": f"1 {LEFT_YOLO}", "train/b.txt": f"0 {RIGHT_YOLO}"}),
        (
            "_classes.txt",
            {"valid/_annotations.txt": "a.jpg 21,11,60,50,1", "train/_annotations.txt": "b.jpg 1,1,9,9,0"},
        ),
    ],
)
def test_roboflows_class_lists_lie_in_the_folders_of_the_sets(project, names, labels):
    project({f"ds/{name}": text for name, text in labels.items()} | {"p/a.txt": HIT, "classes.txt": "dog\ncat"})
    project({f"ds/{split}/{names}": "cat\ndog" for split in ("train", "valid")})
    project({"ds/valid/a.jpg": PICTURE, "ds/train/b.jpg": PICTURE})
    assert project.map("ds p") == 1
    assert "differ" in project({f"ds/train/{names}": "dog\ncat"}).error("ds p")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("labels.txt", "__ignore__\n_background_\ndog\ncat", {0: BACKGROUND, 1: "dog", 2: "cat"}),
        (
            "labelmap.txt",
            "# label:color_rgb:parts:actions\nbackground:0,0,0::\ndog:1,2,3::\n",
            {0: BACKGROUND, 1: "dog"},
        ),
        ("classes.json", {"cat": 2, "dog": 1}, {1: "dog", 2: "cat"}),
        ("classes.json", {"0": "7", "1": "5"}, {0: "7", 1: "5"}),
        ("config.json", {"d_model": 256, "id2label": {"0": "N/A", "1": "dog"}}, {0: BACKGROUND, 1: "dog"}),
    ],
)
def test_class_lists_of_other_tools(project, name, content, expected):
    project({name: content})
    assert read_class_list(name, None) == expected


@pytest.mark.parametrize(("name", "content"), [("c.json", {"cat": 1, "dog": 1}), ("c.yaml", "nc: 3")])
def test_what_only_looks_like_names_with_ids_is_refused(project, name, content):
    project({name: content})
    with pytest.raises(vocEval.InputError, match=name):
        read_class_list(name, None)


@pytest.mark.parametrize("misplaced", ["label/more/f.txt", "labels/more2/f.txt", "images/more/f.xml"])
def test_pictures_without_label_files_are_backgrounds_unless_their_labels_lie_elsewhere(project, misplaced):
    project(yolo("val: [images/val, images/more]") | {f"ds/images/more/{name}.jpg": PICTURE for name in "cf"})
    project({"ds/runs/labels/f.txt": YOLO_HIT})
    assert project.map("ds p", warning="more") == 0.5
    labels = DOG if misplaced.endswith(".xml") else LABEL
    assert misplaced in project({f"ds/{misplaced}": labels}).error("ds/data.yaml p").replace("\\", "/")
    assert project({"ds/labels/more/f.txt": ""}).map("ds/data.yaml p") == 0.5


@pytest.mark.parametrize(
    "others",
    [
        {"ds/Annotations/c.xml": DOG},  # the original of labels/train/c.txt
        {"ds/Annotations/f.xml": xml()},
        {"ds/runs/predict/labels/f.txt": LABEL},
        {"ds/predictions/c.txt": YOLO_HIT},
    ],
    ids=lambda others: next(iter(others)),
)
def test_what_is_no_misplaced_label_of_a_background(project, others):
    project(yolo("val: [images/val, images/more]") | {f"ds/images/more/{name}.jpg": PICTURE for name in "cf"})
    assert project(others).map("ds/data.yaml p", warning="more") == 0.5


def test_result_files_name_their_set_among_loose_lists(project):
    project({"V/Annotations/a.xml": DOG, "V/Annotations/b.xml": DOG, "V/train.txt": "a", "V/test.txt": "a\nb"})
    assert project({"r/comp4_det_test_dog.txt": "a 0.2 21 11 60 50\n"}).map("V r") == 0.5


def test_data_in_a_folder_of_another_name_is_named(project):
    project(yolo("", root="pets_v1") | {"cfg/data.yaml": "path: /content/pets_v2\nval: images/val\nnames: [dog]"})
    assert project.map("cfg/data.yaml p", warning="pets_v1") == 0.5


def test_folders_of_one_kind_form_a_set(project):
    project({"d/test1/a.xml": DOG, "d/test2/b.xml": DOG, "d/test2/c.xml": DOG, "d/test2/d.xml": DOG})
    project({"one/a.txt": HIT, "both/a.txt": HIT, "both/b.txt": HIT})
    assert project.json("eval d one")["map"] == 1 / 4
    assert project.map("d both") == project.map("d both --split test") == 2 / 4
    assert project.map("d one --split test1") == 1
    project({"d/train/e.xml": DOG})
    assert project.map("d both") == 2 / 4
    assert project.json("eval d both --split all")["map"] == 2 / 5


def test_all_the_sets_of_a_data_yaml(project):
    project(yolo("train: images/train\nval: images/val") | {"p/c.txt": YOLO_HIT})
    assert "`all`" in project.error("ds p")
    assert project.json("eval ds p --split all")["map"] == 2 / 5
    assert "'gone'" in project(yolo("train: gone\nval: images/val")).error("ds p --split all")


def test_a_backup_folder_is_counted_and_not_read(project):
    label = "dog 21 11 60 50"
    record = project({"gt/a.txt": label, "gt/backup/a.txt": label, "p/a.txt": HIT}).json("eval gt p")
    assert (record["map"], left_out(record, "truth")) == (1, {("files", "hidden"): 1})


def test_the_other_year_of_a_devkit_is_counted_and_named(project):
    project({"V/VOC2007/Annotations/a.xml": DOG, "V/VOC2007/ImageSets/Main/test.txt": "a", "p/a.txt": HIT})
    project({"V/VOC2012/Annotations/b.xml": DOG, "V/VOC2012/ImageSets/Main/val.txt": "b", "q/b.txt": HIT})
    assert left_out(project.json("eval V p"), "truth") == {("files", "other_annotations"): 1}
    assert "VOC2012" in project.error("V q")
    assert project.map("V/VOC2012 q") == 1


def test_labels_that_a_data_yaml_does_not_lead_to_are_counted(project):
    project(yolo("val: val.txt") | {"ds/val.txt": "./images/val/a.jpg", "ds/Annotations/a.xml": DOG})
    record = project.json("eval ds p")
    assert (record["map"], left_out(record, "truth")) == (
        1,
        {("files", "not_listed"): 1, ("files", "other_annotations"): 1},
    )


def test_darknets_frames_are_the_set(project):
    box = dict(zip(("center_x", "center_y", "width", "height"), map(float, LEFT_YOLO.split()), strict=True))
    frames = [
        {
            "frame_id": 1,
            "filename": "d/a.jpg",
            "objects": [{"name": "dog", "confidence": 0.2, "relative_coordinates": box}],
        },
        {"frame_id": 2, "filename": "d/b.jpg", "objects": []},
    ]
    record = project({f"xml/{name}.xml": DOG for name in "abcd"} | {"result.json": frames}).json("eval xml result.json")
    assert (record["map"], left_out(record, "truth")["images", "outside_set"]) == (0.5, 2)
    assert project.json("eval xml result.json --split all")["map"] == 0.25


def test_loose_files_at_the_root_are_counted(project):
    project({"voc/Annotations/a.xml": DOG, "voc/b.xml": DOG, "voc/r.csv": FOUND + "a,dog,0.2,21,11,60,50"})
    assert left_out(project.json("eval voc voc/r.csv"), "truth") == {("files", "other_kind"): 1}
    project(yolo("val: val.txt", val="a") | {"ds/val.txt": "./images/val/a.jpg", "ds/README.txt": "hello"})
    assert left_out(project.json("eval ds p"), "truth") == {("files", "other_kind"): 1}


@pytest.mark.parametrize(("name", "label"), [("obj/{}.txt", LABEL), ("annotations/{}.xml", DOG)])
def test_lists_beside_the_annotations_are_sets(project, name, label):
    project({f"data/{name.format(one)}": label for one in "abcde"} | {"data/obj.names": "dog", "p/a.txt": HIT})
    project({"data/valid.txt": "data/obj/a.jpg\ndata/obj/b.jpg", "data/train.txt": "data/obj/c.jpg\ndata/obj/d.jpg"})
    project({f"data/obj/{one}.jpg": PICTURE for one in "abcde"})
    folder = f"data/{name.partition('/')[0]}"
    assert project.map("data p") == project.map(f"{folder} p --split val") == 1 / 2
    assert project.json(f"eval {folder} p")["map"] == 1 / 5
    assert project({"p/c.txt": HIT}).json("eval data p")["map"] == 2 / 5


def test_an_empty_set_that_the_result_files_name(project):
    project({"voc/Annotations/a.xml": DOG, "voc/ImageSets/Main/val.txt": "a", "voc/ImageSets/Main/test.txt": ""})
    assert project({"r/comp4_det_test_dog.txt": "a 0.2 21 11 60 50\n"}).map("voc r") == 1
