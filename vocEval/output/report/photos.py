"""What the page knows of the images: their names and sizes, crops of the examples, and a way to the photographs."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np

from vocEval.analysis.examples import examples
from vocEval.analysis.explanation import Explanation
from vocEval.core.arrays import Flags, Floats
from vocEval.dataset.pictures import NOMINAL_SIDE
from vocEval.output.report.boxes import table_boxes
from vocEval.output.report.crops import MOST_CROPS, Subject, crop_subjects
from vocEval.output.report.packing import pack, pack_json
from vocEval.output.report.paths import harmless_route, shown_names, split_photo_paths
from vocEval.output.text import Record

_FAULTS_WITH_CROPS = 36


class Photos(NamedTuple):
    """The images' part of the page's data, and the address that opens the page with its photographs."""

    data: Record
    address: str


def photo_data(
    explanations: Sequence[Explanation], faults: Sequence[Record], paths: Sequence[str | None], report: Path
) -> Photos:
    """Crop the examples, and find out how the page at `report` can reach the whole photographs.

    Args:
        explanations: One for each detector.
        faults: The likely faults in the labels, as `audit_card` gives them.
        paths: Each image's photograph, or None.
        report: Where the page will be written.
    """
    truth = explanations[0].result.truth
    has_photo = np.array([path is not None for path in paths], bool)
    lists = []
    if has_photo.any():
        lists = [_mistakes(one, has_photo) for one in explanations] + [_faults(faults, has_photo)]
    # The lists take turns, so that each gets crops for its beginning.
    subjects = [subject for subject in chain(*zip_longest(*lists)) if subject is not None]
    crops = crop_subjects(subjects, truth, paths)
    sizes = truth.image_size.copy()
    if not truth.meta.unscaled:
        for crop in crops:
            sizes[crop.image] = crop.image_size

    names = shown_names(truth.image_ids, most_parts=1)
    files, folders = split_photo_paths(names, paths)
    routes = {folder: harmless_route(report, folder, truth.meta) for folder in folders}
    data = {
        "images": pack_json(names),
        "files": pack_json(files),
        "folders": [route for route in routes.values() if route is not None],
        "sizes": pack(sizes, 2),
        "nominalSide": NOMINAL_SIDE if truth.meta.unscaled else 0,
        "crops": [
            {"image": crop.image, "view": crop.view.ravel().round(2).tolist(), "url": crop.url} for crop in crops
        ],
    }
    # The other folders go only into the address, which stays on this machine.
    private = urlencode(
        [("photos", folder) for folder, route in routes.items() if route is None], safe="/:", errors="replace"
    )
    address = report.resolve().as_uri()
    return Photos(data, f"{address}#{private}" if private else address)


def _mistakes(explanation: Explanation, has_photo: Flags) -> list[Subject]:
    truth, detections = explanation.result.truth, explanation.result.detections
    subjects = []
    for det_index, gt_index in examples(explanation, MOST_CROPS, has_photo):
        rows = [(table, row) for table, row in ((detections, det_index), (truth, gt_index)) if row >= 0]
        table, row = rows[0]
        subjects.append(_subject(int(table.image[row]), [table_boxes(one, np.array([at]))[0] for one, at in rows]))
    return subjects


def _faults(faults: Sequence[Record], has_photo: Flags) -> list[Subject]:
    subjects = []
    for fault in [fault for fault in faults if has_photo[fault["image"]]][:_FAULTS_WITH_CROPS]:
        sides = filter(None, (fault["label"], fault["proposal"]))
        subjects.append(_subject(fault["image"], [np.array(side["box"]) for side in sides]))
    return subjects


def _subject(image: int, boxes: Sequence[Floats]) -> Subject:
    points = np.concatenate(boxes).reshape(-1, 2)
    return Subject(image, np.array([points.min(axis=0), points.max(axis=0)]))
