"""Every format against every other, and each as people save it."""

import json
import re

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image

import vocEval
from tests import writers
from tests.scenes import B, scene, seeded
from tests.writers import write


def pictures(folder, ids):
    folder.mkdir(parents=True, exist_ok=True)
    for name in ids:
        Image.new("L", (512, 384)).save(folder / f"{name}.png")
    return folder


@pytest.mark.parametrize("results_form", writers.RESULTS)
@pytest.mark.parametrize("truth_form", writers.TRUTHS)
def test_any_pairing(truth_form, results_form, tmp_path, cli):
    case = seeded(images=12)
    truth, found = case.truth(), case.found()
    paths = writers.TRUTHS[truth_form](tmp_path, truth), writers.RESULTS[results_form](tmp_path, truth, found)
    options = [
        "--classes",
        write(tmp_path / "n" / "a.names", "\n".join(case.names)),
        "--split",
        pictures(tmp_path / "shots", case.ids),
    ]
    got = cli.json("eval", *paths, *options, *["--use-difficult"] * (truth_form == "yolo"))
    assert got["map_area"] == pytest.approx(case.evaluate(use_difficult=truth_form == "yolo").map_area, abs=1e-12)
    assert got["warnings"] == []


def fields(separator):
    return lambda text: re.sub(r" (?=[-\d.]+( |$))", separator, text, flags=re.MULTILINE)


ANY_TEXT = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no final newline": lambda text: text.rstrip(),
    "bare fractions": lambda text: re.sub(r"(?<=[ ,])0\.", ".", text),
    "exponents": lambda text: re.sub(r"\d+\.\d+", lambda found: f"{float(found[0]):.17e}", text),
    "title": lambda text: "Results of run 7\n\n" + text,
    "comment": lambda text: text + "# the end\n",
}
LINES = ANY_TEXT | {
    "tabs": fields("\t"),
    "runs of spaces": fields("   "),
    "commas": fields(","),
    "commas and spaces": fields(", "),
    "semicolons": fields(";"),
    "full-width commas": fields("，"),
    "decimal commas": lambda text: fields(";")(text).replace(".", ","),
    "padded": lambda text: "  " + text.replace("\n", " \t\n  "),
    "spreadsheet": lambda text: ",,,,,\n" + fields(",")(text).replace("\n", ",\r\n"),
    "header": lambda text: "name a b c d e\n" + text,
    "mixed": lambda text: "".join(fields(" \t,"[at % 3])(line) for at, line in enumerate(text.splitlines(True))),
}
TABLES = ANY_TEXT | {
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons": lambda text: "sep=;\n" + text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "spaces after commas": lambda text: text.replace('"', "").replace(",", ", "),
    "empty rows": lambda text: text.replace("\n", "\n,,,,,,\n"),
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text.replace('"', "")),
    "full-width": lambda text: text.replace("dog", "ｄｏｇ").replace(",0.", ",０．"),
    "aligned": lambda text: (
        "  " + text.replace(",", " \t  ").replace("traffic light", '"traffic light"').replace("\n", "  \n  ")
    ),
    "upper case": lambda text: text.upper(),
    "trailing commas": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
    "index column": lambda text: "".join(f"{at or ''},{line}" for at, line in enumerate(text.splitlines(True))),
    "repeated header": lambda text: text + text.splitlines(True)[0],
    "other names": lambda text: (
        "File Name,类别,Conf.,X_min (px),Y_min (px),X_max (px),Y_max (px)\n" + text.split("\n", 1)[1]
    ),
}
MESSES = [(form, name) for form in ("voc", "text", "yolo") for name in LINES] + [("csv", name) for name in TABLES]


@pytest.mark.parametrize(("form", "mess"), MESSES)
def test_results_as_people_save_them(form, mess, tmp_path):
    case = seeded(images=6)
    truth = case.truth()
    path = writers.RESULTS[form](tmp_path, truth, case.found())
    clean = vocEval.load_detections(path, truth, classes=case.names)
    for file in list(path.iterdir()) if path.is_dir() else [path]:
        write(file, (TABLES if form == "csv" else LINES)[mess](file.read_text("utf-8")))
    messy = vocEval.load_detections(path, truth, classes=case.names)
    assert len(clean) == len(case.detections)
    for column in ("image", "label", "box", "score"):
        np.testing.assert_array_equal(getattr(messy, column), getattr(clean, column))


