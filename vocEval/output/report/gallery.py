"""The tiles of the galleries: a mistake's boxes, on a small crop of the photograph if there is one."""

import base64
import io
import warnings
from collections.abc import Sequence
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from vocEval.analysis.examples import Example, disagreement, examples
from vocEval.analysis.explanation import Explanation
from vocEval.core.arrays import Floats, in_threads
from vocEval.core.geometry.upright import area
from vocEval.dataset.pictures import NOMINAL_SIDE, Pictures
from vocEval.output.report.paths import last_parts
from vocEval.output.text import Record

TILE = (288, 216)  # pixels

_MOST_TILES = 480
_PICTURE_BYTES = 3_200_000  # of all crops in base64, which keeps a report under 5 MB
_MARGIN = 1.5  # a crop's size over its boxes'
_FAR = 1e6  # pixels; wilder corners are drawn here


class Galleries(NamedTuple):
    """What the report's script draws."""

    mistakes: list[list[Record]]  # for each result set
    disagreements: list[Record]  # for each ordered pair: `first`, `second`, `objects` and `tiles`


def galleries(explanations: Sequence[Explanation], pictures: Pictures) -> Galleries:
    """Choose the examples and crop their photographs, within one budget of bytes."""
    ids = explanations[0].result.truth.image_ids
    pairs = list(permutations(range(len(explanations)), 2))
    share = (0.7 if pairs else 1) / len(explanations)
    # With only some of the photographs at hand, the mistakes on those are shown too.
    at_hand = np.array([pictures.find(name) is not None for name in ids], bool) if len(ids) <= 200_000 else None
    mistakes = []
    for one in explanations:
        chosen = examples(one, max(int(_MOST_TILES * share), 48))
        if at_hand is not None and 0 < at_hand.mean() < 0.5:
            chosen = list(dict.fromkeys(examples(one, 48, at_hand) + chosen))
        mistakes.append(_tiles(one, chosen, pictures, _PICTURE_BYTES * share))
    disagreements = []
    for first, second in pairs:
        found = disagreement(explanations[first], explanations[second], max(int(0.3 * _MOST_TILES / len(pairs)), 4))
        tiles = _tiles(explanations[first], found.examples, pictures, 0.3 * _PICTURE_BYTES / len(pairs))
        disagreements.append({"first": first, "second": second, "objects": found.objects, "tiles": tiles})
    return Galleries(mistakes, disagreements)


def _tiles(explanation: Explanation, chosen: Sequence[Example], pictures: Pictures, budget: float) -> list[Record]:
    truth, detections = explanation.result.truth, explanation.result.detections
    images = [detections.image[one.detection] if one.detection >= 0 else truth.image[one.object] for one in chosen]
    jobs = [(one, int(image), pictures.find(truth.image_ids[image])) for one, image in zip(chosen, images, strict=True)]
    tiles = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow's, about very large pictures and odd metadata
        for tile in in_threads(partial(_tile, explanation), jobs):
            budget -= len(tile.get("photo", ""))
            if budget < 0:
                break
            tiles.append(tile)
    return sorted(tiles, key=lambda tile: ("photo" not in tile, "detection" not in tile, -tile.pop("merit")))


