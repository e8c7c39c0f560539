"""Tables and result folders as pandas, Spark, Excel and training scripts leave them."""

import io

import pyarrow.csv
import pyarrow.parquet
import pytest

import vocEval
from tests.projects import LEFT, PICTURE, coco, results, xml

TRUTH = {"xml/a.xml": xml(("dog", LEFT)), "xml/b.xml": xml(("dog", LEFT))}
FIELDS = "image,class,score,x1,y1,x2,y2"
BOX = "21,11,60,50"
A, B = f"a,dog,0.2,{BOX}", f"b,dog,0.1,{BOX}"
LINE = "dog 0.2 21 11 60 50\n"


def table(name, *rows, header=FIELDS):
    text = "\n".join([header, *rows, ""])
    if not name.endswith(".parquet"):
        return {name: text}
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(io.BytesIO(text.encode())), file)
    return {name: file.getvalue()}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("column", ["split", "model", "Run ID", "epoch", "video_id"])
def test_a_column_that_divides_an_images_rows(column, suffix, project):
    header = f"{FIELDS},{column}"
    project(TRUTH | table(f"out/part-0.{suffix}", f"{A},1", header=header))
    project(table(f"out/part-1.{suffix}", f"{B},2", header=header))
    assert project.map("xml out") == 1
    project(table(f"out/part-2.{suffix}", f"{A},2", header=header))
    assert f"'a' has rows of several values of `{column}`" in project.error("xml out")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_partitions_by_model(suffix, project):
    project(TRUTH | table(f"out/model=x/0.{suffix}", A, B) | table(f"out/model=y/0.{suffix}", A))
    assert "`model`" in project.error("xml out")
    assert (project.map("xml out/model=x"), project.map("xml out/model=y")) == (1, 0.5)


def test_one_name_in_two_folders_of_the_truth(project):
    header = "image,class,x1,y1,x2,y2,folder"
    project(table("gt.csv", f"a,dog,{BOX},day", f"a,dog,{BOX},night", header=header) | table("r.csv", A))
    assert "`folder`" in project.error("gt.csv r.csv")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    "names", ["yolo detr", "yolov5 yolov8", "epoch_1 epoch_2", "x_part0 y_part0", "x/part-0 y/part-0"]
)
def test_two_models_are_not_parts(names, suffix, project):
    first, second = (f"out/{name}.{suffix}" for name in names.split())
    assert "several sets" in project(TRUTH | table(first, A) | table(second, B)).error("xml out")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("name", ["part-0000{}-a-c000", "part.{}", "val-0000{}-of-00002", "day={}/r", "r_rank{}"])
def test_parts(name, suffix, project):
    first, second = (f"out/{name.format(number)}.{suffix}" for number in range(2))
    assert project(TRUTH | table(first, A) | table(second, B) | {"out/_SUCCESS": ""}).map("xml out") == 1


def test_a_template_joins_any_tables(project):
    project(TRUTH | table("out/day.csv", A) | table("out/night.csv", B))
    assert "{}.csv" in project.error("xml out")
    assert project.map("xml out/{}.csv") == 1


def test_csv_partitioned_by_class(project):
    project(TRUTH | table("out/class=dog/part-0.csv", f"a,0.2,{BOX}", header="image,score,x1,y1,x2,y2"))
    assert project.map("xml out") == 0.5


def test_a_delta_table(project):
    project(TRUTH | table("out/part-0.parquet", A) | {"out/_delta_log/0.json": "{}"})
    assert "Delta" in project.error("xml out")


def test_one_csv_an_image(project):
    header = ",name,confidence,xmin,ymin,xmax,ymax"
    project(TRUTH | table("out/a.csv", header=header) | table("out/b.csv", f"0,dog,0.2,{BOX}", header=header))
    assert "spell its fields" in project.error("xml out")
    assert project.map("xml out --detection-format _,class,score,x1,y1,x2,y2") == 0.5


def test_a_file_without_the_header_keeps_its_first_row(project):
    project(TRUTH | table("out/part-0.csv", A) | {"out/part-1.csv": f"{B}\n"})
    assert project.map(f"xml out --detection-format {FIELDS}") == 1


@pytest.mark.parametrize("header", ["Bild,Klasse,Konfidenz,links,oben,rechts,unten", "0,1,2,3,4,5,6"])
def test_spelled_fields_under_any_header(header, project):
    assert project(TRUTH | table("r.csv", A, B, header=header)).map(f"xml r.csv --detection-format {FIELDS}") == 1