@pytest.mark.parametrize("form", ["voc", "csv", "coco"])
def test_files_of_several_blocks(form, sample, tmp_path, monkeypatch, cli):
    monkeypatch.setattr("vocEval.parsing.text.BLOCK_SIZE", 100)
    path = writers.RESULTS[form](tmp_path, sample.truth, sample.found)
    args = ["eval", sample.voc, path, "--classes", write(tmp_path / "a.names", "\n".join(sample.scene.names))]
    assert cli.json(*args)["map_area"] == sample.map
    if form != "coco":
        file = path / "comp4_det_test_dog.txt" if form == "voc" else path
        text = file.read_text("utf-8")
        write(file, text + "000001 0.5\n")
        assert f"line {len(text.splitlines()) + 1}: '000001 0.5'" in cli.error(*args)


@pytest.mark.parametrize("form", ["voc", "csv"])
def test_utf16(form, sample, tmp_path, cli):
    path = writers.RESULTS[form](tmp_path, sample.truth, sample.found)
    for file in list(path.iterdir()) if path.is_dir() else [path]:
        write(file, file.read_text("utf-8"), "utf-16")
    with pytest.raises(vocEval.InputError, match="--encoding utf-16"):
        vocEval.load_detections(path, sample.truth)
    assert len(vocEval.load_detections(path, sample.truth, classes=sample.scene.names, encoding="utf-16")) == len(
        sample.found
    )


@pytest.mark.parametrize(("written", "told"), [("utf-16", None), ("utf-8", "utf-16"), ("gbk", "gbk")])
def test_the_encoding_of_json(written, told, tmp_path):
    path = write(tmp_path / "r.json", json.dumps([ROW | {"category_id": "狗"}], ensure_ascii=False), written)
    assert len(vocEval.load_detections(path, scene([B], [], names=["狗"]).truth(), encoding=told)) == 1


