"""XML files as trees, within limits, and with no entity expanded and no other file read."""

import codecs
import math
import os
import re
from collections.abc import Callable
from functools import lru_cache

from lxml import etree

from vocEval.errors import quoted
from vocEval.parsing.problems import Refusal

Element = etree._Element

LARGEST_FILE = 16 << 20  # bytes for one image, some 70,000 objects
DEEPEST = 256  # libxml2's own limit on nesting

_DECLARED = re.compile(rb"""<\?xml[^>]{0,80}?encoding\s*=\s*["']([\w.-]+)""")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_tree(path: str, xml_encoding: str | None, largest: int = LARGEST_FILE) -> Element:
    """The root of one file. `xml_encoding` is for a file that does not declare its own."""
    with open(path, "rb", buffering=0) as file:
        if file.seek(0, os.SEEK_END) > largest:
            raise Refusal(f"An annotation is larger than the limit of {largest >> 20:,} MiB. Check the file.", path)
        file.seek(0)
        data = file.read().lstrip()
    if not data:
        raise Refusal("An annotation file is empty. Restore it, or take its id out of the image set.", path)
    declared = _DECLARED.match(data)
    encoding = declared[1].decode().lower() if declared else xml_encoding or "utf-8"
    if declared:  # The parser is given UTF-8, and on Windows it refuses the names that it does not know.
        data = data[: declared.start(1)] + b"utf-8" + data[declared.end(1) :]
    if encoding in ("gb2312", "gbk"):
        encoding = "gb18030"  # Windows writes this superset under the older names.
    try:
        if data.startswith(_BYTE_ORDER_MARKS):
            root = etree.fromstring(data, _parser(None))
        else:
            root = etree.fromstring(data.decode(encoding).encode(), _parser("utf-8"))
    except (UnicodeError, LookupError):
        if declared:
            raise Refusal(
                "An XML file is not in the encoding that it declares. Correct its first line.", path
            ) from None
        raise Refusal(
            f"An XML file declares no encoding and is not in {xml_encoding or 'UTF-8'}. Name its encoding, such as "
            "--xml-encoding gbk for Chinese Windows.",
            path,
        ) from None
    except etree.XMLSyntaxError as error:
        raise Refusal(
            f"An annotation file is not well-formed XML, or is nested past the limit of {DEEPEST} levels. "
            "Fix it, or take its id out of the image set.",
            f"{path}, line {error.lineno}: {str(error.msg).splitlines()[0][:120]}",
        ) from None
    if b"&" in data and next(root.iter(etree.Entity), None) is not None:
        raise Refusal("An annotation uses an XML entity, which is never expanded. Write its text in place.", path)
    return root


def _plain_tag(tag: object) -> str:
    """An element's name without its namespace and letter case."""
    return str(tag).rpartition("}")[2].lower()


plain_tag: Callable[[object], str] = lru_cache(maxsize=1024)(_plain_tag)


def texts(element: Element) -> dict[str, str]:
    """The text of each child, by its plain name."""
    return {plain_tag(child.tag): child.text or "" for child in element[:]}  # A slice is quicker than an iterator.


def numbers(fields: dict[str, str], names: tuple[str, ...], path: str, element: Element) -> list[float]:
    """The finite numbers in these fields of an element."""
    try:
        values = [float(fields[name]) for name in names]
    except (KeyError, ValueError):
        values = [math.nan]
    if not math.isfinite(sum(values)):
        written = ", ".join(f"{name} {quoted(fields.get(name, ''), 20)}" for name in names)
        raise refusal("A corner is missing or is not a number. Correct it.", path, element, f": {written}")
    return values


def refusal(kind: str, path: str, element: Element, detail: str = "") -> Refusal:
    """An error at an element."""
    return Refusal(kind, f"{path}, line {element.sourceline}{detail}")


@lru_cache(maxsize=2)
def _parser(encoding: str | None) -> etree.XMLParser:
    return etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        no_network=True,
        remove_blank_text=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
