"""The analyses, in memory and as whole commands."""

import json
from functools import partial
from typing import Any

import numpy as np

import vocEval
from tools.benchmark import peers
from tools.benchmark.generated import generated
from tools.benchmark.inputs import Inputs, Shape
from tools.benchmark.timing import (
    HEADER,
    ROOT,
    VOCEVAL,
    Row,
    Rows,
    check,
    faster,
    memory_row,
    process,
    race,
    time_row,
    with_memory,
    within,
)

LARGE, USUAL = "rounded-495k", "yolov2-epoch150"
MANY_CLASSES = Shape(2000, 20_000, 40_000, 200_000)
SLICES = 100


def analyses(inputs: Inputs) -> Rows:
    """Rows that name a command time its whole process with a warm cache. The others start from tables in memory, and
    our time includes scoring them. The named sets are real and the others generated. Slices are of random images.
    """
    yield HEADER
    yield partial(_kinds_of_error, inputs)
    yield partial(_replicates, inputs)
    for name in (USUAL, LARGE):
        yield partial(_slices, inputs, name)
    yield partial(_analyze_command, inputs)
    yield partial(_many_classes, inputs)
    yield partial(_many_result_sets, inputs)
    yield _binary
    yield partial(_label_commands, inputs)


def _kinds_of_error(inputs: Inputs) -> Row:
    truth, found = inputs.real(LARGE)
    arrays = peers.coco_arrays(truth, found)

    def theirs() -> Any:
        tables = peers.prepared("hotcoco", len(truth.image_ids), len(truth.class_names), arrays)
        return peers.evaluated("hotcoco", *tables).tide_errors()

    times = race({"vocEval": lambda: vocEval.analyze(vocEval.evaluate(truth, found)).errors, "hotcoco": theirs}, 3)
    false = sum(kind.errors for name, kind in times["vocEval"].answer.kinds.items() if name != "missed")
    check(false, sum(one["fp"] for one in inputs.expected[LARGE]["classes"].values()))
    return faster(f"kinds of error, `{LARGE}`", times, 2)


def _in_memory(inputs: Inputs, name: str) -> tuple[vocEval.GroundTruth, vocEval.Detections]:
    """A real result set without its origin, so that `evaluate` only scores and runs no tests of the input."""
    truth, found = inputs.real(name)
    return truth, vocEval.Detections(found.image, found.label, found.box, found.score)


def _replicates(inputs: Inputs) -> Row:
    score = partial(vocEval.evaluate, *_in_memory(inputs, LARGE))
    work = {"vocEval": lambda: vocEval.compare(score()), "100 `evaluate`": lambda: [score().map for _ in range(100)]}
    times = race(work, 3, warm_up=False)
    check(times["vocEval"].answer.models[0].replicates.mean(), inputs.expected[LARGE]["map_11point"], 0.01)
    return within(f"1,000 replicates, `{LARGE}`", times, 1)


def _slices(inputs: Inputs, name: str) -> list[Row]:
    truth, found = _in_memory(inputs, name)
    score = partial(vocEval.evaluate, truth, found)
    camera = np.random.default_rng(0).integers(SLICES, size=len(truth.image_ids))
    attributes = {"camera": [str(number) for number in camera]}

    def slices() -> vocEval.Slices:
        made = vocEval.analyze(score(), slices=attributes).slices
        assert made is not None
        return made

    def with_intervals() -> object:
        made = slices()
        return made.intervals, made.worst

    scores = race({"vocEval": lambda: slices().map, "one score": score})
    seventh = vocEval.evaluate(truth.subset(images=camera == 7), score().detections.subset(images=camera == 7))
    check(scores["vocEval"].answer["camera"]["7"], seventh.map)
    work = {"vocEval": with_intervals, "one score with its interval": lambda: vocEval.compare(score())}
    return [
        within(f"{SLICES} slices, `{name}`", scores, 3),
        within("the same with intervals and the test for the worst", race(work, 3, warm_up=False), 3),
    ]