GOOD = "000001 0.5 1 1 10 10\n"
HEAD = "image,class,score,x1,y1,x2,y2\n"
ROW = {"image_id": "000001", "category_id": "dog", "bbox": [0, 0, 10, 10], "score": 0.5}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("dog.txt", GOOD + "000001 0.5 1 1 10\n", r"(?s)cut short.*dog\.txt, line 2"),
        ("dog.txt", "000001 0.5 1\n" + GOOD, r"dog\.txt, line 1"),
        ("dog.txt", "000001\n" + GOOD, r"dog\.txt, line 1"),
        ("dog.txt", GOOD + "000001 nan 1 1 10 10\n", r"(?s)nan or inf.*line 2"),
        ("dog.txt", "000001 0.5 1 1 -Inf 10\n" + GOOD, r"(?s)nan or inf.*line 1"),
        ("dog.txt", "000001 nan nan nan nan nan\n" + GOOD, r"(?s)nan or inf.*line 1"),
        ("dog.txt", GOOD + "000001 0.5 1 1 1e999 10\n", "line 2"),
        ("dog.txt", GOOD + "000001 0.5 1 1-2 10 10\n", "line 2"),
        ("dog.txt", "000002 0.9 -nan(ind) -nan(ind) -nan(ind) -nan(ind)\n" + GOOD, r"(?s)nan or inf.*line 1"),
        ("dog.txt", "img tensor(0.9) tensor(1.) tensor(1.) tensor(9.) tensor(9.)\n" + GOOD, "line 1"),
        ("dog.txt", "000001 0.5 1 1 10 10 3\n", "one number too many"),
        ("dog.txt", "000001 100 120 200 220 87\n" * 10, "xyxy-score"),
        ("000001.txt", "traffic light 0.9\ndog 0.5 1 1 10 10\n", "line 1"),
        ("000001.txt", "cat\ndog 0.5 1 1 10 10\n", "line 1"),
        ("000001.txt", "cat None None None None None\ndog 0.5 1 1 10 10\n", "line 1"),
        ("dog.txt", "Traceback (most recent call last):\n", "line 1"),
        ("dog.txt", "CUDA error: out of memory while running the model\n", "line 1"),
        ("dog.txt", "000001 0.5 0.1 0.1 0.4 0.4\n", r"0\.\.1"),
        ("dog.txt", "000001 5 5 10 10 0.5\n", "xyxy-score"),
        ("dog.txt", "image score x y w h\n" + GOOD, "--detection-format xywh"),
        ("dog.txt", "000001 5 1 1 1,000 10\n", "thousands"),
        ("dog.txt", "x" * (2 << 20), "limit of 1,048,576"),
        ("000001.txt", "0 0.5 0.5 0.2 0.2\n", "save_conf"),
        ("000001.txt", "0 0.5 0.5 0.2 0.2 1\n0 0.5 0.5 0.2 0.2 2\n", "save_conf"),
        ("000001.txt", "0 0.1 0.1 0.2 0.1 0.2 0.2 0.1 0.2 0.9\n", "--boxes rotated"),
        ("000001.txt", "dog 0.5 1 1 10 10\ndog 0.5 1 1 10\n", "line 2"),
        ("000001.txt", "0 0.95 0.5 0.5 0.6 0.2\n", "cxcywh-rel"),
        ("000001.txt", "dog 0.5 50 50 10 10\n" * 3, "--detection-format xywh"),
        ("000001.txt", "wolf 0.5 1 1 10 10\n", "No class in"),
        ("000009.txt", "dog 0.5 1 1 10 10\n", "outside the set"),
        ("r.csv", "image,class,x1,y1,x2,y2\n", "needs a header row"),
        ("r.csv", HEAD + "\n,,,,,,\n000001,dog,,1,1,10,10\n", r"(?s)missing.*r\.csv, line 4"),
        ("r.csv", HEAD + "000001,dog,high,1,1,10,10\n", "line 2"),
        ("r.csv", HEAD + "000001,,0.5,1,1,10,10\n", "no class"),
        ("r.csv", HEAD + "000001,dog,0.5,1,1,10,10\n000001,dog,0.5\n", r"(?s)cut short.*line 3"),
        ("r.csv", HEAD + "000001,dog,0.5,.1,.1,.2,.2\n", "xyxy-rel"),
        ("r.csv", HEAD.replace("\n", ",Score\n"), "two columns"),
        ("r.json", json.dumps([ROW, ROW | {"bbox": [1, 2, 3]}]), r"results\[1\]\.bbox"),
        ("r.json", json.dumps([ROW | {"score": float("nan")}], indent=1), r"(?s)nan or inf.*results\[0\]"),
        ("r.json", json.dumps([ROW | {"score": "nan"}]), "nan or inf"),
        ("r.json", json.dumps([ROW | {"bbox": [0.1, 0.1, 0.2, 0.2]}]), r"0\.\.1"),
        ("r.json", json.dumps([ROW])[:-9], "one complete document"),
        ("r.json", '{"a": ' + "[" * 200_000, "nested too deeply|truncated"),
        ("r.parquet", "PAR1", "cannot be read as Parquet"),
    ],
    ids=lambda value: value[:30],
)
def test_refused(name, content, message, tmp_path):
    write(tmp_path / name, content)
    with pytest.raises(vocEval.InputError, match=message):
        vocEval.load_detections(tmp_path, scene([B], []).truth(), classes=["dog"])


@pytest.mark.parametrize(
    ("name", "content", "layout"),
    [
        ("dog.txt", "000001 0.5 1 1 10 10", None),
        ("dog.txt", "000001 0.5 1 1 9 9", "xywh"),
        ("dog.txt", "000001 1 1 10 10 0.5", "xyxy-score"),
        ("000001.txt", "dog 0.5 5.5 5.5 9 9", "cxcywh"),
        ("000001.txt", f"0 {5 / 512} {5 / 384} {10 / 512} {10 / 384} 0.5 17", None),
        ("000001.txt", f"0.000000000000000000e+00 0.5 0 0 {10 / 512} {10 / 384}", "text,xyxy-rel"),
        ("r.csv", "score,w,h,x,y,label,image_id\n0.5,10,10,0,0,dog,000001", None),
        ("r.csv", f"file,cls,conf,cx,cy,w,h\n000001.jpg,0,0.5,{5 / 512},{5 / 384},{10 / 512},{10 / 384}", None),
        (
            "r.csv",
            "filename,width,height,class,name,confidence,xmin,ymin,xmax,ymax\n000001,512,384,7,dog,0.5,1,1,10,10",
            None,
        ),
        ("r.json", json.dumps([ROW | {"bbox": [0, 0, 10, 10], "image_id": 77, "file_name": "000001.jpg"}]), "xyxy"),
    ],
)
def test_layouts(name, content, layout, tmp_path):
    write(tmp_path / name, content)
    found = vocEval.load_detections(tmp_path, scene([B], []).truth(), classes=["dog"], format=layout)
    np.testing.assert_allclose(np.column_stack([found.image, found.label, found.box, found.score]), [[0, 0, *B, 0.5]])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("dog.txt", ""),
        ("dog.txt", "image score x1 y1 x2 y2\n"),
        ("000001.txt", "\n"),
        ("r.csv", HEAD),
        ("r.json", "[]"),
    ],
)
def test_no_detections(name, content, tmp_path):
    truth = scene([B], []).truth()
    with pytest.warns(vocEval.DataWarning, match="no detections at all|result file is empty"):
        result = vocEval.evaluate(truth, vocEval.load_detections(write(tmp_path / name, content), truth))
    assert (result.map, result["dog"].precision.shape) == (0, (0,))


