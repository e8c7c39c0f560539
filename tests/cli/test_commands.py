import csv
import json
import os
import pickle
import subprocess
import sys

import pyarrow.parquet
import pytest

from tests import writers
from tests.conftest import FIXTURES
from tests.reference import Detection, Object
from tests.scenes import B, scene
from vocEval import progress

ASCII = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}
AWKWARD = ["a/b", "../x", "_x", "$5 or $6", "<b>", "=1+1", "猫", "Car", "car", "con.x", "a%2Fb", "n" * 300]


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def awkward(tmp_path):
    labels = range(len(AWKWARD))
    case = scene([Object(0, n, B) for n in labels], [Detection(0, n, B, 0.1) for n in labels], names=AWKWARD)
    return writers.voc_truth(tmp_path / "voc", case.truth()), writers.table(
        tmp_path / "r.csv", case.truth(), case.found()
    )


def test_names_are_shown_as_typed_and_stay_in_the_folder(awkward, tmp_path, cli):
    out = tmp_path / "deep" / "out"
    run = cli("eval", *awkward, "--out", out)
    assert all(name in run.out for name in AWKWARD)
    assert list((tmp_path / "deep").iterdir()) == [out]
    assert len({path.name.lower() for path in out.iterdir() if path.is_file()}) == 2 * len(AWKWARD) + 3
    assert set(json.loads((out / "voceval.json").read_text("utf-8"))["classes"]) == set(AWKWARD)
    assert {row["class"] for row in rows_of(out / "voceval.csv")} == {*AWKWARD, "'=1+1"} - {"=1+1"}
    assert pickle.loads((out / "猫_pr.pkl").read_bytes())["ap"] == 1


def test_an_ascii_console_and_locale(awkward, tmp_path):
    command = [sys.executable, "-m", "vocEval", "eval", *awkward]
    text = subprocess.run([*command, "--out", tmp_path / "out"], env=ASCII, capture_output=True)
    assert (text.returncode, b"\\u732b" in text.stdout) == (0, True)
    assert "猫" in json.loads(subprocess.run([*command, "--json"], env=ASCII, capture_output=True).stdout)["classes"]


def test_chinese_file_names_under_an_ascii_locale(on_disk):
    saved = on_disk(scene([B], [B], ids=["图"], names=["猫"]))
    done = subprocess.run(
        [sys.executable, "-m", "vocEval", "eval", saved.voc, saved.results, "--json"], env=ASCII, capture_output=True
    )
    assert json.loads(done.stdout)["classes"]["猫"]["tp"] == 1


def test_several_thresholds_before_the_paths(sample, cli):
    got = cli.json("eval", "--iou", 0.5, 0.75, sample.voc, sample.results)
    assert [one["map_area"] for one in got["by_iou"]] == [sample.map, sample.scene.evaluate(iou=0.75).map_area]
    assert "0 to 1" in cli.error("eval", sample.voc, sample.results, "--iou", 50)


def test_a_list_of_thresholds_keeps_the_first_as_the_headline(sample, cli):
    got = cli.json("eval", sample.voc, sample.results, "--iou", 0.75, 0.5)
    assert (got["iou"], got["map_area"]) == (0.75, sample.scene.evaluate(iou=0.75).map_area)


def test_a_range_of_thresholds_is_one_table_and_its_mean(sample, tmp_path, cli):
    each = [sample.scene.evaluate(iou=percent / 100).map_11point for percent in range(50, 100, 5)]
    mean = sum(each) / 10
    lines = cli("eval", sample.voc, sample.results, "--iou", "0.5:0.95", "--out", tmp_path / "out").out.splitlines()
    assert len(lines) < 15
    assert lines[-1] == f"mAP = {mean:.4f} (11-point, IoU >= 0.5:0.95, protocol voc)"
    record = json.loads((tmp_path / "out" / "voceval.json").read_bytes())
    assert [record["map"], *(one["map"] for one in record["by_iou"])] == pytest.approx([mean, *each])
    last = rows_of(tmp_path / "out" / "voceval.csv")[-1]
    assert last["class"] == "mean"
    assert [float(last["AP@0.75"]), float(last["mean"])] == pytest.approx([each[5], mean])


@pytest.mark.parametrize("protocol", ["coco", "ultralytics"])
def test_a_protocols_own_numbers_are_printed_and_stored(protocol, sample, cli):
    right = sample.scene.evaluate(protocol=protocol)
    record = cli.json("eval", sample.voc, sample.results, "--protocol", protocol)
    assert record["map"] == pytest.approx(right.map)
    assert list(record[protocol]) == list(right.metrics)
    assert record["classes"]["dog"]["ap"] == pytest.approx(right["dog"].ap)
    lines = cli("eval", sample.voc, sample.results, "--protocol", protocol).out.split("\n\n")[-2].splitlines()
    assert [line.split()[:2] for line in lines] == [
        [name, "n/a" if value is None else f"{value:.4f}"] for name, value in record[protocol].items()
    ]


