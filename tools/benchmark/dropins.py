"""The drop-ins beside their originals, and `reconcile`."""

import contextlib
import io
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import vocEval
from tests import writers
from tests.dropin import originals
from tools.benchmark.inputs import Inputs, Shape, Tables, generate
from tools.benchmark.timing import HEADER, VOCEVAL, Row, Rows, check, faster, process, race, time_row, within

_SHAPES = {
    "50 images, 5 classes, 500 detections": Shape(50, 5, 150, 500),
    "1,000 images, 40 classes, 100,000 detections": Shape(1000, 40, 7500, 100_000),
}


def dropins(inputs: Inputs) -> Rows:
    """Each drop-in gets the same generated arguments as its original, and must give the same mAP.

    mmdetection runs in one process, without its pool. `utils_map.py` is not a package, so `get_map` stands
    beside loading and scoring the same folder, and `get_coco_map` beside the pycocotools call that its original
    ends in, which reads no file. `reconcile` scores as eleven tools would, and then takes the steps to one.
    """
    yield HEADER
    for size, shape in _SHAPES.items():
        truth, found = generate(shape)
        tables = truth, originals.untied(found)
        folder = inputs.written(f"map_out_{shape.images}", partial(_write_map_folder, tables))
        yield partial(_eval_detection_voc, size, tables)
        yield partial(_eval_map, size, tables)
        yield partial(_get_map, size, folder)
        yield partial(_plots, size, folder)
        yield partial(_get_coco_map, size, tables, folder)
    for name in ("ncnn", "rounded-495k"):
        yield partial(_reconcile, inputs, name)


def _write_map_folder(tables: Tables, folder: Path) -> None:
    writers.text_truth(folder / "ground-truth", tables[0])
    writers.image_files(folder / "detection-results", *tables)
    for image_id in tables[0].image_ids:
        (folder / "detection-results" / f"{image_id}.txt").touch()


def _quiet(function: Callable[..., Any], *arguments: object) -> Callable[[], Any]:
    def run() -> Any:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return function(*arguments)

    return run


def _eval_detection_voc(size: str, tables: Tables) -> Row:
    arguments = originals.chainercv_arguments(*tables)
    work = {"vocEval": vocEval.eval_detection_voc, "ChainerCV": originals.chainercv_eval()}
    times = race({name: _quiet(function, *arguments) for name, function in work.items()}, 3)
    check(times["vocEval"].answer["map"], times["ChainerCV"].answer["map"])
    return faster(f"`eval_detection_voc`, {size}", times, 2)


def _eval_map(size: str, tables: Tables) -> Row:
    arguments = originals.mmdet_arguments(*tables)
    times = race({"vocEval": _quiet(vocEval.eval_map, *arguments)})
    times |= race({"mmdetection": _quiet(originals.mmdet_eval(), *arguments)}, 1, warm_up=False)
    check(times["vocEval"].answer[0], times["mmdetection"].answer[0], 1e-4)
    return faster(f"`eval_map`, {size}", times, 2)


def _get_map(size: str, folder: Path) -> Row:
    def load_and_score() -> float:
        return vocEval.evaluate(*vocEval.load(folder / "ground-truth", folder / "detection-results")).map_area

    times = race({"vocEval": _quiet(vocEval.get_map, 0.5, False, 0.5, folder), "load and evaluate": load_and_score}, 3)
    check(times["vocEval"].answer, times["load and evaluate"].answer)
    return within(f"`get_map`, {size}", times)


def _get_coco_map(size: str, tables: Tables, folder: Path) -> Row:
    original = partial(originals.pycocotools_stats, *tables, lambda table: table.box, area_offset=-10)
    times = race({"vocEval": _quiet(vocEval.get_coco_map, tables[0].class_names, folder)}, 3)
    times |= race({"pycocotools": original}, 1, warm_up=False)
    for ours, theirs in zip(times["vocEval"].answer, times["pycocotools"].answer[0], strict=True):
        check(ours, theirs)
    return faster(f"`get_coco_map`, {size}", times, 2)


def _plots(size: str, folder: Path) -> Row:
    times = race({"vocEval": _quiet(vocEval.get_map, 0.5, True, 0.5, folder)}, 1, warm_up=False)
    return time_row(f"`get_map` with its plots, {size}", times["vocEval"].seconds)


def _reconcile(inputs: Inputs, name: str) -> Row:
    files = inputs.voc, inputs.results(name)
    work = {
        "vocEval": process(*VOCEVAL, "reconcile", *files, "--to", "coco"),
        "`eval --protocol coco`": process(*VOCEVAL, "eval", *files, "--protocol", "coco"),
    }
    times = race(work, 3)
    ours, theirs = (one.answer for one in times.values())
    check(float(ours.split()[-1]), float(theirs.rpartition("mAP = ")[2].split()[0]))
    return within(f"`voceval reconcile --to coco`, `{name}`", times)