@pytest.mark.parametrize("flag", ["difficult", "Difficult", "1"])
def test_difficult_in_text(flag, tmp_path):
    write(tmp_path / "a.txt", f"dog 1 1 10 10\ndog 1 1 10 10 {flag}\ndifficult 1 1 10 10 0\n")
    assert vocEval.load_ground_truth(tmp_path).difficult.tolist() == [False, True, False]


@pytest.mark.parametrize("form", ["text", "coco"])
def test_arguments_the_wrong_way_round(form, sample, tmp_path, cli):
    assert "comes first" in cli.error("eval", writers.RESULTS[form](tmp_path, sample.truth, sample.found), sample.voc)


@pytest.mark.parametrize(("labels", "images"), [("labels/val", "images/val"), ("valid/labels", "valid/images")])
def test_a_yolo_data_set_with_a_background_picture(labels, images, tmp_path, cli):
    root = tmp_path / "set"
    pictures(root / images, ["a", "empty"])
    write(root / labels / "a.txt", "1 0.5 0.5 0.25 0.25\n")
    write(root / "data.yaml", f"path: /elsewhere\nval: ../{images}\nnames: [cat, dog]\n")
    results = write(tmp_path / "r" / "dog.txt", "empty 0.9 1 1 9 9\na 0.1 193 145 320 240\n").parent
    split = "val" if labels.startswith("labels") else "valid"
    for args in ([root / labels], [root, "--split", split], [root / "data.yaml", "--split", "val"]):
        assert cli.json("eval", args[0], results, *args[1:], "--iou", 1)["map"] == 0.5


def test_sizes_are_asked_for_only_where_they_matter(sample, tmp_path, cli):
    labels = writers.TRUTHS["yolo"](tmp_path, sample.truth)
    predictions = writers.RESULTS["yolo"](tmp_path, sample.truth, sample.found)
    assert cli.json("eval", labels, predictions)["map"] == pytest.approx(sample.scene.evaluate(use_difficult=True).map)
    assert "by_size" not in cli.json("analyze", labels, predictions)
    assert "--images" in cli.error("eval", labels, sample.results)
    (labels / "classes.txt").unlink()
    assert "--classes" in cli.error("eval", labels, predictions)


def test_a_photograph_is_measured_as_it_is_shown(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "a.jpg", exif=exif)
    write(tmp_path / "a.txt", "0 0.5 0.5 1 1\n")
    assert vocEval.load_ground_truth(tmp_path, classes=["dog"]).box.tolist() == [[1, 1, 20, 40]]


def test_cocos_own_ids(tmp_path, cli):
    objects = [
        {"image_id": 5, "category_id": 90, "bbox": [x, 0, 10, 10]} | flag
        for x, flag in ((0, {}), (50, {"ignore": 1}), (90, {"iscrowd": True}))
    ]
    dataset = {"images": [{"id": 5, "file_name": "1.jpg"}, {"id": 1, "file_name": "5.jpg"}], "annotations": objects}
    truth = write(
        tmp_path / "t.json", json.dumps(dataset | {"categories": [{"id": 90, "name": "dog"}, {"id": 3, "name": "cat"}]})
    )
    got = cli.json("eval", truth, write(tmp_path / "r.json", json.dumps([ROW | {"image_id": 5, "category_id": 90}])))
    assert (got["map"], got["classes"]["dog"]["objects"], got["undefined"]) == (1, 1, ["cat"])