@pytest.mark.parametrize("column", ["name", "category_name", "pred"])
def test_two_columns_that_may_be_the_class(column, project):
    project(TRUTH | table("r.csv", f"{A},alice", f"{B},bob", header=f"{FIELDS},{column}"))
    assert "may each be the class" in project.error("xml r.csv")
    assert project.map(f"xml r.csv --detection-format {FIELDS},_") == 1


@pytest.mark.parametrize(
    "header",
    [f"{FIELDS},{more}" for more in ("class_id", "orig_width", "conf_threshold")]
    + ["image,pred_class,pred_score,x1,y1,x2,y2,n"],
)
def test_columns_that_need_no_option(header, project):
    assert project(TRUTH | table("r.csv", f"{A},7", f"{B},7", header=header)).map("xml r.csv") == 1


def test_the_split_column_of_the_truth(project):
    def truth(split):
        rows = f"a,dog,{BOX},val", f"a,dog,121,11,160,50,{split}", f"b,dog,{BOX},train"
        return project(table("gt.csv", *rows, header="image,class,x1,y1,x2,y2,split") | table("r.csv", A))

    assert truth("Val").map("gt.csv r.csv --split val") == 0.5
    assert "line 3" in truth("").error("gt.csv r.csv --split val")
    assert "per-split" in truth("train").error("gt.csv r.csv --split val")
    assert project.map("gt.csv r.csv --split val --truth-format per-split") == 1


def test_one_name_in_two_sets_is_not_asked_about_without_need(project):
    header = "image,class,x1,y1,x2,y2,split,width,height"
    rows = f"a,dog,{BOX},val,200,100", "a,dog,121,11,160,50,train,{},100", f"b,dog,{BOX},test,200,100"
    project(table("gt.csv", *(row.format(300) for row in rows), header=header) | table("r.csv", A))
    assert project.map("gt.csv r.csv --split val") == 1
    project(table("gt.csv", *(row.format(200) for row in rows), header=header) | table("r.csv", B))
    assert project.map("gt.csv r.csv") == 1


def test_one_name_in_two_sets_is_seen_across_parts(project):
    header = "image,class,x1,y1,x2,y2,split"
    project(table("gt/part-0.csv", f"a,dog,{BOX},val", header=header) | table("r.csv", A))
    project(table("gt/part-1.csv", "a,dog,121,11,160,50,train", header=header))
    assert "per-split" in project.error("gt r.csv --split val")
    project(table("gt/part-1.csv", f"a,dog,{BOX},trainval", header=header))
    assert project.map("gt r.csv --split val") == 1


@pytest.mark.parametrize(
    "cell", ["[21, 11, 60, 50]", "(21.0,11,6e1,50)", "[21. 11. 60. 50.]", "[np.float32(21.0), np.int64(11), 60, 50]"]
)
def test_a_box_as_a_list(cell, project):
    project(TRUTH | table("r.csv", f'a,dog,"{cell}",0.2', "b,,,", header="image,class,bbox,score"))
    assert "--detection-format xyxy" in project.error("xml r.csv")
    assert project.map("xml r.csv --detection-format xyxy --iou 0.99") == 0.5
    project(table("gt.csv", f'a,"{cell}",dog', "b,[],", header="image,box,class"))
    assert project.map("gt.csv r.csv --detection-format xyxy --truth-format xyxy --iou 0.99") == 1


@pytest.mark.parametrize("cell", ["[1, 2, 3]", "[[1, 2, 3, 4], [1, 2, 3, 4]]", "{'y': 1, 'x': 2, 'h': 3, 'w': 4}"])
def test_a_list_that_is_no_box(cell, project):
    project(TRUTH | table("r.csv", f'a,dog,"{cell}",0.2', header="image,class,bbox,score"))
    assert "no plain list of four" in project.error("xml r.csv --detection-format xywh")


def test_cocos_results_as_parquet(project):
    project({"gt.json": coco({7: "a.jpg"}, {1: "dog"}, [(7, 1, [20, 10, 40, 40])])})
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(results((7, 1, [20, 10, 40, 40.0]))), "r.parquet")
    assert project.map("gt.json r.parquet --iou 0.99") == 1


def test_a_running_number_beside_a_path(project):
    project(
        TRUTH | table("r.csv", f"0,D:/pics/{A.replace('a', 'a.jpg')}", header=FIELDS.replace("image", "image_id,path"))
    )
    assert project.map("xml r.csv") == 0.5
    project(table("gt.csv", f"0,a.jpg,dog,{BOX}", f"1,b.jpg,dog,{BOX}", header="image_id,path,class,x1,y1,x2,y2"))
    project(table("ids.csv", f"1,dog,0.2,{BOX}", header=FIELDS.replace("image", "image_id")))
    assert project.map("gt.csv r.csv") == project.map("gt.csv ids.csv") == 0.5


