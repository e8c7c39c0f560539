"""Plots of every result. They need no display, and leave matplotlib's settings alone."""

from importlib import import_module
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from vocEval.core.scores import Scores
from vocEval.errors import warn
from vocEval.files import replacing
from vocEval.output.plots.canvas import DPI, draw, fit
from vocEval.output.plots.text_writer import TextWriter


def plot(result: object, *, ax: Axes | None = None, lang: str = "en") -> Axes:
    """Draw a result of `evaluate`, `analyze`, `compare` or `evaluate_binary`, or one of its parts.

    Args:
        ax: Where to draw. By default, a new pyplot figure of a size that fits.
        lang: `en` or `zh`.
    """
    if ax is not None:
        _draw(result, ax, lang)
        return ax
    from matplotlib import pyplot

    return _fill(pyplot.figure(), result, lang)


def save_plot(path: Path, result: object, *, lang: str) -> None:
    """Write a plot as JPEG or PNG."""
    figure = Figure(dpi=DPI)
    FigureCanvasAgg(figure)
    _fill(figure, result, lang)
    quality = {"quality": 92, "subsampling": 0} if path.suffix == ".jpg" else {"compress_level": 3}
    with replacing(path) as file:
        figure.canvas.print_figure(file, format=path.suffix[1:], dpi=DPI, facecolor="white", pil_kwargs=quality)


def show_plot(result: object, *, lang: str) -> None:
    """Open a plot in a window, and wait until it is closed."""
    from matplotlib import pyplot

    if plot(result, lang=lang).figure.canvas.required_interactive_framework is None:
        warn(["--show found no display, or no window toolkit such as Tk. Use --out to write the plot instead."])
    else:
        pyplot.show()


def _fill(figure: Figure, result: object, lang: str) -> Axes:
    ax = figure.add_axes((0, 0, 1, 1))
    fit(figure, ax, _draw(result, ax, lang))
    return ax


def _draw(result: object, ax: Axes, lang: str) -> tuple[float, float]:
    # Drawings register themselves when imported. P-R plots need not wait for all the analyses to load.
    for name in ("precision_recall",) if isinstance(result, Scores) else ("rates", "bars", "matrices"):
        import_module(f"{__name__}.{name}")
    return draw(result, ax, TextWriter(lang))
