"""What the tree of a VOC annotation says."""

import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from lxml import etree

from vocEval.errors import quoted
from vocEval.formats.problems import Problems, Refusal
from vocEval.formats.xml_trees import read_tree, read_trees
from vocEval.parsing.categorical import flag

# Name, pose, truncated, difficult, xmin, ymin, xmax, ymax. A plain tuple is much quicker to make.
Object: TypeAlias = tuple[str, str, bool, bool, float, float, float, float]
Annotation: TypeAlias = tuple[tuple[float, float], list[Object]]  # with the width and height, 0 where unknown


class _PlainTags(dict[object, str]):
    """Element names without namespace and letter case."""

    def __missing__(self, tag: object) -> str:
        self[tag] = str(tag).rpartition("}")[2].lower()
        return self[tag]


def parse_annotations(paths: Sequence[str], xml_encoding: str | None, problems: Problems) -> Iterator[Annotation]:
    """The annotation of each file. A bad file is reported, and has no objects."""
    tags = _PlainTags()
    for path, root in zip(paths, read_trees(paths, xml_encoding), strict=True):
        try:
            found = None if root is None else _annotation(root, tags, path)
        except Refusal:  # on its own, the file will tell the right line
            found = None
        if found is None:
            with problems.catching():
                found = _annotation(read_tree(path, xml_encoding), tags, path)
        yield found or ((0.0, 0.0), [])


def _annotation(root: etree._Element, tags: _PlainTags, path: str) -> Annotation:
    if tags[root.tag] != "annotation" and (tags[root.tag] != "annotations" or root.find("object") is None):
        raise Refusal(
            "An XML file is not a VOC annotation, whose root is <annotation>. Export the labels as PASCAL VOC.",
            f"{path}: the root is <{str(root.tag).rpartition('}')[2]}>",
        )
    width = height = 0.0
    objects = []
    for child in root[:]:  # slices are quicker than lxml's iterators
        tag = tags[child.tag]
        if tag == "object":
            if len(child):
                objects.append(_object(child, tags, path))
        elif tag == "size":
            for side in child[:]:
                tag = tags[side.tag]
                if tag == "width":
                    width = _side(side.text)
                elif tag == "height":
                    height = _side(side.text)
        elif tag == "objects":
            objects += [_object(inner, tags, path) for inner in child]
    if not objects and any(tags[element.tag] in ("bndbox", "robndbox", "xmin") for element in root.iter()):
        raise Refusal("An XML file has boxes outside <annotation><object>. Export it as PASCAL VOC.", path)
    return (width, height), objects


def _object(element: etree._Element, tags: _PlainTags, path: str) -> Object:
    name = pose = truncated = difficult = corners = None
    for field in element[:]:
        tag = tags[field.tag]
        if tag == "name":
            name = name or field.text
        elif tag == "bndbox":
            if corners is not None:
                raise _refuse("An object has several <bndbox>. Give each box its own <object>.", path, field)
            corners = {}
            for corner in field[:]:
                corners[tags[corner.tag]] = corner.text or ""
        elif tag == "difficult":
            difficult = field.text
        elif tag == "truncated":
            truncated = field.text
        elif tag == "pose":
            pose = field.text
        elif tag == "robndbox":
            raise _refuse(
                "An object is a rotated box (robndbox). VOC scores upright boxes; export them as <bndbox>.", path, field
            )
    if not name or name.isspace():
        raise _refuse("An object has no <name>. Give it its class.", path, element)
    if corners is None:
        raise _refuse("An object has no <bndbox>. Give it a box, or remove it.", path, element)
    try:
        x1, y1, x2, y2 = float(corners["xmin"]), float(corners["ymin"]), float(corners["xmax"]), float(corners["ymax"])
    except (KeyError, ValueError):
        x1 = y1 = x2 = y2 = math.nan
    if not math.isfinite(x1 + y1 + x2 + y2):
        written = ", ".join(f"{tag} {quoted(corners.get(tag, ''), 20)}" for tag in ("xmin", "ymin", "xmax", "ymax"))
        raise _refuse("A corner is missing or is not a number. Correct it.", path, element, f": {written}")
    is_difficult = flag(difficult)
    if is_difficult is None:
        raise _refuse("<difficult> is neither 0 nor 1. Correct it.", path, element, f": {quoted(difficult or '')}")
    return name.strip(), pose or "Unspecified", flag(truncated) is True, is_difficult, x1, y1, x2, y2


def _side(text: str | None) -> float:
    try:
        side = float(text or 0)
    except ValueError:
        return 0.0
    return side if 0 < side < math.inf else 0.0


def _refuse(kind: str, path: str, element: etree._Element, detail: str = "") -> Refusal:
    return Refusal(kind, f"{path}, line {element.sourceline}{detail}")
