"""Detections as a pickle of lists of lists, whose cells hold rows of corners and a score.

py-faster-rcnn and Detectron store `all_boxes[class][image]` with the background first, YOLOX the same without the
background, and mmdetection 2 `results[image][class]`. The file does not say which, so `image` is the position in
the inner list and `label` that in the outer one, and the resolver compares their lengths with the truth's.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from vocEval.core.arrays import Floats
from vocEval.errors import InputError
from vocEval.parsing import pickles
from vocEval.parsing.categorical import Categorical
from vocEval.parsing.problems import Problems
from vocEval.raw.boxes import EMPTY_FIRST, SORTED_IDS, RawBoxes, Schema, Source
from vocEval.raw.layouts import XYXY, Layout

_EXPECTED = "It should hold all_boxes[class][image] or results[image][class], with rows of x1, y1, x2, y2 and a score."
# A pickle can repeat a cell at no cost. It may have this many rows beyond those that the file has bytes for.
_SPARE_ROWS = 1 << 20


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """mmrotate's rows, which have an angle before the score, are read too."""
    (path,) = source.paths
    stored = pickles.load(Path(path), source.images)
    lists = pickles.as_list(stored.get("all_boxes") if isinstance(stored, dict) else stored)
    if lists is None:
        raise InputError(f"{path} does not hold a list. {_EXPECTED}")
    cells, arrays, length = _filled_cells(lists, path)
    with np.errstate(invalid="ignore", over="ignore"):
        values = np.concatenate(arrays or [np.zeros((0, 5))], dtype=np.float64)
    rows_in_cell = [len(array) for array in arrays]
    outers, inners = np.repeat(np.array(cells, np.int32).reshape(-1, 2), rows_in_cell, axis=0).T

    notes = set()
    if not (outers == 0).any():
        notes.add(EMPTY_FIRST)
    if isinstance(stored, dict):  # Only Detectron writes a dict.
        notes.add(SORTED_IDS)
    layout = source.options.layout
    schema = Schema("pickle", layout or XYXY, "zero-based", "position", "position", notes=frozenset(notes))
    if values.shape[1] == 6:  # Only mmrotate's rows are known, so the user must confirm what the angle is.
        schema = schema._replace(layout=layout or Layout("cxcywh"), frame="continuous")
    yield RawBoxes(
        schema,
        Categorical(list(map(str, range(length))), inners),
        Categorical(list(map(str, range(len(lists)))), outers),
        values[:, :-1],
        lambda row: f"{path}: cell [{outers[row]}][{inners[row]}]",
        {"score": values[:, -1]},
    )


def _filled_cells(lists: Sequence[object], path: str) -> tuple[list[tuple[int, int]], list[Floats], int]:
    """The outer and inner position of each cell that has rows, its rows, and the length of the inner lists."""
    budget = os.path.getsize(path) // 5 + _SPARE_ROWS
    cells, lengths = [], set()
    arrays: list[Floats] = []
    for outer, entry in enumerate(lists):
        if isinstance(entry, dict):
            raise InputError(f"{path} holds a dict for each image. {pickles.MMDETECTION_3}")
        if isinstance(entry, tuple) and len(entry) == 2 and all(isinstance(part, list) and part for part in entry):
            entry = entry[0]  # mmdetection 2 pairs the boxes with the masks.
        inner_list = pickles.as_list(entry)
        if inner_list is None:
            raise InputError(f"{path}: entry [{outer}] is not a list. {_EXPECTED}")
        if outer or inner_list:  # The background's list may be left empty.
            lengths.add(len(inner_list))
        budget -= len(inner_list) // 16
        for inner, cell in enumerate(inner_list):
            is_empty = cell is None or (type(cell) is list and not cell)
            if not is_empty:
                rows = pickles.as_rows(cell, (5, 6))
                if rows is None or (len(rows) and arrays and rows.shape[1] != arrays[0].shape[1]):
                    raise InputError(f"{path}: the cell [{outer}][{inner}] is wrong. {_EXPECTED}")
                budget -= len(rows)
                if len(rows):
                    cells.append((outer, inner))
                    arrays.append(rows)
            if budget < 0:
                raise InputError(f"{path} repeats its cells past the limit of {_SPARE_ROWS:,} rows beyond its size")
    if len(lengths) > 1:
        raise InputError(f"{path} holds lists of {min(lengths):,} and of {max(lengths):,} cells. {_EXPECTED}")
    return cells, arrays, max(lengths, default=0)