def test_groups_and_a_papers_table(sample, tmp_path, cli):
    right = sample.scene.evaluate(metric="11point")
    pets = (right["cat"].ap + right["dog"].ap) / 2
    args = ["eval", sample.voc, sample.results, "--groups", writers.write(tmp_path / "groups.txt", "pets: cat, dog\n")]
    assert cli.json(*args)["groups"]["pets"]["map"] == pytest.approx(pets)
    assert f"{pets:.4f}" in cli(*args, "--out", tmp_path / "out").out
    assert "groups" in json.loads((tmp_path / "out" / "voceval.json").read_bytes())
    (row,) = csv.DictReader(cli(*args, "--format", "csv").out.splitlines())
    assert (row["model"], row["mAP"], row["pets"]) == ("results", f"{100 * right.map:.1f}", f"{100 * pets:.1f}")
    assert "--json" in cli.error(*args, "--format", "latex", "--json")


def test_only_the_largest_classes_get_a_plot(on_disk, tmp_path, cli, monkeypatch):
    monkeypatch.setattr("vocEval.output.scores.MOST_CLASS_PLOTS", 2)
    monkeypatch.setattr("vocEval.output.scores.PLOTS_OF_MANY_CLASSES", 2)
    labels = [0, 1, 1, 2, 2]
    saved = on_disk(scene([Object(0, n, B) for n in labels], [Detection(0, n, B, 0.1) for n in labels], names="abc"))
    assert "Of 3 classes, the 2" in cli("eval", saved.voc, saved.results, "--out", tmp_path / "out").err
    assert sorted(path.name for path in (tmp_path / "out").glob("*_pr.*")) == [
        "a_pr.pkl",
        "b_pr.pkl",
        "b_pr.png",
        "c_pr.pkl",
        "c_pr.png",
    ]


def test_fail_under(sample, on_disk, tmp_path, cli):
    args = ["eval", sample.voc, sample.results, "--metric", "area", "--fail-under"]
    assert cli(*args, sample.map).status == 0
    low = cli(*args, sample.map + 1e-9, "--out", tmp_path / "out")
    assert (low.status, "mAP = " in low.out, "--fail-under" in low.err) == (1, True, True)
    assert (tmp_path / "out" / "voceval.json").exists()
    assert "0 to 1" in cli.error(*args, 75)


def test_an_undefined_map_fails_every_bar(on_disk, cli):
    saved = on_disk(scene([Object(0, 0, B, True)], [B]))
    assert cli("eval", saved.voc, saved.results, "--fail-under", 0).status == 1


def test_pickles_name_nothing_that_an_old_numpy_lacks(sample, tmp_path, cli):
    cli("eval", sample.voc, sample.results, "--out", tmp_path / "out")
    stored = (tmp_path / "out" / "dog_pr.pkl").read_bytes()
    precision = pickle.loads(stored)["prec"]
    assert b"_core" not in stored
    assert precision.flags.writeable
    assert precision.tolist() == sample.scene.evaluate()["dog"].precision.tolist()


def test_an_interrupted_run_leaves_earlier_output_whole(sample, tmp_path, cli, monkeypatch):
    out = tmp_path / "out"
    cli("eval", sample.voc, sample.results, "--out", out)
    before = {path: path.read_bytes() for path in out.iterdir()}

    def interrupt(_, file, **__):
        file.write(b"half a picture")
        raise KeyboardInterrupt

    monkeypatch.setattr("matplotlib.backend_bases.FigureCanvasBase.print_figure", interrupt)
    assert cli("eval", sample.voc, sample.results, "--out", out).status == 130
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_output_never_replaces_input(sample, tmp_path, cli):
    path = writers.table(tmp_path / "run" / "voceval.csv", sample.truth, sample.found)
    before = path.read_bytes()
    assert "write over the input" in cli.error("eval", sample.voc, path, "--out", path.parent)
    assert path.read_bytes() == before


def test_own_output_is_not_taken_for_input(sample, tmp_path, cli):
    folder = writers.table(tmp_path / "run" / "result.csv", sample.truth, sample.found).parent
    first, second = cli.json("eval", sample.voc, folder, "--out", folder), cli.json("eval", sample.voc, folder)
    assert (second["classes"], second["warnings"]) == (first["classes"], first["warnings"])


def test_bad_paths_get_a_message(sample, tmp_path, cli):
    assert "does not exist" in cli.error("eval", tmp_path / "nothing", sample.results)
    assert "Save the sheet as CSV" in cli.error("eval", sample.voc, writers.write(tmp_path / "r.xlsx", "PK"))
    run = cli("eval", sample.voc, sample.results, "--out", tmp_path / "r.xlsx")
    assert (run.status, "r.xlsx" in run.err) == (2, True)
    assert "found no display" in cli("eval", sample.voc, sample.results, "--show").err


