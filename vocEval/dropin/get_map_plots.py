"""The pictures that `get_map` draws."""

from pathlib import Path

import numpy as np

from vocEval.analysis.miss_rate import miss_rates
from vocEval.analysis.thresholds import Thresholds
from vocEval.core.arrays import Floats
from vocEval.core.evaluation import Evaluation
from vocEval.core.scores import ClassScore
from vocEval.files import file_stems
from vocEval.output.charts import MOST_POINTS, Bar, BarChart, LineChart, Series, thinned
from vocEval.output.plots import save_plot
from vocEval.output.plots.text_writer import TextWriter

_MOST_BARS = 200  # More would make a picture too tall to write.


def save_plots(
    folder: Path, result: Evaluation, classes: list[ClassScore], counts: Thresholds, threshold: float
) -> None:
    """Write four curves for each class, and three bar charts."""
    for one, stem in zip(classes, file_stems(one.name for one in classes), strict=True):
        for kind, curve in _curves(one, counts, threshold).items():
            save_plot(folder / kind / f"{stem}.png", curve, lang="en")

    images = len(result.truth.image_ids)
    rates = miss_rates(counts, images).classes
    aps = [Bar(one.name, one.ap, f"{one.ap:.2%}") for one in classes]
    misses = [Bar(one.name, rates[one.name].log_average, f"{rates[one.name].log_average:.2f}") for one in classes]
    objects = [Bar(one.name, one.objects, f"{one.objects:,}") for one in classes]
    charts = {
        "mAP": _ranked(f"mAP = {result.map:.2%}", "Average precision", aps, (0, 1)),
        "lamr": _ranked("Log-average miss rate", "Miss rate", misses, (0, 1)),
        "ground-truth-info": _ranked(f"Ground truth: {images:,} images, {len(classes):,} classes", "Objects", objects),
    }
    for name, chart in charts.items():
        save_plot(folder / f"{name}.png", chart, lang="en")


def _curves(one: ClassScore, counts: Thresholds, threshold: float) -> dict[str, LineChart]:
    """One class's curves, by the folder that each goes into."""
    name = TextWriter("en").name(one.name)
    curves = {"AP": LineChart(f"{name}: AP = {one.ap:.2%}", "Recall", "Precision", [_precision_recall(one)])}

    sweep, at = counts.curve(one.name), counts.at(threshold, one.name)
    for kind, value, rate in (
        ("F1", f"{at.f1:.2f}", sweep.f1),
        ("Recall", f"{at.recall:.2%}", sweep.recall),
        ("Precision", f"{at.precision:.2%}", sweep.precision),
    ):
        title, line = f"{name}: {kind} = {value} at {threshold:g}", _staircase(sweep.threshold, rate)
        curves[kind] = LineChart(title, "Score threshold", kind, [line], mark_x=threshold)
    return curves


def _precision_recall(one: ClassScore) -> Series:
    """The curve over all recalls. Beyond the last that is reached, precision is 0."""
    points = one.counts.outline(MOST_POINTS)
    recall, precision = one.recall[points], one.precision[points]
    first_precision = precision[0] if len(points) else 0
    return Series("", np.r_[0, recall, recall.max(initial=0), 1], np.r_[first_precision, precision, 0, 0])


def _staircase(scores: Floats, rate: Floats) -> Series:
    """A rate at every threshold from 1 down to 0, from its values at the falling scores."""
    edges = np.r_[scores.max(initial=1), scores, scores.min(initial=0)]
    return Series("", *thinned(np.repeat(edges, 2)[1:-1], np.repeat(np.r_[0, rate], 2)))


def _ranked(title: str, axis: str, bars: list[Bar], x_range: tuple[float, float] | None = None) -> BarChart:
    bars = sorted(bars, key=lambda bar: -bar.value)
    if len(bars) > _MOST_BARS:
        half = _MOST_BARS // 2
        bars, title = bars[:half] + bars[-half:], f"{title} (the {half} highest and lowest)"
    return BarChart(title, axis, bars, x_range)