def test_a_path_tells_pictures_of_one_name_apart(project):
    header = "filename,path,class,x1,y1,x2,y2"
    project(table("gt.csv", f"a.jpg,day/a.jpg,dog,{BOX}", "a.jpg,night/a.jpg,dog,121,11,160,50", header=header))
    assert project(table("r.csv", f"night/{A}")).map("gt.csv r.csv") == 0
    assert project(TRUTH | table("r.csv", f"{A},pics", header=f"{FIELDS},path")).map("xml r.csv") == 0.5


def test_scores_in_percent(project):
    project(TRUTH | table("r.csv", f"a,dog,9.5%,{BOX}", "a,dog,47.87 %,121,11,160,50"))
    assert project.map("xml r.csv") == 0.25
    assert vocEval.load("xml", "r.csv")[1].score == pytest.approx([0.095, 0.4787])
    assert project({"r.csv": f"{FIELDS}\n{A}\n".replace(",", ";").replace("0.2", "4,5%")}).map("xml r.csv") == 0.5


def test_a_template_with_its_slot_in_a_folder(project):
    project(TRUTH | {"out/dog/det.txt": "a 0.2 21 11 60 50\n", "out/dog/old/det.txt": "", "by/a/boxes.txt": LINE})
    assert project.map("xml out/{}/det.txt") == project.map("xml by/{}/boxes.txt") == 0.5


def test_each_side_in_its_own_encoding(project):
    project({"gt/a.txt": "狗 21 11 60 50", "out/a.txt": "狗 0.2 21 11 60 50\r\n".encode("utf-16")})
    assert "--detection-format encoding=utf-16" in project.error("gt out")
    assert project.map("gt out --detection-format encoding=utf-16") == 1
    assert project.map("gt out --encoding utf-16 --truth-format text,encoding=utf-8") == 1
    assert "unknown encoding" in project.error("gt out --detection-format encoding=nope")


def test_rows_without_a_box(project):
    project(table("gt.csv", f"a,dog,{BOX}", "b,No finding,,,,", header="image,class,x1,y1,x2,y2"))
    assert project(table("r.csv", f"a,dog,0.05,{BOX}", B)).map("gt.csv r.csv") == 0.5
    assert project(table("r.csv", A, "b,,,,,,")).map("gt.csv r.csv") == 1
    assert "line 3" in project(table("r.csv", A, "b,,0.5,,,,")).error("gt.csv r.csv")


def test_ids_that_became_floats(project):
    project({"gt.json": coco({7: "a.jpg"}, {1: "dog"}, [(7, 1, [20, 10, 40, 40])])})
    project(table("r.csv", "7.0,1.0,0.2,20,10,40,40", header="image_id,category_id,score,x,y,w,h"))
    assert project.map("gt.json r.csv") == 1


@pytest.mark.parametrize("name", ["analysis", "audit", "log", "results"])
def test_an_image_named_like_another_file(name, project):
    project(TRUTH | {f"xml/{name}.xml": xml(("dog", LEFT))} | {f"out/{one}.txt": LINE for one in ("a", "b", name)})
    assert project.map("xml out") == 1


@pytest.mark.parametrize("name", ["log.txt", "results.txt", "README.roboflow.txt"])
@pytest.mark.parametrize("files", [{"out/labels/a.txt": LINE}, {"out/comp4_det_test_dog.txt": "a 0.2 21 11 60 50\n"}])
def test_logs_and_notes_beside_results(name, files, project):
    assert project(TRUTH | files | {f"out/{name}": "epoch 1 0.3 0.2 0.1 0.5\n"}).map("xml out") == 0.5


def test_one_result_file_of_another_kind(project):
    project(TRUTH | {"out/a.txt": LINE, "out/b.csv": f"dog,0.2,{BOX}\n"})
    assert project.map("xml out", "is not read") == 0.5


def test_a_folder_with_one_run(project):
    row = {"image_id": "a", "category_id": 0, "bbox": [20, 10, 40, 40], "score": 0.2}
    project(TRUTH | {"c.txt": "dog", "runs/val/predictions.json": [row], "runs/val/labels/a.txt": LINE})
    assert project.map("xml runs --classes c.txt") == 0.5
    assert "several sets" in project({"runs/val2/labels/a.txt": LINE}).error("xml runs")
    assert "several sets" in project({"runs/val/predictions.json": []}).error("xml runs/val")


