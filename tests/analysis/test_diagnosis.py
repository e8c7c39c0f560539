import numpy as np
import pytest

import vocEval
from tests import writers
from tests.scenes import seeded
from vocEval.output.words import Words

SIZE = np.array([512, 384] * 2)

MISTAKES = {
    "x y w h": lambda box: np.hstack([box[:, :2], box[:, 2:] - box[:, :2]]),
    "centres": lambda box: np.hstack([(box[:, :2] + box[:, 2:]) / 2, box[:, 2:] - box[:, :2]]),
    "are corners, but were read": lambda box: np.hstack([box[:, :2], box[:, 2:] + box[:, :2]]),
    "swapped": lambda box: box[:, [1, 0, 3, 2]],
    "input size, about 640 x 640": lambda box: box / SIZE * 640,
    "640 with letterbox": lambda box: box * 1.25 + (0, 80, 0, 80),
    "scaled": lambda box: box / 3,
}


def warnings_of(sample, cli):
    writers.class_files(sample.results, sample.truth, sample.found)
    got = cli.json("eval", sample.voc, sample.results)
    assert got["map_area"] == vocEval.evaluate(sample.truth, sample.found).map_area
    return " ".join(got["warnings"])


@pytest.mark.parametrize("cause", MISTAKES)
def test_boxes(cause, sample, cli):
    sample.found.box = MISTAKES[cause](sample.found.box)
    assert cause in warnings_of(sample, cli)


@pytest.mark.parametrize(
    ("order", "cause"), [([1, 2, 0], "one too high"), ([2, 0, 1], "one too low"), ([1, 0, 2], "another order")]
)
def test_class_ids(order, cause, sample, cli):
    sample.found.label = np.array(order)[sample.found.label]
    assert cause in warnings_of(sample, cli)
    with pytest.warns(vocEval.DataWarning, match=cause):
        vocEval.evaluate(sample.truth, vocEval.load_detections(sample.results, sample.truth))


@pytest.mark.parametrize("seed", range(8))
def test_a_merely_bad_detector_raises_no_alarm(seed):
    case = seeded(seed, images=60)
    found = case.found()
    found.box += np.random.default_rng(seed).normal(0, 14, found.box.shape)
    result = vocEval.evaluate(case.truth(), found)
    assert (0.02 < result.map < 0.4, vocEval.diagnose(result)) == (True, ())


def test_near_zero_for_no_known_reason(sample, cli):
    sample.found.image = sample.found.image[::-1].copy()
    assert "near zero" in warnings_of(sample, cli)


def test_a_display_threshold(sample, cli):
    assert "display threshold" in warnings_of(
        sample._replace(found=sample.found.select(sample.found.score >= 0.25)), cli
    )


def test_detections_on_a_fifth_of_a_folder(sample, cli):
    writers.class_files(sample.results, sample.truth, sample.found.select(sample.found.image < 6))
    assert "Pass --split with" in cli("eval", sample.voc / "Annotations", sample.results).err
    writers.write(sample.voc / "ImageSets/Main/val.txt", "\n".join(sample.scene.ids[:6]))
    assert "pass --split val" in cli("eval", sample.voc / "Annotations", sample.results).err
    assert cli("eval", sample.voc / "Annotations", sample.results, "--split", "val").err == ""


def test_every_cause_has_its_chinese(sample):
    sample.found.box = MISTAKES["640 with letterbox"](sample.found.box)
    (note,) = vocEval.diagnose(vocEval.evaluate(sample.truth, sample.found))
    assert (note.code, note.parameters["cause"].code) == ("likely_cause", "cause_letterbox")
    assert "约 640，带 letterbox" in Words("zh").message(note)


@pytest.mark.parametrize(
    ("written", "cause"),
    [(np.negative, "opposite sense"), (np.degrees, "are degrees, but"), (np.radians, "are radians, but")],
)
def test_angles(written, cause):
    dice = np.random.default_rng(0)
    box = np.column_stack([dice.uniform(0, 900, (60, 2)), np.full((60, 2), (90, 12)), dice.uniform(0.3, 1.3, 60)])
    image, label = np.arange(60) % 6, np.zeros(60, int)
    truth = vocEval.GroundTruth(range(6), ["ship"], image, label, box)
    found = vocEval.Detections(image, label, np.column_stack([box[:, :4], written(box[:, 4])]), dice.uniform(0, 1, 60))
    (note,) = vocEval.diagnose(vocEval.evaluate(truth, found))
    assert cause in note


@pytest.mark.parametrize("kept", [0.1, 0.5, 0.9])
def test_a_run_that_was_cut_short(kept, on_disk, cli):
    saved = on_disk(seeded(images=100))
    assert "cut short" in warnings_of(saved._replace(found=saved.found.select(saved.found.image < 100 * kept)), cli)


def test_a_run_in_another_order_that_was_cut_short(on_disk, cli):
    saved = on_disk(seeded(images=200))
    parts = [saved.found.with_boxes(saved.found.box + shift) for shift in range(6)]
    found = vocEval.Detections.concatenate(parts)
    assert "cut short" in warnings_of(saved._replace(found=found.select(found.image % 10 > 0)), cli)


def test_a_detector_that_misses_whole_images_raises_no_alarm(on_disk, cli):
    saved = on_disk(seeded(images=200))
    missed = np.random.default_rng(0).random(200) < 0.2
    assert warnings_of(saved._replace(found=saved.found.select(~missed[saved.found.image])), cli) == ""


@pytest.mark.parametrize("classes", [[0, 1, 2], [1]])
def test_results_that_were_appended_twice(classes, sample, cli):
    again = sample.found.select(np.isin(sample.found.label, classes))
    found = vocEval.Detections.concatenate([sample.found, again])
    assert "repeat another exactly" in warnings_of(sample._replace(found=found), cli)


def test_a_last_line_that_is_cut_off(sample, cli):
    path = sample.results / "comp4_det_test_dog.txt"
    whole = "".join(f"000001 0.{n} 1.000 1.000 {n}0.000 90.000\n" for n in range(1, 6))
    for text, warnings in ((whole, 0), (whole[:-1], 0), (whole[:-3], 1), (whole[:-6], 1)):
        writers.write(path, text)
        assert sum("cut off" in one for one in cli.json("eval", sample.voc, sample.results)["warnings"]) == warnings
