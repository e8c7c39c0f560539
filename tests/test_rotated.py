"""Rotated boxes from end to end: the devkit's values, every format, and every command."""

import json
import math
import pickle
import shutil

import numpy as np
import pytest
from PIL import Image

import vocEval
from tests.conftest import FIXTURES
from tests.writers import write

ROTATED = FIXTURES / "rotated"
STEADY, ASKEW = ROTATED / "results" / "steady", ROTATED / "results" / "askew"
STEADY_MAP, ASKEW_MAP = 0.8547213073055007, 0.8144082052223302  # These are dotadevkit's.

IDS, NAMES, WIDTH, HEIGHT = [f"P{number:04d}" for number in range(12)], ["plane", "ship"], 640, 400


def corners(box):
    """The corners of `cx cy w h radians`, turned clockwise as the picture is seen."""
    cx, cy, w, h, angle = box
    turn = complex(math.cos(angle), math.sin(angle))
    points = [complex(cx, cy) + complex(x * w, y * h) / 2 * turn for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return [value for point in points for value in (point.real, point.imag)]


def make_scene():
    """Long, thin objects as (image, label, box), so that any misreading of the angle loses the match."""
    random = np.random.default_rng(5)
    objects, detections = [], []
    for image in range(len(IDS)):
        for _ in range(5):
            label, box = int(random.integers(2)), random.uniform([80, 80, 70, 14, -1.5], [560, 320, 130, 26, 1.5])
            objects.append((image, label, box.round(3).tolist()))
            for _ in range(random.integers(1, 3)):
                near = box + random.normal(0, [2, 2, 4, 2, 0.08])
                detections.append((image, label, near.round(3).tolist(), round(random.random(), 5)))
    return objects, detections


OBJECTS, DETECTIONS = make_scene()


def tables(shape=corners):
    image, label, box = zip(*OBJECTS, strict=True)
    truth = vocEval.GroundTruth(IDS, NAMES, image, label, [shape(one) for one in box])
    image, label, box, score = zip(*DETECTIONS, strict=True)
    return truth, vocEval.Detections(image, label, [shape(one) for one in box], score)


AREA_MAP = vocEval.evaluate(*tables()).map_area


def words(values):
    return " ".join(map(str, values))


def tags(names, values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in zip(names, values, strict=True))


def relative(box):
    return (np.array(corners(box)) / ([WIDTH, HEIGHT] * 4)).tolist()


def per_image(folder, suffix, rows, line, page="{}"):
    for image, name in enumerate(IDS):
        write(folder / f"{name}{suffix}", page.format("".join(line(*row[1:]) for row in rows if row[0] == image)))
    return folder


def dota_labels(folder):
    def line(label, box):
        return f"{words(corners(box))} {NAMES[label]} 0\r\n"

    return [per_image(folder / "labelTxt", ".txt", OBJECTS, line, "imagesource:GoogleEarth\r\ngsd:null\r\n{}")]


def robndbox_xml(folder, fields):
    def line(label, box):
        return f"<object><type>robndbox</type><name>{NAMES[label]}</name><robndbox>{fields(box)}</robndbox></object>"

    return [per_image(folder / "Annotations", ".xml", OBJECTS, line, "<annotation>{}</annotation>")]


def rolabelimg_xml(folder):
    return robndbox_xml(folder, lambda box: tags(["cx", "cy", "w", "h", "angle"], [*box[:4], box[4] % math.pi]))


def dior_xml(folder):
    names = [f"{axis}_{point}" for point in ("left_top", "right_top", "right_bottom", "left_bottom") for axis in "xy"]
    return robndbox_xml(folder, lambda box: tags(names, corners(box)))


def upright_and_degrees(box):
    cx, cy, w, h, angle = box
    return cx - w / 2, cy - h / 2, cx + w / 2, cy + h / 2, math.degrees(angle) % 360


def cvat_xml(folder):
    images = ""
    for image, name in enumerate(IDS):
        shape = '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}" rotation="{}"/>'
        boxes = "".join(shape.format(NAMES[k], *upright_and_degrees(box)) for at, k, box in OBJECTS if at == image)
        images += f'<image id="{image}" name="{name}.jpg" width="{WIDTH}" height="{HEIGHT}">{boxes}</image>'
    return [write(folder / "annotations.xml", f"<annotations><version>1.1</version>{images}</annotations>")]


def cvat_voc_export(folder):
    def line(label, box):
        *upright, degrees = upright_and_degrees(box)
        rotation = f"<attributes><attribute><name>rotation</name><value>{degrees}</value></attribute></attributes>"
        bndbox = tags(["xmin", "ymin", "xmax", "ymax"], upright)
        return f"<object><name>{NAMES[label]}</name><bndbox>{bndbox}</bndbox>{rotation}</object>"

    return [per_image(folder / "Annotations", ".xml", OBJECTS, line, "<annotation>{}</annotation>")]


def cvat_coco_export(folder):
    annotations = []
    for number, (image, label, box) in enumerate(OBJECTS):
        x, y, _, _, degrees = upright_and_degrees(box)
        annotations.append(
            {"id": number, "image_id": image, "category_id": label, "bbox": [x, y, *box[2:4]]}
            | {"attributes": {"occluded": False, "rotation": degrees}}
        )
    images = [{"id": at, "file_name": f"{name}.jpg", "width": WIDTH, "height": HEIGHT} for at, name in enumerate(IDS)]
    categories = [{"id": label, "name": name} for label, name in enumerate(NAMES)]
    dataset = {"images": images, "categories": categories, "annotations": annotations}
    return [write(folder / "instances.json", json.dumps(dataset))]


def ultralytics_project(folder):
    per_image(folder / "labels" / "val", ".txt", OBJECTS, lambda label, box: f"{label} {words(relative(box))}\n")
    (folder / "images" / "val").mkdir(parents=True)
    for name in IDS:
        Image.new("1", (WIDTH, HEIGHT)).save(folder / "images" / "val" / f"{name}.png")
    return [write(folder / "data.yaml", f"val: images/val\nnames: {NAMES}\n")]


def table(path, rows, header, numbers):
    lines = [[IDS[image], NAMES[label], *numbers(box), *score] for image, label, box, *score in rows]
    return write(path, f"image,class,{header}\n" + "".join(",".join(map(str, line)) + "\n" for line in lines))


def truth_table(folder):
    return [table(folder / "truth.csv", OBJECTS, "x1,y1,x2,y2,x3,y3,x4,y4", corners)]


def task1_files(folder, shape=corners, task="Task1"):
    for label, name in enumerate(NAMES):
        lines = [f"{IDS[image]} {score} {words(shape(box))}\n" for image, k, box, score in DETECTIONS if k == label]
        write(folder / "results" / f"{task}_{name}.txt", "".join(lines))
    return [folder / "results"]


def ultralytics_text(folder):
    def line(label, box, score):
        return f"{label} {words(relative(box))} {score}\n"

    return [per_image(folder / "runs" / "labels", ".txt", DETECTIONS, line)]


def ultralytics_json(folder):
    rows = [
        {"image_id": IDS[image], "category_id": label + 1, "score": score, "rbox": box, "poly": corners(box)}
        for image, label, box, score in DETECTIONS
    ]
    return [write(folder / "predictions.json", json.dumps(rows))]


def corner_table(folder):
    return [table(folder / "found.csv", DETECTIONS, "x1,y1,x2,y2,x3,y3,x4,y4,score", corners)]


def angle_table(folder, factor):
    return table(folder / "found.csv", DETECTIONS, "cx,cy,w,h,angle,score", lambda box: [*box[:4], box[4] * factor])


def test_the_scene_is_scored_as_a_literal_loop_over_shapelys_polygons_scores_it():
    shapely = pytest.importorskip("shapely")
    aps = []
    for label in range(len(NAMES)):
        objects = [
            (image, shapely.Polygon(np.reshape(corners(box), (4, 2)))) for image, k, box in OBJECTS if k == label
        ]
        found, precisions = set(), []
        ranked = sorted((one for one in DETECTIONS if one[1] == label), key=lambda one: -one[3])
        for rank, (image, _, box, _) in enumerate(ranked, 1):
            shape = shapely.Polygon(np.reshape(corners(box), (4, 2)))
            ious = [(shape & other).area / (shape | other).area if at == image else 0 for at, other in objects]
            if max(ious) > 0.5 and np.argmax(ious) not in found:
                found.add(np.argmax(ious))
                precisions.append(len(found) / rank)
        aps.append(sum(max(precisions[at:]) for at in range(len(precisions))) / len(objects))
    assert 0.5 < AREA_MAP < 0.95
    assert pytest.approx(np.mean(aps), abs=1e-12) == AREA_MAP


@pytest.mark.parametrize(
    "write_truth",
    [
        dota_labels,
        rolabelimg_xml,
        dior_xml,
        cvat_xml,
        cvat_voc_export,
        cvat_coco_export,
        ultralytics_project,
        truth_table,
    ],
)
@pytest.mark.parametrize("write_results", [task1_files, corner_table])
def test_every_format_of_labels(write_truth, write_results, tmp_path, cli):
    record = cli.json("eval", *write_truth(tmp_path / "data"), *write_results(tmp_path))
    assert record["map_area"] == pytest.approx(AREA_MAP, abs=1e-12)
    assert record["warnings"] == []


@pytest.mark.parametrize("write_results", [ultralytics_text, ultralytics_json])
def test_ultralytics_predictions(write_results, tmp_path, cli):
    record = cli.json("eval", *ultralytics_project(tmp_path / "data"), *write_results(tmp_path))
    assert record["map_area"] == pytest.approx(AREA_MAP, abs=1e-12)


def test_text_that_ultralytics_itself_writes(tmp_path, cli):
    results = pytest.importorskip("ultralytics.engine.results")
    torch = pytest.importorskip("torch")
    for image, name in enumerate(IDS):
        rows = torch.tensor([[*box, score, label] for at, label, box, score in DETECTIONS if at == image])
        result = results.Results(np.zeros((HEIGHT, WIDTH, 3), np.uint8), name, dict(enumerate(NAMES)), obb=rows)
        result.save_txt(tmp_path / "runs" / "labels" / f"{name}.txt", save_conf=True)
    record = cli.json("eval", *ultralytics_project(tmp_path / "data"), tmp_path / "runs" / "labels")
    assert record["map_area"] == pytest.approx(AREA_MAP, abs=1e-12)


def test_hrsc_xml_has_one_class(tmp_path, cli):
    def line(label, box):
        fields = tags([f"mbox_{name}" for name in ("cx", "cy", "w", "h", "ang")], box)
        return f"<HRSC_Object><Class_ID>10000001{label}</Class_ID><difficult>0</difficult>{fields}</HRSC_Object>"

    ships = [one for one in OBJECTS if NAMES[one[1]] == "ship"]
    page = "<HRSC_Image><HRSC_Objects>{}</HRSC_Objects></HRSC_Image>"
    labels = per_image(tmp_path / "Annotations", ".xml", ships, line, page)
    record = cli.json("eval", labels, task1_files(tmp_path)[0] / "Task1_ship.txt")
    assert record["map_area"] == pytest.approx(vocEval.evaluate(*tables())["ship"].ap_area, abs=1e-12)


@pytest.mark.parametrize(
    ("angle", "factor"), [("rad-cw", 1), ("rad-ccw", -1), ("deg-cw", 180 / math.pi), ("deg-ccw", -180 / math.pi)]
)
def test_a_table_with_an_angle_needs_its_unit_and_sense(angle, factor, tmp_path, cli):
    paths = *dota_labels(tmp_path), angle_table(tmp_path, factor)
    assert angle in cli.error("eval", *paths)
    assert cli.json("eval", *paths, "--detection-format", angle)["map_area"] == pytest.approx(AREA_MAP, abs=1e-12)


@pytest.mark.parametrize(("factor", "hint"), [(180 / math.pi, "degrees"), (-1, "sense")])
def test_a_low_score_from_the_wrong_angle_is_explained(factor, hint, tmp_path, cli):
    run = cli("eval", *dota_labels(tmp_path), angle_table(tmp_path, factor), "--detection-format", "rad-cw")
    assert run.status == 0 and hint in run.err


def test_arrays_take_corners_or_an_angle():
    assert vocEval.evaluate(*tables(list)).map_area == pytest.approx(AREA_MAP, abs=1e-12)


def enclosing(box):
    x, y = corners(box)[0::2], corners(box)[1::2]
    return [min(x), min(y), max(x), max(y)]


def test_upright_results_against_rotated_labels_are_asked_about(tmp_path, cli):
    paths = *dota_labels(tmp_path), *task1_files(tmp_path, enclosing, "Task2")
    assert "--boxes" in cli.error("eval", *paths)
    upright = vocEval.evaluate(*tables(enclosing), protocol="dota").map_area
    assert cli.json("eval", *paths, "--boxes", "upright")["map_area"] == pytest.approx(upright, abs=1e-12)
    assert cli.json("eval", *paths, "--boxes", "rotated")["map_area"] < 0.2


@pytest.mark.parametrize("patch", ["__1__0___512", "__0.5__824___0", "__1024__0___0"])
def test_results_on_patches_are_refused(patch, tmp_path, cli):
    write(tmp_path / "results" / "Task1_ship.txt", f"P0004{patch} 0.9 {words(corners(OBJECTS[0][2]))}\n")
    message = cli.error("eval", *dota_labels(tmp_path), tmp_path / "results")
    assert "patches" in message and "merge" in message.lower()


def test_any_flag_but_0_is_difficult(tmp_path):
    lines = [f"0 0 9 0 9 9 0 9 ship{flag}\n" for flag in ("", " 0", " 1", " 2")]
    truth = vocEval.load_ground_truth(write(tmp_path / "labelTxt" / "P0001.txt", "".join(lines)).parent)
    assert truth.difficult.tolist() == [False, False, True, True]


def test_irregular_shapes_are_scored_and_listed(tmp_path, cli):
    bow_tie, flat, square = "0 0 40 0 0 40 40 40", "50 50 60 60 70 70 80 80", "100 0 140 0 140 40 100 40"
    labels = write(tmp_path / "labelTxt" / "a.txt", "".join(f"{one} ship 0\n" for one in (bow_tie, flat, square)))
    found = write(tmp_path / "Task1_ship.txt", f"a 0.9 {bow_tie}\na 0.8 {square}\na 0.7 {flat}\n")
    assert cli.json("eval", labels.parent, found)["map_area"] == pytest.approx(2 / 3)
    run = cli("check", labels.parent, found)
    assert run.status == 0 and "cross" in run.out and "flat" in run.out


def test_dota_labels_are_scored_as_the_devkit_scores_them_by_default(cli):
    record = cli.json("eval", ROTATED, STEADY)
    assert (record["protocol"], record["metric"]) == ("dota", "11point")
    assert record["map"] == pytest.approx(STEADY_MAP, abs=1e-12)
    assert "11-point" in cli("eval", ROTATED, STEADY).out


def test_check_finds_nothing_wrong_with_the_fixture(cli):
    run = cli("check", ROTATED, STEADY)
    assert (run.status, run.err) == (0, "")
    assert "large-vehicle" in run.out


def test_pickles_and_plots(tmp_path, cli):
    record = cli.json("eval", ROTATED, STEADY, "--out", tmp_path)
    curve = pickle.loads((tmp_path / "ship_pr.pkl").read_bytes())
    assert curve["ap"] == record["classes"]["ship"]["ap_11point"]
    assert len(curve["rec"]) == len((STEADY / "Task1_ship.txt").read_text("utf-8").splitlines())
    assert list(tmp_path.rglob("*.png"))


def test_analyze_sees_wrong_angles_as_badly_placed_boxes(tmp_path, cli):
    record = cli.json("analyze", ROTATED, ASKEW, "--iou", 0.7, "--out", tmp_path)
    assert record["by_iou"]["0.50"]["map"] == pytest.approx(ASKEW_MAP, abs=1e-12)
    steady = cli.json("analyze", ROTATED, STEADY, "--iou", 0.7)
    assert record["errors"]["badly_placed"]["count"] > 1.3 * steady["errors"]["badly_placed"]["count"]
    assert list(tmp_path.rglob("*.png"))


def test_compare(cli):
    models = cli.json("compare", ROTATED, STEADY, ASKEW, "--replicates", 100)["models"]
    assert [model["map"] for model in models] == pytest.approx([STEADY_MAP, ASKEW_MAP], abs=1e-12)
    assert all(model["interval"][0] < model["map"] < model["interval"][1] for model in models)


def test_report(tmp_path, cli):
    assert cli("report", ROTATED, STEADY, ASKEW, "--out", tmp_path / "report.html").status == 0
    assert f"{STEADY_MAP:.4f}" in (tmp_path / "report.html").read_text("utf-8")


def test_audit_proposes_corners(tmp_path, cli):
    labels = shutil.copytree(ROTATED / "labelTxt", tmp_path / "labelTxt")
    *kept, deleted = (labels / "P0001.txt").read_text("utf-8").splitlines(keepends=True)
    write(labels / "P0001.txt", "".join(kept))
    findings = cli.json("audit", labels, STEADY, ASKEW, "--out", tmp_path / "out")["findings"]
    missing = next(one for one in findings if one["kind"] == "missing_object")
    assert missing["image"] == "P0001"
    assert missing["proposal"]["corners"] == pytest.approx([float(x) for x in deleted.split()[:8]], abs=6)
    assert "proposal_y4" in (tmp_path / "out" / "audit.csv").read_text("utf-8-sig")


@pytest.mark.parametrize("shape", [corners, list])
@pytest.mark.parametrize("loaded", [False, True])
def test_evaluator(shape, loaded, tmp_path):
    truth = vocEval.load_ground_truth(*dota_labels(tmp_path)) if loaded else None
    evaluator = vocEval.Evaluator(NAMES, truth=truth)
    for image, name in enumerate(IDS):
        _, labels, boxes, scores = zip(*(one for one in DETECTIONS if one[0] == image), strict=True)
        prediction = {"boxes": [shape(box) for box in boxes], "labels": labels, "scores": scores, "image_id": name}
        _, labels, boxes = zip(*(one for one in OBJECTS if one[0] == image), strict=True)
        evaluator.update([prediction], None if loaded else [{"boxes": [shape(box) for box in boxes], "labels": labels}])
    result = pickle.loads(pickle.dumps(evaluator)).compute()
    assert result.map_area == pytest.approx(AREA_MAP, abs=1e-12)
    assert result.protocol == ("dota" if loaded else "voc")


def test_cluster(tmp_path, cli):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        for paths in ((ROTATED, ASKEW), (*dota_labels(tmp_path), *corner_table(tmp_path))):
            assert cli.json("eval", *paths, "--scheduler", cluster.scheduler_address) == cli.json("eval", *paths)


@pytest.mark.parametrize(("folder", "results"), [("vehicles", "Task1"), ("val18", "helton"), ("val18", "dlpnet")])
def test_the_devkits_values_on_real_results(folder, results, data, cli):
    root = data / "rotated" / folder
    expected = json.loads((root / "expected.json").read_text("utf-8"))[results]
    command = "eval", root / "labelTxt", root / results
    record = cli.json(*command)
    assert {
        "map_11point": record["map"],
        "map_area": record["map_area"],
        "map_11point_iou75": cli.json(*command, "--iou", 0.75)["map"],
        "map_11point_use_difficult": cli.json(*command, "--use-difficult")["map"],
    } == pytest.approx({key: value for key, value in expected.items() if key != "classes"}, abs=1e-9)
    for name, values in expected["classes"].items():
        assert {key: record["classes"][name][key] for key in values} == pytest.approx(values, abs=1e-9)


def test_a_real_hrsc_ship_points_at_its_labelled_bow(data, tmp_path):
    shutil.copy(data / "rotated" / "formats" / "hrsc_100000006.xml", tmp_path)
    truth = vocEval.load_ground_truth(tmp_path)
    points = truth.corners.reshape(4, 2)
    middles = (points + np.roll(points, 1, axis=0)) / 2
    assert truth.class_names == ("ship",)
    assert np.hypot(*(middles - (143, 776)).T).min() < 40  # The ship is 778 pixels long.


def test_a_real_dior_file(data, tmp_path):
    shutil.copy(data / "rotated" / "formats" / "dior_r_00001.xml", tmp_path)
    assert vocEval.load_ground_truth(tmp_path).corners.tolist() == [[133, 237, 684, 237, 684, 672, 133, 672]]
