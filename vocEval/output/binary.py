"""Show and store the scores of binary labels."""

from pathlib import Path

from vocEval.analysis.binary import Binary
from vocEval.output import text
from vocEval.output.text import Record, number


def binary_record(result: Binary, reading: str) -> Record:
    """The JSON of `voceval binary`."""
    return {
        "format": text.FORMAT,
        "positives": result.curve.positives,
        "negatives": result.negatives,
        **result.point._asdict(),
        "auc": result.auc,
        "ap_11point": result.ap_11point,
        "ap_area": result.ap_area,
        "ap_step": result.ap_step,
        "input": reading,
        "warnings": result.undefined,
    }


def binary_text(result: Binary, reading: str) -> str:
    """What `voceval binary` prints."""
    point = result.point
    matrix = [
        [f"score >= {text.threshold(point.threshold)}", "predicted positive", "predicted negative"],
        ["positive", f"TP {point.tp:,}", f"FN {point.fn:,}"],
        ["negative", f"FP {point.fp:,}", f"TN {point.tn:,}"],
    ]
    rates = {"precision": point.precision, "recall": point.recall, "F1": point.f1, "TPR": point.tpr, "FPR": point.fpr}
    areas = {"AUC": result.auc, "AP 11-point": result.ap_11point, "AP area": result.ap_area, "AP step": result.ap_step}
    tables = [
        [[name, number(value).replace("n/a", "undefined")] for name, value in group.items()] for group in (rates, areas)
    ]
    return "\n\n".join([text.printable(f"Scores: {reading}"), *map(text.table, [matrix, *tables])])


def write_binary(result: Binary, reading: str, folder: Path, lang: str) -> None:
    """Write the JSON, the curves' points and the three plots."""
    from vocEval.output.plots import save_plot
    from vocEval.output.tables import write_json, write_table

    curve = result.curve
    write_json(folder / "binary.json", binary_record(result, reading))
    points = {name: getattr(curve, name) for name in ("threshold", "tp", "fp", "precision", "recall")}
    write_table(folder / "curve.csv", points | {"tpr": result.roc.tpr[1:], "fpr": result.roc.fpr[1:]})
    for name, answer in (("PR", result), ("ROC", result.roc), ("confusion", result.point)):
        save_plot(folder / f"{name}.png", answer, lang=lang)
