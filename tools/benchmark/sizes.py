"""The largest inputs, on one machine and on Dask."""

import json
from functools import partial
from typing import Any

import vocEval
from tools.benchmark.generated import ONE_IMAGE, generated
from tools.benchmark.inputs import Inputs, Shape
from tools.benchmark.timing import HEADER, VOCEVAL, Row, Rows, check, faster, memory_row, race, with_memory, within

LARGE = Shape(500_000, 500, 3_500_000, 50_000_000, digits=5)
TENTH = Shape(50_000, 500, 350_000, 5_000_000, digits=5)


def scale(inputs: Inputs) -> Rows:
    """Whole processes on generated data, with a warm cache. The large set has 500,000 images and 500 classes, and is
    timed once. Memory is the process's peak.
    """
    yield HEADER
    yield partial(_fifty_million, inputs, "per-class files", "class_files")
    yield partial(_fifty_million, inputs, "Parquet parts", "parquet_parts")
    for command in ("eval", "analyze"):
        yield partial(_one_image, inputs, command)


def _fifty_million(inputs: Inputs, title: str, form: str) -> list[Row]:
    samples = {"vocEval": generated(inputs, LARGE), "a tenth": generated(inputs, TENTH)}
    work = {
        name: with_memory(*VOCEVAL, "eval", sample.voc, getattr(sample, form), "--json")
        for name, sample in samples.items()
    }
    times = race(work, 1)
    for name, sample in samples.items():
        sample.check(json.loads(times[name].answer[0]))
    seconds, (_, memory) = times["vocEval"]
    return [within(f"`eval`, 50 million detections, {title}", times, 12), memory_row("its memory", seconds, memory, 4)]


def _one_image(inputs: Inputs, command: str) -> Row:
    sample = generated(inputs, ONE_IMAGE)
    work = with_memory(*VOCEVAL, command, sample.voc, sample.class_files, "--json")
    seconds, (printed, memory) = race({command: work}, 3)[command]
    check(json.loads(printed)["map_area"], sample.ap_area)
    return memory_row(f"`{command}`, one image with 5,000 objects and 50,000 detections", seconds, memory, 1)


def cluster(inputs: Inputs) -> Rows:
    """Two workers of one thread each, beside no cluster at all on the same cores. The detections are in Parquet parts,
    and the cache is warm.
    """
    from distributed import LocalCluster

    yield HEADER
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers, workers.get_client() as client:
        yield partial(_on_dask, inputs, client, TENTH, None)
        yield partial(_on_dask, inputs, client, LARGE, 0.8)


def _on_dask(inputs: Inputs, client: Any, shape: Shape, target: float | None) -> Row:
    sample = generated(inputs, shape)

    def local() -> float:
        truth = vocEval.load_ground_truth(sample.voc)
        return vocEval.evaluate(truth, vocEval.load_detections(sample.parquet_parts, truth)).map

    remote = partial(vocEval.evaluate_on_cluster, client, sample.voc, sample.parquet_parts)
    times = race({"vocEval": remote, "without Dask": local}, 3)
    check(times["vocEval"].answer[sample.class_name].ap_area, sample.ap_area)
    check(times["vocEval"].answer.map, times["without Dask"].answer, 0)
    return faster(f"on Dask, {shape.detections:,} detections", times, target)
