"""Recall against false positives per image, and the log-average miss rate."""

import numpy as np

from vocEval.analysis.explanation import Explanation
from vocEval.analysis.miss_rate import REFERENCE_RATES, MissRates
from vocEval.output.charts import LineChart, Series, chart_of, thinned
from vocEval.output.sections.section import Row, Section, TextTable, at_first_iou
from vocEval.output.text import Record, number
from vocEval.output.words import Words

_LOWEST_RATE = 1e-3  # that the logarithmic axis shows


def section(answers: Explanation, words: Words) -> Section:
    """The log-average miss rate of all classes pooled, and the mean of the classes'."""
    rates = answers.miss_rates
    rows = [
        Row([words("all classes pooled"), number(rates.overall.log_average)]),
        Row([words("mean of the classes"), number(rates.class_mean)]),
    ]
    title = at_first_iou(words("Log-average miss rate"), answers.result, words)
    note = words("It is taken from 0.01 to 1 false positives per image. Lower is better.")
    table = TextTable(["", words("miss rate")], rows)
    return Section("miss_rate", title, [note], [table], [_chart(rates, words)], {"miss_rate": rates})


def record(answers: Explanation) -> Record:
    """The log-average miss rates, and the recall at the nine rates."""
    rates = answers.miss_rates
    return {
        "miss_rate": {
            "log_average": rates.overall.log_average,
            "false_positives_per_image": REFERENCE_RATES,
            "recall": rates.overall.reference_recall,
            "class_mean": rates.class_mean,
            "classes": {name: curve.log_average for name, curve in rates.classes.items()},
        }
    }


def _chart(rates: MissRates, words: Words) -> LineChart:
    curve = rates.overall
    # The last point below the lowest rate stands for all of those.
    start = max(int(np.searchsorted(curve.false_per_image, _LOWEST_RATE)) - 1, 0)
    exponent, recall = thinned(np.log10(np.maximum(curve.false_per_image[start:], _LOWEST_RATE)), curve.recall[start:])
    return LineChart(
        words("Recall against false positives per image"),
        words("False positives per image"),
        words("Recall"),
        [Series(words("All classes"), 10**exponent, recall), Series("", REFERENCE_RATES, curve.reference_recall, True)],
        words("Log-average miss rate {rate}", rate=number(curve.log_average, 3)),
        log_x=True,
    )


chart_of.register(_chart)
