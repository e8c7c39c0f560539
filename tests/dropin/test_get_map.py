"""`get_map` and `get_coco_map`, against recorded results, the literal reference and pycocotools."""

import shutil

import numpy as np
import pytest
from PIL import Image

import vocEval
from tests import reference
from tests.dropin import originals
from tests.scenes import seeded


def map_out(folder, **images):
    """A folder in which each image has these lines of ground truth and of detections."""
    for side, name in enumerate(("ground-truth", "detection-results")):
        (folder / name).mkdir(parents=True)
        for image, lines in images.items():
            (folder / name / f"{image}.txt").write_text("".join(f"{line}\n" for line in lines[side]), "utf-8")
    return folder


def write_scene(folder, scene):
    images = {name: ([], []) for name in scene.ids}
    for one in scene.objects:
        words = [scene.names[one.label], *one.box, "difficult" if one.difficult else ""]
        images[scene.ids[one.image]][0].append(" ".join(map(str, words)).strip())
    for one in scene.detections:
        images[scene.ids[one.image]][1].append(" ".join(map(str, [scene.names[one.label], one.score, *one.box])))
    return map_out(folder, **images)


def results(folder):
    return (folder / "results" / "results.txt").read_text("utf-8")


@pytest.mark.parametrize(("name", "iou", "mean_ap"), [("birds", 0.5, 0.8934), ("five-kinds", 0.4, 0.9521)])
def test_recorded_results(name, iou, mean_ap, data, tmp_path, capsys):
    for side in ("ground-truth", "detection-results"):
        shutil.copytree(data / "get_map" / name / side, tmp_path / side)
    assert vocEval.get_map(iou, False, path=tmp_path) == pytest.approx(mean_ap, abs=5e-5)
    recorded = (data / "get_map" / name / "recorded-results.txt").read_text("utf-8")
    assert results(tmp_path) == recorded
    printed = [line.partition("\t")[0] for line in capsys.readouterr().out.splitlines()]
    assert printed == [line for line in recorded.splitlines() if "%" in line]


def test_get_map_equals_the_reference(tmp_path):
    scene = seeded(digits=2)
    aps = [reference.score_class(scene.objects, scene.detections, label, 0.7).ap_area for label in range(3)]
    assert vocEval.get_map(0.7, False, path=write_scene(tmp_path, scene)) == pytest.approx(np.mean(aps), abs=1e-12)


def test_the_print_out(tmp_path, capsys):
    objects = ["dog 1 1 10 10", "dog 21 21 30 30", "cat 1 1 10 10", "ant 1 1 10 10"]
    detections = ["dog 0.9 1 1 10 10", "dog 0.6 51 51 60 60", "dog 0.2 21 21 30 30", "cat 0.1 1 1 10 10"]
    vocEval.get_map(0.5, False, 0.6, map_out(tmp_path, a=(objects, detections)))
    assert capsys.readouterr().out.splitlines() == [
        "0.00% = ant AP \t||\tscore_threhold=0.6 : F1=0.00 ; Recall=0.00% ; Precision=0.00%",
        "100.00% = cat AP \t||\tscore_threhold=0.6 : F1=0.00 ; Recall=0.00% ; Precision=0.00%",
        "83.33% = dog AP \t||\tscore_threhold=0.6 : F1=0.50 ; Recall=50.00% ; Precision=50.00%",
        "mAP = 61.11%",
    ]


def test_equal_scores_rank_by_file_name(tmp_path):
    """`a-2.txt` sorts before `a.txt`, although `a` sorts before `a-2`."""
    images = {"a": (["dog 1 1 10 10"], ["dog 0.1 1 1 10 10"]), "a-2": ([], ["dog 0.1 1 1 10 10"])}
    assert vocEval.get_map(0.5, False, path=map_out(tmp_path, **images)) == 0.5


def test_classes_without_an_object_to_find_are_only_counted(tmp_path):
    objects = ["dog 1 1 10 10", "cat 21 21 30 30 difficult"]
    detections = ["dog 0.1 1 1 10 10", "cat 0.9 21 21 30 30", "cup 0.9 1 1 10 10", "cup 0.8 1 1 10 10"]
    with pytest.warns(vocEval.DataWarning, match="cup"):
        assert vocEval.get_map(0.5, False, path=map_out(tmp_path, a=(objects, detections))) == 1
    assert results(tmp_path).endswith("cat: 1 (tp:0, fp:1)\ncup: 2 (tp:0, fp:2)\ndog: 1 (tp:1, fp:0)\n")