def _tile(explanation: Explanation, job: tuple[Example, int, str | None]) -> Record:
    (kind, row, target), image, path = job
    truth, detections = explanation.result.truth, explanation.result.detections
    tile: Record = {"kind": kind, "image": last_parts(truth.image_ids[image])}
    boxes = {}
    if target >= 0:
        boxes["object"] = truth.box[target]
        tile |= {"object": {"label": int(truth.label[target])}, "merit": float(area(truth.box[[target]])[0])}
    if row >= 0:
        boxes["detection"], score = detections.box[row], float(detections.score[row])
        overlap = float(explanation.errors.overlap[row]) if target >= 0 else None
        tile |= {"detection": {"label": int(detections.label[row]), "score": score, "iou": overlap}, "merit": score}
    # From the devkit's frame to the picture's plane, and the right way round.
    corners = np.sort((np.array(list(boxes.values())).clip(-_FAR, _FAR) - (1, 1, 0, 0)).reshape(-1, 2, 2), axis=1)

    size = truth.image_size[image]
    if truth.meta.unscaled and not size.all():
        size = np.full(2, NOMINAL_SIDE)
    crop = _crop(path, corners, size) if path else None
    if crop is None:
        size = size if size.all() else np.maximum(corners.max(axis=(0, 1)) * 1.1, 1)
        view = _fit(size / 2, size * 1.06)
    else:
        tile["photo"], view, size = crop

    def on_tile(points: Floats) -> list[float]:
        return list(((points - view[0]) * TILE / (view[1] - view[0])).round(1).ravel().tolist())

    for name, box in zip(boxes, corners, strict=True):
        tile[name]["box"] = on_tile(box)
    return tile | {"frame": on_tile(np.array([(0, 0), size]))}


def _fit(centre: Floats, size: Floats) -> Floats:
    """The corners of the smallest view of a tile's shape that holds `size`."""
    half = np.array(TILE) * max(size / TILE) / 2
    return np.array([centre - half, centre + half])


def _view(corners: Floats, size: Floats) -> Floats:
    """A view of the boxes with some context, kept within the picture where it can be."""
    low, high = corners.min(axis=(0, 1)).clip(0, size), corners.max(axis=(0, 1)).clip(0, size)
    view = _fit((low + high) / 2, np.minimum(np.maximum((high - low) * _MARGIN, min(size.min() / 3, 160)), size))
    spare = size - (view[1] - view[0])
    start = np.where(spare < 0, spare / 2, view[0].clip(0, np.maximum(spare, 0)))
    moved: Floats = view + (start - view[0])
    return moved


def _crop(path: str, corners: Floats, stated: Floats) -> tuple[str, Floats, Floats] | None:
    """A JPEG of the view as a data URL, the view, and the image's size. None if the picture is unreadable."""
    try:
        with Image.open(path) as opened:
            own = np.array(opened.size, float)
            guess = stated if stated.all() else own
            needed = own * min(1.0, TILE[0] / np.ptp(_view(corners, guess)[:, 0]) * guess.max() / own.max())
            opened.draft("RGB", (int(needed[0]) + 1, int(needed[1]) + 1))  # a JPEG decodes faster at a part of its size
            upright = ImageOps.exif_transpose(opened) or opened
            # Some labelling tools ignore the EXIF orientation. The annotation's size tells which did.
            turned = upright.size != opened.size
            if turned and stated.all() and (stated[0] > stated[1]) == (own[0] > own[1]):
                upright, turned = opened, False
            size = stated if stated.all() else own[::-1] if turned else own
            view = _view(corners, size)
            picture = _as_rgb(upright)
    except Exception:  # Pillow has no closed list of what a damaged file raises
        return None
    inside = view.clip(0, size)
    (left, top), (right, bottom) = ((inside - view[0]) * TILE / (view[1] - view[0])).round().astype(int).tolist()
    x1, y1, x2, y2 = np.minimum(inside / size * picture.size, picture.size).ravel().tolist()
    part = picture.resize((max(right - left, 1), max(bottom - top, 1)), Image.Resampling.BILINEAR, (x1, y1, x2, y2))
    tile = Image.new("RGB", TILE, "#e9ecef")  # a new picture carries none of the photograph's metadata
    tile.paste(part, (left, top))
    buffer = io.BytesIO()
    tile.save(buffer, "jpeg", quality=62, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode(), view, size


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # 16-bit X-rays and thermal pictures would be clipped to white
        values = np.nan_to_num(np.asarray(picture, np.float32))
        picture = Image.fromarray(((values - values.min()) * (255 / max(float(np.ptp(values)), 1e-9))).astype(np.uint8))
    return picture.convert("RGB")
