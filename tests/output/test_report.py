"""The report, in a real browser."""

import base64
import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image

import vocEval
from tests import writers
from tests.conftest import FIXTURES
from tests.reference import Detection, Object
from tests.scenes import FAR, B, scene, seeded
from vocEval.cli import main

INPUTS = [FIXTURES / "VOCdevkit", FIXTURES / "results" / "hasty", FIXTURES / "results" / "steady"]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome", "chrome", "msedge"])), None
    )
    if path is None:
        pytest.skip("no Chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request() or request.url.startswith("data:") or trouble.append(request.url)
        ),
    )

    def go(path, width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield go
    page.close()
    assert trouble == []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    assert main(["report", *map(str, INPUTS), "--out", str(path)]) == 0
    return path


def column(page, field):
    selector = "th" if field == "name" else f"[data-field={field}]"
    return page.locator(f"article:visible .classes tbody {selector}").all_inner_texts()


def test_the_numbers_equal_the_json(report, visit, cli):
    page, compared = visit(report), cli.json("compare", *INPUTS)
    for number, model in enumerate(compared["models"]):
        page.click(f"[data-show='{number}']")
        shown, analysis = page.locator("article:visible"), cli.json("analyze", INPUTS[0], INPUTS[number + 1])
        assert shown.locator(".headline b").inner_text() == f"{model['map']:.4f}"
        assert "{:.4f} to {:.4f}".format(*model["interval"]) in shown.locator("[data-field=interval]").inner_text()
        assert column(page, "ap") == [f"{one['ap']:.4f}" for one in model["classes"].values()]
        for name, kind in analysis["errors"].items():
            cells = shown.locator(f"[data-error={name}] [data-field]").all_inner_texts()
            assert cells == [f"{kind['gain']:+.4f}", f"{kind['count']:,}"]
        for by in ("iou", "size"):
            cells = shown.locator(f"[data-by={by}] [data-field]").all_inner_texts()
            assert cells == [f"{one['map']:.4f}" for one in analysis[f"by_{by}"].values()]
        cells = shown.locator(".matrix tbody td").all_inner_texts()
        assert [int(cell or 0) for cell in cells] == np.ravel(analysis["confusion"]["matrix"]).tolist()
    assert page.inner_text("[data-field=difference]") == f"{compared['differences'][0]['difference']:+.4f}"


def test_the_slider_is_exact_and_works_from_the_keyboard(report, visit, cli):
    page, seen = visit(report), set()
    for key in ["Shift", "ArrowRight", "PageUp", "Home", "End"]:
        page.locator("article:visible input[type=range]").press(key)
        threshold = page.inner_text("article:visible output")
        right = cli.json("analyze", *INPUTS[:2], "--threshold", threshold)["at_threshold"]
        for field in ("tp", "fp", "fn"):
            assert column(page, field) == [str(one[field]) for one in right["classes"].values()]
        assert page.inner_text("article:visible .totals [data-field=f1]") == f"{right['overall']['f1']:.4f}"
        seen.add(threshold)
    assert len(seen) == 5


def test_sorting_and_choosing_a_class(report, visit):
    page = visit(report)
    header = page.locator("article:visible .classes thead button", has_text="AP")
    header.click()
    assert column(page, "ap") == sorted(column(page, "ap"), reverse=True)
    header.press("Enter")
    assert column(page, "ap") == sorted(column(page, "ap"))
    figure = page.locator("article:visible .classes figure")
    before = figure.locator("polyline").get_attribute("points")
    page.locator("article:visible .classes tbody button", has_text="tent").press("Enter")
    assert (figure.locator("b").inner_text(), figure.locator("polyline").get_attribute("points") != before) == (
        "tent",
        True,
    )

    figure.locator("svg").hover()
    readout = figure.locator(".readout").inner_text()
    score, precision, recall = map(float, re.fullmatch(r"score (.+) · Precision (.+) · Recall (.+)", readout).groups())
    truth = vocEval.load_ground_truth(INPUTS[0])
    right = vocEval.analyze(vocEval.evaluate(truth, vocEval.load_detections(INPUTS[1], truth))).thresholds.at(
        score, "tent"
    )
    assert (precision, recall) == (round(right.precision, 4), round(right.recall, 4))
    figure.locator("svg").press("Home")
    assert figure.locator(".readout").inner_text() != readout


def test_the_gallery_filters(report, visit):
    page = visit(report)
    gallery = page.locator("article:visible .gallery")

    def shown(attribute):
        return {tile.get_attribute(f"data-{attribute}") for tile in gallery.locator("figure").all()}

    assert len(shown("kind")) > 1
    gallery.locator("[name=kind]").select_option("missed")
    assert shown("kind") == {"missed"}
    page.locator("article:visible .kinds button[data-kind=wrong_class]").click()
    gallery.locator("[name=class]").select_option(label="ball")
    assert (shown("kind"), shown("class")) == ({"wrong_class"}, {"0"})
    assert gallery.locator("image").count() == gallery.locator("figure").count()
    first = page.inner_text("#disagreements .tiles")
    page.select_option("#disagreements select", "1")
    assert page.inner_text("#disagreements .tiles") != first
    assert page.locator("#comparison polyline").count() == 2


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_names_stay_text_and_a_phone_does_not_scroll_sideways(lang, visit, tmp_path):
    name = "</script><b>&amp;{{ 1 }}<!--"
    case = scene(
        [B, Object(1, 1, B)], [B, Detection(1, 0, B, 0.9), FAR], ids=[name + "x" * 90, name], names=[name, "猫"]
    )
    vocEval.write_report({name: case.evaluate(), "b": case.evaluate()}, tmp_path / "r.html", lang=lang)
    page = visit(tmp_path / "r.html", width=375)
    assert column(page, "name") == [name, "猫"]
    assert name in page.inner_text("article:visible .tiles figcaption")
    assert page.locator("article:visible .tiles .blank").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert ("查准率" in page.inner_text("body")) == (lang == "zh")


def test_a_thousand_classes(visit, tmp_path):
    vocEval.write_report(seeded(images=3000, names=range(1000)).evaluate(), tmp_path / "r.html", replicates=20)
    assert (tmp_path / "r.html").stat().st_size < 5e6
    assert len(column(visit(tmp_path / "r.html"), "tp")) == 1000


def test_printing_shows_every_result_set(report, visit):
    page = visit(report)
    page.emulate_media(media="print")
    assert page.locator("article:visible").count() == 2


def test_no_path_and_no_metadata_leave_the_machine(on_disk, tmp_path, cli):
    saved = on_disk(scene([(10, 10, 1, 1)], [FAR]))
    listing = writers.write(tmp_path / "my lists" / "twice.txt", "000001\n000001\n")
    exif = Image.Exif()
    exif[0x010F] = "secret camera"
    Image.new("RGB", (2048, 1536)).save(
        listing.parent / "000001.jpg", exif=exif, comment=b"secret note", icc_profile=b"secret"
    )
    args = [
        "report",
        saved.voc,
        saved.results,
        "--split",
        listing,
        "--images",
        listing.parent,
        "--out",
        tmp_path / "r.html",
    ]
    assert str(tmp_path) in cli(*args).err
    page = (tmp_path / "r.html").read_text("utf-8")
    assert ("twice.txt" in page, "000001.xml" in page, tmp_path.name in page, "my lists" in page) == (
        True,
        True,
        False,
        False,
    )
    photo = base64.b64decode(re.search(r"data:image/jpeg;base64,([^\"]+)", page)[1])
    assert (Image.open(io.BytesIO(photo)).size, b"secret" in photo) == ((288, 216), False)
    cli(*args, "--no-images")
    assert "data:image" not in (tmp_path / "r.html").read_text("utf-8")


def test_paths_as_names_are_cut(tmp_path):
    result = scene([B], [FAR], ids=["/home/o'secret/12:30/a.jpg"]).evaluate()
    vocEval.write_report({"/secret/a/run": result, "C:\\secret\\b\\run": result}, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert ("secret" in page, "b/run" in page, "a.jpg" in page) == (False, True, True)


def test_the_report_never_replaces_a_result_file(sample, cli):
    assert ".html" in cli.error(
        "report", sample.voc, sample.results, "--out", sample.results / "comp4_det_test_dog.txt"
    )