def test_check_lists_everything_at_once(sample, cli):
    clean = cli.json("check", sample.voc, sample.results)
    assert (clean["ok"], clean["problems"], clean["summary"]["objects"]) == (True, [], len(sample.truth))
    twice = writers.xml_object("dog", (1, 1, 900, 10)) * 2
    writers.write(
        sample.voc / "Annotations/000001.xml",
        f"<annotation><size><width>9</width><height>9</height></size>{twice}</annotation>",
    )
    writers.write(sample.voc / "Annotations/000002.xml", "")
    writers.write(
        sample.results / "comp4_det_test_dog.txt", "000001 0.5 1 2 3 4\n" + "000001 0.5\n" * 25 + "x 0.5 1 2 3 4\n"
    )
    run = cli("check", sample.voc, sample.results)
    assert run.status == 2
    for part in (
        "000002.xml",
        "Found 25",
        "and 15 more",
        "line 27",
        "outside its image",
        "labelled twice",
        "30 images",
        "scoring: 27",
    ):
        assert part in run.out


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_analyze_writes_an_outcome_for_every_box(form, sample, tmp_path, cli):
    got = cli.json(
        "analyze", sample.voc, sample.results, "--out", tmp_path / "out", "--table", form, "--precision", 0.9
    )
    path = tmp_path / "out" / f"verdicts.{form}"
    rows = rows_of(path) if form == "csv" else pyarrow.parquet.read_table(path).to_pylist()
    assert len(rows) == len(sample.truth) + len(sample.found)
    for name, kind in got["errors"].items():
        assert (
            sum(row["verdict"] == name and (row["type"] == "object") == (name == "missed") for row in rows)
            == kind["count"]
        )
    by_row = {(row["type"], str(row["row"])): row for row in rows}
    for row in rows:
        if row["verdict"] == "hit" and row["type"] == "detection":
            assert str(by_row["object", str(row["partner"])]["partner"]) == str(row["row"])
    assert got["for_precision"]["overall"]["precision"] >= 0.9
    assert {"confusion.png", "by_size.png"} <= {path.name for path in (tmp_path / "out").iterdir()}


def test_compare(cli, tmp_path):
    got = cli.json(
        "compare", FIXTURES / "VOCdevkit", FIXTURES / "results/steady", FIXTURES / "results/hasty", "--out", tmp_path
    )
    (pair,) = got["differences"]
    assert all(model["interval"][0] < model["map"] < model["interval"][1] for model in got["models"])
    assert (pair["first"], pair["significant"], pair["difference"]) == (
        "steady",
        True,
        got["models"][0]["map"] - got["models"][1]["map"],
    )


@pytest.mark.parametrize("command", ["eval", "analyze", "compare", "report", "check"])
@pytest.mark.parametrize(
    ("objects", "detections"), [([B], []), ([Object(0, 0, B, True)], [B]), ([B], [B]), ([B], [(9, 9, -1e300, 1e300)])]
)
def test_degenerate_data(command, objects, detections, on_disk, tmp_path, cli):
    saved = on_disk(scene(objects, detections))
    run = cli(command, saved.voc, saved.results, *([] if command == "check" else ["--out", tmp_path / "out"]))
    assert run.status == 0
    assert all(
        word not in run.err for word in ("encountered", "slice", "singular")
    )  # NumPy's and matplotlib's warnings


def test_heavy_modules_load_only_when_needed(sample):
    code = "import sys, vocEval.cli as c\ntry: c.main(sys.argv[1:])\nfinally: print(*sys.modules, file=sys.stderr)"

    def loaded(*args):
        return set(subprocess.run([sys.executable, "-c", code, *args], capture_output=True, text=True).stderr.split())

    assert "numpy" not in loaded("--help")
    modules = loaded("eval", sample.voc, sample.results)
    assert modules & {"pyarrow", "matplotlib", "pandas", "torch", "tqdm", "pyarrow.compute"} == {"pyarrow"}


@pytest.mark.parametrize("terminal", [True, False])
def test_a_bar_only_on_a_terminal(terminal, sample, cli, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", -1)
    monkeypatch.setattr(progress, "enabled", False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert ("Reading " in cli("eval", sample.voc, sample.results).err) == terminal


def test_format_1_keeps_its_keys(on_disk, tmp_path, cli):
    saved = on_disk(scene([B], [B]))
    cli("eval", saved.voc, saved.results, "--out", tmp_path)
    stored = json.loads((tmp_path / "voceval.json").read_bytes())
    settings = {"format": 1, "protocol": "voc", "iou": 0.5, "metric": "11point", "use_difficult": False}
    dog = {"ap_11point": 1, "ap_area": 1, "objects": 1, "detections": 1, "tp": 1, "fp": 0}
    scores = {"map": 1, "map_11point": 1, "map_area": 1, "classes": {"dog": dog}, "undefined": [], "warnings": []}
    assert {key: stored[key] for key in settings | scores} == settings | scores
    assert b"vocEval" not in (tmp_path / "dog_pr.pkl").read_bytes()  # it opens without this package
