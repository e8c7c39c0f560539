"""`voceval eval`, `check` and `reval` as whole processes."""

import json
import sys
from functools import partial
from pathlib import Path

import vocEval
from tests import writers
from tools.benchmark import peers
from tools.benchmark.generated import ONE_IMAGE, generated, write_class_files
from tools.benchmark.in_memory import COCO_RULE
from tools.benchmark.inputs import Inputs, Shape
from tools.benchmark.timing import HEADER, ROOT, VOCEVAL, Row, Rows, check, faster, process, race, time_row, within

NAME = "rounded-495k"
IMPORT_AGG = process(sys.executable, "-c", "import matplotlib.backends.backend_agg")

# The least that `--out` could add to a run: importing matplotlib, and writing a pickle for each class.
BARE_OUTPUT = """
import pathlib, pickle, sys
import matplotlib.backends.backend_agg, numpy
folder, classes, detections = pathlib.Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
folder.mkdir(parents=True, exist_ok=True)
for number in range(classes):
    curve = {"rec": numpy.zeros(detections // classes), "prec": numpy.zeros(detections // classes), "ap": 0.0}
    (folder / f"{number}_pr.pkl").write_bytes(pickle.dumps(curve))
"""


def beside_peers(inputs: Inputs) -> Rows:
    """Whole processes with a warm cache, on `rounded-495k` and on ten times that. The peers read COCO JSON. Under VOC's
    rule they are narrowed to the same work: one IoU threshold, one size range and 11 recall points. Under COCO's rule
    every contender computes all twelve numbers.
    """
    yield HEADER
    for copies, target in ((1, 1.5), (10, 2)):
        yield partial(_voc_rule, inputs, copies, target)
        yield partial(_coco_rule, inputs, copies)


def _copies_on_disk(inputs: Inputs, copies: int) -> Path:
    """A folder with the real set `copies` times over, as VOC's files and as COCO JSON."""

    def write(folder: Path) -> None:
        truth, detections = inputs.repeated(NAME, copies)
        writers.voc_truth(folder / "VOC2007", truth)
        write_class_files(folder / "results", truth, detections)
        writers.coco_truth(folder / "truth.json", truth)
        writers.coco_results(folder / "results.json", truth, detections, digits=1)

    return inputs.written(f"commands-{copies}", write)


def _voc_rule(inputs: Inputs, copies: int, target: float) -> list[Row]:
    folder = _copies_on_disk(inputs, copies)
    as_voc = (inputs.voc, inputs.results(NAME)) if copies == 1 else (folder / "VOC2007", folder / "results")
    as_json = folder / "truth.json", folder / "results.json"
    ours = {
        "vocEval": process(*VOCEVAL, "eval", *as_voc, "--json"),
        "JSON": process(*VOCEVAL, "eval", *as_json, "--json"),
    }
    theirs = {peer: process(sys.executable, peers.__file__, peer, *as_json) for peer in peers.RUST}
    times = race(ours | theirs, rounds=15, fewest=15 if copies == 1 else 5)
    from_json = times.pop("JSON")

    truth, detections = inputs.repeated(NAME, copies)
    right = vocEval.evaluate(truth, detections).map_11point
    check(json.loads(times["vocEval"].answer)["map_11point"], right)
    check(json.loads(from_json.answer)["map_11point"], right, 1e-4)  # The JSON's boxes are rounded.
    for peer in peers.RUST:
        check(float(times[peer].answer), right, COCO_RULE)
    return [
        faster(f"`voceval eval`, {len(detections):,} detections in VOC's files", times, target),
        within("the same from COCO JSON", times | {"vocEval": from_json}, 1.25),
    ]


def _coco_rule(inputs: Inputs, copies: int) -> Row:
    folder = _copies_on_disk(inputs, copies)
    files = folder / "truth.json", folder / "results.json"
    script = Path(__file__).with_name("peer_command.py")
    ours = {"vocEval": process(*VOCEVAL, "eval", *files, "--protocol", "coco", "--json")}
    times = race(ours | {peer: process(sys.executable, script, peer, *files) for peer in peers.RUST}, fewest=5)
    for peer in peers.RUST:
        check(json.loads(times["vocEval"].answer)["coco"]["AP"], float(times[peer].answer.split()[-1]), 1e-6)
    return within("the same from COCO JSON, with `--protocol coco`", times, 1.25)


