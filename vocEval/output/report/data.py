"""Everything that the page's scripts draw from, as one record. The tables of outcomes are in boxes.py."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vocEval.analysis.bootstrap import Comparison, Model
from vocEval.analysis.breakdown import object_traits
from vocEval.analysis.error_kinds import Outcome
from vocEval.analysis.explanation import Explanation
from vocEval.core.arrays import Ints
from vocEval.output.charts import LineChart
from vocEval.output.report.boxes import detection_columns, object_columns, objects_by_size, room_for_each
from vocEval.output.report.packing import pack, pack_json
from vocEval.output.sections import Section, sections
from vocEval.output.sections.slices import value_name
from vocEval.output.text import Record
from vocEval.output.words import Words

# The page draws these sections itself, at the reader's threshold.
_LIVE_SECTIONS = ("thresholds", "confusion", "images")
_MOST_CHART_POINTS = 400


def score_data(comparison: Comparison, explanations: Sequence[Explanation], words: Words) -> Record:
    """The classes, the objects, each detector, and each pair of detectors."""
    first = explanations[0]
    truth = first.result.truth
    order = objects_by_size(truth)
    room = room_for_each(len(explanations))
    detectors = [
        _detector(model, explanation, words) | detection_columns(explanation, order, room)
        for model, explanation in zip(comparison.models, explanations, strict=True)
    ]
    labels = {name: label for label, name in enumerate(truth.class_names)}
    return {
        "classes": truth.class_names,
        "outcomes": [outcome.name for outcome in Outcome],
        "outcomeNames": [_outcome_name(outcome, words) for outcome in Outcome],
        "boxWidth": 4 if truth.corners is None else 8,
        "objects": object_columns(first.result, order),
        "detectors": detectors,
        "ranking": ranking(comparison),
        "pairs": _pairs(comparison),
        "slices": _image_slices(first, words) + _object_slices(first, order, words),
        "groups": [
            {"name": name, "labels": [labels[one] for one in classes]} for name, classes in first.group_classes.items()
        ],
    }


def ranking(comparison: Comparison) -> list[int]:
    """The numbers of the detectors, from the highest mAP down."""
    return sorted(range(len(comparison.models)), key=lambda number: -comparison.models[number].map.value)


def filters_for(about: Mapping[str, Any]) -> dict[str, str]:
    """The filters of the gallery that show what a row or a takeaway is about. static/state.js lists them.

    >>> filters_for({"slice": ("camera", "north")})
    {'slice': 'camera=north'}
    """
    filters: dict[str, str] = {key: about[key] for key in ("kind", "class", "group") if key in about}
    if "slice" in about:
        filters["slice"] = "{}={}".format(*about["slice"])
    for trait in ("size", "shape", "truncation"):
        if trait in about:
            filters |= {"slice": f"{trait}:{about[trait]}", "kind": "unfound"}
    if "confusion" in about:
        filters |= {"kind": "cell", "actual": about["confusion"][0], "predicted": about["confusion"][1]}
    return filters


def section_data(section: Section) -> Record:
    """An analysis as static/sections.js draws it."""
    tables = [
        {
            "title": table.title,
            "header": table.header,
            "rows": [
                {"cells": row.cells, "bar": _rounded([row.bar])[0], "filters": filters_for(row.about)}
                for row in table.rows
            ],
        }
        for table in section.tables
    ]
    charts = [_chart(chart) for chart in section.charts]
    return {
        "key": section.key,
        "title": section.title,
        "paragraphs": section.paragraphs,
        "tables": tables,
        "charts": charts,
    }


def _detector(model: Model, explanation: Explanation, words: Words) -> Record:
    ap, low, high = np.array([(one.value, one.low, one.high) for one in model.classes.values()]).reshape(-1, 3).T
    return {
        "name": model.name,
        "map": None if np.isnan(model.map.value) else model.map.value,
        "threshold": explanation.threshold,
        "ap": pack(ap),
        "apLow": pack(low, 4),
        "apHigh": pack(high, 4),
        "sections": pack_json([section_data(one) for one in sections(explanation, words, skip=_LIVE_SECTIONS)]),
    }


def _pairs(comparison: Comparison) -> Record:
    """The intervals of one detector minus another. Each pair has a row: its classes, and last the mean."""
    estimates = [one for pair in comparison.differences for one in (*pair.classes.values(), pair.map)]
    return {
        "names": [(pair.first, pair.second) for pair in comparison.differences],
        "low": pack([one.low for one in estimates], 4),
        "high": pack([one.high for one in estimates], 4),
        "significant": pack([one.significant for one in estimates]),
    }


def _outcome_name(outcome: Outcome, words: Words) -> str:
    return words("correct") if outcome == Outcome.hit else words(outcome.name.replace("_", " "))


def _image_slices(explanation: Explanation, words: Words) -> list[Record]:
    """For each attribute of the images: its values' names in the address and on the page, and each image's value."""
    if explanation.slices is None:
        return []
    slices = []
    for attribute, image_values in explanation.slices.image_values.items():
        numbers = {value: number for number, value in enumerate(sorted(set(image_values)))}
        slices.append(
            {
                "keys": [f"{attribute}={value}" for value in numbers],
                "names": [f"{attribute}: {value_name(value, words)}" for value in numbers],
                "ofImage": pack([numbers[value] for value in image_values]),
            }
        )
    return slices


def _object_slices(explanation: Explanation, order: Ints, words: Words) -> list[Record]:
    """The same for the objects' size, shape and truncation."""
    return [
        {
            "keys": [f"{trait}:{value}" for value in values],
            "names": [words("objects: {trait}", trait=words(value)) for value in values],
            "ofObject": pack(of_object[order]),
        }
        for trait, (values, of_object) in object_traits(explanation.result).items()
    ]


def _chart(chart: LineChart) -> Record:
    series = []
    for one in chart.series:
        shown = np.unique(np.linspace(0, len(one.x) - 1, min(len(one.x), _MOST_CHART_POINTS)).astype(int))
        x, y = (_rounded(np.asarray(values)[shown].tolist()) for values in (one.x, one.y))
        series.append({"name": one.label, "x": x, "y": y, "dots": one.dots})
    return {
        "xTitle": chart.x_label,
        "yTitle": chart.y_label,
        "note": chart.note,
        "log": chart.log_x,
        "diagonal": chart.diagonal,
        "series": series,
    }


def _rounded(values: Sequence[float | None]) -> list[float | None]:
    """Numbers for JSON, which has no `nan`."""
    return [None if value is None or not np.isfinite(value) else round(float(value), 6) for value in values]
