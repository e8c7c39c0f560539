"""Detections as `detections.pkl`: `all_boxes[class][image]` holds rows of 0-based corners and a score."""

from pathlib import Path

import numpy as np

from vocEval.core.arrays import Floats
from vocEval.dataset.class_lists import BACKGROUND
from vocEval.errors import InputError
from vocEval.formats.layouts import CORNERS
from vocEval.formats.problems import Problems
from vocEval.formats.reader import Batch, DetectionJob, Format, Plan, ready
from vocEval.loading.classes import NEEDS_CLASSES
from vocEval.parsing.categorical import Categorical

FILE_NAME = "detections.pkl"

_EXPECTED = "It should hold all_boxes[class][image], with rows of x1, y1, x2, y2 and a score."
_SPARE_ROWS = 1 << 20  # beyond those that the file has bytes for: a pickle can repeat a cell at no cost


def _find(job: DetectionJob) -> Path | None:
    source = job.source
    if source.is_folder:
        return source.path / FILE_NAME if FILE_NAME in source.names(".pkl") else None
    return source.only(".pkl", ".pickle")


def _plan(job: DetectionJob, problems: Problems) -> Plan:
    from vocEval.formats import pickles

    path, ids = _find(job) or job.source.path, job.truth.image_ids
    names = [name for name in (job.class_ids or {}).values() if name != BACKGROUND]
    all_boxes = pickles.as_list(pickles.load(path, (len(names or job.truth.class_names) + 1) * len(ids)))
    if all_boxes is None:
        raise InputError(f"{path} does not hold a list. {_EXPECTED}")
    if not names:
        raise InputError(f"{path} does not name its classes, so their order is needed: {NEEDS_CLASSES}")
    if len(all_boxes) == len(names) and names[0].lower() in ("background", "bg"):
        del names[0]
    if len(all_boxes) != len(names) + 1:
        raise InputError(
            f"{path} has {len(all_boxes):,} lists, but the background and {len(names):,} classes make "
            f"{len(names) + 1:,}. Pass --classes with the detector's own classes. {_EXPECTED}"
        )

    listing = job.truth.meta.listing
    budget = path.stat().st_size // 5 + _SPARE_ROWS
    filled: list[int] = []  # class * images + image
    arrays: list[Floats] = []
    for label, entry in enumerate(all_boxes[1:]):
        cells = pickles.as_list(entry)
        if cells and len(cells) == len(listing):  # a cell for each line, also for an id that is listed again
            first = dict(zip(reversed(listing), reversed(cells), strict=True))
            cells = [first[name] for name in ids]
        if cells is None or len(cells) != len(ids):
            raise InputError(
                f"{path} has {len(cells or ()):,} images for the class {names[label]!r}, but the image set has "
                f"{len(ids):,}. Choose the split that the detector ran on. {_EXPECTED}"
            )
        for image, cell in enumerate(cells):
            if cell is None or (type(cell) is list and not cell):
                continue
            rows = pickles.as_rows(cell, 5)
            if rows is None:
                raise InputError(f"{path}: the cell of {names[label]!r} in image {ids[image]!r} is wrong. {_EXPECTED}")
            budget -= len(rows)
            if budget < 0:
                raise InputError(f"{path} repeats its cells past the limit of {_SPARE_ROWS:,} rows beyond its size")
            filled.append(label * len(ids) + image)
            arrays.append(rows)

    with np.errstate(invalid="ignore", over="ignore"):
        values = np.concatenate([np.zeros((0, 5)), *arrays], dtype=np.float64)
    code, images = np.divmod(np.repeat(np.array(filled, np.int64), [len(rows) for rows in arrays]), len(ids))
    layout = job.options.layout or CORNERS
    box = job.to_frame(values[:, :4], images, layout, str(path)) + (not layout.relative)
    reading = f"{path.name} of all_boxes[class][image], " + (layout.unit if layout.relative else "0-based pixels")
    batch = Batch(
        images,
        Categorical(names, code),
        box,
        values[:, 4],
        lambda row: f"{path}: class {names[code[row]]!r}, image {ids[images[row]]!r}",
    )
    return Plan(reading, ready(batch, problems))


FORMAT = Format("pickle", 15, holds_detections=lambda job: _find(job) is not None, plan_detections=_plan)
