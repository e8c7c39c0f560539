"""Show and store the scores of the classification task."""

import math
from pathlib import Path

from vocEval.analysis.classification import Classification
from vocEval.core.protocol import METRICS
from vocEval.output import text
from vocEval.output.text import Record, number


def classification_record(result: Classification) -> Record:
    """The JSON of `voceval classify`."""
    classes = {
        name: {
            "ap_11point": one.ap_11point,
            "ap_area": one.ap_area,
            "auc": one.roc.auc,
            "positives": one.counts.positives,
            "negatives": one.negatives,
        }
        for name, one in result.classes.items()
    }
    return {
        "format": text.FORMAT,
        "protocol": result.protocol,
        "metric": result.metric,
        "map": result.map,
        "map_11point": result.map_11point,
        "map_area": result.map_area,
        "mean_auc": result.mean_auc,
        "classes": classes,
        "input": result.meta.reading,
        "warnings": list(result.meta.warnings),
    }


def classification_text(result: Classification) -> str:
    """What `voceval classify` prints."""
    rows = [["class", "positives", "negatives", "AP 11-point", "AP area", "AUC"]]
    for name, one in result.classes.items():
        counts = f"{one.counts.positives:,}", f"{one.negatives:,}"
        rows.append([name, *counts, number(one.ap_11point), number(one.ap_area), number(one.roc.auc)])
    some_undefined = any(math.isnan(one.roc.auc) for one in result.classes.values())
    mean = "mean (AUC: where defined)" if some_undefined else "mean"
    rows.append([mean, "", "", number(result.map_11point), number(result.map_area), number(result.mean_auc)])
    headline = f"mAP = {number(result.map)} ({METRICS[result.metric]}, protocol {result.protocol})"
    return "\n\n".join([text.printable(f"Read: {result.meta.reading}"), text.table(rows), headline])


def write_classification(result: Classification, folder: Path, lang: str) -> None:
    """Write the JSON, the CSV, and the P-R and ROC curves of all classes."""
    from vocEval.output.plots import save_plot
    from vocEval.output.tables import write_json, write_records

    record = classification_record(result)
    write_json(folder / "classification.json", record)
    write_records(folder / "classification.csv", "class", record["classes"])
    save_plot(folder / "PR.png", result, lang=lang)
    save_plot(folder / "ROC.png", result.rocs, lang=lang)
