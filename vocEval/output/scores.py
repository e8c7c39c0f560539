"""Show and store the scores of a run."""

from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import defined_mean
from vocEval.core.scores import VOC_METRICS, Scores, ap_columns, class_counts, score_table
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import Notice, some, warn
from vocEval.files import PathLike, file_stem, file_stems, write_file
from vocEval.output import text
from vocEval.output.inputs import inputs_record, inputs_text
from vocEval.output.text import Record

MOST_CLASS_PLOTS = 100
PLOTS_OF_MANY_CLASSES = 20  # Beyond that many classes, only this many get a plot of their own.

_EMPTY_COUNT = -1  # `write_table` leaves such a cell empty.


def settings_record(scores: Scores) -> Record:
    """What every JSON about detections starts with: how its numbers were made."""
    return {
        "format": text.FORMAT,
        "protocol": scores.protocol,
        "iou": scores.iou,
        "thresholds": list(scores.thresholds),
        "metric": scores.metric,
        "use_difficult": scores.use_difficult,
    }


def means_record(scores: Scores) -> Record:
    """The headline and both means."""
    return {"map": scores.map, "map_11point": scores.map_11point, "map_area": scores.map_area}


def classes_record(scores: Scores) -> Record:
    """The APs and the counts of each class."""
    columns = _class_columns(scores)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return {name: dict(zip(columns, row, strict=True)) for name, row in zip(scores, rows, strict=True)}


def _class_columns(scores: Scores) -> dict[str, NDArray[Any]]:
    voc_aps = {f"ap_{formula}": scores.details.ap(formula).mean(axis=0) for formula in VOC_METRICS}
    columns: dict[str, NDArray[Any]] = {**voc_aps, **class_counts(scores)}
    if scores.metric not in VOC_METRICS or len(scores.thresholds) > 1:
        columns["ap"] = scores.class_ap
    return columns


def scores_record(scores: Scores, headline: Scores | None = None) -> Record:
    """The result JSON. Its top level is about `headline`: the scores themselves, or those at one threshold."""
    headline = scores if headline is None else headline
    record = settings_record(headline) | means_record(headline)
    if scores.metrics:
        record[scores.protocol] = scores.metrics
    record["classes"] = classes_record(headline)
    if len(scores.thresholds) > 1:
        record["by_iou"] = [
            {"iou": iou, **means_record(one), "classes": classes_record(one)} for iou, one in scores.by_iou.items()
        ]
    record |= inputs_record(*scores.details.inputs)
    return record | {"undefined": scores.undefined, "warnings": list(scores.warnings)}


def headline_text(scores: Scores) -> str:
    """The mAP with its method."""
    return f"mAP = {text.number(scores.map)} ({scores.method})"


def undefined_text(scores: Scores) -> list[str]:
    """A line that names the classes without an AP, if there are any."""
    names = text.printable(some(scores.undefined, 30))
    return [f"No countable object, so AP is undefined and left out of the mean: {names}"] if names else []


def scores_text(scores: Scores, headline: Scores | None = None) -> str:
    """What `voceval eval` prints. If `headline` is one threshold's, each threshold gets a line of its own."""
    truth, detections = scores.details.inputs
    parts = [inputs_text(truth, [detections]), text.table(score_table(scores))]
    if scores.metrics:
        parts.append(_metrics_text(scores))
    headlines = [scores] if headline is None or headline is scores else list(scores.by_iou.values())
    parts.append("\n".join([*undefined_text(scores), *map(headline_text, headlines)]))
    return "\n\n".join(parts)


def _metrics_text(scores: Scores) -> str:
    """The protocol's own numbers, each with its meaning."""
    lines = text.table([[name, text.number(value)] for name, value in scores.metrics.items()]).split("\n")
    meanings = scores.details.settings.protocol.meanings
    return "\n".join(f"{line}  {meaning}".rstrip() for line, meaning in zip_longest(lines, meanings, fillvalue=""))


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


