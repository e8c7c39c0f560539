import numpy as np
import pytest

import vocEval
from tests import writers
from tests.scenes import seeded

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
