"""The one way in for text: any encoding and line end becomes UTF-8 in blocks of whole lines."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vocEval.errors import InputError
from vocEval.files import PathLike
from vocEval.formats.problems import Refusal

LONGEST_LINE = 1 << 20  # characters
BLOCK_SIZE = 2 * LONGEST_LINE

_BYTE_ORDER_MARK = "\ufeff"


class Block(NamedTuple):
    """Whole lines of one file, each ending in a line feed."""

    path: str
    first_line: int
    lines: int
    data: bytes


def check_encoding(encoding: str | None) -> None:
    """Refuse a name that Python does not know as a text encoding."""
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise InputError(f"unknown encoding {encoding!r}; examples are utf-8, gbk, utf-16, cp1252") from None


def read_blocks(path: PathLike, encoding: str | None, *, in_lines: bool = True) -> Iterator[Block]:
    """Read a text file. Byte order marks and empty lines at its very end are dropped.

    Unless `in_lines`, lines may have any length, and a block may end anywhere.
    """
    name, line = str(path), 1
    with open(path, encoding=encoding or "utf-8", errors="surrogateescape") as file:
        while True:
            try:
                text = file.read(BLOCK_SIZE)
                last = len(text) < BLOCK_SIZE
                if in_lines and not last:
                    text += file.readline(LONGEST_LINE + 1)
                data = text.replace(_BYTE_ORDER_MARK, "").encode()
            except UnicodeEncodeError as error:  # at the first byte that could not be decoded
                line += error.object.count("\n", 0, error.start)
                raise _wrong_encoding(f"{name}, line {line}", encoding) from None
            except UnicodeError:
                raise _wrong_encoding(name, encoding) from None
            if b"\0" in data:
                raise _wrong_encoding(name, encoding)
            if in_lines and len(text) > LONGEST_LINE:
                _check_lengths(text, name, line)
            if last and not data.endswith(b"\n"):
                data += b"\n"
            if last and (data.endswith(b"\n\n") or data == b"\n"):
                data = data.rstrip(b"\n")
                data += b"\n" * bool(data)
            if data:
                lines = _count_lines(data)
                yield Block(name, line, lines, data)
                line += lines
            if last:
                return


def read_text(path: PathLike, encoding: str | None) -> str:
    """A whole text file of short lines."""
    return "".join(block.data.decode() for block in read_blocks(path, encoding))


def gbk_hint(names: Iterable[str]) -> str:
    """A sentence for an error about names that do not match. Some GBK text is also valid UTF-8.

    >>> "--encoding gbk" in gbk_hint(["猫".encode("gbk").decode("utf-8")])
    True
    """
    for name in names:
        meant = name.encode(errors="replace").decode("gb2312", errors="replace")
        if meant != name and max(name) < "\u0800" and "\ufffd" not in meant:
            return f" If {name!r} should read {meant!r}, pass --encoding gbk, or --xml-encoding gbk."
    return ""


def _count_lines(data: bytes) -> int:
    if len(data) < 1 << 14:  # NumPy is faster by the byte, but slower to start
        return data.count(b"\n")
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _check_lengths(text: str, name: str, line: int) -> None:
    start = 0
    while len(text) - start > LONGEST_LINE:
        end = text.rfind("\n", start, start + LONGEST_LINE + 1)
        if end < 0:
            line += text.count("\n", 0, start)
            raise Refusal(
                f"A line is longer than the limit of {LONGEST_LINE:,} characters. Check that this is the right file.",
                f"{name}, line {line}",
            )
        start = end + 1


def _wrong_encoding(place: str, encoding: str | None) -> Refusal:
    return Refusal(
        f"A file is not text in the encoding {encoding or 'UTF-8'}. Name its encoding: --encoding gbk for "
        "Chinese Windows, --encoding utf-16 for PowerShell's > and Excel's Unicode text.",
        place,
    )
