"""Small crops of the photographs around the examples, which are all that a mailed report has of them."""

import base64
import io
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from vocEval.core.arrays import Floats, in_threads
from vocEval.core.tables import GroundTruth
from vocEval.dataset.pictures import NOMINAL_SIDE
from vocEval.output.coordinates import without_size
from vocEval.output.photographs import read_photograph

CROP_SIZE = np.array([288, 216])  # the most pixels that a crop has
MOST_CROPS = 480

_MOST_BYTES = 3_000_000  # of all crops, as they are in the page
_MARGIN = 1.5  # a crop's size over that of its boxes


class Subject(NamedTuple):
    """What a tile shows."""

    image: int
    bounds: Floats  # shape (2, 2): the upper left and lower right corners of its boxes, on the continuous plane


class Crop(NamedTuple):
    """A part of a photograph."""

    image: int
    image_size: Floats  # width and height, in the units of the boxes
    view: Floats  # shape (2, 2): the corners of the part
    url: str  # the JPEG, as a data URL


def crop_subjects(subjects: Sequence[Subject], truth: GroundTruth, paths: Sequence[str | None]) -> list[Crop]:
    """Crop the subjects in order, until there are enough crops or they fill their share of the file."""
    sizes = np.where(without_size(truth)[:, None], NOMINAL_SIDE, truth.image_size)

    def crop(subject: Subject) -> Crop | None:
        path = paths[subject.image]
        return _crop(path, subject, sizes[subject.image]) if path else None

    crops, room = [], _MOST_BYTES
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow warns about very large pictures and odd metadata.
        for one in filter(None, in_threads(crop, _distinct(subjects))):
            room -= len(one.url)
            if room < 0:
                break
            crops.append(one)
    return crops


def _distinct(subjects: Sequence[Subject]) -> list[Subject]:
    """The first subjects, without those that the crop of an earlier one shows well enough."""
    kept: list[Subject] = []
    for subject in subjects:
        tolerance = 0.1 * np.ptp(subject.bounds, axis=0)
        on_image = (other for other in kept if other.image == subject.image)
        if not any((np.abs(other.bounds - subject.bounds) <= tolerance).all() for other in on_image):
            kept.append(subject)
        if len(kept) == MOST_CROPS:
            break
    return kept


def _view(bounds: Floats, size: Floats) -> Floats:
    """A view of the boxes and their surroundings, inside the picture, and of a tile's shape where that fits."""
    low, high = bounds.clip(0, size)
    wanted = np.maximum((high - low) * _MARGIN, min(size.min() / 3, 160))
    sides = np.minimum(CROP_SIZE * max(wanted / CROP_SIZE), size)
    start = ((low + high - sides) / 2).clip(0, size - sides)
    return np.array([start, start + sides])


def _crop(path: str, subject: Subject, stated_size: Floats) -> Crop | None:
    """The crop of one subject; None if its picture cannot be read."""

    def pixels_needed(size: Floats) -> float:
        return float(size.max() * CROP_SIZE[0] / np.ptp(_view(subject.bounds, size)[:, 0]))

    photograph = read_photograph(path, stated_size, pixels_needed)
    if photograph is None:
        return None
    picture, size = photograph
    view = _view(subject.bounds, size)
    sides = view[1] - view[0]
    width, height = np.maximum(sides * min(CROP_SIZE / sides), 1).round().astype(int).tolist()
    x1, y1, x2, y2 = np.minimum(view / size * picture.size, picture.size).ravel().tolist()
    part = picture.resize((width, height), Image.Resampling.BILINEAR, (x1, y1, x2, y2))
    part.info = {}  # The photograph's metadata stays behind.
    buffer = io.BytesIO()
    part.save(buffer, "jpeg", quality=62, optimize=True)
    return Crop(subject.image, size, view, "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode())
