"""How time and memory grow with the input."""

import json
import os
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import vocEval
from tests import writers
from tools.benchmark.inputs import Inputs, Shape, generate, literal_ap
from tools.benchmark.timing import HEADER, VOCEVAL, Rows, check, duration, faster, memory_row, race, with_memory, within

LARGE = Shape(500_000, 500, 3_500_000, 50_000_000, digits=5)
TENTH = Shape(50_000, 500, 350_000, 5_000_000, digits=5)
ONE_IMAGE = Shape(1, 1, 5000, 50_000, near=0.9)


def _untidy(folder: Path, truth: Any, found: Any) -> Path:
    """Per-class files with a header, CRLF, blank lines and mixed separators."""
    for path in writers.class_files(folder / "untidy", truth, found).iterdir():
        body = path.read_bytes().replace(b" ", b",\t ").replace(b"\n", b"\r\n\r\n")
        path.write_bytes(b"\xef\xbb\xbfimage score x1 y1 x2 y2\r\n" + body)
    return folder / "untidy"


def formats(inputs: Inputs) -> Rows:
    """`voceval eval` with one side in each format, on `yolov2-epoch150` and on ten times that."""
    yield ["format", "VOC2007", "memory", "ten times", "memory", "time grows", "memory grows"]
    sides = [("results", name, write) for name, write in (writers.RESULTS | {"voc, untidy": _untidy}).items()]
    sides += [("truth", name, write) for name, write in writers.TRUTHS.items()]
    tables = {times: inputs.repeated("yolov2-epoch150", times) for times in (1, 10)}

    def path_of(side: str, name: str, write: Any, times: int) -> Path:
        both = tables[times][: 1 if side == "truth" else 2]
        folder = inputs.written(f"{side}-{name}-{times}", lambda folder: write(folder, *both))
        return next(path for path in folder.iterdir() if path.name != ".complete")

    for side, name, write in sides:
        measured = []
        for times in tables:
            other = "yolo" if (side, name) == ("truth", "yolo") else "voc"
            truth = (
                path_of(side, name, write, times)
                if side == "truth"
                else path_of("truth", "voc", writers.TRUTHS["voc"], times)
            )
            found = (
                path_of(side, name, write, times)
                if side == "results"
                else path_of("results", other, writers.RESULTS[other], times)
            )
            command = with_memory(*VOCEVAL, "eval", truth, found, "--json", "--use-difficult")

            def run(command: Any = command, cold: bool = side == "truth") -> Any:
                if cold:
                    shutil.rmtree(os.environ["VOCEVAL_CACHE_DIR"], ignore_errors=True)
                return command()

            seconds, (printed, memory) = race({"": run}, 3)[""]
            check(json.loads(printed)["map_area"], vocEval.evaluate(*tables[times], use_difficult=True).map_area, 1e-6)
            measured.append((seconds, memory))
        cells = [cell for seconds, memory in measured for cell in (duration(seconds), f"{memory * 1e3:.0f} MB")]
        yield [f"{side}: {name}", *cells, *(f"{large / small:.1f}x" for small, large in zip(*measured, strict=True))]


def _generated(inputs: Inputs, shape: Shape) -> tuple[Path, dict[str, Any]]:
    """A folder with XML, per-class files and Parquet parts, and one class's literal AP."""

    def write(folder: Path) -> None:
        truth, found = generate(shape)
        writers.voc_truth(folder / "VOC", truth)
        writers.class_files(folder / "results", truth, found)
        for part, rows in enumerate(np.array_split(np.arange(len(found)), len(found) // 1_000_000 + 1)):
            writers.table(folder / "parts" / f"part-{part:03d}.parquet", truth, found.select(rows))
        right = {"class": truth.class_names[0], "ap_area": literal_ap(truth, found, 0)}
        (folder / "right.json").write_text(json.dumps(right), "utf-8")

    folder = inputs.written("generated-" + "-".join(map(str, shape[:4])), write)
    return folder, json.loads((folder / "right.json").read_text("utf-8"))


def scale(inputs: Inputs) -> Rows:
    """50 million detections, and one very crowded image."""
    yield HEADER
    made = {"vocEval": _generated(inputs, LARGE), "a tenth": _generated(inputs, TENTH)}
    for title, name in (("per-class files", "results"), ("Parquet parts", "parts")):
        times = race(
            {key: with_memory(*VOCEVAL, "eval", f / "VOC", f / name, "--json") for key, (f, _) in made.items()}, 3
        )
        for key, (_, right) in made.items():
            check(json.loads(times[key].answer[0])["classes"][right["class"]]["ap_area"], right["ap_area"])
        yield within(f"50 million detections, 500,000 images, 500 classes, {title}", times, 12)
        yield memory_row("its peak memory", times["vocEval"].seconds, times["vocEval"].answer[1], 4)

    folder, right = _generated(inputs, ONE_IMAGE)
    for command in ("eval", "analyze"):
        seconds, (printed, memory) = race(
            {"": with_memory(*VOCEVAL, command, folder / "VOC", folder / "results", "--json")}, 3
        )[""]
        check(json.loads(printed)["map_area"], right["ap_area"])
        yield memory_row(f"`{command}`, one image with 5,000 objects and 50,000 detections", seconds, memory, 1)


def cluster(inputs: Inputs) -> Rows:
    """Two Dask workers of one thread each on this machine, beside the same cores without Dask."""
    from distributed import LocalCluster

    yield HEADER
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers, workers.get_client() as client:
        for shape in (TENTH, LARGE):
            folder, right = _generated(inputs, shape)

            def local(folder: Path = folder) -> float:
                truth = vocEval.load_ground_truth(folder / "VOC")
                return vocEval.evaluate(truth, vocEval.load_detections(folder / "parts", truth)).map

            remote = partial(vocEval.evaluate_on_cluster, client, folder / "VOC", folder / "parts")
            times = race({"vocEval": remote, "without Dask": local}, 1)
            check(times["vocEval"].answer[right["class"]].ap_area, right["ap_area"])
            check(times["vocEval"].answer.map, times["without Dask"].answer, 0)
            yield faster(f"on Dask, {shape.detections:,} detections in Parquet parts", times, None)
