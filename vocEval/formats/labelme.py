"""Ground truth as LabelMe's JSON, one file an image. X-AnyLabeling writes it too."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from vocEval.parsing.json import read_json
from vocEval.parsing.problems import Problems, Reason, Refusal
from vocEval.raw.boxes import RawBoxes, Schema, Source
from vocEval.raw.objects import ObjectList, enclosing

_NO_BOX = Reason("rows", "no_box", "shape", "other than a box, such as a point or a line")
_INCOMPLETE = "A shape lacks a label or its points. Correct it."
_WITHOUT_AREA = ("point", "points", "line", "linestrip")


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | str | None = None
    difficult: Any = None
    flags: dict[str, Any] | None = None


class _Annotation(msgspec.Struct, rename="camel"):
    shapes: list[Any]
    image_width: Any = None
    image_height: Any = None


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """Polygons and circles give their enclosing box. The polygons of one group and class are one object."""
    objects = ObjectList()
    for name, path in zip(source.names, source.paths, strict=True):
        size, shapes = (None, None), []
        with problems.catching(path):
            annotation = read_json(path, source.options.encoding, _Annotation, "LabelMe's JSON, with `shapes`")
            shapes = _objects(annotation, path, problems)
            size = (annotation.image_width, annotation.image_height)
        objects.add_image(name, path, *size)
        for shape in shapes:
            flags = shape.flags or {}
            objects.add(shape.label, _box(shape), difficult=bool(shape.difficult or flags.get("difficult")))
    yield objects.raw(Schema("LabelMe JSON", frame="continuous"))


def _objects(annotation: _Annotation, path: str, problems: Problems) -> list[_Shape]:
    objects: dict[object, _Shape] = {}
    for number, entry in enumerate(annotation.shapes, 1):
        try:
            shape = msgspec.convert(entry, _Shape, strict=False)
        except msgspec.ValidationError as error:
            raise Refusal(_INCOMPLETE, f"{path}, shape {number}: {error}") from None
        if shape.shape_type in _WITHOUT_AREA:
            problems.leave_out(_NO_BOX, 1, [str(shape.shape_type)])
        elif len(shape.points) < 2 or not shape.label.strip():
            raise Refusal(_INCOMPLETE, f"{path}, shape {number}")
        elif shape.group_id in (None, "") or shape.shape_type not in (None, "polygon"):
            objects[number] = shape
        elif (shape.label, shape.group_id) in objects:
            objects[shape.label, shape.group_id].points += shape.points
        else:
            objects[shape.label, shape.group_id] = shape
    return list(objects.values())


def _box(shape: _Shape) -> Sequence[float]:
    if shape.shape_type in ("rotation", "oriented_rectangle") and len(shape.points) == 4:
        return [value for point in shape.points for value in point]
    if shape.shape_type == "circle":
        x, y = shape.points[0]
        radius = math.dist(*shape.points[:2])
        return x - radius, y - radius, x + radius, y + radius
    return enclosing([x for x, _ in shape.points], [y for _, y in shape.points])
