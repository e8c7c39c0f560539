"""The report: its size, the time and memory that it takes to write, and how soon the page answers a click."""

import shutil
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import vocEval
from tools.benchmark.inputs import Inputs, Shape, generate
from tools.benchmark.timing import (
    HEADER,
    VOCEVAL,
    Row,
    Rows,
    check,
    duration,
    memory_row,
    process,
    race,
    time_row,
    with_memory,
    within,
)

DETECTORS = ("yolov2-epoch150", "ncnn", "rounded-495k")

# What is clicked, in this order.
_CLICKS = {
    "another detector": "[data-tab]:not([aria-current=true])",
    "the next page": "#mistakes .next",
    "a tile": "#mistakes .tile",
    "the next image": "#viewer nav .next",
    "Close": "#viewer .close",
    "a cell of the matrix": ".matrix a",
    "a class": "#classes tbody tr:last-child a",
    "Best F1": "[name=best]",
    "a column's title": "[data-sort=fp] a",
    "a kind of error": "#by-errors a",
}

# Reading a height makes the browser lay the page out, so that is part of the time.
_TIME_CLICK = """(selector) => {
  const [element, start] = [document.querySelector(selector), performance.now()];
  element.click();
  document.body.offsetHeight;
  return (performance.now() - start) / 1000;
}"""


def report(inputs: Inputs) -> Rows:
    """A click is timed in Chromium until the page is laid out again. Ten kinds of click are each made on three
    fresh pages, and the row has the kind with the slowest median. Only 18 of VOC2007's photographs are at hand; crops
    of the rest would add at most 3 MB. The generated sets have no photographs, and the twenty use 100 resamplings.
    """
    inputs.work.mkdir(parents=True, exist_ok=True)
    yield HEADER
    yield partial(_voc, inputs)
    yield partial(_twenty_sets, inputs)
    yield partial(_many_classes, inputs)


def _voc(inputs: Inputs) -> list[Row]:
    path = inputs.work / "voc-report.html"
    paths = [inputs.voc, *map(inputs.results, DETECTORS)]
    work = {
        "vocEval": process(*VOCEVAL, "report", *paths, "--out", path),
        "`compare`": process(*VOCEVAL, "compare", *paths),
    }
    times = race(work, 1, warm_up=False)
    for name in DETECTORS:
        check(f'"map">{inputs.expected[name]["map_11point"]:.4f}</b>' in path.read_text("utf-8"), True)
    return [
        within("`report`: VOC2007, three detectors, 650,000 detections", times),
        _size_row("its size", path, 8),
        *_click_rows(path, 0.1),
    ]


def _twenty_sets(inputs: Inputs) -> list[Row]:
    truth, found = generate(Shape(images=2000, classes=1000, objects=10_000, detections=60_000))
    random = np.random.default_rng(0)
    results = {}
    for number in range(20):
        moved = found.with_boxes(found.box + random.normal(0, 1 + number / 4, found.box.shape))
        results[f"run {number}"] = vocEval.evaluate(truth, moved)
    path, start = inputs.work / "twenty-report.html", time.perf_counter()
    vocEval.write_report(results, path, replicates=100)
    written = time_row("`write_report`: 20 sets of 1,000 classes and 60,000 detections", time.perf_counter() - start)
    return [written, _size_row("its size", path, 15), *_click_rows(path, None)]


def _many_classes(inputs: Inputs) -> Row:
    start = time.perf_counter()
    _, memory = with_memory(sys.executable, "-m", __name__, inputs.work / "classes-report.html")()
    return memory_row("`write_report`: 20,000 classes, 1,000 resamplings", time.perf_counter() - start, memory, 1)


def _size_row(work: str, path: Path, target: float) -> Row:
    megabytes = path.stat().st_size / 1e6
    return [work, f"{megabytes:.1f} MB", "", "", f"{target:g} MB", "yes" if megabytes < target else "**no**"]


def _click_rows(path: Path, target: float | None) -> list[Row]:
    opening, clicks = [], {name: list[float]() for name in _CLICKS}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(3):
            page = browser.new_page()
            page.goto(path.resolve().as_uri())
            page.wait_for_selector("#mistakes .tile")
            opening.append(page.evaluate("performance.now()") / 1000)
            for name, selector in _CLICKS.items():
                page.wait_for_timeout(50)
                clicks[name].append(page.evaluate(_TIME_CLICK, selector))
            page.close()
    medians = {name: statistics.median(seconds) for name, seconds in clicks.items()}
    slowest = max(medians, key=lambda name: medians[name])
    click = time_row(f"its slowest click, on {slowest}", medians[slowest], target)
    click[2] = f"the median click {duration(statistics.median(medians.values()))}"
    return [time_row("opening it", statistics.median(opening)), click]


if __name__ == "__main__":
    tables = generate(Shape(images=5000, classes=20_000, objects=60_000, detections=200_000))
    vocEval.write_report(vocEval.evaluate(*tables), sys.argv[1])
