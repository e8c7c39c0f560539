"""The numbers that the report's slider and charts show, thinned so that any number of classes stays light."""

import numpy as np

from vocEval.analysis.explanation import Explanation
from vocEval.core.counting import Sweep
from vocEval.output.text import Record, plain


def model_data(explanation: Explanation, models: int) -> Record:
    """The counts at each stop of the slider, each class's curve, and the miss-rate curve."""
    counts, rates = explanation.thresholds, explanation.miss_rates.overall
    curves = len(counts.classes) * models
    stops = counts.stops(100 if curves <= 120 else 50 if curves <= 400 else 20, explanation.threshold)
    points = int(np.clip(30_000 // max(curves, 1), 30, 400))
    outline = counts.overall.outline(400)
    return {
        "stops": stops.tolist(),
        "start": int(np.searchsorted(stops, explanation.threshold)),
        "overall": _counts(counts.overall.at(stops)),
        "counts": [_counts(curve.at(stops)) for curve in counts.classes.values()],
        "curves": [_curve(curve.select(curve.outline(points))) for curve in counts.classes.values()],
        "missRate": _curve(counts.overall.select(outline)) | {"rate": rates.false_per_image[outline].round(6).tolist()},
    }


def _rates(curve: Sweep, *names: str) -> Record:
    return {name: [None if x != x else round(x, 4) for x in getattr(curve, name).tolist()] for name in names}


def _counts(curve: Sweep) -> Record:
    record: Record = plain({"tp": curve.tp, "fp": curve.fp, "fn": curve.fn})
    return record | _rates(curve, "precision", "recall", "f1")


def _curve(curve: Sweep) -> Record:
    return {
        "score": [float(f"{score:.7g}") for score in curve.threshold.tolist()],
        **_rates(curve, "precision", "recall"),
    }
