"""Parse one VOC XML annotation."""

import math
import os
import re
from typing import NamedTuple

from lxml import etree

from vocEval.errors import quoted
from vocEval.formats.names import flag
from vocEval.formats.problems import Refusal

LARGEST_FILE = 16 << 20  # bytes, some 70,000 objects
DEEPEST = 256  # libxml2's own limit on nesting

_DECLARED = re.compile(rb"""<\?xml[^>]{0,80}?encoding\s*=\s*["']([\w.-]+)""")
_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


class Object(NamedTuple):
    """One object, as written."""

    name: str
    pose: str
    truncated: bool
    difficult: bool
    box: tuple[float, ...]


class _PlainTags(dict[object, str]):
    """Element names without namespace and letter case."""

    def __missing__(self, tag: object) -> str:
        self[tag] = str(tag).rpartition("}")[2].lower()
        return self[tag]


class AnnotationParser:
    """Reads annotations one after another. Like lxml's parsers, it belongs to one thread."""

    def __init__(self, xml_encoding: str | None) -> None:
        self._encoding = xml_encoding
        self._tags = _PlainTags()
        self._parsers = {
            encoding: etree.XMLParser(
                encoding=encoding,
                resolve_entities=False,
                no_network=True,
                remove_blank_text=True,
                remove_comments=True,
                remove_pis=True,
                collect_ids=False,
            )
            for encoding in (None, "utf-8")
        }

    def parse(self, path: str) -> tuple[tuple[float, float], list[Object]]:
        """The image's width and height, 0 where unknown, and its objects."""
        root, tags = self._root(path), self._tags
        if tags[root.tag] not in ("annotation", "annotations") or (
            tags[root.tag] == "annotations" and root.find("object") is None
        ):
            raise Refusal(
                "An XML file is not a VOC annotation, whose root is <annotation>. Export the labels as PASCAL VOC.",
                f"{path}: the root is <{etree.QName(root).localname}>",
            )
        size, objects = (0.0, 0.0), []
        for child in root:
            tag = tags[child.tag]
            if tag == "object":
                if len(child):
                    objects.append(self._object(child, path))
            elif tag == "size":
                sides = {tags[side.tag]: side.text for side in child}
                size = (_side(sides.get("width")), _side(sides.get("height")))
            elif tag == "objects":
                objects += [self._object(inner, path) for inner in child]
        if not objects and any(tags[element.tag] in ("bndbox", "robndbox", "xmin") for element in root.iter()):
            raise Refusal("An XML file has boxes outside <annotation><object>. Export it as PASCAL VOC.", path)
        return size, objects

    def _root(self, path: str) -> etree._Element:
        data = _read(path).lstrip()
        if not data:
            raise Refusal("An annotation file is empty. Restore it, or take its id out of the image set.", path)
        declared = _DECLARED.match(data)
        encoding = None if declared or data.startswith(_MARKS) else self._encoding
        if declared and declared[1].lower() in (b"gb2312", b"gbk"):
            encoding = "gb18030"  # Windows writes this superset under the older names
        try:
            if encoding:
                root = etree.fromstring(data.decode(encoding).encode(), self._parsers["utf-8"])
            else:
                root = etree.fromstring(data, self._parsers[None])
        except UnicodeError:
            raise _wrong_encoding(path, encoding, declared is not None) from None
        except etree.XMLSyntaxError as error:
            if not encoding and data.startswith((b"<", _MARKS[0])) and "\ufffd" in data.decode(errors="replace"):
                raise _wrong_encoding(f"{path}, line {error.lineno}", "UTF-8", declared is not None) from None
            raise Refusal(
                f"An annotation file is not well-formed XML, or is nested past the limit of {DEEPEST} levels. "
                "Fix it, or take its id out of the image set.",
                f"{path}, line {error.lineno}: {str(error.msg).splitlines()[0][:120]}",
            ) from None
        if (b"<!" in data or b"\0" in data) and next(root.iter(etree.Entity), None) is not None:
            raise Refusal("An annotation uses an XML entity, which is never expanded. Write its text in place.", path)
        return root

    def _object(self, element: etree._Element, path: str) -> Object:
        tags = self._tags
        name = pose = truncated = difficult = corners = None
        for field in element:
            tag = tags[field.tag]
            if tag == "name":
                name = name or field.text
            elif tag == "bndbox":
                if corners is not None:
                    raise _refuse("An object has several <bndbox>. Give each box its own <object>.", path, field)
                corners = {tags[corner.tag]: corner.text for corner in field}
            elif tag == "difficult":
                difficult = field.text
            elif tag == "truncated":
                truncated = field.text
            elif tag == "pose":
                pose = field.text
            elif tag == "robndbox":
                raise _refuse(
                    "An object is a rotated box (robndbox). VOC scores upright boxes; export them as <bndbox>.",
                    path,
                    field,
                )
        if not name or name.isspace():
            raise _refuse("An object has no <name>. Give it its class.", path, element)
        if corners is None:
            raise _refuse("An object has no <bndbox>. Give it a box, or remove it.", path, element)
        try:
            box = tuple([float(corners[corner] or "") for corner in _CORNERS])
        except (KeyError, ValueError):
            box = (math.nan,)
        if not math.isfinite(sum(box)):
            written = ", ".join(f"{corner} {quoted(corners.get(corner) or '', 20)}" for corner in _CORNERS)
            raise _refuse("A corner is missing or is not a number. Correct it.", path, element, f": {written}")
        is_difficult = flag(difficult)
        if is_difficult is None:
            raise _refuse("<difficult> is neither 0 nor 1. Correct it.", path, element, f": {quoted(difficult or '')}")
        return Object(name.strip(), pose or "Unspecified", bool(flag(truncated)), is_difficult, box)


def _side(text: str | None) -> float:
    try:
        side = float(text or 0)
    except ValueError:
        return 0.0
    return side if 0 < side < math.inf else 0.0


def _read(path: str) -> bytes:
    # For thousands of small files, the bare calls take a third of the time of `open`.
    handle = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        data = os.read(handle, 1 << 16)
        while len(data) <= LARGEST_FILE and (more := os.read(handle, max(len(data), 1 << 10))):
            data += more
    except OSError as error:
        error.filename = path
        raise
    finally:
        os.close(handle)
    if len(data) > LARGEST_FILE:
        raise Refusal(f"An annotation is larger than the limit of {LARGEST_FILE >> 20} MiB. Check the file.", path)
    return data


def _refuse(kind: str, path: str, element: etree._Element, detail: str = "") -> Refusal:
    return Refusal(kind, f"{path}, line {element.sourceline}{detail}")


def _wrong_encoding(place: str, encoding: str | None, declared: bool) -> Refusal:
    if declared:
        return Refusal("An XML file is not in the encoding that it declares. Correct its first line.", place)
    return Refusal(
        f"An XML file declares no encoding and is not in {encoding}. Name its encoding, such as "
        "--xml-encoding gbk for Chinese Windows.",
        place,
    )