def write_scores(scores: Scores, folder: PathLike, *, lang: str = "en") -> None:
    """Write the files of `voceval eval --out`.

    They are `voceval.json`, `voceval.csv`, `PR.jpg`, and for each class `<class>_pr.pkl` and `<class>_pr.png`.
    Beyond 100 classes, only the 20 with the most objects get a plot of their own.

    Args:
        scores: From `evaluate`, `Evaluator.compute` or `evaluate_on_cluster`.
        folder: It is made if it does not exist. Files of the same names in it are replaced.
        lang: The language of the plots, `en` or `zh`.

    Examples:
        >>> import os, tempfile, vocEval
        >>> truth = vocEval.GroundTruth(["a"], ["dog"], image=[0], label=[0], box=[[1, 1, 10, 10]])
        >>> detections = vocEval.Detections(image=[0], label=[0], box=[[1, 1, 10, 9]], score=[0.9])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     write_scores(vocEval.evaluate(truth, detections), folder)
        ...     sorted(os.listdir(folder))
        ['PR.jpg', 'dog_pr.pkl', 'dog_pr.png', 'voceval.csv', 'voceval.json']
    """
    write_files(scores, scores, scores_record(scores), Path(folder), lang)


def write_files(scores: Scores, headline: Scores, record: Record, folder: Path, lang: str) -> None:
    """`write_scores`, with a `headline` as for `scores_record`, and with `record` as the JSON."""
    from vocEval.output.tables import write_json

    write_json(folder / "voceval.json", record)
    _write_csv(scores, headline, folder / "voceval.csv")
    write_curves(headline, folder, lang)
    _write_class_plots(scores, folder, lang)


def write_curves(scores: Scores, folder: Path, lang: str) -> None:
    """Write each class's `<class>_pr.pkl`, and `PR.jpg`. With several thresholds, the curves are the first's."""
    from vocEval.output.pickles import write_pickles
    from vocEval.output.plots import save_plot

    first = scores.by_iou[scores.iou]
    write_pickles(first, folder)
    save_plot(folder / "PR.jpg", first, lang=lang)


def _write_csv(scores: Scores, headline: Scores, path: Path) -> None:
    """A row for each class. Several thresholds add their columns, and their mean as the headline adds a last row."""
    from vocEval.output.tables import write_table
    from vocEval.parsing.categorical import Categorical, encode

    names = list(scores)
    columns = _class_columns(headline)
    if len(scores.thresholds) > 1:
        columns.pop("ap", None)  # It is one of the columns that follow.
        columns |= ap_columns(scores)
    if len(headline.thresholds) > 1:
        names.append("mean")
        for heading, column in columns.items():
            columns[heading] = np.append(column, defined_mean(column) if column.dtype.kind == "f" else _EMPTY_COUNT)
    write_table(path, {"class": Categorical(*encode(names)), **columns})


def _write_class_plots(scores: Scores, folder: Path, lang: str) -> None:
    from vocEval.output.plots.precision_recall import save_class_plots

    plotted = len(scores) if len(scores) <= MOST_CLASS_PLOTS else PLOTS_OF_MANY_CLASSES
    labels = np.argsort(-scores.details.objects, kind="stable")[:plotted].tolist()
    stems = file_stems(scores)
    save_class_plots(scores, {scores.class_names[label]: folder / f"{stems[label]}_pr.png" for label in labels}, lang)
    if plotted < len(scores):
        template = (
            "Of {classes:,} classes, the {plotted} with the most objects got a plot. All curves are in the pickles."
        )
        warn([Notice("some_classes_plotted", template, classes=len(scores), plotted=plotted)])


def write_submission(truth: GroundTruth, detections: Detections, folder: Path, split: str) -> None:
    """Write `comp4_det_<split>_<class>.txt` for the evaluation server, with numbers that read back exactly."""
    order = np.argsort(detections.label, kind="stable")
    bounds = np.searchsorted(detections.label[order], np.arange(len(truth.class_names) + 1))
    for label, stem in enumerate(file_stems(truth.class_names)):
        part = detections.select(order[bounds[label] : bounds[label + 1]])
        numbers = np.column_stack([part.score, part.box if part.corners is None else part.corners]).tolist()
        rows = zip(part.image.tolist(), numbers, strict=True)
        lines = "".join(f"{truth.image_ids[image]} {' '.join(map(str, row))}\n" for image, row in rows)
        write_file(folder / f"comp4_det_{file_stem(split)}_{stem}.txt", lines.encode(errors="backslashreplace"))
