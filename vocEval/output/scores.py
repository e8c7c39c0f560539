"""Show and store the scores of a run."""

import pickle
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from vocEval.core.scores import Scores
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import some
from vocEval.files import PathLike, file_stem, file_stems, write_file
from vocEval.output import text
from vocEval.output.inputs import inputs_record, inputs_text
from vocEval.output.text import Record


def settings_record(scores: Scores) -> Record:
    """What every JSON about detections starts with: how its numbers were made."""
    return {
        "format": text.FORMAT,
        "protocol": scores.protocol,
        "iou": scores.iou,
        "metric": scores.metric,
        "use_difficult": scores.use_difficult,
    }


def means_record(scores: Scores) -> Record:
    """The headline and both means."""
    return {"map": scores.map, "map_11point": scores.map_11point, "map_area": scores.map_area}


def classes_record(scores: Scores) -> Record:
    """Both APs and the counts of each class."""
    fields = ("ap_11point", "ap_area", "objects", "detections", "tp", "fp")
    return {one.name: {field: getattr(one, field) for field in fields} for one in scores.classes()}


def scores_record(scores: Scores, more: Sequence[Scores] = ()) -> Record:
    """The result JSON. `more` are the same detections at further IoU thresholds."""
    record = settings_record(scores) | means_record(scores) | {"classes": classes_record(scores)}
    if more:
        record["by_iou"] = [
            {"iou": one.iou, **means_record(one), "classes": classes_record(one)} for one in (scores, *more)
        ]
    return record | inputs_record(*scores.inputs) | {"undefined": scores.undefined, "warnings": list(scores.warnings)}


def readings_text(truth: str, detections: Iterable[str]) -> str:
    """How each input was read."""
    lines = [f"Ground truth: {truth}", *(f"Detections:   {reading}" for reading in detections)]
    return "\n".join(map(text.printable, lines))


def headline_text(scores: Scores) -> str:
    """The mAP with its method."""
    return f"mAP = {text.number(scores.map)} ({scores.method})"


def undefined_text(scores: Scores) -> list[str]:
    """A line that names the classes without an AP, if there are any."""
    names = text.printable(some(scores.undefined, 30))
    return [f"No countable object, so AP is undefined and left out of the mean: {names}"] if names else []


def scores_text(scores: Scores, more: Sequence[Scores] = ()) -> str:
    """What `voceval eval` prints."""
    parts = [inputs_text(scores.inputs[0], scores.inputs[1:])]
    for one in (scores, *more):
        parts += [text.table(one.table()), "\n".join([*undefined_text(one), headline_text(one)])]
    return "\n\n".join(parts)


def reval_text(scores: Scores) -> str:
    """The print-out of py-faster-rcnn's and darknet's `reval.py`, which people's scripts parse."""
    aps = scores.class_ap.tolist()
    lines = [
        f"VOC07 metric? {'Yes' if scores.metric == '11point' else 'No'}",
        *(f"AP for {text.printable(name)} = {ap:.4f}" for name, ap in zip(scores, aps, strict=True)),
        f"Mean AP = {scores.map:.4f}",
        "~~~~~~~~",
        "Results:",
        *(f"{ap:.3f}" for ap in (*aps, scores.map)),
        "~~~~~~~~",
        "",
        *undefined_text(scores),
        f"Scored with: {scores.method}",
    ]
    return "\n".join(lines)


def write_curves(scores: Scores, folder: Path, lang: str) -> None:
    """Write each class's `<class>_pr.pkl`, and `PR.jpg`."""
    from vocEval.output.plots import save_plot

    for stem, one in zip(file_stems(scores), scores.classes(), strict=True):
        curve = {"rec": one.recall, "prec": one.precision, "ap": one.ap}
        # Protocol 5 would name a module that NumPy 1 lacks.
        write_file(folder / f"{stem}_pr.pkl", pickle.dumps(curve, protocol=4))
    save_plot(folder / "PR.jpg", scores, lang=lang)


def write_scores(scores: Scores, folder: PathLike, *, lang: str = "en", more: Sequence[Scores] = ()) -> None:
    """Write what `voceval eval --out` does: the pickles, `PR.jpg`, a plot a class, and JSON and CSV."""
    from vocEval.output.plots.precision_recall import save_class_plots
    from vocEval.output.tables import write_json, write_records

    folder = Path(folder)
    record = scores_record(scores, more)
    write_json(folder / "voceval.json", record)
    write_records(folder / "voceval.csv", "class", record["classes"])
    write_curves(scores, folder, lang)
    save_class_plots(scores, [folder / f"{stem}_pr.png" for stem in file_stems(scores)], lang)


def write_submission(truth: GroundTruth, detections: Detections, folder: Path, split: str) -> None:
    """Write `comp4_det_<split>_<class>.txt` for the evaluation server, with numbers that read back exactly."""
    order = np.argsort(detections.label, kind="stable")
    bounds = np.searchsorted(detections.label[order], np.arange(len(truth.class_names) + 1))
    for label, stem in enumerate(file_stems(truth.class_names)):
        part = detections.select(order[bounds[label] : bounds[label + 1]])
        rows = zip(part.image.tolist(), part.score.tolist(), part.box.tolist(), strict=True)
        lines = (f"{truth.image_ids[at]} {score} {x1} {y1} {x2} {y2}\n" for at, score, (x1, y1, x2, y2) in rows)
        write_file(
            folder / f"comp4_det_{file_stem(split)}_{stem}.txt", "".join(lines).encode(errors="backslashreplace")
        )
