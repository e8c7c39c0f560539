"""Work that starts from files."""

import json
import os
import pickle
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import vocEval
from tests import reference, writers
from tools.benchmark import peers
from tools.benchmark.in_memory import COCO_RULE
from tools.benchmark.inputs import Inputs
from tools.benchmark.timing import HEADER, ROOT, VOCEVAL, Rows, check, faster, process, race, within

NAME = "rounded-495k"


def commands(inputs: Inputs) -> Rows:
    """Whole processes, with a warm cache."""
    yield HEADER
    for times_over, target in ((1, 1.3), (10, 2)):
        truth, found = inputs.repeated(NAME, times_over)
        right = vocEval.evaluate(truth, found).map_11point

        def write(folder: Path, truth: Any = truth, found: Any = found) -> None:
            writers.voc_truth(folder / "VOC2007", truth)
            writers.class_files(folder / "results", truth, found)
            writers.coco_truth(folder / "truth.json", truth)
            writers.coco_results(folder / "results.json", truth, found, digits=1)

        folder = inputs.written(f"commands-{times_over}", write)
        paths = (inputs.voc, inputs.results(NAME)) if times_over == 1 else (folder / "VOC2007", folder / "results")
        as_json = folder / "truth.json", folder / "results.json"
        others = {peer: process(sys.executable, peers.__file__, peer, *as_json) for peer in peers.RUST}
        ours = {
            "vocEval": process(*VOCEVAL, "eval", *paths, "--json"),
            "JSON": process(*VOCEVAL, "eval", *as_json, "--json"),
        }
        times = race(ours | others, 9 if times_over == 1 else 3)
        from_json = times.pop("JSON")
        check(json.loads(times["vocEval"].answer)["map_11point"], right)
        check(json.loads(from_json.answer)["map_11point"], right, 1e-4)  # its boxes are rounded
        for peer in others:
            check(float(times[peer].answer), right, COCO_RULE)
        yield faster(f"`voceval eval`, {len(found):,} detections", times, target)
        yield within("the same from the peer's COCO JSON", times | {"vocEval": from_json}, 2)

    out = inputs.work / "out"
    reval = process(
        sys.executable, ROOT / "tools" / "reval.py", inputs.results(NAME), "--voc_dir", inputs.voc, "--out", out
    )
    times = race(
        {"vocEval": reval, "importing Agg": process(sys.executable, "-c", "import matplotlib.backends.backend_agg")}
    )
    check(float(times["vocEval"].answer.split("Mean AP = ")[1][:6]), inputs.expected[NAME]["map_11point"], 5e-5)
    yield within("`tools/reval.py` with pickles and `PR.jpg`", times, 2.5)

    paths = inputs.voc, inputs.results(NAME)
    report = process(*VOCEVAL, "report", *paths, "--out", out / "report.html")
    times = race({"vocEval": report, "`voceval eval`": process(*VOCEVAL, "eval", *paths)}, 5)
    check((out / "report.html").read_text("utf-8").count(f">{inputs.expected[NAME]['map_11point']:.4f}</b>"), 1)
    yield within(f"`voceval report` ({(out / 'report.html').stat().st_size / 1e6:.1f} MB)", times, 15)

    times = race(
        {"vocEval": process(*VOCEVAL, "--help"), "importing NumPy": process(sys.executable, "-c", "import numpy")}
    )
    yield within("`voceval --help`", times, 1)


def plain_loop(result_file: str, image_set: Path, label: int, cache: Path) -> float:
    """The literal reference, run as people run `voc_eval.py`: one class, from files, with a pickled cache."""
    index = {name: image for image, name in enumerate(image_set.read_text("utf-8").split())}
    objects = pickle.loads(cache.read_bytes())
    with open(result_file, encoding="utf-8") as file:
        rows = [line.split() for line in file]
    found = [reference.Detection(index[row[0]], label, [float(x) for x in row[2:]], float(row[1])) for row in rows]
    return float(reference.score_class(objects, found, label).ap_11point)


def reading(inputs: Inputs) -> Rows:
    """`voc_eval`, and XML."""
    import hotcoco

    yield HEADER
    truth, image_set = inputs.truth, inputs.voc / "ImageSets" / "Main" / "test.txt"
    columns = truth.image.tolist(), truth.label.tolist(), truth.box.tolist(), truth.difficult.tolist()
    cache = writers.write(inputs.work / "annots.pkl", pickle.dumps(list(map(reference.Object, *columns))))
    detpath, annopath = str(inputs.results(NAME) / "comp4_det_test_{}.txt"), inputs.voc / "Annotations" / "{}.xml"
    work: dict[str, Callable[[], Any]] = {
        "vocEval": lambda: [
            vocEval.voc_eval(detpath, annopath, image_set, name, None, 0.5, True)[2] for name in truth.class_names
        ],
        "the plain loop": lambda: [
            plain_loop(detpath.format(name), image_set, at, cache) for at, name in enumerate(truth.class_names)
        ],
    }
    times = race(work, 3)
    for timed in times.values():
        check(sum(timed.answer) / 20, inputs.expected[NAME]["map_11point"])
    yield faster("20 calls of `voc_eval`", times, 10)

    def cold() -> Any:
        shutil.rmtree(os.environ["VOCEVAL_CACHE_DIR"], ignore_errors=True)
        return vocEval.load_ground_truth(inputs.voc)

    theirs = partial(hotcoco.COCO.from_voc, str(inputs.voc))
    times = race({"cold": cold, "warm": partial(vocEval.load_ground_truth, inputs.voc), "hotcoco": theirs})
    for name in ("cold", "warm"):
        check(len(times[name].answer), len(times["hotcoco"].answer.anns))
    yield within("4,952 XML files, cold cache", {"vocEval": times["cold"], "hotcoco": times["hotcoco"]}, 2.5)
    yield faster("4,952 XML files, warm cache", {"vocEval": times["warm"], "hotcoco": times["hotcoco"]}, 3)
