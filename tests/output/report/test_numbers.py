"""The page counts for itself. Its numbers must be those of the analyses, at any threshold."""

import numpy as np
import pytest

import vocEval
from tests.output.report.pages import INPUTS, fixture_result, write
from tests.scenes import FAR, B, scene, seeded
from vocEval.output.report import boxes

# Some of these tests have too few images for an interval.
pytestmark = pytest.mark.filterwarnings("ignore:With under 100 replicates:vocEval.DataWarning")


def counts(point):
    return [point.tp, point.fp, point.fn]


def assert_counts_equal(page, result):
    """The totals, the class table and the confusion matrix are those of `analyze` at the threshold shown."""
    threshold = float(page.threshold())
    answers = vocEval.analyze(result, threshold)
    assert page.totals() == counts(answers.thresholds.at(threshold))
    points = [answers.thresholds.at(threshold, name) for name in result.class_names]
    for field in ("tp", "fp", "fn"):
        assert page.column(field) == [f"{getattr(point, field):,}" for point in points]
    assert [int(cell or 0) for cell in page.texts(".matrix tbody td")] == answers.confusion.matrix.ravel().tolist()


def test_the_scores_equal_the_json(report, visit, cli):
    page, compared = visit(report), cli.json("compare", *INPUTS)
    for number, model in enumerate(compared["models"]):
        page.click(f"[data-tab='{number}']")
        assert page.texts(".headline b:visible") == [f"{model['map']:.4f}"]
        assert "{:.4f} to {:.4f}".format(*model["interval"]) in page.inner_text("[data-field=interval]:visible")
        assert page.column("ap") == [f"{one['ap']:.4f}" for one in model["classes"].values()]
        for size in cli.json("analyze", INPUTS[0], INPUTS[number + 1])["by_size"].values():
            assert f"{size['map']:.4f}" in page.inner_text("#by-size")


@pytest.mark.parametrize(
    "settings",
    [{}, {"protocol": "coco"}, {"protocol": "ultralytics"}, {"iou": [0.75, 0.9]}, {"use_difficult": True}],
    ids=str,
)
def test_typed_thresholds_count_as_analyze_does(settings, visit, tmp_path):
    result = fixture_result(**settings)
    page = visit(write(result, tmp_path, images=False))
    assert page.inner_text(".headline b") == f"{result.map:.4f}"
    method = result.method[result.method.index("protocol") :]
    assert page.inner_text("[data-field=interval] + p").endswith(method.replace(", ", " · "))
    assert page.texts(".facts.many dd") == [f"{value:.4f}" for value in result.metrics.values()]
    assert_counts_equal(page, result)
    for threshold in (0, 0.25, result.detections.score[5], 2):
        page.enter("#thresholds [name=threshold]", threshold)
        assert float(page.threshold()) == threshold
        assert_counts_equal(page, result)
        assert page.count() == sum(page.totals()[1:])


@pytest.mark.parametrize(
    "change",
    [np.float32, np.float64, lambda score: score.round(1), lambda score: 1e6 * (score - 0.5), lambda score: score**40],
    ids=["float32", "float64", "tied", "logits", "tiny"],
)
def test_every_threshold_that_is_shown_reproduces_its_counts(change, visit, tmp_path):
    case = seeded(digits=17)
    detections = case.found()
    result = vocEval.evaluate(
        case.truth(), vocEval.Detections(detections.image, detections.label, detections.box, change(detections.score))
    )
    page, curves = visit(write(result, tmp_path), "#class=dog"), vocEval.analyze(result).thresholds
    slide_through = """(slider) => Array.from({ length: Number(slider.max) + 1 }, (_, stop) => {
      slider.value = stop;
      slider.dispatchEvent(new Event("input"));
      const totals = [...document.querySelectorAll(".totals dd")].slice(0, 3).map((cell) => Number(cell.textContent));
      return [slider.valueAsNumber - stop, document.querySelector("#thresholds [name=threshold]").value, totals];
    })"""
    reached = set()
    for drift, threshold, totals in page.eval_on_selector("#thresholds [type=range]", slide_through):
        assert (drift, totals) == (0, counts(curves.at(float(threshold), "dog")))
        reached.add(totals[0])
    assert reached >= set(curves.curve("dog").tp.tolist()) - {0}


