import pickle
import shutil

import pytest

import vocEval
from tests import writers
from tests.reference import Object
from tests.scenes import FAR, B, scene, spaced


@pytest.fixture
def project(on_disk, tmp_path, monkeypatch):
    """A detector's folder, with the devkit in data/ and the results in results/."""
    saved = on_disk(scene([*spaced(10), Object(1, 1, B)], [*spaced(3), FAR], names=["cat", "dog"]))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data" / "VOCdevkit").mkdir(parents=True)
    return saved._replace(voc=saved.voc.rename(tmp_path / "data" / "VOCdevkit" / "VOC2007"))


def test_the_print_out(project, cli, tmp_path):
    first, *lines = cli("reval", "output").out.splitlines()
    assert first.startswith("Reading detections from results ")
    assert lines == [
        *["VOC07 metric? Yes", "AP for cat = 0.3636", "AP for dog = 0.0000", "Mean AP = 0.1818"],
        *["~~~~~~~~", "Results:", "0.364", "0.000", "0.182", "~~~~~~~~", ""],
        "Scored with: 11-point, IoU >= 0.5, protocol voc",
    ]
    assert sorted(path.name for path in (tmp_path / "output").iterdir()) == ["PR.jpg", "cat_pr.pkl", "dog_pr.pkl"]
    curve = pickle.loads((tmp_path / "output" / "cat_pr.pkl").read_bytes())
    assert (curve["rec"].tolist(), curve["prec"].tolist(), curve["ap"]) == (
        [0.1, 0.2, 0.3, 0.3],
        [1, 1, 1, 0.75],
        4 / 11,
    )


def test_flags(project, cli, tmp_path):
    assert "AP for cat = 0.2727" in cli("reval", "output", "--matlab").out
    shutil.copytree(project.voc, tmp_path / "data" / "VOCdevkit2012" / "VOC2012")
    for flags in (["--imdb", "voc_2012_test"], ["--year", "2012", "--image_set", "test"]):
        assert "VOC07 metric? No\nAP for cat = 0.3000" in cli("reval", "output", *flags).out
    names = writers.write(tmp_path / "a.names", "__background__\ndog\ncat\n")
    assert "Yes\nAP for dog = 0.0000\nAP for cat" in cli("reval", "output", "--classes", names).out
    assert "voc_2007_test" in cli.error("reval", "output", "--imdb", "coco_2014_val")
    assert "--voc_dir" in cli.error("reval", "output", "--year", "2010")


def test_where_it_looks(project, cli, tmp_path):
    names = writers.write(tmp_path / "a.names", "cat\ndog\n")
    writers.write(tmp_path / "output" / "detections.pkl", pickle.dumps(writers.all_boxes(project.truth, project.found)))
    places = [tmp_path / "output", project.results, project.voc.parent / "results" / "VOC2007" / "Main"]
    for folder in places[::2]:
        shutil.copytree(project.results, folder, dirs_exist_ok=True)
    assert "detections.pkl" in cli("reval", "output", "--classes", names).out
    (tmp_path / "output" / "detections.pkl").unlink()
    for folder in places:
        assert f"{folder.name} (2 per-class files" in cli("reval", "output").out
        shutil.rmtree(folder)
    assert "found neither" in cli.error("reval", "output")


def test_comp_keeps_full_precision_and_its_input(project, cli, tmp_path):
    line = "000001 0.12345678901234568 1.0000000000000002 1.0 10.0 10.0\n"
    source = writers.write(project.results / "comp4_det_test_cat.txt", line * 2)
    assert cli("reval", "output", "--comp").status == 0
    assert (tmp_path / "output" / "comp4_det_test_cat.txt").read_text("utf-8") == line * 2
    assert cli("reval", "results", "--comp", "--nms").status == 0
    assert source.read_text("utf-8") == line * 2
    assert (project.results / "results/VOC2007/Main/comp4_det_test_cat.txt").read_text("utf-8") == line


@pytest.mark.parametrize("gone", ["Annotations", "Annotations/000002.xml"])
def test_comp_without_annotations(gone, project, cli, tmp_path):
    (project.voc / gone).rename(tmp_path / "gone")
    writers.write(tmp_path / "output" / "detections.pkl", pickle.dumps(writers.all_boxes(project.truth, project.found)))
    args = ["reval", "output", "--classes", writers.write(tmp_path / "a.names", "cat\ndog\n")]
    assert "Annotations" in cli.error(*args)
    run = cli(*args, "--comp")
    assert (run.status, "Not scored" in run.out) == (0, True)
    with pytest.warns(vocEval.DataWarning, match="result file is empty"):
        again = vocEval.load_detections(tmp_path / "output", project.truth, format="voc")
    assert again.box.tolist() == project.found.box.tolist()


def test_comp_does_not_drop_custom_classes(project, cli):
    (project.voc / "Annotations" / "000002.xml").unlink()
    writers.write(project.results / "comp4_det_test_helmet.txt", "")
    assert "--classes" in cli.error("reval", "output", "--comp")


def test_a_year_that_the_folder_contradicts(project, cli):
    assert "is not VOC2012" in cli.error("reval", "output", "--voc_dir", project.voc, "--year", 2012)