def commands(inputs: Inputs) -> Rows:
    """Whole processes with a warm cache. The named sets are real and the others generated. The time of `eval --out`
    is shown in full, and then less that of a program that only imports matplotlib and writes as many pickles.
    """
    yield HEADER
    yield _help
    for name in ("ncnn", NAME):
        yield partial(_check, inputs, name)
        yield partial(_reval, inputs, name)
    yield partial(_nms_on_real_results, inputs)
    yield partial(_nms_in_one_image, inputs)
    for shape in (
        Shape(500, 20, 1500, 10_000),
        Shape(5000, 1000, 40_000, 500_000),
        Shape(5000, 20_000, 60_000, 500_000),
    ):
        yield partial(_eval_out, inputs, shape)


def _help() -> Row:
    work = {"vocEval": process(*VOCEVAL, "--help"), "importing NumPy": process(sys.executable, "-c", "import numpy")}
    return within("`--help`", race(work), 1)


def _check(inputs: Inputs, name: str) -> Row:
    args = inputs.voc, inputs.results(name), "--json"
    times = race({"vocEval": process(*VOCEVAL, "check", *args), "`eval`": process(*VOCEVAL, "eval", *args)}, 5)
    counted = json.loads(times["vocEval"].answer)["summary"]["classes"]
    for class_name, right in inputs.expected[name]["classes"].items():
        check(counted[class_name]["detections"], right["detections"])
    return within(f"`check`, {name}", times)


def _reval_command(results: Path, voc: Path, inputs: Inputs) -> tuple[object, ...]:
    return sys.executable, ROOT / "tools" / "reval.py", results, "--voc_dir", voc, "--out", inputs.work / "reval"


def _mean_ap(printed: str) -> float:
    return float(printed.split("Mean AP = ")[1].split()[0])


def _reval(inputs: Inputs, name: str) -> Row:
    reval = process(*_reval_command(inputs.results(name), inputs.voc, inputs))
    times = race({"vocEval": reval, "importing matplotlib": IMPORT_AGG}, 5)
    check(_mean_ap(times["vocEval"].answer), inputs.expected[name]["map_11point"], 5e-5)
    return within(f"`reval` with its pickles and `PR.jpg`, {name}", times, 2.5)


def _nms_on_real_results(inputs: Inputs) -> Row:
    command = _reval_command(inputs.results("ssd-pickle"), inputs.voc, inputs)
    times = race({"vocEval": process(*command, "--nms"), "without `--nms`": process(*command)}, 3)
    check(_mean_ap(times["vocEval"].answer), 0.692807, 5e-5)  # the literal reference's score
    return within("`reval --nms`, ssd-pickle", times)


def _nms_in_one_image(inputs: Inputs) -> Row:
    sample = generated(inputs, ONE_IMAGE)
    command = _reval_command(sample.class_files, sample.voc, inputs)
    seconds, printed = race({"vocEval": process(*command, "--nms")}, 3)["vocEval"]
    check(0 < _mean_ap(printed) < sample.ap_area, True)  # The objects overlap, so suppression costs true positives.
    return time_row("`reval --nms`, 50,000 boxes in one image", seconds, 1)


def _eval_out(inputs: Inputs, shape: Shape) -> list[Row]:
    sample, out = generated(inputs, shape), inputs.work / f"out-{shape.classes}"
    command = (*VOCEVAL, "eval", sample.voc, sample.parquet_parts)
    work = {
        "vocEval": process(*command, "--out", out / "ours"),
        "`eval`": process(*command),
        "bare": process(sys.executable, "-c", BARE_OUTPUT, out / "bare", shape.classes, shape.detections),
    }
    times = race(work, 3)
    sample.check(json.loads((out / "ours" / "voceval.json").read_bytes()))
    bare = times.pop("bare")
    beyond = times["vocEval"]._replace(seconds=times["vocEval"].seconds - bare.seconds)
    return [
        within(f"`eval --out`, {shape.classes:,} classes, {shape.detections:,} detections", times),
        within("the same beyond matplotlib's import and the pickles", times | {"vocEval": beyond}, 5),
    ]
