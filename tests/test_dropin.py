import warnings

import numpy as np
import pytest

import vocEval
from tests.conftest import voc_paths
from tests.scenes import B, scene, seeded
from tests.writers import write, xml_object
from vocEval import InputError, parse_rec, voc_ap, voc_eval


@pytest.mark.parametrize("slot", ["{}", "{:s}", "%s", "{0}"])
@pytest.mark.parametrize("finished", [True, False])
def test_call_styles(slot, finished, sample):
    detpath = sample.results / f"comp4_det_test_{'dog' if finished else slot}.txt"
    rec, prec, ap = voc_eval(
        detpath, sample.voc / "Annotations" / f"{slot}.xml", sample.voc / "ImageSets/Main/test.txt", "dog"
    )
    right = sample.scene.evaluate()["dog"]
    assert (rec.tolist(), prec.tolist(), ap) == (right.recall.tolist(), right.precision.tolist(), right.ap_area)


def test_braces_and_percent_signs_in_folders(sample, tmp_path):
    voc = sample.voc.rename(tmp_path / "100% {final}")
    assert voc_eval(*voc_paths(voc, sample.results), "dog")[2] == sample.scene.evaluate()["dog"].ap_area


def test_a_number_for_cachedir(sample):
    with pytest.raises(InputError, match="ovthresh="):
        voc_eval(*voc_paths(sample.voc, sample.results), "dog", 0.75)


def test_an_empty_file_a_missing_file_and_a_wrong_folder(sample, tmp_path):
    paths = voc_paths(sample.voc, sample.results)
    path = write(sample.results / "comp4_det_test_dog.txt", "")
    with pytest.warns(vocEval.DataWarning, match="result file is empty"):
        rec, prec, ap = voc_eval(*paths, "dog")
    assert (rec.shape, prec.shape, ap) == ((0,), (0,), 0)
    path.unlink()
    with pytest.warns(vocEval.DataWarning, match="no result file"):
        assert voc_eval(*paths, "dog")[2] == 0
    with pytest.raises(InputError, match="check detpath"):
        voc_eval(*voc_paths(sample.voc, tmp_path / "nowhere"), "dog")


def test_clean_input_gives_no_warning(sample):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert voc_eval(*voc_paths(sample.voc, sample.results), "dog")[2] > 0.5


def test_a_low_score_is_explained(on_disk):
    case = seeded()
    saved = on_disk(case._replace(detections=[d._replace(box=tuple(2 * v for v in d.box)) for d in case.detections]))
    with pytest.warns(vocEval.DataWarning, match="scaled"):
        voc_eval(*voc_paths(saved.voc, saved.results), "dog")


def test_spellings_of_a_class(on_disk):
    saved = on_disk(scene([B], [B], names=["car"]))
    paths = voc_paths(saved.voc, saved.results)
    write(saved.voc / "Annotations/000002.xml", f"<annotation>{xml_object(' Car ', B)}</annotation>")
    with pytest.warns(vocEval.DataWarning, match="scored as one"):
        assert voc_eval(*paths, "car")[2] == 0.5
    with pytest.raises(InputError, match="one class or two"):
        voc_eval(paths[0].format("car"), *paths[1:], "car")
    if not (saved.results / "comp4_det_test_Car.txt").exists():  # the file system tells case apart
        write(saved.results / "comp4_det_test_Car.txt", "")
        with pytest.warns(vocEval.DataWarning, match="result file is empty"):
            assert (voc_eval(*paths, "car")[2], voc_eval(*paths, "Car")[2]) == (1, 0)


def test_a_subset_of_the_images(sample, tmp_path):
    detpath, annopath, _ = voc_paths(sample.voc, sample.results)
    listed = write(tmp_path / "some.txt", "\n".join(f"JPEGImages/{name}.jpg" for name in sample.scene.ids[:20]))
    with pytest.warns(vocEval.DataWarning, match="outside the set are left out"):
        ap = voc_eval(detpath, annopath, listed, "dog")[2]
    truth = sample.truth.subset(images=range(20))
    assert ap == vocEval.evaluate(truth, sample.found.select(sample.found.image < 20))["dog"].ap_area


def test_an_annopath_that_lost_its_folder(sample):
    detpath, _, listed = voc_paths(sample.voc, sample.results)
    with pytest.raises(InputError, match=r"os\.path\.join"):
        voc_eval(detpath, "{:s}.xml", listed, "dog")


def test_voc_ap():
    assert voc_ap([], []) == voc_ap([], [], True) == 0
    assert voc_ap(np.array([0.25, 0.25, 0.5]), np.array([1, 0.5, 2 / 3])) == pytest.approx(0.25 + 0.25 * 2 / 3)
    assert voc_ap([0.3], [1], True) == pytest.approx(4 / 11)
    with pytest.raises(InputError, match="never fall"):
        voc_ap([1, 0.5], [0.5, 1])


def test_parse_rec(tmp_path):
    full = xml_object("dog", (1, 2, 30, 45.7), "<pose>Left</pose><truncated>1</truncated><difficult>1</difficult>")
    path = write(tmp_path / "a.xml", f"<annotation>{full}{xml_object('猫', (9, 2, 3, 4))}</annotation>")
    with pytest.warns(vocEval.DataWarning, match="wrong way round"):
        first, second = parse_rec(path)
    assert first == {"name": "dog", "pose": "Left", "truncated": 1, "difficult": 1, "bbox": [1, 2, 30, 45.7]}
    assert second == {"name": "猫", "pose": "Unspecified", "truncated": 0, "difficult": 0, "bbox": [3, 2, 9, 4]}
    assert type(first["bbox"][0]) is int
    with pytest.raises(InputError, match=r"b\.xml"):
        parse_rec(tmp_path / "b.xml")
