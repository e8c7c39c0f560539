"""The pictures that `get_map` draws."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from vocEval.analysis.miss_rate import miss_rates
from vocEval.analysis.thresholds import ScoreThresholds
from vocEval.core.evaluation import Evaluation
from vocEval.core.scores import ClassScore
from vocEval.files import file_stems
from vocEval.output.charts import Bar, BarChart, thinned
from vocEval.output.plots import save_plot
from vocEval.output.plots.canvas import GREY, Curve, frame, unit_square
from vocEval.output.plots.many_curves import save_curves
from vocEval.output.plots.precision_recall import save_class_plots
from vocEval.output.plots.text_writer import TextWriter

_MOST_BARS = 200  # More would make a picture too tall to write.
_RATE_FORMATS = {"F1": ".2f", "Recall": ".2%", "Precision": ".2%"}


def save_plots(
    folder: Path, result: Evaluation, classes: list[ClassScore], counts: ScoreThresholds, threshold: float
) -> None:
    """Write four curves for each class, and three bar charts."""
    names = [one.name for one in classes]
    files = {name: f"{stem}.png" for name, stem in zip(names, file_stems(names), strict=True)}
    save_class_plots(result, {name: folder / "AP" / file for name, file in files.items()}, "en")

    scores = result.detections.score
    score_range = (float(scores.min(initial=0)), float(scores.max(initial=1)))
    for rate in _RATE_FORMATS:
        curves = {
            folder / rate / file: partial(_staircase, counts, name, rate, threshold, score_range)
            for name, file in files.items()
        }
        save_curves(partial(_threshold_frame, rate, threshold, score_range), curves, "en")

    for name, chart in _bar_charts(result, classes, counts).items():
        save_plot(folder / f"{name}.png", chart, lang="en")


def _threshold_frame(
    rate: str, threshold: float, score_range: tuple[float, float], ax: Axes, writer: TextWriter
) -> None:
    frame(ax, writer, f"{rate} at each score threshold", "Score threshold", rate)
    unit_square(ax, 1.05)
    ax.set(xticks=np.linspace(*score_range, 6), xlim=score_range)
    ax.axvline(threshold, color=GREY, linestyle="dashed")


def _staircase(
    counts: ScoreThresholds,
    name: str,
    rate: str,
    threshold: float,
    score_range: tuple[float, float],
    writer: TextWriter,
) -> Curve:
    """One class's rate at every threshold. It changes only at a score, and is 0 above the highest."""
    sweep = counts.curve(name)
    lowest, highest = score_range
    edges = np.concatenate([[highest], sweep.threshold, [lowest]])
    levels = np.append(0, getattr(sweep, rate.lower()))
    value = getattr(counts.at(threshold, name), rate.lower())
    caption = f"{writer.name(name)}: {value:{_RATE_FORMATS[rate]}} at {threshold:g}"
    return Curve(caption, value, *thinned(np.repeat(edges, 2)[1:-1], np.repeat(levels, 2)))


def _bar_charts(result: Evaluation, classes: list[ClassScore], counts: ScoreThresholds) -> dict[str, BarChart]:
    images = len(result.truth.image_ids)
    rates = miss_rates(counts, images).classes
    aps = [Bar(one.name, one.ap, f"{one.ap:.2%}") for one in classes]
    misses = [Bar(one.name, rates[one.name].log_average, f"{rates[one.name].log_average:.2f}") for one in classes]
    objects = [Bar(one.name, one.objects, f"{one.objects:,}") for one in classes]
    return {
        "mAP": _ranked(f"mAP = {result.map:.2%}", "Average precision", aps, (0, 1)),
        "lamr": _ranked("Log-average miss rate", "Miss rate", misses, (0, 1)),
        "ground-truth-info": _ranked(f"Ground truth: {images:,} images, {len(classes):,} classes", "Objects", objects),
    }


def _ranked(title: str, axis: str, bars: list[Bar], x_range: tuple[float, float] | None = None) -> BarChart:
    bars = sorted(bars, key=lambda bar: -bar.value)
    if len(bars) > _MOST_BARS:
        half = _MOST_BARS // 2
        bars = bars[:half] + bars[-half:]
        title += f" (the {half} highest and lowest)"
    return BarChart(title, axis, bars, x_range)
