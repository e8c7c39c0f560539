"""Ground truth and detections as COCO JSON: a data set, or a list of results."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from vocEval.core.arrays import Floats
from vocEval.core.checks import repeated
from vocEval.errors import InputError, Notice
from vocEval.parsing.categorical import Categorical, encode
from vocEval.parsing.json import read_json
from vocEval.parsing.numbers import whole_number
from vocEval.parsing.problems import Problems
from vocEval.raw.boxes import DROPS_FOLDERS, EXACT_XYWH, FROM_ONE, ROOT_CATEGORY, RawBoxes, Schema, Source, concatenate
from vocEval.raw.layouts import CORNERS, Layout
from vocEval.raw.objects import image_size

_DATASET = "a COCO data set with `images`, `annotations` and `categories`; the ground truth comes first"
_RESULTS = "a list of {image_id, category_id, bbox: [x, y, w, h], score}; save any other table as CSV"
_HAS_SCORES = Notice(
    "truth_has_scores", "The ground truth has scores. Check that it comes first and the detections second."
)
_SHORT_ROW = 60  # bytes
_VALUES_OF_KEY = {"image_id": 1, "category_id": 1, "bbox": 4, "score": 1}  # what the usual row of results has
_PLAIN_KEYS = {*_VALUES_OF_KEY, "file_name", "id", "area", "iscrowd"}


class _Image(msgspec.Struct):
    id: int | str
    file_name: str | None = None
    width: Any = None
    height: Any = None


class _Category(msgspec.Struct):
    id: int | str
    name: str | int
    supercategory: Any = None


class _Attributes(msgspec.Struct):
    rotation: float | None = None  # CVAT's: degrees, clockwise


class _Row(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, ...] = ()
    poly: tuple[float, ...] = ()  # Ultralytics' rotated boxes
    score: float | None = None
    file_name: str | None = None
    category_name: str | int | None = None  # SAHI's
    area: float | list[float] | None = None
    iscrowd: bool | float | None = None
    ignore: bool | float | None = None
    difficult: bool | float | None = None
    angle: float | None = None
    rotation: float | None = None
    attributes: _Attributes | list[Any] | str | None = None


class _Document(msgspec.Struct):
    annotations: list[_Row]
    images: list[_Image] = []
    categories: list[_Category] = []


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """Results may also be a whole data set with scores."""
    for path in source.paths:
        if source.scored:
            yield _read_regular_results(path, source) or _read_results(path, source, problems)
        else:
            yield _read_dataset(path, source, problems)


def _read_dataset(path: str, source: Source, problems: Problems) -> RawBoxes:
    document: _Document = read_json(path, source.options.encoding, _Document, _DATASET)
    rows = document.annotations
    keys = [str(image.id) for image in document.images]
    if rows and all(row.score is not None for row in rows):
        problems.warning(_HAS_SCORES, path)
    raw = _raw(document, path, "annotations", source, problems)
    if twice := repeated(keys):
        problems.error("Two images have one id. Give each its own.", *(f"{path}: id {key}" for key in twice))
    index = {key: image for image, key in enumerate(keys)}
    image = np.array([index.get(key, -1) for key in raw.image.values], np.int32).take(raw.image.code)
    problems.rows("An annotation's image_id is not in `images`. Add the image, or remove it.", image < 0, raw.place)
    raw.image = Categorical([one.file_name or key for one, key in zip(document.images, keys, strict=True)], image)
    raw.image_columns = {
        "size": np.array([image_size(one.width, one.height) for one in document.images]).reshape(-1, 2),
        "coco_id": np.array(keys, object),
    }
    raw.columns = {
        "crowd": np.array([bool(row.iscrowd) for row in rows], bool),
        "difficult": np.array([bool(row.iscrowd or row.ignore or row.difficult) for row in rows], bool),
        "area": np.array([_area(row.area) for row in rows], float),
    }
    raw.schema = raw.schema._replace(reading=raw.schema.reading.replace("results", "data set"), images="name")
    return raw.select(image >= 0)


def _area(area: float | list[float] | None) -> float | None:
    """Converters that go through masks write a list, with an area for each polygon."""
    return sum(area) if isinstance(area, list) else area


def _read_results(path: str, source: Source, problems: Problems) -> RawBoxes:
    content = read_json(path, source.options.encoding, list[_Row] | _Document, _RESULTS)
    document: _Document = _Document(content) if isinstance(content, list) else content
    rows = document.annotations
    raw = _raw(document, path, "results", source, problems)
    raw.columns["score"] = np.array([row.score for row in rows], float)
    if not document.categories and all(row.category_name for row in rows):
        pairs = {(str(row.category_id), str(row.category_name)) for row in rows}
        if len(pairs) == len(raw.label.values):  # Otherwise several classes were mapped to one id on purpose.
            raw.schema = raw.schema._replace(id_names=dict(pairs))
    # A file's name is surer than a number: the results' own `images` have it, and so do Ultralytics' rows.
    if rows and all(row.file_name for row in rows):
        return _named_by_file(raw, encode([str(row.file_name) for row in rows]))
    files = {str(image.id): image.file_name for image in document.images}
    if files and all(files.get(key) for key in raw.image.values):
        raw.image = raw.image.map(lambda key: str(files[key]))
        raw.schema = raw.schema._replace(images="name")
    return raw


def _read_regular_results(path: str, source: Source) -> RawBoxes | None:
    """The usual list of results, by a quicker way than `_read_results`; None for any other file."""
    from vocEval.parsing.json_rows import IrregularRows, Piece, find_template, read_pieces

    with open(path, "rb") as file:
        template = None if source.options.encoding else find_template(file.read(1 << 13))
    if template is None or not _PLAIN_KEYS.issuperset(template.values):
        return None
    if any(len(template.values.get(key, ())) != count for key, count in _VALUES_OF_KEY.items()):
        return None
    image_key = "file_name" if "file_name" in template.values else "image_id"
    schema = _schema(path, source)

    def raw_of(piece: Piece) -> RawBoxes:
        columns = {"score": piece.numbers["score"][:, 0]}
        return RawBoxes(schema, piece.text[image_key], piece.text["category_id"], piece.numbers["bbox"], str, columns)

    try:
        pieces = read_pieces(path, template, [image_key, "category_id"], ["bbox", "score"])
        raw = concatenate(map(raw_of, pieces), os.path.getsize(path) // _SHORT_ROW)
    except IrregularRows:
        return None
    image, label = _decoded(raw.image), _decoded(raw.label)
    if image is None or label is None:
        return None
    raw = replace(raw, image=image, label=label, place=lambda row: f"{path}: results[{row}]")
    return _named_by_file(raw, image) if image_key == "file_name" else raw


def _decoded(column: Categorical) -> Categorical | None:
    """Ids from their JSON; None unless all are whole numbers, or strings in which no bracket became a space."""
    try:
        values = json.loads(f"[{','.join(column.values)}]")
    except ValueError:
        return None
    if not all(type(value) is int or (type(value) is str and " " not in value) for value in values):
        return None
    names = encode(list(map(str, values)))
    is_merged = len(names.values) < len(values)  # 7 and "7" are one id.
    return Categorical(names.values, names.code.take(column.code) if is_merged else column.code)


def _named_by_file(raw: RawBoxes, files: Categorical) -> RawBoxes:
    notes = raw.schema.notes
    if DROPS_FOLDERS in notes:  # The versions of Ultralytics that write `file_name` count categories from 1.
        notes |= {FROM_ONE}
    raw.image = files
    raw.schema = raw.schema._replace(images="name", notes=notes)
    return raw


def _schema(path: str, source: Source) -> Schema:
    layout = source.options.layout or Layout("xywh")
    notes = {EXACT_XYWH, DROPS_FOLDERS} if path.endswith("predictions.json") else {EXACT_XYWH}
    reading = f"COCO results of `{layout.fields(False)}`"
    return Schema(reading, layout, "continuous", "number", "category", notes=frozenset(notes))


def _raw(document: _Document, path: str, key: str, source: Source, problems: Problems) -> RawBoxes:
    """The columns that objects and detections share."""
    rows = document.annotations
    schema, box = _boxes(rows, _schema(path, source), f"{path}: {key}")
    label = encode([str(row.category_id) for row in rows])
    raw = RawBoxes(schema, encode([str(row.image_id) for row in rows]), label, box, lambda row: f"{path}: {key}[{row}]")
    if document.categories:
        _name_classes(raw, document.categories, path, problems)
    return raw


def _name_classes(raw: RawBoxes, categories: Sequence[_Category], path: str, problems: Problems) -> None:
    """Replace the category ids by their names."""
    names = _category_names(categories, path)
    unlisted = raw.label.where(lambda key: key not in names)
    problems.rows("A category_id is not in `categories`. Add it there.", unlisted, raw.place)
    notes = raw.schema.notes
    first = next(iter(names))
    supercategories = [one.supercategory for one in categories if str(one.id) != first]
    if first not in raw.label.values and names[first] in supercategories:
        notes |= {ROOT_CATEGORY}  # Roboflow adds such a category.
    ids = [number for number in map(whole_number, names) if number is not None]
    if len(ids) < len(names):  # Ids that are words give way to their positions.
        ids = list(range(len(names)))
    raw.label = raw.label.map(lambda key: names.get(key, key))
    raw.schema = raw.schema._replace(
        classes="name", categories=dict(zip(ids, names.values(), strict=True)), notes=notes
    )


def _boxes(rows: Sequence[_Row], schema: Schema, where: str) -> tuple[Schema, Floats]:
    """The boxes, with a fifth number if any is turned."""
    if rows and all(len(row.poly) == 8 for row in rows):
        schema = schema._replace(reading="COCO results of `poly`", layout=CORNERS)
        return schema, np.array([row.poly for row in rows])
    width = 5 if rows and len(rows[0].bbox) == 5 else 4
    for number, row in enumerate(rows):
        if len(row.bbox) != width:
            raise InputError(f"{where}[{number}].bbox has {len(row.bbox)} numbers. Write [x, y, w, h], or remove it.")
    box = np.fromiter(chain.from_iterable([row.bbox for row in rows]), float, width * len(rows)).reshape(-1, width)
    if width == 5:  # Detectron2 and mmrotate put the centre first, but differ in the angle's unit and sense.
        return schema._replace(layout=schema.layout._replace(shape="cxcywh")), box
    if any(row.angle or row.rotation for row in rows):
        return schema, np.column_stack([box, [row.angle or row.rotation or 0 for row in rows]])
    degrees = [row.attributes.rotation if isinstance(row.attributes, _Attributes) else None for row in rows]
    if any(degrees):
        return schema._replace(angle="deg-cw"), np.column_stack([box, [one or 0 for one in degrees]])
    return schema, box


def _category_names(categories: Sequence[_Category], path: str) -> dict[str, str]:
    """The name of each category id, in id order."""
    names: dict[str, str] = {}
    for category in sorted(categories, key=lambda one: (isinstance(one.id, str), one.id)):
        name = str(category.name).strip()
        if names.setdefault(str(category.id), name) != name:
            raise InputError(f"{path} has two categories with the id {category.id}; give each its own")
    return names
