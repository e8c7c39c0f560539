"""YOLO data sets, as their owners leave them, and against Ultralytics' own loader."""

import json
import os
import random
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import vocEval
from tests.projects import LEFT_YOLO, PICTURE, RIGHT_YOLO, left_out, results
from tests.writers import write
from vocEval.dataset.pictures import find_pictures

DOG, HIT = f"0 {LEFT_YOLO}\n", f"0 {LEFT_YOLO} 0.2\n"


def dogs(*pictures):
    """A picture with one dog at each path, and its label file."""
    labels = ["labels".join(path.rsplit("images", 1)).rpartition(".")[0] + ".txt" for path in pictures]
    return dict.fromkeys(pictures, PICTURE) | dict.fromkeys(labels, DOG) | {"pred/a.txt": HIT}


@pytest.mark.parametrize(
    ("pictures", "sets", "right"),
    [
        (["ds/images/2024/cam1/val/a.jpg"], "val: images/2024/cam1/val", 1),
        (["ds/images/val/a.jpg"], "train: images/train\nval: images/val\ntest:", 1),
        (["ds/images/t7/a.jpg", "ds/images/t12/b.jpg"], "val:\n  - images/t7\n  - images/t12", 0.5),
        (["ds/images/val/a.jpg", "ds/images/val/b.avif", "ds/images/val/n/c.JP2"], "validation: images/val", 1 / 3),
        (["ds/valid/images/a.jpg", "ds/test/images/b.jpg"], "val: ../valid/images\ntest: ../test/images", 1),
        (["ds/images/val/a.jpg"], "val: /content/drive/MyDrive/pets/images/val", 1),
        (["ds/images/val/a.jpg"], "path: C:\\Users\\me\\pets\nval: images\\val", 1),
        (["datasets/pets/images/val/a.jpg"], "path: ../../datasets/pets\nval: images/val", 1),
        (["datasets/pets/images/val/a.jpg"], "path: pets\nval: images/val", 1),
        (["data/images/val/a.jpg"], "val: [data/images/val]", 1),
    ],
)
def test_a_data_yaml_finds_its_data(pictures, sets, right, project):
    project(dogs(*pictures) | {"ds/data.yaml": sets + "\nnames: [dog]"})
    assert project.map("ds/data.yaml pred") == right


def test_several_places_fit_or_none(project):
    project({"ds/data.yaml": "path: /kaggle/pets\nval: images/val\nnames: [dog]", "pred/a.txt": HIT})
    assert "neither there nor nearby" in project.error("ds/data.yaml pred")
    project(dogs("one/images/val/a.jpg", "two/images/val/a.jpg"))
    assert "several places nearby fit" in project.error("ds/data.yaml pred")


@pytest.mark.parametrize("start", ["./images", "ds/images", "images", "/home/someone/ds/images", "D:\\ds\\images"])
def test_a_list_that_spans_folders(start, project):
    project(dogs("ds/images/day/a.jpg", "ds/images/night/b.jpg", "ds/images/night/c.jpg"))
    project({"ds/val.txt": f"{start}/day/a.jpg\n{start}/night/b.jpg\n", "ds/data.yaml": "val: val.txt\nnames: [dog]"})
    assert project.map("ds/data.yaml pred") == 0.5


def test_nc_without_names(project):
    project(dogs("images/val/a.jpg") | {"data.yaml": "val: images/val\nnc: 1", "a.names": "dog"})
    assert list(project.json("eval data.yaml pred")["classes"]) == ["class_0"]
    assert list(project.json("eval data.yaml pred --classes a.names")["classes"]) == ["dog"]


def test_outlines_repeats_and_checkpoints(project):
    rows = "0 0.1 0.1 0.3 0.1 0.3 0.5 0.2 0.4 0.1 0.5\n" + f"0 {RIGHT_YOLO}\n" * 2
    project(dogs("ds/images/a.jpg") | {"ds/labels/a.txt": rows, "ds/labels/.ipynb_checkpoints/a-checkpoint.txt": DOG})
    record = project({"ds/classes.txt": "dog", "pred/a.txt": HIT + f"0 {RIGHT_YOLO} 0.1 7"}).json(
        "eval ds pred --iou 0.99"
    )
    assert (record["map"], left_out(record, "truth")) == (1, {("files", "hidden"): 1, ("rows", "repeated"): 1})


def test_key_points_are_not_taken_for_an_outline(project):
    rows = [f"0 {0.1 + k / 10} 0.3 0.05 0.4" for k in range(5)]
    project(dogs("images/val/a.jpg") | {"labels/val/a.txt": "".join(f"{row}{' 0.2 0.2' * 3}\n" for row in rows)})
    project(
        {
            "pred/a.txt": "".join(f"{row}{' 0.2 0.2' * 3} 0.2\n" for row in rows),
            "data.yaml": "val: images/val\nnames: [dog]",
        }
    )
    assert "kpt_shape" in project.error("data.yaml pred")
    project({"data.yaml": "val: images/val\nnames: [dog]\nkpt_shape: [3, 2]"})
    assert project.map("data.yaml pred") == 1
    assert vocEval.load_ground_truth("data.yaml").box[0] == pytest.approx([16, 11, 25, 50])


def test_a_run_folder_finds_its_predictions(project):
    project(dogs("images/val/a.jpg") | {"data.yaml": "val: images/val\nnames: [cat, dog]", "labels/val/a.txt": DOG})
    run = {
        "run/labels/a.txt": DOG,
        "run/results.csv": "epoch,loss\n1,2",
        "run/args.yaml": "a: 1",
        "run/val_batch0.jpg": PICTURE,
    }
    project(run | {"run/predictions.json": results(("a", 1, [20, 10, 40, 40]), file_name="a.jpg")})
    assert project.map("data.yaml run") == 1


