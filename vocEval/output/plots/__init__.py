"""Plots of every result. They need no display, and leave matplotlib's settings alone."""

from importlib import import_module
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from vocEval.core.scores import Scores
from vocEval.errors import Notice, warn
from vocEval.files import replacing
from vocEval.output.plots.canvas import DPI, draw, fit
from vocEval.output.plots.text_writer import TextWriter, without_latex

# The modules of `vocEval.output` that register a drawing or a chart when they are imported.
_DRAWINGS = ("plots.charts", "plots.rates", "plots.matrices", "plots.worst_images", "explanation", "comparison")


def plot(result: object, *, ax: Axes | None = None, lang: str = "en") -> Axes:
    """Draw a result, or one of its parts.

    Args:
        result: What `evaluate`, `analyze`, `compare`, `evaluate_binary` or `evaluate_classification` returns, or a
            part of that, such as `result["dog"]`, `answers.confusion` or `comparison.differences[0]`.
        ax: Where to draw. By default, a new pyplot figure of a size that fits.
        lang: The language of the labels, `en` or `zh`.

    Returns:
        The axes that were drawn on.

    Examples:
        >>> import vocEval
        >>> from matplotlib.figure import Figure
        >>> result = vocEval.evaluate_binary([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1])
        >>> vocEval.plot(result.roc, ax=Figure().subplots()).get_title()
        'ROC curve'
    """
    if ax is not None:
        _draw(result, ax, lang)
        return ax
    from matplotlib import pyplot

    figure = pyplot.figure()
    with without_latex():
        return _fill(figure, result, lang)


@without_latex()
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
        template = "--show found no display, or no window toolkit such as Tk. Use --out to write the plot instead."
        warn([Notice("no_display", template)])
    else:
        pyplot.show()


def _fill(figure: Figure, result: object, lang: str) -> Axes:
    ax = figure.add_axes((0, 0, 1, 1))
    fit(figure, ax, _draw(result, ax, lang))
    return ax


def _draw(result: object, ax: Axes, lang: str) -> tuple[float, float]:
    # The P-R plot of `eval` need not wait for all the analyses to load.
    modules = ("plots.precision_recall",) if isinstance(result, Scores) else _DRAWINGS
    for name in modules:
        import_module(f"vocEval.output.{name}")
    return draw(result, ax, TextWriter(lang))