@pytest.mark.parametrize("name", ["", "tent"])
def test_a_threshold_is_found_from_what_is_wanted(name, report, visit):
    page, curves = visit(report), vocEval.analyze(fixture_result()).thresholds
    page.choose("class", name, "#thresholds")
    assert ("pooled" in page.inner_text("#thresholds .subject")) == (name == "")
    page.enter("[name=precision]", 0.75)
    assert page.totals() == counts(curves.for_precision(0.75, name or None))
    page.enter("[name=recall]", "０．４")
    assert page.totals() == counts(curves.for_recall(0.4, name or None))
    page.click("[name=best]")
    assert page.totals() == counts(curves.best_f1(name or None))
    assert page.totals() == counts(curves.at(float(page.threshold()), name or None))

    before = page.totals()
    page.enter("[name=recall]", 1)
    assert f"the most is {curves.curve(name or None).recall[-1]:.4f}" in page.inner_text("#thresholds form output")
    page.enter("#thresholds [name=threshold]", "high")
    assert "not a number" in page.inner_text("#thresholds .threshold output")
    assert page.totals() == before


def test_a_point_of_the_curve_can_be_read_and_chosen(report, visit):
    page = visit(report, "#class=tent")
    chart = page.locator("#thresholds .chart > svg")
    chart.press("PageUp")
    _, _, _, _, threshold, _, _, precision, _, _, recall = page.inner_text("#thresholds .readout").split()
    right = vocEval.analyze(fixture_result()).thresholds.at(float(threshold), "tent")
    assert (precision, recall) == (f"{right.precision:.4f}", f"{right.recall:.4f}")
    chart.press("Enter")
    assert (page.threshold(), page.totals()) == (threshold, counts(right))
    assert chart.evaluate("(picture) => picture === document.activeElement")


def test_the_class_table_sorts(report, visit):
    page = visit(report)
    page.click("[data-sort=ap] a")
    assert page.column("ap") == sorted(page.column("ap"), reverse=True)
    page.keyboard.press("Enter")
    assert page.column("ap") == sorted(page.column("ap"))


def test_a_report_that_is_cut_says_so_and_stays_exact(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(boxes, "_SHARED_ROOM", 6000)
    result = seeded(images=900).evaluate()
    page = visit(write(result, tmp_path, threshold=0.8))
    assert_counts_equal(page, result)
    page.enter("#thresholds [name=threshold]", 0.01)
    assert float(page.threshold()) > 0.01
    assert f"{len(result.detections):,} detections" in page.inner_text("#thresholds .threshold output")
    assert "Lists and pictures end there" in page.inner_text("#mistakes .note")
    assert_counts_equal(page, result)


def test_a_starting_threshold_that_does_not_fit_is_raised_and_says_so(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(boxes, "_SHARED_ROOM", 6000)
    result = seeded(images=900).evaluate()
    page = visit(write(result, tmp_path, threshold=0))
    assert f"end at score {page.threshold()};" in page.inner_text("#mistakes .threshold output")
    assert_counts_equal(page, result)


@pytest.mark.parametrize(("objects", "detections"), [([], []), ([B], []), ([], [FAR]), ([B], [B])])
def test_next_to_nothing(objects, detections, visit, tmp_path):
    result = scene(objects, detections).evaluate()
    page = visit(write({"a": result, "b": result}, tmp_path), "#image=000001")
    assert_counts_equal(page, result)
    assert page.locator("#viewer li").count() == len(objects) + int(objects == detections == [B])
    assert "NaN" not in page.inner_text("body")


@pytest.mark.filterwarnings("ignore:Results for a class that the ground truth lacks:vocEval.DataWarning")
def test_real_results(data, visit, tmp_path):
    truth = vocEval.load_ground_truth(data / "VOCdevkit")
    names = ["ssd-pickle", "yolov2-epoch150", "rounded-495k"]
    results = {
        name: vocEval.evaluate(truth, vocEval.load_detections(data / "detections" / name, truth)) for name in names
    }
    path = write(results, tmp_path)
    assert path.stat().st_size < 8e6
    page = visit(path, "#class=pottedplant")
    page.enter("[name=precision]", 0.9)
    right = vocEval.analyze(results["ssd-pickle"]).thresholds
    assert page.totals() == counts(right.for_precision(0.9, "pottedplant"))
    assert page.totals() == counts(right.at(float(page.threshold()), "pottedplant"))
    for name in names:
        assert_counts_equal(visit(path, f"#detector={name}&threshold=0.01"), results[name])
    assert (
        visit(path, "#detector=yolov2-epoch150&class=bottle&kind=missed").count()
        == (
            vocEval.analyze(results["yolov2-epoch150"])
            .errors.kinds["missed"]
            .class_errors[truth.class_names.index("bottle")]
        )
    )
