"""`voceval analyze` and `voceval compare`."""

import csv
import json
import re

import pytest

import vocEval
from tests import writers
from tests.analysis.test_explanation import close, turned
from tests.analysis.test_slices import alone, blinded
from tests.conftest import FIXTURES, run_python
from tests.reference import Detection
from tests.scenes import B, scene, seeded
from vocEval.output.explanation import explanation_record, write_explanation
from vocEval.output.sections import ANALYSES, confusion

TRUTH, HASTY, STEADY = FIXTURES / "VOCdevkit", FIXTURES / "results" / "hasty", FIXTURES / "results" / "steady"


def test_the_first_screen_leads_with_the_largest_gain(cli):
    lines, errors = cli("analyze", TRUTH, HASTY).out.splitlines(), cli.json("analyze", TRUTH, HASTY)["errors"]
    largest = sorted((kind["gain"] for kind in errors.values()), reverse=True)[:3]
    assert [line[2:9] for line in lines if line.startswith("- +")] == [f"{gain:+.4f}" for gain in largest]
    assert len(lines) <= 36
    assert "voceval reconcile" in lines[-1]


def test_the_long_tables_come_on_request(cli):
    details = cli("analyze", TRUTH, HASTY, "--details").out
    for key in ANALYSES.keys() - {"groups", "slices"}:
        assert cli("analyze", "--section", key, TRUTH, HASTY).out.split("\n\n", 2)[2] in details
    assert "nothing for --section slices" in cli("analyze", TRUTH, HASTY, "--section", "slices").out
    assert "calibration" in cli.error("analyze", TRUTH, HASTY, "--section", "sizes")


def test_a_threshold_that_is_shown_reproduces_its_counts(cli, on_disk):
    sample = on_disk(seeded(images=200, digits=17))
    out = cli("analyze", sample.voc, sample.results, "--details", "--precision", 0.9, "--recall", 0.5).out
    rows = re.findall(r"^(cat|dog|traffic light|all classes) +(0\.\d+) +(\d+) +(\d+) +(\d+) ", out, re.MULTILINE)
    assert len(rows) == 16
    for name, threshold, *counts in rows:
        again = cli.json("analyze", sample.voc, sample.results, "--threshold", threshold)["at_threshold"]
        point = again["classes"].get(name, again["overall"])
        assert [str(point[count]) for count in ("tp", "fp", "fn")] == counts


@pytest.fixture
def sliced(on_disk, tmp_path):
    """A detector that is half blind at night, with the files for --slices and --groups."""
    case = seeded(images=200)
    sample = on_disk(blinded(case, range(0, 200, 4)))
    rows = "".join(f"{name}.jpg,{'day' if number % 4 else 'night'}\n" for number, name in enumerate(case.ids))
    slices = writers.write(tmp_path / "slices.csv", f"image,light\n{rows}")
    groups = writers.write(tmp_path / "groups.yaml", "pets: [cat, dog]\nnovel: [traffic light]\n")
    return sample, ("--slices", slices, "--groups", groups)


@pytest.mark.parametrize("protocol", ["voc", "coco"])
def test_slices_and_groups_from_files(cli, sliced, protocol):
    sample, options = sliced
    command = (sample.voc, sample.results, *options, "--protocol", protocol, "--metric", "area")
    result = sample.scene.evaluate(protocol=protocol, metric="area")
    night = alone(result, [number % 4 == 0 for number in range(200)], protocol=protocol, metric="area")
    for record in (cli.json("analyze", *command), cli.json("compare", *command)["models"][0]):
        assert record["slices"]["light"]["night"]["map"] == close(night.map)
        assert record["worst_slices"] == {"light": "night"}
        assert record["groups"]["novel"]["map"] == close(result["traffic light"].ap)
    for name in ("analyze", "compare"):
        out = cli(name, *command).out
        assert "The worst slice by light is night" in out and re.search(r"^pets +0\.\d{4}", out, re.MULTILINE)


def test_fail_if_worse(cli):
    worse = cli("compare", TRUTH, STEADY, STEADY, HASTY, "--fail-if-worse", "--json")
    assert (worse.status, len(json.loads(worse.out)["models"])) == (1, 3)
    assert "hasty is below that of steady" in worse.err
    # Only the first is the baseline.
    assert cli("compare", TRUTH, HASTY, STEADY, HASTY, "--fail-if-worse").status == 0
    assert cli("compare", TRUTH, STEADY, HASTY).status == 0
    assert "two result sets" in cli.error("compare", TRUTH, STEADY, "--fail-if-worse")


def test_compare_says_what_its_intervals_are_for_or_prints_only_a_table(cli):
    assert "average score on test sets of this size" in cli("compare", TRUTH, HASTY).out
    rows = list(csv.reader(cli("compare", TRUTH, STEADY, HASTY, "--format", "csv").out.splitlines()))
    assert [row[:2] for row in rows] == [["model", "mAP"], ["steady", "75.4"], ["hasty", "57.7"]]
    assert "--json" in cli.error("compare", TRUTH, HASTY, "--format", "csv", "--json")


def test_many_result_sets_share_one_plot_of_differences(cli, tmp_path):
    assert cli("compare", TRUTH, *[STEADY, HASTY] * 3, "--out", tmp_path, "--replicates", 100).status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["comparison.json", "comparison.png", "differences.png"]


def test_the_json_of_many_classes_has_only_the_cells():
    case = scene([B], [Detection(0, 5, B, 1)], names=range(confusion.MOST_DENSE_CLASSES + 1))
    record = confusion.record(vocEval.analyze(case.evaluate()))["confusion"]
    assert record["matrix"] is None
    assert {key: values.tolist() for key, values in record["cells"].items()} == {
        "true": [0],
        "detected": [5],
        "count": [1],
    }


def test_the_outcomes_of_rotated_boxes_have_their_corners(tmp_path):
    case = seeded()
    result = vocEval.evaluate(turned(case.truth(), 0.5), turned(case.found(), 0.5), protocol="coco")
    answers = vocEval.analyze(result)
    write_explanation(answers, explanation_record(answers, []), tmp_path, "csv", "en")
    first = next(csv.DictReader((tmp_path / "verdicts.csv").read_text("utf-8-sig").splitlines()))
    corners = [float(first[f"corner{number}_{axis}"]) for number in (1, 2, 3, 4) for axis in "xy"]
    assert corners == result.detections.corners[0].tolist()


@pytest.mark.parametrize("case", [scene([], []), scene([B], []), scene([], [B]), scene([B], [B])])
def test_nearly_empty_results_are_analysed_and_drawn(case, tmp_path):
    answers = vocEval.analyze(case.evaluate(protocol="coco"), slices={"a": ["x", "y"]}, groups={"b": ["dog"]})
    write_explanation(answers, explanation_record(answers, []), tmp_path, "parquet", "en")
    assert json.loads((tmp_path / "analysis.json").read_bytes())["slices"]["a"]["y"]["map"] is None


def test_a_notebooks_backend_and_latex_settings_do_not_stop_the_plots(tmp_path):
    settings = writers.write(tmp_path / "matplotlibrc", "text.usetex: True\n")
    env = {"MPLBACKEND": "not_installed", "MATPLOTLIBRC": str(settings), "PATH": ""}
    run = run_python("-m", "vocEval", "compare", TRUTH, HASTY, "--out", tmp_path, env=env)
    assert (run.status, run.err) == (0, "")
    assert (tmp_path / "comparison.png").exists()
