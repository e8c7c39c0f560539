"""Draw the charts that the analyses give as plain data."""

import numpy as np
from matplotlib.axes import Axes

from vocEval.output.charts import BarChart, LineChart
from vocEval.output.plots.canvas import (
    BLUE,
    GREY,
    GRID,
    INK,
    SQUARE,
    Curve,
    Size,
    draw,
    draw_curves,
    frame,
    name_ticks,
    unit_square,
)
from vocEval.output.plots.text_writer import TextWriter

_WIDE: Size = (5.6, 4.2)


@draw.register
def _lines(chart: LineChart, ax: Axes, writer: TextWriter) -> Size:
    frame(ax, writer, chart.title, chart.x_label, chart.y_label)
    lines = [Curve(series.label, 0, series.x, series.y) for series in chart.series if not series.dots]
    draw_curves(ax, writer, lines, chart.note)
    for series in chart.series:
        if series.dots:
            ax.plot(series.x, series.y, "o", color=INK, markersize=4)
    if chart.mark_x is not None:
        ax.axvline(chart.mark_x, color=GREY, linestyle="--", linewidth=1.2)
    if chart.diagonal:
        ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1.2, zorder=1)
        unit_square(ax, 1.02)
        return SQUARE
    if chart.log_x:
        ax.set_xscale("log")
    ax.set_ylim(0, 1.05)
    ax.grid(True, color=GRID)
    return _WIDE


@draw.register
def _bars(chart: BarChart, ax: Axes, writer: TextWriter) -> Size:
    frame(ax, writer, chart.title, chart.x_label, "")
    for row, bar in enumerate(chart.bars):
        colour = GREY if bar.faint else BLUE
        if bar.interval is None:
            ax.barh(row, np.nan_to_num(bar.value), 0.65, color=colour)
        else:
            ax.plot(bar.interval, [row, row], color=colour, linewidth=2)
            ax.plot(bar.value, row, "o", color=colour)
        writer.write(ax.text(1.02, row, "", transform=ax.get_yaxis_transform(), va="center"), bar.note)
    if chart.mark_x is not None:
        ax.axvline(chart.mark_x, color=INK, linewidth=1)
    if chart.x_range is not None:
        ax.set_xlim(chart.x_range)
    name_ticks(ax.yaxis, writer, [writer.name(bar.name) for bar in chart.bars])
    ax.set_ylim(max(len(chart.bars), 1) - 0.5, -0.5)
    ax.grid(True, axis="x", color=GRID)
    return 4.8, 0.5 + 0.3 * len(chart.bars)
