"""Ground truth as CVAT's own XML, "CVAT for images": one file with every image."""

from collections.abc import Iterator, Sequence

from vocEval.errors import InputError
from vocEval.parsing import xml
from vocEval.parsing.categorical import flag
from vocEval.parsing.problems import Problems, Reason
from vocEval.raw.boxes import RawBoxes, Schema, Source, in_set
from vocEval.raw.objects import ObjectList, enclosing, turned

_LARGEST_FILE = 1 << 30  # bytes
_NO_BOX = Reason("rows", "no_box", "shape", "other than a box, such as a point, a line or a tag")


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """Polygons and masks give their enclosing box."""
    for path in source.paths:
        root = xml.read_tree(path, source.options.xml_encoding, _LARGEST_FILE)
        if root.find("track") is not None:
            raise InputError(f'{path} holds the tracks of a video. Export the task as "CVAT for images".')
        objects = ObjectList()
        for image in root.findall("image"):
            name = image.get("name", "")
            objects.add_image(
                in_set(image.get("subset", ""), name),
                f"{path}, image {name!r}",
                image.get("width"),
                image.get("height"),
            )
            for shape in image:
                with problems.catching():
                    _add(objects, shape, path, problems)
        labels = [str(name.text).strip() for name in root.findall("meta/*/labels/label/name")]
        yield objects.raw(Schema("CVAT XML", frame="continuous", categories=dict(enumerate(labels)) or None))


def _add(objects: ObjectList, shape: xml.Element, path: str, problems: Problems) -> None:
    box = _box(shape, path)
    if box is None:
        problems.leave_out(_NO_BOX, 1, [f"<{shape.tag!s}>"])
    elif not shape.get("label"):
        raise xml.refusal("A shape has no label. Give it its class.", path, shape)
    else:
        flags = {str(one.get("name")).lower(): flag(one.text) is True for one in shape.findall("attribute")}
        objects.add(str(shape.get("label")), box, flags.get("difficult", False), flags.get("truncated", False))


def _box(shape: xml.Element, path: str) -> Sequence[float] | None:
    fields = {"rotation": "0", **dict(shape.attrib)}
    if shape.tag == "box":
        *box, degrees = xml.numbers(fields, ("xtl", "ytl", "xbr", "ybr", "rotation"), path, shape)
        return turned(box, degrees)
    if shape.tag == "ellipse":
        cx, cy, rx, ry, degrees = xml.numbers(fields, ("cx", "cy", "rx", "ry", "rotation"), path, shape)
        return turned([cx - rx, cy - ry, cx + rx, cy + ry], degrees)
    if shape.tag == "mask":
        left, top, width, height = xml.numbers(fields, ("left", "top", "width", "height"), path, shape)
        return left, top, left + width, top + height
    if shape.tag == "polygon":
        points = {str(at): text for at, text in enumerate(fields.get("points", "").replace(";", ",").split(","))}
        points.setdefault("1", "")  # A lone x is then refused for its missing y.
        values = xml.numbers(points, tuple(points), path, shape)
        return enclosing(values[0::2], values[1::2])
    return None
