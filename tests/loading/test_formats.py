"""LabelMe, CVAT, one line an image, darknet's JSON, other tools' pickles, tables and spelled fields."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import vocEval
from tests.projects import LEFT, RIGHT, coco, left_out, results, xml

DOG = {"xml/a.xml": xml(("dog", LEFT))}
ON_PLANE = {"det/a.txt": "dog 0.2 20 10 60 50"}  # the same dog, as bare corners against a continuous truth


def labelme(*shapes):
    return {"version": "5", "shapes": [{"label": "dog"} | one for one in shapes], "imageWidth": 200, "imageHeight": 100}


@pytest.mark.parametrize(
    "shapes",
    [
        [{"points": [[60, 50], [20, 10]], "shape_type": "rectangle"}],
        [{"points": [[20, 10], [60, 10], [60, 50], [20, 50]], "shape_type": "rectangle"}],
        [{"points": [[20, 30], [40, 10], [60, 50]]}],
        [{"points": [[40, 30], [40, 50]], "shape_type": "circle"}],
        [
            {"points": [[20, 10], [30, 10], [30, 20]], "group_id": 1},
            {"points": [[50, 40], [60, 50], [50, 50]], "group_id": 1},
        ],
    ],
)
def test_labelme(shapes, project):
    project(
        ON_PLANE | {"gt/a.json": labelme(*shapes, {"points": [[1, 1]], "shape_type": "point"}), "gt/b.json": labelme()}
    )
    record = project.json("eval gt det --iou 1")
    assert (record["map"], left_out(record, "truth")) == (1, {("rows", "no_box"): 1})


@pytest.mark.parametrize(
    "shape",
    [
        '<box label="dog" xtl="20" ytl="10" xbr="60" ybr="50" rotation="0.0"/>',
        '<polygon label="dog" points="20,30;40,10;60,50"/>',
        '<ellipse label="dog" cx="40" cy="30" rx="20" ry="20"/>',
    ],
)
def test_cvat(shape, project):
    meta = "<meta><task><labels><label><name>cat</name></label><label><name>dog</name></label></labels></task></meta>"
    images = f'<image name="a.jpg" width="200" height="100">{shape}<tag label="day"/></image><image name="b.jpg"/>'
    project(ON_PLANE | {"cvat/annotations.xml": f"<annotations><version>1.1</version>{meta}{images}</annotations>"})
    project({"pred/a.txt": "1 0.2 0.3 0.2 0.4 0.2"})
    assert project.map("cvat/annotations.xml det --iou 1") == project.map("cvat pred") == 1


def test_cvats_tracks_are_refused(project):
    project(ON_PLANE | {"a.xml": '<annotations><meta></meta><track id="0"><box frame="0"/></track></annotations>'})
    assert "CVAT for images" in project.error("a.xml det")


def test_one_line_an_image(project):
    lines = "D:/my data/JPEGImages/a.jpg 20,10,60,50,1 120,10,160,50,0\nD:/my data/JPEGImages/b.jpg\n"
    project(ON_PLANE | {"val.txt": lines, "c.names": "cat\ndog", "det/b.txt": "dog 0.9 1 1 9 9"})
    assert project.map("val.txt det --classes c.names") == 0.25
    assert "line 3" in project({"val.txt": lines + "c.jpg 1,2,3 5,6,7,8,0"}).error("val.txt det")


@pytest.mark.parametrize("path", ["data/obj/a.jpg", "data\\test\\a.jpg", "data\\\\test\\\\a.jpg"])
def test_darknet(path, project):
    box = {"center_x": 0.2, "center_y": 0.3, "width": 0.2, "height": 0.4}
    frames = [
        {
            "frame_id": 1,
            "filename": "@",
            "objects": [{"class_id": 7, "name": "dog", "relative_coordinates": box, "confidence": 0.2}],
        }
    ]
    assert project(DOG | {"result.json": json.dumps(frames).replace("@", path)}).map("xml result.json --iou 0.99") == 1


NONE, CAT_ROW, DOG_ROW = np.zeros((0, 5)), np.array([[120, 10, 159, 49, 0.2]]), np.array([[20, 10, 59, 49, 0.2]])
BY_CLASS = [[NONE, CAT_ROW, NONE], [DOG_ROW, NONE, NONE]]
BY_IMAGE = [list(cells) for cells in zip(*BY_CLASS, strict=True)]
THREE = {"xml/a.xml": xml(("dog", LEFT)), "xml/b.xml": xml(("cat", RIGHT)), "xml/c.xml": xml(), "c.txt": "cat\ndog"}


@pytest.mark.parametrize(
    "stored",
    [
        BY_CLASS,
        BY_IMAGE,
        [(cells, [[], []]) for cells in BY_IMAGE],
        {"all_boxes": [[[]] * 3, *BY_CLASS], "all_segms": [], "cfg": "x"},
    ],
    ids=["YOLOX", "mmdetection", "mmdetection with masks", "Detectron"],
)
def test_pickles_of_other_tools(stored, project):
    assert project(THREE | {"r.pkl": stored}).map("xml r.pkl --classes c.txt --iou 1") == 1


def test_a_pickle_that_fits_two_ways(project):
    project(THREE | {"two.txt": "a\nb", "r.pkl": [[NONE, DOG_ROW], [CAT_ROW, NONE]]})
    assert "--detection-format mmdet" in project.error("xml r.pkl --classes c.txt --split two.txt")
    assert project.map("xml r.pkl --classes c.txt --split two.txt --detection-format mmdet") == 1
    project({"r.pkl": [[[]] * 3, BY_CLASS[1]]})
    assert "a name too many" in project.error("xml r.pkl --classes c.txt")


def test_a_pickle_beside_result_files(project):
    project(DOG | {"res/comp4_det_test_dog.txt": "a 0.2 21 11 60 50", "res/annots.pkl": [], "res/dog_pr.pkl": []})
    assert project.map("xml res") == 1
    assert "detections.pkl" in project({"res/detections.pkl": [[[]], [[]]]}).error("xml res")
    assert project.map("xml res --detection-format voc") == 1


def test_bare_corners_take_the_truths_frame(project):
    project({"gt.json": coco({1: "a.jpg"}, {1: "dog"}, [(1, 1, [20, 10, 6, 6])]), "res/dog.txt": "a 0.2 21 11 26 16"})
    project({"det/a.txt": "dog 0.2 20 10 26 16", "det.csv": "image,class,score,x1,y1,x2,y2\na,dog,0.2,20,10,26,16"})
    assert [project.map(f"gt.json {name} --iou 1") for name in ("det", "det.csv", "res")] == [1, 1, 1]
    assert project({"det/a.txt": "dog 0.2 21 11 26 16"}).map("gt.json det --iou 1 --detection-format devkit") == 1


def test_kitti_by_fields(project):
    project({"gt/3.txt": "Car 0.00 0 -1.2 60 60 140 120 1.5 1.6 3.9 1.0 1.7 20.0 -1.1"})
    project(
        {"det/3.txt": "Car -1 -1 -10 60 60 140 120 -1 -1 -1 -1000 -1000 -1000 -10 0.2", "det/4.txt": "", "gt/4.txt": ""}
    )
    fields = "class,_,_,_,x1,y1,x2,y2,_,_,_,_,_,_,_"
    assert "--truth-format class," in project.error("gt det")
    assert "--detection-format class," in project.error(f"gt det --truth-format {fields}")
    assert project.map(f"gt det --truth-format {fields} --detection-format {fields},score") == 1
    assert "count them again" in project.error(f"gt det --truth-format {fields},_")


def test_visdrone_by_fields(project):
    project({"gt/a.txt": "20,10,40,40,1,4,0,0,\n120,10,40,40,1,2,0,1\n", "det/a.txt": "20,10,40,40,0.2,4,-1,-1\n"})
    assert project.map("gt det --truth-format x,y,w,h,_,class,_,_ --detection-format x,y,w,h,score,class,_,_") == 0.5


@pytest.mark.parametrize("top", ["", "My labels\n\npath,left,top,right,bottom,kind\n"])
def test_a_table_by_fields(top, project):
    project(
        ON_PLANE
        | {"val.csv": top + 'img/a.jpg,20,10,60,50,dog\n"img/b, c.jpg",,,,,\n', "det/b, c.txt": "dog 0.9 1 1 9 9"}
    )
    assert project.map("val.csv det --truth-format image,x1,y1,x2,y2,class") == 0.5
    assert "--truth-format image," in project.error("val.csv det") or top


def test_per_class_files_by_fields(project):
    assert (
        project(DOG | {"res/dog.txt": "21 11 60 50 a 0.2"}).map("xml res --detection-format x1,y1,x2,y2,image,score")
        == 1
    )


@pytest.mark.parametrize(
    "lines", ["dog 21 11 60 50 0\ndog 121 11 160 50 2", "dog 21 11 60 50 87\ndog 121 11 160 50 93"]
)
def test_an_extra_number_is_not_joined_to_the_name(lines, project):
    assert "line 2" in project(ON_PLANE | {"gt/a.txt": lines}).error("gt det")


def test_a_box_before_the_class(project):
    project(DOG | {"det/a.txt": "21.5 11 60 50 0.2 0", "c.txt": "dog"})
    assert "x1,y1,x2,y2,score,class" in project.error("xml det")
    assert project.map("xml det --classes c.txt --detection-format x1,y1,x2,y2,score,class") == 1


def test_columns_that_are_understood(project):
    rows = "a.jpg,640,480,dog,20,10,40,40,0,cam1\na.jpg,640,480,dog,120,10,40,40,1,cam1"
    project({"gt.csv": "filename,width,height,class,x,y,box_w,box_h,is_difficult,camera\n" + rows})
    truth = vocEval.load_ground_truth("gt.csv")
    assert (truth.box.tolist(), truth.difficult.tolist()) == ([list(LEFT), list(RIGHT)], [False, True])
    assert (truth.image_size.tolist(), truth.attributes["camera"].tolist()) == ([[640, 480]], ["cam1"] * 2)


@pytest.mark.parametrize("column", ["cls_conf", "objectness", "rotation_y", "x3", "crop_w", "pred_x1", "yaw"])
def test_a_column_that_may_change_the_meaning(column, project):
    project(DOG | {"det.csv": f"image,class,score,x1,y1,x2,y2,{column}\na,dog,0.2,21,11,60,50,7"})
    error = project.error("xml det.csv")
    assert column in error
    assert project.map(f"xml det.csv --detection-format {error.split()[-1]}") == 1


@pytest.mark.parametrize("end", ["\n", "\n,,,,,,,\n"])
def test_an_unused_column_is_counted_however_long(end, project):
    project(DOG | {"det.csv": f"image,class,score,x1,y1,x2,y2,mask\na,dog,0.2,21,11,60,50,{'7' * 900_000}{end}"})
    record = project.json("eval xml det.csv")
    assert (record["map"], left_out(record, "detections")) == (1, {("columns", "unused"): 1})


def test_a_table_without_a_class(project):
    project(ON_PLANE | {"gt.csv": "image,xmin,ymin,xmax,ymax\na.jpg,20,10,60,50", "c.txt": "dog"})
    assert "no class column" in project.error("gt.csv det")
    assert project.map("gt.csv det --classes c.txt") == 1


def test_angles_and_corners_in_a_table(project):
    project(
        {
            "gt.csv": "image,class,cx,cy,w,h,angle\na,ship,100,100,120,20,30",
            "flat.csv": "image,class,cx,cy,w,h,angle\na,ship,100,100,120,20,0",
        }
    )
    project({"det.csv": f"image,class,score,cx,cy,w,h,theta\na,ship,0.2,100,100,120,20,{-np.pi / 6}"})
    assert "deg-cw" in project.error("gt.csv det.csv")
    assert project.map("gt.csv det.csv --truth-format deg-cw --detection-format rad-ccw --iou 0.99") == 1
    assert vocEval.load_ground_truth("flat.csv").corners is None
    project({"four.csv": "image,class,score,x1,y1,x2,y2,x3,y3,x4,y4\na,ship,0.2,40,90,160,90,160,110,40,110"})
    assert "--boxes" in project.error("flat.csv four.csv")
    assert (
        project.map("flat.csv four.csv --boxes rotated --iou 1")
        == project.map("flat.csv four.csv --boxes upright --iou 1")
        == 1
    )


def test_cvats_rotation_in_voc_xml(project):
    turned = "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    project({"xml/a.xml": xml(("dog", (20, 40, 120, 60), turned)), "det/a.txt": "dog 0.2 60 0 80 100"})
    assert "rotated" in project.error("xml det")
    assert project.map("xml det --boxes rotated --iou 0.99") == project.map("xml det --boxes upright --iou 0.99") == 1


def test_parquet_folders(project):
    table = pa.table({"image": ["a"], "score": [0.2], "x1": [21], "y1": [11], "x2": [60], "y2": [50]})
    for name in ("out/class=dog/part-0.parquet", "out/_temporary/0/class=dog/part-0.parquet", "score=7/r.parquet"):
        project(DOG | {name: b"", "out/_SUCCESS": ""})
        pyarrow.parquet.write_table(table.append_column("class", pa.array(["dog"])) if "r.p" in name else table, name)
    record = project.json("eval xml out")
    assert (record["classes"]["dog"]["detections"], record["map"], project.map("xml score=7/r.parquet")) == (1, 1, 1)


def test_what_other_writers_put_in_json_and_xml(project):
    truth = coco({1: "a.jpg"}, {1: "dog"}, [(1, 1, [20, 10, 40, 40])])
    truth["annotations"][0]["area"] = float("nan")
    project({"gt.json": truth, "r.json": results((1, 1, [20, 10, 40, 40]))})
    assert project.map("gt.json r.json --protocol coco") == 1
    project({"xml/a.xml": ('<?xml version="1.0" encoding="latin-1"?>' + xml(("café", LEFT))).encode("latin-1")})
    assert vocEval.load_ground_truth("xml").class_names == ("café",)


ROWS = results(*[(f"i{n % 3}", n % 2, [n, 1, 9.5, 1e1]) for n in range(40)])


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2).replace("\n", "\r\n"),
        json.dumps(ROWS, separators=(",", ":")),
        json.dumps([*ROWS[:30], *(dict(reversed(row.items())) for row in ROWS[30:])]),
        json.dumps([*ROWS[:39], {key: ROWS[39][key] for key in ("category_id", "image_id", "bbox", "score")}]),
        json.dumps(ROWS).replace('"i2"', '"i[2]"'),
        json.dumps(ROWS).replace('"i2"', '"i: 2, }"'),
        json.dumps(ROWS).replace('"i2"', '"\\u732b"'),
    ],
    ids=range(8),
)
def test_the_quick_way_through_json_equals_a_parser(text, project, monkeypatch):
    monkeypatch.setattr("vocEval.parsing.json_rows._PIECE", 500)
    rows = json.loads(text)
    truth = vocEval.GroundTruth(sorted({row["image_id"] for row in rows}), ["a", "b"], [], [], [])
    found = vocEval.load_detections(project({"r.json": text}).root / "r.json", truth, classes=["a", "b"])
    assert [truth.image_ids[image] for image in found.image] == [row["image_id"] for row in rows]
    assert (found.label.tolist(), found.xywh.tolist()) == (
        [row["category_id"] for row in rows],
        [row["bbox"] for row in rows],
    )


def test_two_columns_of_scores(project, cli):
    project(
        {
            "s.csv": "y_true,y_pred,y_proba\n1,1,0.9\n1,0,0.4\n0,0,0.3\n",
            "t.csv": "y_true,y_pred,p_dog\n1,1,0.9\n0,0,0.3\n",
        }
    )
    assert project.json("binary s.csv")["auc"] == 1
    assert "p_dog" in cli.error("binary", "t.csv")


def test_lines_with_class_names_and_labelme_with_an_empty_group(project):
    project({"lines.txt": "x/a.jpg 21,11,60,50,dog", "res/dog.txt": "a 0.2 21 11 60 50"})
    shape = {"label": "dog", "points": [[20, 10], [60, 50]], "shape_type": "rectangle", "group_id": ""}
    project({"labelme/a.json": {"shapes": [shape], "imagePath": "a.jpg"}})
    assert project.map("lines.txt res") == 1
    assert project.map("labelme res") == 1


def test_an_error_that_stops_the_reading_is_told_once(project):
    project({"labels/a.txt": "0 0.1 0.1 0.2 0.1 0.3 0.2 0.2 0.3 0.1 0.3\n" * 5, "res/dog.txt": "a 0.2 21 11 60 50"})
    assert project.error("labels res").count("Every row has") == 1


def test_scores_in_percent_in_a_file_for_each_image(project):
    project({"gt/a.txt": "level 50% 21 11 60 50\n", "det/a.txt": "level 50% 47.5% 21 11 60 50\n"})
    truth, detections = vocEval.load("gt", "det")
    assert (truth.class_names, detections.score.tolist()) == (("level 50%",), [0.475])
