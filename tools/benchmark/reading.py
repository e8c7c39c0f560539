"""The cost of reading: `voc_eval`, XML, and every format."""

import json
import os
import pickle
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import vocEval
from tests import reference, writers
from tools.benchmark.inputs import Inputs
from tools.benchmark.timing import HEADER, VOCEVAL, Row, Rows, check, duration, faster, race, with_memory, within
from vocEval import Detections, GroundTruth

Writer = Callable[..., Path]


def _clear_cache() -> None:
    shutil.rmtree(os.environ["VOCEVAL_CACHE_DIR"], ignore_errors=True)


def voc_eval_and_xml(inputs: Inputs) -> Rows:
    """Calls within a process. The plain loop is the tests' literal reference, run as people run `voc_eval.py`: class by
    class from the result files, with the parsed annotations in a pickle.
    """
    yield HEADER
    for name in ("ncnn", "rounded-495k"):
        yield partial(_voc_eval, inputs, name)
    yield partial(_xml, inputs)


def _plain_loop(result_file: str, image_set: Path, label: int, cache: Path) -> float:
    index = {name: image for image, name in enumerate(image_set.read_text("utf-8").split())}
    objects = pickle.loads(cache.read_bytes())
    with open(result_file, encoding="utf-8") as file:
        rows = [line.split() for line in file]
    detections = [reference.Detection(index[row[0]], label, [float(x) for x in row[2:]], float(row[1])) for row in rows]
    return float(reference.score_class(objects, detections, label).ap_11point)


def _voc_eval(inputs: Inputs, name: str) -> Row:
    truth, image_set = inputs.truth, inputs.voc / "ImageSets" / "Main" / "test.txt"
    columns = truth.image.tolist(), truth.label.tolist(), truth.box.tolist(), truth.difficult.tolist()
    cache = writers.write(inputs.work / "annots.pkl", pickle.dumps(list(map(reference.Object, *columns))))
    detpath = str(next(inputs.results(name).glob("*_aeroplane.txt"))).replace("_aeroplane.txt", "_{}.txt")
    annopath = inputs.voc / "Annotations" / "{}.xml"

    def ours() -> list[float]:
        return [vocEval.voc_eval(detpath, annopath, image_set, one, None, 0.5, True)[2] for one in truth.class_names]

    def plain() -> list[float]:
        return [
            _plain_loop(detpath.format(one), image_set, label, cache) for label, one in enumerate(truth.class_names)
        ]

    times = race({"vocEval": ours, "the plain loop": plain}, 3)
    for timed in times.values():
        check(sum(timed.answer) / 20, inputs.expected[name]["map_11point"])
    return faster(f"20 calls of `voc_eval`, {name}", times)


def _xml(inputs: Inputs) -> list[Row]:
    import hotcoco

    def cold() -> GroundTruth:
        _clear_cache()
        return vocEval.load_ground_truth(inputs.voc)

    warm, theirs = partial(vocEval.load_ground_truth, inputs.voc), partial(hotcoco.COCO.from_voc, str(inputs.voc))
    times = race({"cold": cold, "warm": warm, "hotcoco": theirs})
    for name in ("cold", "warm"):
        check(len(times[name].answer), len(times["hotcoco"].answer.anns))
    return [
        within("4,952 XML files, cold cache", {"vocEval": times["cold"], "hotcoco": times["hotcoco"]}),
        faster("4,952 XML files, warm cache", {"vocEval": times["warm"], "hotcoco": times["hotcoco"]}, 3),
    ]


def _untidy(folder: Path, truth: GroundTruth, detections: Detections) -> Path:
    """Per-class files with a header, CRLF, blank lines and mixed separators."""
    for path in writers.class_files(folder / "untidy", truth, detections).iterdir():
        body = path.read_bytes().replace(b" ", b",\t ").replace(b"\n", b"\r\n\r\n")
        path.write_bytes(b"\xef\xbb\xbfimage score x1 y1 x2 y2\r\n" + body)
    return folder / "untidy"


WRITERS: dict[str, dict[str, Writer]] = {"results": writers.RESULTS | {"voc, untidy": _untidy}, "truth": writers.TRUTHS}


def formats(inputs: Inputs) -> Rows:
    """`voceval eval` on `yolov2-epoch150`, with one side rewritten into each format, and the same with every image ten
    times over. Memory is the process's peak. The rows for ground truth have a cold cache.
    """
    yield ["format", "VOC2007", "memory", "ten times", "memory", "time grows", "memory grows"]
    for side, names in WRITERS.items():
        for name in names:
            yield partial(_format_row, inputs, side, name)


def _format_row(inputs: Inputs, side: str, name: str) -> Row:
    small, large = (_measure_format(inputs, side, name, copies) for copies in (1, 10))
    cells = [cell for seconds, memory in (small, large) for cell in (duration(seconds), f"{memory * 1e3:.0f} MB")]
    return [f"{side}: {name}", *cells, f"{large[0] / small[0]:.1f}x", f"{large[1] / small[1]:.1f}x"]


def _measure_format(inputs: Inputs, side: str, name: str, copies: int) -> tuple[float, float]:
    """The seconds and the gigabytes of one command."""
    truth, detections = inputs.repeated("yolov2-epoch150", copies)

    def written(side: str, name: str, *tables: Any) -> Path:
        folder = inputs.written(f"{side}-{name}-{copies}", lambda folder: WRITERS[side][name](folder, *tables))
        return next(path for path in folder.iterdir() if path.name != ".complete")

    names = {"truth": "voc", "results": "voc", side: name}
    if names["truth"] == "yolo":  # Without pictures it has no sizes, so the detections must be relative too.
        names["results"] = "yolo"
    paths = written("truth", names["truth"], truth), written("results", names["results"], truth, detections)
    command = with_memory(*VOCEVAL, "eval", *paths, "--json", "--use-difficult")

    def run() -> tuple[str, float]:
        if side == "truth":
            _clear_cache()
        return command()

    seconds, (printed, memory) = race({name: run}, 3 if copies == 1 else 1)[name]
    check(json.loads(printed)["map_area"], vocEval.evaluate(truth, detections, use_difficult=True).map_area, 1e-6)
    return seconds, memory
