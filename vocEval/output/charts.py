"""Charts as plain data, which both the plots and the report can draw."""

from dataclasses import dataclass
from functools import singledispatch
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vocEval.core.arrays import Floats
from vocEval.errors import InputError
from vocEval.output.text import number
from vocEval.output.words import Words

if TYPE_CHECKING:
    from vocEval.analysis.intervals import Estimate

MOST_POINTS = 4000  # More points on one curve would fall within a pixel.
MOST_BARS = 40


class Series(NamedTuple):
    """A line, or its points alone. One without a label stays out of the legend."""

    label: str
    x: Floats
    y: Floats
    dots: bool = False


@dataclass(frozen=True, eq=False)
class LineChart:
    """Rates from 0 to 1 against some quantity."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    note: str = ""  # heads the legend
    log_x: bool = False
    diagonal: bool = False  # x is a rate too, and y = x is drawn
    mark_x: float | None = None  # where a vertical line is drawn


class Bar(NamedTuple):
    """A named value, with a note beside it. With an interval it is drawn as a dot on a line."""

    name: str
    value: float
    note: str = ""
    interval: tuple[float, float] | None = None
    faint: bool = False


@dataclass(frozen=True, eq=False)
class BarChart:
    """Named values, from the top down."""

    title: str
    x_label: str
    bars: list[Bar]
    x_range: tuple[float, float] | None = None
    mark_x: float | None = None  # where a vertical line is drawn


@singledispatch
def chart_of(answer: object, words: Words) -> LineChart | BarChart:
    """The chart of an analysis's answer. Each analysis registers its own, beside its section."""
    raise InputError(f"there is no plot of a {type(answer).__name__}; pass a result or one of its parts")


def interval_text(estimate: "Estimate", digits: int = 4, sign: str = "") -> str:
    """A value with its interval, if it has one.

    >>> from vocEval.analysis.intervals import Estimate
    >>> interval_text(Estimate(0.02, -0.01, 0.05), 2, "+")
    '+0.02 [-0.01, +0.05]'
    """
    value, low, high = (number(one, digits, sign) for one in estimate)
    return value if np.isnan(estimate.low) else f"{value} [{low}, {high}]"


def interval_bar(name: str, estimate: "Estimate") -> Bar:
    """The bar of a score with its interval."""
    return Bar(name, estimate.value, interval_text(estimate, 3), (estimate.low, estimate.high))


def thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The points that start or end a pixel's worth of a curve."""
    moves = (np.diff(np.round(x * MOST_POINTS)) != 0) | (np.diff(np.round(y * MOST_POINTS)) != 0)
    kept = np.ones(len(x), bool)
    kept[1:-1] = moves[1:] | moves[:-1]
    return x[kept], y[kept]
