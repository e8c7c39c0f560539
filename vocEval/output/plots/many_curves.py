"""Write many plots of one curve each. They share a frame that is drawn only once, which is several times faster."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from vocEval.core.arrays import in_threads
from vocEval.files import replacing
from vocEval.output.plots.canvas import BLUE, Curve
from vocEval.output.plots.text_writer import TextWriter, without_latex
from vocEval.output.text import width
from vocEval.progress import track

_LONG_CAPTION = 45  # columns


@without_latex()
def save_curves(
    draw_frame: Callable[[Axes, TextWriter], None], curves: Mapping[Path, Callable[[TextWriter], Curve]], lang: str
) -> None:
    """Write a PNG of each curve, with its label as the caption.

    Args:
        draw_frame: Sets the title, the axes' labels and their limits, in black and grey.
        curves: For each file, a function that makes its curve.
        lang: `en` or `zh`.
    """
    writer = TextWriter(lang)
    figure = Figure(figsize=(5.6, 5.6), dpi=130, facecolor="white")
    canvas = FigureCanvasAgg(figure)
    ax = figure.add_axes((0.12, 0.1, 0.84, 0.78))
    draw_frame(ax, writer)
    title = ax.get_title()
    writer.write(ax.set_title("", y=1.06), title, fontsize=11, color="#555555")
    ax.set_autoscale_on(False)
    canvas.draw()  # type: ignore[no-untyped-call]
    empty = canvas.copy_from_bbox(figure.bbox)  # type: ignore[no-untyped-call]
    (line,) = ax.plot([], [], color=BLUE, linewidth=2)
    caption = ax.text(0.5, 1.015, "", transform=ax.transAxes, ha="center", va="bottom")

    def render(curve: Curve) -> Image.Image:
        canvas.restore_region(empty)  # type: ignore[no-untyped-call]
        line.set(data=(curve.x, curve.y), marker="o" if len(curve.x) == 1 else "")
        ax.draw_artist(line)
        ax.draw_artist(writer.write(caption, curve.label, fontsize=13 if width(curve.label) < _LONG_CAPTION else 8))
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]

    palette = _palette()

    def save(job: tuple[Path, Image.Image]) -> None:
        path, picture = job
        with replacing(path) as file:
            picture.quantize(palette=palette, dither=Image.Dither.NONE).save(file, "png", compress_level=2)

    # Only the compressing runs in threads. matplotlib draws in this one.
    jobs = ((path, render(make_curve(writer))) for path, make_curve in curves.items())
    for _ in track(in_threads(save, jobs), "Plotting", len(curves)):
        pass


def _palette() -> Image.Image:
    """The shades of black and of blue on white. With one byte a pixel, a PNG is written four times as fast."""
    # Pillow looks colours up only roughly. With finer shades, it would tint the white.
    shades = np.concatenate([np.linspace(to_rgb(colour), to_rgb("white"), 16) for colour in ("black", BLUE)])
    palette = Image.new("P", (1, 1))
    palette.putpalette((255 * shades).round().astype(np.uint8).tobytes())
    return palette
