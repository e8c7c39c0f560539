"""XML files as trees, within limits, and with no entity expanded and no other file read."""

import os
import re
from collections.abc import Iterator, Sequence

from lxml import etree

from vocEval.core.arrays import in_threads
from vocEval.formats.problems import Refusal

LARGEST_FILE = 16 << 20  # bytes, some 70,000 objects
DEEPEST = 256  # libxml2's own limit on nesting

_DECLARED = re.compile(rb"""<\?xml[^>]{0,80}?encoding\s*=\s*["']([\w.-]+)""")
_PLAIN_DECLARATION = re.compile(rb"""<\?xml version=["']1\.0["'](?: encoding=["'](?i:utf-8)["'])? ?\?>""")
_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_SMALL = 1 << 16  # bytes of a file that one call reads
_BUNDLE = 1 << 17  # bytes that are parsed together


def read_tree(path: str, xml_encoding: str | None) -> etree._Element:
    """The root of one file. `xml_encoding` is for a file that does not declare its own."""
    data = _read(path).lstrip()
    if not data:
        raise Refusal("An annotation file is empty. Restore it, or take its id out of the image set.", path)
    declared = _DECLARED.match(data)
    encoding = None if declared or data.startswith(_MARKS) else xml_encoding
    if declared and declared[1].lower() in (b"gb2312", b"gbk"):
        encoding = "gb18030"  # Windows writes this superset under the older names
    try:
        root = _parse(data.decode(encoding).encode(), "utf-8") if encoding else _parse(data, None)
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
    if next(root.iter(etree.Entity), None) is not None:
        raise Refusal("An annotation uses an XML entity, which is never expanded. Write its text in place.", path)
    return root


def read_trees(paths: Sequence[str], xml_encoding: str | None) -> Iterator[etree._Element | None]:
    """The root of each file, or None where only `read_tree` can tell. Line numbers are not the files' own.

    Small files are parsed many at a time as one document. That call is long enough to run on another
    core while the caller walks the trees before it.
    """
    for roots in in_threads(_parse_bundle, _bundles(paths, xml_encoding)):
        yield from roots


def _bundles(paths: Sequence[str], xml_encoding: str | None) -> Iterator[list[bytes]]:
    bundle: list[bytes] = []
    held = 0
    for path in paths:
        try:
            data = _read(path)
        except (OSError, Refusal):
            data = b""
        if declared := _PLAIN_DECLARATION.match(data):
            data = data[declared.end() :]
        if len(data) > _SMALL or b"?" in data[:8] or (xml_encoding and not data.isascii()):
            data = b""
        bundle.append(data)
        held += len(data)
        if held > _BUNDLE:
            yield bundle
            bundle, held = [], 0
    if bundle:
        yield bundle


def _parse_bundle(files: list[bytes]) -> list[etree._Element | None]:
    tag = b"f" + os.urandom(8).hex().encode()  # no file can close it, so none can reach into the next
    try:
        wrappers = _parse(b"<all><%s>%s</%s></all>" % (tag, (b"</%s><%s>" % (tag, tag)).join(files), tag), None)
    except etree.XMLSyntaxError:
        return [None] * len(files)
    if len(wrappers) != len(files):  # a comment or a CDATA section that one file opens and another closes
        return [None] * len(files)
    return [one[0] if len(one) == 1 and not one.text and not one[0].tail else None for one in wrappers]


def _parse(data: bytes, encoding: str | None) -> etree._Element:
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        no_network=True,
        remove_blank_text=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    return etree.fromstring(data, parser)


def _read(path: str) -> bytes:
    # For thousands of small files, the bare calls take a third of the time of `open`.
    handle = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        data = os.read(handle, _SMALL)
        if len(data) == _SMALL or not data.rstrip().endswith(b"</annotation>"):
            while len(data) <= LARGEST_FILE and (more := os.read(handle, max(len(data), _SMALL))):
                data += more
    except OSError as error:
        error.filename = path
        raise
    finally:
        os.close(handle)
    if len(data) > LARGEST_FILE:
        raise Refusal(f"An annotation is larger than the limit of {LARGEST_FILE >> 20} MiB. Check the file.", path)
    return data


def _wrong_encoding(place: str, encoding: str | None, declared: bool) -> Refusal:
    if declared:
        return Refusal("An XML file is not in the encoding that it declares. Correct its first line.", place)
    return Refusal(
        f"An XML file declares no encoding and is not in {encoding}. Name its encoding, such as "
        "--xml-encoding gbk for Chinese Windows.",
        place,
    )