def test_predictions_that_dropped_the_folders_of_twins(project):
    project(dogs("images/val/a.jpg", "images/val/night/a.jpg") | {"data.yaml": "val: images/val\nnames: [dog]"})
    assert "fits several images" in project.error("data.yaml pred")


def test_two_pictures_that_share_a_label_file(project):
    project(dogs("images/val/a.jpg", "images/val/a.png") | {"data.yaml": "val: images/val\nnames: [dog]"})
    assert vocEval.load_ground_truth("data.yaml").image_ids == ("a.jpg", "a.png")
    assert (
        project({"r.json": results(("a", "dog", [20, 10, 40, 40]), file_name="a.png")}).map("data.yaml r.json") == 0.5
    )


def generate_layout(root, dice):
    """A data set with a random arrangement of folders, lists, picture types, outlines and repeats."""
    pattern = dice.choice(["images/{}", "{}/images", "images/2024/{}", "{}"])
    folders = [pattern.format(name) for name in dice.sample(["val", "day", "night"], dice.randint(1, 3))]
    pictures = []
    for folder in folders:
        for number in range(dice.randint(1, 4)):
            inner = dice.choice(["", "", "sub/", ".hidden/"]) if number else ""
            start, suffix = dice.choice(["im", "v.1 ", "图"]), dice.choice(["jpg", "PNG", "bmp", "webp", "tif"])
            path = root / folder / f"{inner}{start}{number}.{suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (dice.randint(40, 90), dice.randint(40, 90))).save(path)
            points = dice.choice([2, 2, 3, 5])
            rows = [
                f"{dice.randrange(3)} "
                + " ".join(f"{dice.uniform(0.3, 0.6):.5f}" for _ in range(2 * (points + (points > 2) * 2 * row)))
                for row in range(dice.randint(not number, 3))
            ]
            if rows or dice.random() < 0.5:
                labels = "/labels/".join(path.as_posix().rsplit("/images/", 1))
                write(Path(labels).with_suffix(".txt"), "\n".join(rows + rows[: dice.randint(0, 1)]))
            pictures.append(path)
    if sys.platform != "win32" and dice.random() < 0.4:
        Image.new("RGB", (50, 50)).save(write(root / "elsewhere" / "linked.jpg", b""))
        (root / folders[0] / "link").symlink_to(root / "elsewhere")
    entry = json.dumps(folders if len(folders) > 1 else folders[0])
    if dice.random() < 0.4:
        chosen = pictures[:1] + [path for path in pictures[1:] if dice.random() < 0.7]
        lines = (dice.choice([str(path), f"./{path.relative_to(root).as_posix()}"]) for path in chosen)
        entry = write(root / "list.txt", "\n".join(lines)).name
    names = dice.choice(["nc: 3", "names: [a, b, c]", "names:\n  0: a\n  1: b\n  2: c"])
    return write(root / "data.yaml", f"train: {entry}\nval: {entry}\n{names}\n")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(25))
def test_generated_layouts_against_ultralytics(seed, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("YOLO_OFFLINE", "true")
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path_factory.getbasetemp()))
    loading = pytest.importorskip("ultralytics.data.utils", reason="Ultralytics is not installed")
    from ultralytics.data import YOLODataset

    monkeypatch.setattr(loading, "check_font", lambda *_: None)  # It would download one.
    path = generate_layout(tmp_path, random.Random(seed))
    truth = vocEval.load_ground_truth(path)
    data = loading.check_det_dataset(str(path), autodownload=False)
    theirs = YOLODataset(img_path=data["val"], data=data, augment=False).labels

    assert list(truth.class_names) == list(data["names"].values())
    ours = {os.path.realpath(picture): image for image, picture in enumerate(find_pictures(truth))}
    assert sorted(ours) == sorted(os.path.realpath(one["im_file"]) for one in theirs)
    for one in theirs:
        rows = truth.image == ours[os.path.realpath(one["im_file"])]
        centre, size, scale = one["bboxes"][:, :2], one["bboxes"][:, 2:], one["shape"][::-1]
        right = np.hstack([one["cls"], (centre - size / 2) * scale + 1, (centre + size / 2) * scale])
        got = np.column_stack([truth.label[rows], truth.box[rows]])
        np.testing.assert_allclose(got[np.argsort(got[:, 1])], right[np.argsort(right[:, 1])], atol=1e-3)


@pytest.mark.parametrize("misplaced", ["labels/val/b.txt", "labels/val/night/b.jpg.txt", "images/val/night/b.txt"])
def test_a_label_file_that_its_picture_does_not_find(misplaced, project):
    project(dogs("images/val/night/a.jpg") | {"data.yaml": "val: images/val\nnames: [dog]"})
    project({"images/val/night/b.jpg": PICTURE})
    assert project.map("data.yaml pred") == 1
    assert misplaced in project({misplaced: DOG}).error(". pred").replace("\\", "/")
    os.renames(misplaced, "labels/val/night/b.txt")
    assert project.map("data.yaml pred") == 0.5


def test_a_missing_folder_of_pictures_is_not_counted_as_a_file(project):
    project({"data.yaml": "val: images/val\nnames: [dog]", "labels/val/a.txt": "0 .5 .5 .2 .2"})
    project({"pred/a.txt": "0 .5 .5 .2 .2 .2"})
    assert project.json("eval data.yaml pred")["read"]["truth"]["left_out"] == []
