"""Ground truth as VOC XML, one file an image, with its rotated relatives: roLabelImg, DIOR-R and HRSC2016."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from vocEval.core.arrays import blocks
from vocEval.errors import quoted
from vocEval.parsing import xml
from vocEval.parsing.categorical import flag
from vocEval.parsing.problems import Problems, Refusal
from vocEval.raw.boxes import RawBoxes, Schema, Source
from vocEval.raw.objects import ObjectList, turned, with_angle

Object: TypeAlias = tuple[dict[str, str], Sequence[float]]  # its fields as written, and its box

_FILES_IN_A_PART = 5000
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_DIOR_CORNERS = tuple(
    f"{axis}_{corner}" for corner in ("left_top", "right_top", "right_bottom", "left_bottom") for axis in "xy"
)
_HRSC_BOX = ("mbox_cx", "mbox_cy", "mbox_w", "mbox_h", "mbox_ang")


def split(source: Source) -> list[Source]:
    """Parts of a few thousand files."""
    return [source.part(files) for files in blocks(len(source.paths), _FILES_IN_A_PART)]


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """A file that cannot be read is reported, and has no objects."""
    objects = ObjectList()
    for name, path in zip(source.names, source.paths, strict=True):
        size = ("", "")
        in_file: list[Object] = []
        with problems.catching(path):
            size, in_file = read_annotation(path, source.options.xml_encoding)
        objects.add_image(name, path, *size)
        for fields, box in in_file:
            difficult, truncated = flag(fields.get("difficult")), flag(fields.get("truncated"))
            objects.add(fields["name"], box, bool(difficult), bool(truncated))
    yield objects.raw(Schema("VOC XML", frame="devkit"))


def read_annotation(path: str, xml_encoding: str | None) -> tuple[tuple[str, str], list[Object]]:
    """The width and height as written, and each object's fields and box."""
    root = xml.read_tree(path, xml_encoding)
    kind = xml.plain_tag(root.tag)
    if kind == "hrsc_image":
        fields = xml.texts(root)
        ships = [_ship(element, path) for element in root.iter("HRSC_Object")]
        return (fields.get("img_sizewidth", ""), fields.get("img_sizeheight", "")), ships
    is_voc = kind == "annotation" or (kind == "annotations" and root.find("object") is not None)
    if not is_voc:
        raise Refusal(
            "An XML file is not a VOC annotation, whose root is <annotation>. Export the labels as PASCAL VOC.",
            f"{path}: the root is <{str(root.tag).rpartition('}')[2]}>",
        )
    size, objects = {}, []
    for child in root[:]:
        tag = xml.plain_tag(child.tag)
        if tag == "object" and len(child):
            objects.append(_object(child, path))
        elif tag == "objects":
            objects += [_object(inner, path) for inner in child]
        elif tag == "size":
            size = xml.texts(child)
    if not objects and any(xml.plain_tag(element.tag) in ("bndbox", "robndbox", "xmin") for element in root.iter()):
        raise Refusal("An XML file has boxes outside <annotation><object>. Export it as PASCAL VOC.", path)
    return (size.get("width", ""), size.get("height", "")), objects


def _object(element: xml.Element, path: str) -> Object:
    fields: dict[str, str] = {}
    boxes: dict[str, dict[str, str]] = {}
    for child in element[:]:
        tag = xml.plain_tag(child.tag)
        if tag in boxes:
            raise xml.refusal(f"An object has several <{tag}>. Give each box its own <object>.", path, child)
        if tag in ("bndbox", "robndbox"):
            boxes[tag] = xml.texts(child)
        elif tag == "attributes":  # CVAT keeps the rotation here.
            attributes = {pair.get("name"): pair.get("value", "") for pair in map(xml.texts, child)}
            fields["rotation"] = attributes.get("rotation", "")
        elif not fields.get(tag):
            fields[tag] = child.text or ""
    if not fields.get("name", "").strip():
        raise xml.refusal("An object has no <name>. Give it its class.", path, element)
    if flag(fields.get("difficult")) is None:
        raise xml.refusal(
            "<difficult> is neither 0 nor 1. Correct it.", path, element, f": {quoted(fields['difficult'])}"
        )
    return fields, _box(fields, boxes, path, element)


def _box(fields: dict[str, str], boxes: dict[str, dict[str, str]], path: str, element: xml.Element) -> Sequence[float]:
    if "robndbox" in boxes:
        if "x_left_top" in boxes["robndbox"]:
            return xml.numbers(boxes["robndbox"], _DIOR_CORNERS, path, element)
        return with_angle(xml.numbers(boxes["robndbox"], ("cx", "cy", "w", "h", "angle"), path, element))
    if "bndbox" not in boxes:
        raise xml.refusal("An object has no <bndbox>. Give it a box, or remove it.", path, element)
    box = xml.numbers(boxes["bndbox"], _CORNERS, path, element)
    if "angle" in fields or len(boxes["bndbox"]) > 4:
        angles = [own.get(name, "") for own in (fields, boxes["bndbox"]) for name in ("angle", "theta")]
        if any(angle.strip(" \t\n-0.") for angle in angles):  # Nothing is left of a zero.
            kind = "An upright <bndbox> has an angle, whose unit is unknown. Write the rotated box as <robndbox>."
            raise xml.refusal(kind, path, element)
    if fields.get("rotation", "").strip():
        return turned(box, *xml.numbers(fields, ("rotation",), path, element))
    return box


def _ship(element: xml.Element, path: str) -> Object:
    """HRSC2016 is scored with the one class `ship`, as in its papers and in mmrotate."""
    fields = xml.texts(element)
    return fields | {"name": "ship"}, with_angle(xml.numbers(fields, _HRSC_BOX, path, element))