@pytest.mark.parametrize("names", [("0", "1"), ("1", "7"), ("Boeing 747", "traffic light"), ("猫", "Car")])
def test_class_names_stay_as_written(names, tmp_path):
    lines = [f"{name} 1 1 10 10" for name in names], [f"{names[0]} 0.1 1 1 10 10"]
    assert vocEval.get_map(0.5, False, path=map_out(tmp_path, a=lines), encoding="utf-8") == 0.5
    assert f"100.00% = {names[0]} AP" in results(tmp_path)
    assert vocEval.get_coco_map(names, tmp_path, encoding="utf-8")[1] == pytest.approx(0.5)


def test_files_in_the_encoding_of_a_chinese_windows(tmp_path, monkeypatch):
    monkeypatch.setattr("locale.getpreferredencoding", lambda do_setlocale=True: "cp936")
    map_out(tmp_path, a=(["猫 1 1 10 10"], ["猫 0.1 1 1 10 10"]))
    for path in tmp_path.rglob("a.txt"):
        path.write_text(path.read_text("utf-8"), "gbk")
    assert vocEval.get_map(0.5, False, path=tmp_path) == 1
    assert "100.00% = 猫 AP" in (tmp_path / "results" / "results.txt").read_text("gbk")
    assert vocEval.get_coco_map(["猫"], tmp_path)[0] == pytest.approx(1)


@pytest.mark.filterwarnings("ignore::vocEval.DataWarning")
@pytest.mark.parametrize("detections", [[], ["dog 0.1 90 80 -5 70"]], ids=["nothing", "a wild box"])
def test_an_untrained_detector_scores_zero(detections, tmp_path):
    map_out(tmp_path, a=(["dog 1 1 10 10"], detections))
    assert vocEval.get_map(0.5, True, path=tmp_path) == 0
    assert vocEval.get_coco_map(["dog", "cup"], tmp_path)[:3].tolist() == [0, 0, 0]


def test_nothing_to_find(tmp_path):
    with pytest.warns(vocEval.DataWarning, match="no object to find"):
        assert vocEval.get_map(0.5, True, path=map_out(tmp_path, a=(["dog 1 1 9 9 difficult"], []))) == 0


def test_a_missing_result_file_is_not_passed_over(tmp_path):
    map_out(tmp_path, a=(["dog 1 1 10 10"], ["dog 0.1 1 1 10 10"]), b=(["dog 1 1 10 10"], []))
    (tmp_path / "detection-results" / "b.txt").unlink()
    with pytest.raises(vocEval.InputError, match=r"b\.txt"):
        vocEval.get_map(0.5, False, path=tmp_path)


def test_plots_are_drawn_and_no_file_is_deleted(tmp_path):
    map_out(tmp_path, a=(["../$a$ 1 1 10 10"], ["../$a$ 0.9 1 1 10 10", "../$a$ 0.1 31 1 40 10"]))
    for name in ("results/notes.txt", "results/AP/old.png", ".temp_files/mine.json", "coco_eval/mine.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    vocEval.get_map(0.5, True, path=tmp_path)
    vocEval.get_coco_map(["../$a$"], tmp_path)
    assert {path: path.read_bytes() for path in before} == before

    pictures = {path for path in tmp_path.rglob("*.png") if path not in before}
    assert {path.relative_to(tmp_path / "results").as_posix() for path in pictures} == {
        *(f"{kind}/%2E.%2F$a$.png" for kind in ("AP", "F1", "Recall", "Precision")),
        *("mAP.png", "lamr.png", "ground-truth-info.png"),
    }
    for path in pictures:
        with Image.open(path) as picture:
            assert np.asarray(picture.convert("L")).min() < 100


@pytest.mark.parametrize("seed", range(3))
def test_get_coco_map_equals_pycocotools(seed, tmp_path, capsys):
    scene = seeded(seed, digits=1)._replace(ids=[str(number) for number in range(30)])
    for at, box in enumerate([(5, 5, 8, 8), (105, 5, 137, 37), (205, 5, 238, 36.2)]):  # at the borders of the sizes
        scene.objects.append(reference.Object(at, 0, box))
        scene.detections.append(reference.Detection(at, 0, box, 0.8))
    stats = vocEval.get_coco_map(scene.names, write_scene(tmp_path, scene))
    theirs, printed = originals.pycocotools_stats(
        scene.truth(), scene.found(), lambda table: table.box, area_offset=-10, image_ids=scene.ids
    )
    assert stats == pytest.approx(theirs, abs=1e-9)
    assert capsys.readouterr().out.splitlines() == printed


def test_get_coco_map_scores_the_listed_classes(tmp_path):
    map_out(tmp_path, a=(["dog 1 1 10 10", "cat 1 1 10 10"], ["dog 0.1 1 1 10 10"]))
    with pytest.warns(vocEval.DataWarning, match="not scored: cat"):
        assert vocEval.get_coco_map(["bird", "dog"], tmp_path)[[0, 3, 4]] == pytest.approx([1, 1, -1])
    with pytest.raises(vocEval.InputError, match="none of class_names"):
        vocEval.get_coco_map(["bird"], tmp_path)