def _analyze_command(inputs: Inputs) -> list[Row]:
    rows = "".join(f"{image},{number % SLICES}\n" for number, image in enumerate(inputs.truth.image_ids))
    table = inputs.work / "slices.csv"
    table.parent.mkdir(parents=True, exist_ok=True)
    table.write_text(f"image,camera\n{rows}", "utf-8")
    arguments = (inputs.voc, inputs.results(USUAL))
    command = (*VOCEVAL, "analyze", *arguments)
    work = {
        "`eval`": process(*VOCEVAL, "eval", *arguments),
        "`analyze`": process(*command),
        "--slices": process(*command, "--slices", table),
        "--out": process(*command, "--out", inputs.work / "analysis"),
    }
    times = race(work, 3, warm_up=False)
    check(
        json.loads((inputs.work / "analysis" / "analysis.json").read_bytes())["map"],
        inputs.expected[USUAL]["map_11point"],
    )
    plain = {"`analyze`": times["`analyze`"]}
    return [
        within(f"`analyze`, `{USUAL}`", {"vocEval": times["`analyze`"], "`eval`": times["`eval`"]}),
        within(f"`analyze --slices`, {SLICES} slices", {"vocEval": times["--slices"]} | plain, 3),
        within("`analyze --out`", {"vocEval": times["--out"]} | plain),
    ]


def _many_classes(inputs: Inputs) -> Row:
    sample = generated(inputs, MANY_CLASSES)
    command = with_memory(*VOCEVAL, "analyze", sample.voc, sample.parquet_parts, "--json")
    seconds, (printed, memory) = race({"vocEval": command}, 1, warm_up=False)["vocEval"]
    check(json.loads(printed)["by_iou"]["0.50"]["classes"][sample.class_name], sample.ap_area)
    return memory_row(f"`analyze --json`, {MANY_CLASSES.classes:,} classes", seconds, memory, 1)


def _many_result_sets(inputs: Inputs) -> Row:
    names = ("ncnn", USUAL, "yolov2-epoch260", "ssd-pickle") * 5
    command = (*VOCEVAL, "compare", inputs.voc, *map(inputs.results, names))
    out = inputs.work / "comparison"
    times = race({"vocEval": process(*command, "--out", out), "`compare`": process(*command)}, 1, warm_up=False)
    check(
        json.loads((out / "comparison.json").read_bytes())["models"][0]["map"], inputs.expected["ncnn"]["map_11point"]
    )
    return within(f"`compare --out`, {len(names)} real result sets", times, 2)


def _binary() -> list[Row]:
    from sklearn import metrics

    random = np.random.default_rng(0)
    labels = random.random(5_000_000) < 0.3
    scores = random.normal(size=len(labels)) + labels

    def ours(scores: Any) -> float:
        result = vocEval.evaluate_binary(labels, scores)
        _ = result.point, result.curve.precision, result.curve.recall
        return result.auc

    def theirs(scores: Any) -> float:
        """Only the ROC curve and its area, which is less than ours does."""
        return float(metrics.auc(*metrics.roc_curve(labels, scores, drop_intermediate=False)[:2]))

    rows = []
    for name, values in (("distinct", scores), ("tied", scores.round(3))):
        times = race({"vocEval": partial(ours, values), "scikit-learn": partial(theirs, values)}, 3, warm_up=False)
        check(times["vocEval"].answer, times["scikit-learn"].answer)
        rows.append(faster(f"`evaluate_binary`, 5 million {name} scores", times, 2))
    return rows


def _label_commands(inputs: Inputs) -> list[Row]:
    fixtures, rows = ROOT / "fixtures", []
    commands = {
        "binary": [fixtures / "melons.csv"],
        "classify": [fixtures / "VOCdevkit", fixtures / "results" / "classifier"],
    }
    for name, arguments in commands.items():
        command = (*VOCEVAL, name, *arguments)
        work = {f"`{name}`": process(*command), f"`{name} --out`": process(*command, "--out", inputs.work / name)}
        rows += [
            time_row(f"{key}, on the fixture", timed.seconds) for key, timed in race(work, 1, warm_up=False).items()
        ]
    return rows