def test_a_folder_of_pictures_is_not_empty(project):
    assert "only pictures" in project({"photos/a.jpg": PICTURE} | table("r.csv", A)).error("photos r.csv")


def test_excels_separator_line(project):
    assert project(TRUTH | {"out/dog.txt": f"sep=,\na,0.2,{BOX}\n"}).map("xml out") == 0.5


def test_spelled_parts_of_two_models_are_not_merged(project):
    project({"xml/a.xml": xml(("dog", LEFT))})
    project({f"out/model={name}/part-0.csv": "a,dog,0.2,21,11,60,50" for name in "ab"})
    fields = "--detection-format image,class,score,x1,y1,x2,y2"
    assert "`model`" in project.error(f"xml out {fields}")
    assert project.map(f"xml out/model=a {fields}") == 1


@pytest.mark.parametrize("cell", ["[21, 11, nan, 60, 50]", "Box(x1=21, x2=60, y1=11, y2=50)"])
def test_four_numbers_among_other_things_are_no_box(cell, project):
    project(TRUTH | table("r.csv", f'a,dog,"{cell}",0.2', header="image,class,bbox,score"))
    assert "no plain list" in project.error("xml r.csv --detection-format xyxy")


@pytest.mark.parametrize("pictures", [("cat", "pup"), ("2", "1")])
def test_results_may_name_a_tables_images_by_id_or_by_path(pictures, project):
    boxes = (BOX, "121,11,160,50")
    rows = [f"{at + 1},img/{pictures[at]}.jpg,dog,{boxes[at]}" for at in range(2)]
    project(table("gt.csv", *rows, header="image_id,image_path,class,x1,y1,x2,y2"))
    project({"ids/dog.txt": "1 0.2 21 11 60 50\n2 0.1 121 11 160 50\n"})
    project(table("paths.csv", *(f"{pictures[at]}.jpg,dog,0.2,{boxes[at]}" for at in range(2))))
    assert project.map("gt.csv ids") == 1
    assert project.map("gt.csv paths.csv") == 1


def test_paths_in_results_against_a_truth_of_ids(project):
    project(table("gt.csv", f"1,dog,{BOX}", header="image_id,class,x1,y1,x2,y2"))
    project(table("r.csv", f"1,img/cat.jpg,dog,0.2,{BOX}", header="image_id,image_path,class,score,x1,y1,x2,y2"))
    assert "--detection-format by-id" in project.error("gt.csv r.csv")
    assert project.map("gt.csv r.csv --detection-format by-id") == 1


def test_the_path_of_a_crop_is_not_the_image(project):
    rows = (f"a.jpg,crops/0.jpg,dog,{BOX}", "a.jpg,crops/1.jpg,dog,121,11,160,50")
    project(table("gt.csv", *rows, header="filename,path,class,x1,y1,x2,y2") | table("r.csv", A))
    assert project.map("gt.csv r.csv") == 0.5


@pytest.mark.parametrize(
    ("truth", "detected", "option", "expected"),
    [
        ((2, 3, 4), (2, 3), "--first-class-id 1", 2 / 3),
        ((1, 2), (0, 1), "--first-class-id 0", 1),
        ((0, 1), (1, 2), "--first-class-id 1", 1),
    ],
)
def test_numbers_on_both_sides(truth, detected, option, expected, project):
    def box(at):
        return f"{50 * at + 1},11,{50 * at + 40},50"

    rows = [f"a,{label},{box(at)}" for at, label in enumerate(truth)]
    project(table("gt.csv", *rows, header="image,class,x1,y1,x2,y2"))
    project(table("r.csv", *(f"a,{label},0.2,{box(at)}" for at, label in enumerate(detected))))
    if not set(detected) <= set(truth):
        assert f"off by one, pass {option}" in project.error("gt.csv r.csv")
    assert project.map(f"gt.csv r.csv {option}") == expected


def test_numbers_that_only_seem_to_be_off_by_one(project):
    project(table("gt.csv", f"a,1,{BOX}", f"b,2,{BOX}", header="image,class,x1,y1,x2,y2"))
    project(table("r.csv", f"a,1,0.2,{BOX}", f"b,0,0.2,{BOX}"))
    assert "both sides, pass --first-class-id 1" in project.error("gt.csv r.csv")
    assert project.map("gt.csv r.csv --first-class-id 1", warning="'0'") == 0.5
