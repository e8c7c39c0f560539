"""What users meet on Windows. The cases that hold on every system run on every system."""

import json
import shutil
import sys

import pytest
from PIL import Image

from tests import writers
from tests.conftest import run_python
from tests.scenes import seeded

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@pytest.fixture
def chinese(on_disk):
    return on_disk(seeded(names=("猫", "狗", "고양이")))


@windows_only
def test_backslashes_in_arguments(checkout, cli):
    expected = cli.json("eval", "fixtures/VOCdevkit", "fixtures/results/steady")["map"]
    run = cli("eval", r".\fixtures\VOCdevkit\VOC2007", "fixtures\\results\\steady\\", "--out", r"runs\first")
    assert run.status == 0, run.err
    assert json.loads((checkout / "runs" / "first" / "voceval.json").read_bytes())["map"] == expected


def yolo_project(folder):
    """Two pictures with one object each, and detections that find the first."""
    (folder / "images" / "val").mkdir(parents=True)
    for name in ("a", "b"):
        Image.new("RGB", (100, 100)).save(folder / "images" / "val" / f"{name}.jpg")
        writers.write(folder / "labels" / "val" / f"{name}.txt", "0 0.5 0.5 0.4 0.4\r\n")
    writers.write(folder.parent / "predict" / "a.txt", "0 0.5 0.5 0.4 0.4 0.9\r\n")
    writers.write(folder.parent / "predict" / "b.txt", "0 0.1 0.1 0.1 0.1 0.8\r\n")
    return folder.parent / "predict"


@windows_only
@pytest.mark.parametrize(
    "lines",
    [
        "path: {root}\nval: images\\val",
        "path: {forward}\nval: images/val",
        "val: {root}\\images\\val",
        "val: {lower}\\images\\val\\",
        "path: {root}\nval: val.txt",
    ],
)
def test_drive_letters_in_a_data_yaml(lines, tmp_path, cli):
    root = tmp_path / "数据集"
    predictions = yolo_project(root)
    assert root.drive
    writers.write(root / "val.txt", "".join(f"{root}\\images\\val\\{name}.jpg\r\n" for name in "ab"))
    text = lines.format(root=root, forward=root.as_posix(), lower=root.drive.lower() + str(root)[2:])
    yaml = writers.write(tmp_path / "configs" / "data.yaml", f"{text}\nnames: [猫]\n")
    assert cli.json("eval", yaml, predictions)["classes"]["猫"]["ap_area"] == 0.5


def test_a_data_yaml_from_another_windows_machine(tmp_path, cli):
    predictions = yolo_project(tmp_path / "pets")
    yaml = writers.write(tmp_path / "pets" / "data.yaml", "path: Q:\\数据\\pets\nval: images\\val\nnames: [猫]\n")
    assert cli.json("eval", yaml, predictions)["classes"]["猫"]["ap_area"] == 0.5


@pytest.mark.parametrize("results", writers.RESULTS)
def test_chinese_paths(results, chinese, tmp_path, cli):
    folder = tmp_path / "我的 数据（新）"
    voc = shutil.copytree(chinese.voc, folder / "标注")
    found = writers.RESULTS[results](folder / "结果", chinese.truth, chinese.found)
    classes = writers.write(folder / "类别.txt", "\n".join(chinese.truth.class_names))
    scores = cli.json("eval", voc, found, "--classes", classes, "--out", folder / "输出")
    assert scores["map_area"] == pytest.approx(chinese.map, abs=1e-6)
    assert (folder / "输出" / "猫_pr.pkl").exists()


@pytest.mark.parametrize(
    ("command", "options", "written"),
    [("analyze", ["--table", "parquet"], "verdicts.parquet"), ("report", ["--lang", "zh"], "report.html")],
)
def test_output_to_a_chinese_path(command, options, written, chinese, tmp_path, cli):
    run = cli(command, chinese.voc, chinese.results, *options, "--out", tmp_path / "输出")
    assert run.status == 0, run.err
    assert (tmp_path / "输出" / written).exists()


@pytest.mark.parametrize("command", ["eval", "check", "analyze"])
def test_a_gbk_console(command, chinese):
    """GBK has Chinese letters and lacks Korean ones."""
    run = run_python("-m", "vocEval", command, chinese.voc, chinese.results, encoding="gbk")
    assert run.status == 0, run.err
    assert "猫" in run.out and "\\uace0" in run.out


def test_json_and_errors_on_a_gbk_console(chinese, tmp_path):
    command = ("-m", "vocEval", "eval", chinese.voc)
    run = run_python(*command, chinese.results, "--json", encoding="gbk")
    assert set(json.loads(run.out)["classes"]) == {"猫", "狗", "고양이"}
    run = run_python(*command, tmp_path / "没有", encoding="gbk")
    assert run.status == 2 and "没有" in run.err


@windows_only
def test_an_output_file_that_another_program_holds_open(sample, tmp_path, cli):
    command, out = ("eval", sample.voc, sample.results, "--out"), tmp_path / "out"
    cli(*command, out)
    before, names = (out / "voceval.csv").read_bytes(), sorted(out.iterdir())
    with open(out / "voceval.csv", "rb"):
        run = run_python("-m", "vocEval", *command, out, "--iou", 0.75)
    assert run.status == 2
    assert "voceval.csv" in run.err and "close it" in run.err
    assert ((out / "voceval.csv").read_bytes(), sorted(out.iterdir())) == (before, names)
    assert cli(*command, out).status == 0
