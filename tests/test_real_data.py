"""Public data against reference scores and published answers."""

import json
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

import vocEval
from tests import writers
from tests.conftest import ROOT, voc_paths
from vocEval.core.nms import suppress

TEXT_SETS = ["yolov2-epoch150", "yolov2-epoch260", "ncnn", "darknet-inverted", "rounded-495k"]


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "expected.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def truth(data):
    return vocEval.load_ground_truth(data / "VOCdevkit")


def variants(right):
    yield 0.5, "voc", right
    yield 0.75, "voc", right["iou_0.75"]
    yield from ((0.5, protocol, values) for protocol, values in right["other_protocols"].items())


@pytest.mark.filterwarnings("ignore:Results for a class that the ground truth lacks.*breakpoint")
@pytest.mark.parametrize("name", [*TEXT_SETS, "ssd-pickle", "ssd-pickle --nms"])
def test_python(name, data, truth, expected):
    found = vocEval.load_detections(data / "detections" / name.split()[0], truth)
    found = suppress(truth, found) if "nms" in name else found
    for iou, protocol, right in variants(expected[name]):
        result = vocEval.evaluate(truth, found, iou, protocol)
        assert [result.map_11point, result.map_area] == pytest.approx(
            [right["map_11point"], right["map_area"]], abs=1e-9
        )
        for one, values in right.get("classes", {}).items():
            assert {field: getattr(result[one], field) for field in values} == pytest.approx(values, abs=1e-9)
        assert vocEval.diagnose(result) == ()


@pytest.mark.parametrize("name", [*TEXT_SETS, "ssd-pickle"])
def test_command(name, data, expected, cli):
    for iou, protocol, right in variants(expected[name]):
        got = cli.json("eval", data / "VOCdevkit", data / "detections" / name, "--iou", iou, "--protocol", protocol)
        assert [got["map"], got["map_area"]] == pytest.approx([right["map_11point"], right["map_area"]], abs=1e-9)
        for one, values in right.get("classes", {}).items():
            assert got["classes"][one] == pytest.approx(values, abs=1e-9)
        assert len(got["warnings"]) == (name == "rounded-495k")  # it has files of two other classes


@pytest.mark.parametrize("name", TEXT_SETS)
def test_voc_eval(name, data, truth, expected):
    paths = voc_paths(data / "VOCdevkit" / "VOC2007", data / "detections" / name)
    for iou, protocol, right in variants(expected[name]):
        got = {one: vocEval.voc_eval(*paths, one, None, iou, True, protocol=protocol) for one in truth.class_names}
        aps = {one: (ap, vocEval.voc_ap(rec, prec)) for one, (rec, prec, ap) in got.items()}
        assert np.mean(list(aps.values()), axis=0) == pytest.approx([right["map_11point"], right["map_area"]], abs=1e-9)
        for one, values in right.get("classes", {}).items():
            assert aps[one] == pytest.approx((values["ap_11point"], values["ap_area"]), abs=1e-9)
        for one, ap in expected[name].get("recorded_ap_11point", {}).items() if protocol == "py-faster-rcnn" else ():
            assert aps[one][0] == pytest.approx(ap, abs=1e-9)


def test_reval_script(data, tmp_path):
    command = [sys.executable, ROOT / "tools" / "reval.py", data / "detections" / "yolov2-epoch150"]
    done = subprocess.run(
        [*command, "--voc_dir", data / "VOCdevkit", "--out", tmp_path], capture_output=True, text=True
    )
    assert "\nMean AP = 0.7214\n" in done.stdout
    assert (len(list(tmp_path.glob("*_pr.pkl"))), (tmp_path / "PR.jpg").is_file(), done.stderr) == (20, True, "")
    for path in (data / "recorded" / "yolov2-epoch150").iterdir():
        theirs, ours = (
            pickle.loads(path.read_bytes(), encoding="latin1"),
            pickle.loads((tmp_path / path.name).read_bytes()),
        )
        assert ours.keys() == theirs.keys()
        assert ours["ap"] == pytest.approx(theirs["ap"], abs=1e-9)
        for key in ("rec", "prec"):  # their sort put one pair of tied scores the other way round
            assert np.count_nonzero(np.abs(ours[key] - theirs[key]) > 1e-9) <= 1


def test_reval_with_nms(data, tmp_path, cli, expected):
    run = cli("reval", data / "detections" / "ssd-pickle", "--nms", "--voc_dir", data / "VOCdevkit", "--out", tmp_path)
    assert "Mean AP = 0.6928" in run.out
    for name, right in expected["ssd-pickle --nms"]["classes"].items():
        assert pickle.loads((tmp_path / f"{name}_pr.pkl").read_bytes())["ap"] == pytest.approx(
            right["ap_11point"], abs=1e-9
        )


def percent(record):
    return round(100 * record["map_11point"], 2), round(100 * record["map_area"], 2)