@pytest.mark.parametrize(
    ("form", "name", "content"),
    [
        ("voc", "per-class/comp4_det_test_dog.txt", "000001 0.5 0.1 0.1 0.3 0.3"),
        ("text", "per-image/000001.txt", "dog 0.5 0.1 0.1 0.3 0.3"),
        (
            "voc",
            "VOC2007/Annotations/000001.xml",
            f"<annotation>{writers.xml_object('dog', (0.1, 0.1, 0.3, 0.3))}</annotation>",
        ),
    ],
)
def test_one_relative_file_among_others(form, name, content, sample, tmp_path, cli):
    results = writers.RESULTS[form](tmp_path, sample.truth, sample.found)
    path = write(tmp_path / name, content)
    assert re.search(rf"(?s)0\.\.1.*{path.name}", cli.error("eval", sample.voc, results))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_coco_ids_that_are_other_images_names(suffix, tmp_path, cli):
    case = seeded(images=9)._replace(ids=[str(number) for number in range(2, 11)])
    truth = writers.coco_truth(tmp_path / "truth.json", case.truth())
    path = tmp_path / f"r.{suffix}"
    rows = json.loads(writers.coco_results(tmp_path / "r.json", case.truth(), case.found()).read_bytes())
    table = pa.Table.from_pylist([dict(zip("xywh", row.pop("bbox"), strict=True)) | row for row in rows])
    if suffix != "json":
        (pa.csv.write_csv if suffix == "csv" else pa.parquet.write_table)(table, path)
    assert cli.json("eval", truth, path)["map"] == case.evaluate().map


def test_parquet_partitioned_by_class(sample, tmp_path, cli):
    table = pa.parquet.read_table(writers.table(tmp_path / "r.parquet", sample.truth, sample.found))
    pa.parquet.write_to_dataset(table, tmp_path / "parts", partition_cols=["class"])
    assert cli.json("eval", sample.voc, tmp_path / "parts")["map_area"] == sample.map


def test_yolo_truth_follows_its_pictures(tmp_path, cli):
    for name in ("a", "night/b", "gone"):
        write(tmp_path / f"labels/val/{name}.txt", "0 0.5 0.5 0.25 0.25\n")
    pictures(tmp_path / "images/val", ["a"])
    pictures(tmp_path / "images/val/night", ["b"])
    write(tmp_path / "labels/val/night/classes.txt", "dog\n")
    results = write(tmp_path / "r" / "b.txt", "0 0.5 0.5 0.25 0.25 0.1\n").parent
    write(tmp_path / "val.txt", "./images/val/a.jpg\n./images/val/night/b.jpg\n")
    for entry in ("images/val", "val.txt"):
        write(tmp_path / "data.yaml", f"test: {entry}\nnames: [dog]\n")
        assert cli.json("eval", tmp_path / "data.yaml", results)["map"] == 0.5
    assert "gone.txt" in cli("eval", tmp_path / "labels/val", results).err


def test_a_picture_that_labelimg_wrote_nothing_for(tmp_path, cli):
    folder = pictures(tmp_path / "set" / "valid", ["a", "b"])
    write(folder / "a.xml", f"<annotation>{writers.xml_object('dog', B)}</annotation>")
    results = write(tmp_path / "r" / "dog.txt", "b 0.2 1 1 10 10\na 0.1 1 1 10 10\n")
    assert cli.json("eval", folder, results, "--split", folder)["map"] == 0.5
    write(results, "a 0.1 1 1 10 10\n")
    assert cli.json("eval", folder.parent, results, "--split", "valid")["map"] == 1


def test_two_categories_of_one_name_keep_their_ids(tmp_path, cli):
    categories = [{"id": number, "name": name} for number, name in enumerate(["cat", "cat", "dog"])]
    dataset = {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "annotations": [ROW | {"image_id": 1, "category_id": 2, "score": None}],
    }
    truth = write(tmp_path / "t.json", json.dumps(dataset | {"categories": categories}))
    assert cli.json("eval", truth, write(tmp_path / "a.txt", "2 0.1 1 1 10 10\n"))["map"] == 1
