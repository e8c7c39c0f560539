"""Long names and many classes, on a phone and on paper, in both languages."""

import re
import shutil
import subprocess
from importlib.resources import files

import numpy as np
import pytest

import vocEval
from tests.output.report.pages import INPUTS, write
from tests.scenes import seeded
from vocEval.output.words import catalogue

CLASSES = [f"industrial_component_surface_defect_of_the_kind_{number:03d}" for number in range(200)]
DETECTORS = [f"yolov8x_imgsz1280_mosaic_finetuned_on_everything_seed_{number}" for number in range(3)]

# Pairs of texts that are drawn over each other, and texts that are cut short, within some element.
FAULTS_OF_LAYOUT = """(root) => {
  const pieces = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const range = document.createRange();
    range.selectNodeContents(walker.currentNode);
    const text = walker.currentNode.data.trim();
    const parent = walker.currentNode.parentElement;
    if (text) for (const box of range.getClientRects()) pieces.push({ text, box, parent });
  }
  const shared = (a, b, low, high) => Math.min(a.box[high], b.box[high]) - Math.max(a.box[low], b.box[low]);
  const isCut = ({ parent }) => getComputedStyle(parent).textOverflow === "ellipsis";
  const faults = pieces.filter(isCut).map(({ text }) => text);
  pieces.forEach((a, index) => {
    for (const b of pieces.slice(index + 1, index + 80)) {
      if (a.parent.closest(".scroll") !== b.parent.closest(".scroll")) continue;
      if (shared(a, b, "left", "right") > 2 && shared(a, b, "top", "bottom") > 6) faults.push([a.text, b.text]);
    }
  });
  return faults;
}"""


@pytest.fixture(scope="module", params=["en", "zh"])
def long_names(request, tmp_path_factory):
    case = seeded(images=400, names=CLASSES)
    case = case._replace(ids=[f"factory_line_seven_camera_north_2024-03-01T120000_{name}" for name in case.ids])
    truth, detections = case.truth(), case.found()
    results = {
        name: vocEval.evaluate(truth, detections.select(np.arange(len(detections)) % 7 != number))
        for number, name in enumerate(DETECTORS)
    }
    slices = {"the_camera_that_took_the_picture_at_the_line": [CLASSES[n % 3] + "_camera" for n in range(400)]}
    groups = {CLASSES[0] + "_and_the_like": CLASSES[:50]}
    return write(results, tmp_path_factory.mktemp("long"), lang=request.param, slices=slices, groups=groups)


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_overprints_or_is_cut_short(width, long_names, visit):
    page = visit(long_names, f"#class={CLASSES[199]}", width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("body").evaluate(FAULTS_OF_LAYOUT) == []
    assert page.column("name") == CLASSES
    assert page.locator("#mistakes [data-state=class] option").count() == 201
    assert CLASSES[199] in page.inner_text(".matrix tbody")
    for card in page.locator("main .card:visible").all():
        assert any(name in card.inner_text() for name in DETECTORS)

    page.choose("class", "")
    page.locator(".tile").first.click()
    assert page.locator("#viewer").evaluate(FAULTS_OF_LAYOUT) == []
    assert page.locator("#viewer").evaluate("(dialog) => dialog.scrollWidth <= dialog.clientWidth")


def test_paper_has_every_class_and_detector_inside_its_margins(long_names, visit, tmp_path):
    if shutil.which("pdftotext") is None:
        pytest.skip("no pdftotext on the PATH")
    page = visit(long_names)
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    command = ["pdftotext", "-raw", "-enc", "UTF-8", tmp_path / "report.pdf", "-"]
    printed = "".join(subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout.split())
    # Each class is in the class table and in the comparison, unless it has no objects.
    assert min(printed.count(name) for name in CLASSES) >= 1
    for number, name in enumerate(DETECTORS):
        assert name + "mAP" + page.text_content(f"[data-detector='{number}'] .headline b") in printed
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})  # A4 without its margins
    assert page.evaluate("document.documentElement.scrollWidth") == 703
    assert page.locator("body").evaluate(FAULTS_OF_LAYOUT) == []


def test_a_class_gets_its_threshold_on_a_phone_in_a_few_keys(report, visit):
    page = visit(report, width=390)
    page.press(".contents a:text('Threshold')", "Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("te")
    for _ in range(3):
        page.keyboard.press("Tab")
    page.keyboard.type("0.75\n")
    assert page.inner_text("#thresholds .subject").startswith("tent")
    precision = page.locator(".totals [data-field=precision]")
    assert float(precision.inner_text()) >= 0.75
    assert 0 < precision.bounding_box()["y"] < 700


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_cause_of_a_low_score_comes_first(lang, visit, cli, on_disk, tmp_path):
    case = seeded(images=60)
    sizes = [
        one._replace(box=(*one.box[:2], one.box[2] - one.box[0], one.box[3] - one.box[1])) for one in case.detections
    ]
    saved = on_disk(case._replace(detections=sizes))
    assert "Likely cause" in cli("report", saved.voc, saved.results, "--lang", lang, "--out", tmp_path).err
    page = visit(tmp_path / "report.html", width=390)
    first = page.locator(".card").first
    assert first.get_attribute("class") == "card cause"
    assert bool(re.search(r"[a-z]{3,} [a-z]{3,} [a-z]{3,}", first.inner_text())) == (lang == "en")


def test_a_chinese_report_has_no_english_sentence(visit, cli, tmp_path):
    cli("report", *INPUTS, "--lang", "zh", "--out", tmp_path)
    page = visit(tmp_path / "report.html", "#image=000001")
    text = page.inner_text("main") + page.inner_text("#viewer") + page.inner_text("footer")
    assert re.findall(r"[A-Za-z]{2,} [a-z]{2,} [a-z]{2,}.*", text.replace("xmin ymin xmax ymax", "")) == []


def test_every_phrase_has_its_chinese_with_the_same_slots():
    package = files("vocEval.output.report")
    sources = [one for folder in (package, package / "static", package / "templates") for one in folder.iterdir()]
    text = "\n".join(source.read_text("utf-8") for source in sources if source.is_file())
    phrases = [phrase for _, phrase in re.findall(r"""(?:\bt\(|words\(|phrase = )\s*(["'])(.+?)\1[,)\n]""", text)]
    assert len(phrases) > 100
    for phrase in phrases:
        assert set(re.findall(r"\{\w+\}", catalogue("zh")[phrase])) == set(re.findall(r"\{\w+\}", phrase))


def test_names_stay_text(visit, tmp_path):
    name = "</script><b>&amp;{{ 1 }}'\"<!--#%=+  $&"
    case = seeded(names=[name, "猫", "__proto__"])
    case = case._replace(ids=[name + one for one in case.ids])
    results = {"b": case.evaluate(), name: case.evaluate()}
    page = visit(write(results, tmp_path, slices={name: [name, "x"] * 15}, groups={name: [name]}))
    page.click("[data-tab='1']")
    page.choose("class", name)
    page.locator(".tile").first.click()
    page.reload()
    assert page.ready().text_content("#mistakes .whose").startswith(name)
    assert page.text_content(".selection") == f"All mistakes · {name}"
    assert page.text_content("#viewer h2").startswith(name)


def test_the_first_screen_needs_no_script(report, browser):
    page = browser.new_page(java_script_enabled=False)
    page.goto(report.as_uri())
    assert page.locator(".headline b:visible").all_inner_texts() == ["0.5769", "0.7542"]
    assert "JavaScript" in page.inner_text(".waiting")
    page.close()