def test_padilla(data, cli):
    paths = data / "examples" / "padilla" / "ground-truth", data / "examples" / "padilla" / "detections"
    assert percent(cli.json("eval", *paths, "--truth-format", "xywh", "--detection-format", "xywh", "--iou", 0.3)) == (
        26.84,
        24.57,
    )
    assert "--truth-format xywh" in cli.error("eval", *paths)
    assert "--detection-format xywh" in cli.error("eval", *paths, "--truth-format", "xywh")


def test_cartucho(data, cli):
    folder = data / "examples" / "cartucho"
    assert percent(cli.json("eval", folder / "ground-truth", folder / "detections"))[1] == 31.05


@pytest.mark.parametrize("truth_folder", ["gts_vocpascal_format", "gts_coco_format"])
@pytest.mark.parametrize("classes", ["classid", "classname"])
@pytest.mark.parametrize(
    ("spelling", "layout"), [("abs_xyx2y2", ""), ("abs_xywh", "xywh"), ("rel_xcycwh", "cxcywh-rel")]
)
def test_cats(truth_folder, classes, spelling, layout, data, cli):
    cats = data / "examples" / "cats"
    args = ["eval", cats / truth_folder, cats / f"dets_{classes}_{spelling}", "--classes", cats / "voc.names"]
    got = cli.json(*args, "--detection-format", layout, "--iou", 0.5, 0.75)
    assert percent(got) == (88.64, 89.58)
    if "voc" in truth_folder and "abs" in spelling:
        assert percent(got["by_iou"][1]) == (49.24, 50.97)
    if layout:  # read the default way, they do not pass unremarked
        assert f"--detection-format {layout}" in cli(*args).err


@pytest.mark.parametrize("truth_folder", ["gts_vocpascal_format", "gts_coco_format"])
def test_cats_as_coco(truth_folder, data, cli):
    cats = data / "examples" / "cats"
    assert percent(cli.json("eval", cats / truth_folder, cats / "dets_coco_format")) == (88.64, 89.58)


REFUSED = {"urpc-nosize": "000294.xml", "corrupt-coord": "not a number"}


def test_annotations_of_labelling_tools(data, cli):
    folders = sorted((data / "annotations").iterdir())
    assert len(folders) == 15
    for folder in folders:
        run = cli("check", folder)
        if folder.name in REFUSED:
            assert (run.status, REFUSED[folder.name] in run.out) == (2, True)
        else:
            written = sum(len(re.findall(b"<object>|<HRSC_Object>", path.read_bytes())) for path in folder.iterdir())
            assert (run.status, len(vocEval.load_ground_truth(folder))) == (0, written)


@pytest.mark.parametrize("name", ["cars", "masks", "pets", "shoes"])
def test_ultralytics_projects(name, data, cli, monkeypatch):
    monkeypatch.chdir(data / "yolo-projects" / name)
    (case,) = json.loads((data / "yolo-projects" / name / "case.json").read_bytes())
    for command in (case["run"], re.sub(r"/\w*predictions.json", "", case["run"])):
        assert cli.json(*command.split())["map_area"] == pytest.approx(case["json"]["map_area"], abs=1e-6)


@pytest.mark.parametrize("kept", [0.1, 0.5, 0.9])
def test_ncnn_cut_short(kept, data, truth):
    found = vocEval.load_detections(data / "detections" / "ncnn", truth)
    with pytest.warns(vocEval.DataWarning, match="cut short"):
        vocEval.evaluate(truth, found.select(found.image < kept * len(truth.image_ids)))


@pytest.fixture(scope="module")
def yolov2(data, truth):
    return vocEval.load_detections(data / "detections" / "yolov2-epoch150", truth)


@pytest.mark.parametrize("form", writers.RESULTS)
def test_results_rewritten(form, truth, yolov2, tmp_path):
    again = vocEval.load_detections(writers.RESULTS[form](tmp_path, truth, yolov2), truth)
    np.testing.assert_allclose(
        vocEval.evaluate(truth, again).class_ap, vocEval.evaluate(truth, yolov2).class_ap, atol=1e-9
    )


@pytest.mark.parametrize("form", writers.TRUTHS)
def test_truth_rewritten(form, truth, yolov2, tmp_path):
    again = vocEval.load_ground_truth(writers.TRUTHS[form](tmp_path, truth))
    found = vocEval.load_detections(
        writers.RESULTS["yolo" if form == "yolo" else "voc"](tmp_path, truth, yolov2), again
    )
    for metric in ("11point", "area"):  # Only VOC's own folder has a year to choose between them.
        got = vocEval.evaluate(again, found, use_difficult=form == "yolo", metric=metric)
        right = vocEval.evaluate(truth, yolov2, use_difficult=form == "yolo", metric=metric)
        np.testing.assert_allclose(got.class_ap, right.class_ap, atol=1e-9)
