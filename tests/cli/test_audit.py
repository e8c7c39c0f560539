"""`voceval audit`, as text, JSON and CSV."""

import csv
import json

import pytest

from tests import writers
from tests.analysis.test_audit import DELETED, KINDS, MOVED, NAMES, World


@pytest.fixture(scope="module")
def world():
    return World()


@pytest.fixture
def paths(world, tmp_path):
    truth = world.faulty_labels()
    results = [writers.class_files(tmp_path / f"run{seed}", truth, world.detector(seed)) for seed in (1, 2)]
    return writers.voc_truth(tmp_path / "VOC2007", truth), *results


def test_the_text_says_how_many_findings_it_shows(cli, paths):
    total = len(cli.json("audit", *paths)["findings"])
    run = cli("audit", *paths, "--top", 3)
    assert (run.status, run.err) == (0, "")
    assert f"The most likely, 3 of {total} (--top shows more" in run.out
    assert run.out.count("proposal: ") == 3
    for words in ("000001: missing object", "000010: wrong class", "000020: badly drawn box", "favours that model"):
        assert words in run.out


def test_the_json_has_each_finding_with_its_label_and_proposal(cli, world, paths):
    findings = cli.json("audit", *paths)["findings"]
    assert {one["image"]: one["kind"] for one in findings[:4]} == KINDS
    assert [one["score"] for one in findings] == sorted((one["score"] for one in findings), reverse=True)
    moved = next(one for one in findings if one["kind"] == "bad_box")
    assert moved["label"]["box"] == world.faulty_labels().box[MOVED - 1].tolist()
    assert moved["label"]["class"] == moved["proposal"]["class"] == NAMES[world.label[MOVED]]
    assert moved["proposal"]["box"] in [world.detector(seed).box[MOVED].tolist() for seed in (1, 2)]
    assert [one["detector"] for one in moved["evidence"]] == ["run1", "run2"]


def test_the_files_hold_the_same_findings_and_no_input_changes(cli, paths, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    record = cli.json("audit", *paths, "--out", tmp_path / "out")
    assert {path: path.read_bytes() for path in before} == before
    assert json.loads((tmp_path / "out" / "audit.json").read_text("utf-8")) == record
    rows = list(csv.DictReader((tmp_path / "out" / "audit.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == len(record["findings"])
    for row, finding in zip(rows, record["findings"], strict=True):
        assert (row["image"], row["kind"], float(row["score"])) == (finding["image"], finding["kind"], finding["score"])
        for side in ("label", "proposal"):
            box = finding[side] or {"class": "", "box": []}
            assert row[f"{side}_class"] == box["class"].replace("=", "'=")
            cells = [row[f"{side}_{name}"] for name in ("x1", "y1", "x2", "y2")]
            assert [float(cell) for cell in cells if cell] == box["box"]


def test_labels_without_findings(cli, world, tmp_path):
    truth, detections = world.labels(image_size=[(512, 384)] * 100), world.detector()
    truth, detections = truth.select(range(60)), detections.select(range(60))
    paths = writers.voc_truth(tmp_path / "VOC2007", truth), writers.class_files(tmp_path / "results", truth, detections)
    assert "No likely fault among 60 labels." in cli("audit", *paths, "--out", tmp_path / "out").out
    assert len((tmp_path / "out" / "audit.csv").read_text("utf-8-sig").splitlines()) == 1


def test_boxes_are_shown_as_the_labels_count_pixels(cli, world, tmp_path):
    truth, detections = world.faulty_labels(), world.detector()
    labels = writers.coco_truth(tmp_path / "truth.json", truth)
    record = cli.json("audit", labels, writers.coco_results(tmp_path / "results.json", truth, detections))
    missing = next(one for one in record["findings"] if one["kind"] == "missing_object")
    assert record["first_pixel"] == 0
    assert missing["proposal"]["box"] == (detections.box[DELETED] - [1, 1, 0, 0]).tolist()


def test_results_that_were_misread_get_a_warning(cli, world, tmp_path):
    truth, detections = world.faulty_labels(), world.detector()
    sizes = detections.box.copy()
    sizes[:, 2:] -= sizes[:, :2]
    results = writers.class_files(tmp_path / "results", truth, detections.with_boxes(sizes))
    warnings = cli.json("audit", writers.voc_truth(tmp_path / "VOC2007", truth), results)["warnings"]
    assert any("xywh" in warning for warning in warnings)
    assert any("too few to learn" in warning for warning in warnings)


def test_relative_labels_without_pictures_are_shown_as_shares(cli, world, tmp_path):
    truth = world.faulty_labels()
    labels = writers.text_truth(tmp_path / "labels", truth, "yolo")
    results = writers.image_files(tmp_path / "results", truth, world.detector(), "yolo", ids=True)
    moved = next(one for one in cli.json("audit", labels, results)["findings"] if one["kind"] == "bad_box")
    expected = (truth.box[MOVED - 1] - [1, 1, 0, 0]) / [512, 384, 512, 384]
    assert moved["label"]["box"] == pytest.approx(expected.tolist(), abs=1e-5)
