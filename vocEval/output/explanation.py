"""Show and store the analyses of one result."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vocEval.analysis.explanation import Explanation
from vocEval.analysis.miss_rate import REFERENCE_RATES
from vocEval.analysis.thresholds import OperatingPoint
from vocEval.output import text
from vocEval.output.inputs import inputs_text
from vocEval.output.scores import headline_text, means_record, settings_record, undefined_text
from vocEval.output.text import Record, number

_Finder = Callable[[str | None], OperatingPoint | None]


class Wanted(NamedTuple):
    """The precision and the recall to find a threshold for."""

    precision: float | None = None
    recall: float | None = None


def _finders(explanation: Explanation, wanted: Wanted) -> Iterator[tuple[str, str, _Finder]]:
    """For each kind of operating point: its key, its title, and how to find it for a class."""
    counts = explanation.thresholds
    why = "" if explanation.chosen_threshold is not None else " (best F1 over all classes; set it with --threshold)"
    title = f"At score >= {text.threshold(explanation.threshold)}{why}"
    yield "at_threshold", title, partial(counts.at, explanation.threshold)
    yield "best_f1", "Threshold with the best F1", counts.best_f1
    if wanted.precision is not None:
        yield (
            "for_precision",
            f"Threshold for precision >= {wanted.precision:g}",
            partial(counts.for_precision, wanted.precision),
        )
    if wanted.recall is not None:
        yield ("for_recall", f"Threshold for recall >= {wanted.recall:g}", partial(counts.for_recall, wanted.recall))


def explanation_record(explanation: Explanation, wanted: Wanted) -> Record:
    """The JSON of `voceval analyze`."""
    result, rates, names = explanation.result, explanation.miss_rates, explanation.result.class_names
    record = settings_record(result) | means_record(result) | {"threshold": explanation.threshold}
    for key, _, find in _finders(explanation, wanted):
        record[key] = {"overall": find(None), "classes": {name: find(name) for name in names}}
    record["errors"] = {
        name: {
            "count": kind.errors,
            "gain": kind.gain,
            "at_threshold": explanation.mistakes.false_positives.get(name),
            "classes": {
                one: {"count": count, "gain": gain}
                for one, count, gain in zip(names, kind.class_errors.tolist(), kind.class_gain.tolist(), strict=True)
            },
        }
        for name, kind in explanation.errors.kinds.items()
    }
    for one in explanation.breakdowns:
        record[f"by_{one.by.lower()}"] = {
            group: {"map": mean, "objects": objects, "classes": dict(zip(names, ap.tolist(), strict=True))}
            for group, mean, objects, ap in zip(one.groups, one.map, one.objects, one.ap, strict=True)
        }
    conventions = explanation.conventions
    return record | {
        "map_50_95": explanation.by_iou.mean,
        "confusion": {"classes": [*names, None], "matrix": explanation.confusion.matrix},
        "miss_rate": {
            "log_average": rates.overall.log_average,
            "false_positives_per_image": REFERENCE_RATES,
            "recall": rates.overall.reference_recall,
            "class_mean": rates.class_mean,
            "classes": {name: curve.log_average for name, curve in rates.classes.items()},
        },
        "worst_images": explanation.mistakes.worst_images,
        "protocols": conventions.protocols,
        "ties": {"best": conventions.best_ties, "worst": conventions.worst_ties},
        "warnings": list(result.warnings),
    }


def explanation_text(explanation: Explanation, wanted: Wanted) -> str:
    """What `voceval analyze` prints."""
    result = explanation.result
    parts = [
        inputs_text(result.inputs[0], result.inputs[1:]),
        "\n".join([headline_text(result), *undefined_text(result)]),
    ]
    for title, rows in _sections(explanation, wanted):
        parts += [f"{title}\n{text.table(rows)}"] if len(rows) > 1 else []
    return "\n\n".join(parts)


def _sections(explanation: Explanation, wanted: Wanted) -> Iterator[tuple[str, list[list[str]]]]:
    passing = explanation.mistakes.false_positives
    rows = [["kind", "mAP gained", "count", "at the threshold"]]
    for name, kind in sorted(explanation.errors.kinds.items(), key=lambda item: -item[1].gain):
        kept = f"{passing[name]:,}" if name in passing else ""
        rows.append([name.replace("_", " "), number(kind.gain, sign="+"), f"{kind.errors:,}", kept])
    yield "Kinds of error, and the gain from fixing each alone", rows

    for _, title, find in _finders(explanation, wanted):
        rows = [["class", "threshold", "TP", "FP", "FN", "precision", "recall", "F1"]]
        rows += [_point_row(name, find(name)) for name in explanation.result]
        yield title, [*rows, _point_row("all classes", find(None))]

    for one in explanation.breakdowns:
        rows = [[one.by, "mAP", "objects"]]
        rows += [[group, number(ap), f"{n:,}"] for group, ap, n in zip(one.groups, one.map, one.objects, strict=True)]
        if one is explanation.by_iou:
            yield "mAP by IoU (VOC matching, so not COCO's number)", [*rows, ["mean", number(one.mean), ""]]
        else:
            yield f"mAP by {one.by}", rows

    confused = [[true, said, f"{count:,}"] for true, said, count in explanation.confusion.mistakes(10)]
    yield ("Most confused at the threshold (--out has the matrix)", [["object", "detected as", "count"], *confused])

    rates = explanation.miss_rates
    yield (
        "Log-average miss rate, from 0.01 to 1 false positives per image (lower is better)",
        [["all classes pooled", number(rates.overall.log_average)], ["mean of the classes", number(rates.class_mean)]],
    )
    worst = [[one.image, *(f"{count:,}" for count in one[1:])] for one in explanation.mistakes.worst_images[:10]]
    yield "Worst images at the threshold", [["image", "TP", "FP", "FN"], *worst]

    conventions = explanation.conventions
    means = {f"protocol {name}": mean for name, mean in conventions.protocols.items()}
    means |= {"best order of ties": conventions.best_ties, "worst order of ties": conventions.worst_ties}
    rows = [[name, *(number(value, 6) for value in mean)] for name, mean in means.items()]
    yield "Why another tool's number may differ", [["", "mAP 11-point", "mAP area"], *rows]


def _point_row(name: str, point: OperatingPoint | None) -> list[str]:
    if point is None:
        return [name, "none", *[""] * 6]
    return [name, text.threshold(point.threshold), *(f"{n:,}" for n in point[1:4]), *(number(x) for x in point[4:])]


def write_explanation(explanation: Explanation, wanted: Wanted, folder: Path, table_format: str, lang: str) -> None:
    """Write the JSON, the verdicts and a plot of each answer."""
    from vocEval.output.plots import save_plot
    from vocEval.output.tables import write_json
    from vocEval.output.verdicts import write_verdicts

    write_json(folder / "analysis.json", explanation_record(explanation, wanted))
    write_verdicts(explanation, folder / f"verdicts.{table_format}")
    answers: dict[str, object] = {
        "errors": explanation.errors,
        "thresholds": explanation.thresholds,
        "confusion": explanation.confusion,
        "miss_rate": explanation.miss_rates,
        "conventions": explanation.conventions,
        "worst_images": explanation.mistakes,
    }
    for name, answer in (answers | {f"by_{one.by.lower()}": one for one in explanation.breakdowns}).items():
        save_plot(folder / f"{name}.png", answer, lang=lang)
