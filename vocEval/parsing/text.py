"""The one way in for text: files of any encoding and line end become UTF-8, in chunks of whole lines."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Ints, blocks, offsets
from vocEval.errors import InputError, quoted
from vocEval.files import PathLike
from vocEval.parsing.problems import Problems, Refusal

LONGEST_LINE = 1 << 20  # characters
BLOCK_SIZE = 2 * LONGEST_LINE

_BYTE_ORDER_MARK = "\ufeff"


class Block(NamedTuple):
    """Whole lines of one file, each ending in a line feed."""

    path: str
    first_line: int
    lines: int
    data: bytes
    unfinished: bool  # The file ends here, and its last line had no line end.


@dataclass(eq=False, repr=False)
class Lines:
    """Where rows stand in text files. It keeps no text: a line is read again if it must be shown."""

    paths: Sequence[str]  # of each block
    files: Ints  # for each block, its file's index among those that were read
    first_lines: Ints  # for each block, its first line's number in the file
    starts: Ints  # where each block starts among the chunk's lines, and where the last one ends
    encoding: str | None
    line: Ints | None = None  # each row's line in the chunk; None if every line is a row

    def of_rows(self, line: Ints) -> "Lines":
        """The places of rows that stand on these lines of the chunk."""
        return Lines(self.paths, self.files, self.first_lines, self.starts, self.encoding, line)

    def bounds(self) -> Ints:
        """Where each block starts among the rows, and where the last one ends."""
        return self.starts if self.line is None else np.searchsorted(self.line, self.starts)

    def file_of_rows(self) -> Ints:
        """For each row, its file's index."""
        return np.repeat(self.files, np.diff(self.bounds()))

    def __call__(self, row: int) -> str:
        line = row if self.line is None else int(self.line[row])
        block = int(np.searchsorted(self.starts, line, side="right")) - 1
        path = self.paths[block]
        number = int(self.first_lines[block] + line - self.starts[block])
        lines = _lines_from(path, self.encoding, int(self.first_lines[block]), os.stat(path).st_mtime_ns)
        return f"{path}, line {number}: {quoted(lines.get(number, '').strip())}"


class Chunk(NamedTuple):
    """Blocks of one or many files, to be parsed in one call."""

    data: bytes
    blocks: list[Block]
    place: Lines

    def followed_by(self, other: "Chunk") -> "Chunk":
        """Both chunks as one."""
        files = [*self.place.files.tolist(), *other.place.files.tolist()]
        return _joined(list(zip(files, self.blocks + other.blocks, strict=True)), self.place.encoding)


def read_chunks(paths: Iterable[str], encoding: str | None, problems: Problems) -> Iterator[Chunk]:
    """All the files, in blocks, with those of small files joined. One that cannot be read goes to `problems`."""
    waiting: list[tuple[int, Block]] = []
    held = 0
    for file, path in enumerate(paths):
        with problems.catching(path):
            for block in read_blocks(path, encoding):
                waiting.append((file, block))
                held += len(block.data)
                if held >= BLOCK_SIZE // 8:
                    yield _joined(waiting, encoding)
                    waiting, held = [], 0
    if waiting:
        yield _joined(waiting, encoding)


def read_blocks(path: PathLike, encoding: str | None) -> Iterator[Block]:
    """Read a text file. Byte order marks, and empty lines at its very end, are dropped."""
    name, line = str(path), 1
    with open(path, encoding=encoding or "utf-8", errors="surrogateescape") as file:
        while True:
            try:
                text = file.read(BLOCK_SIZE)
                last = len(text) < BLOCK_SIZE
                if not last:
                    text += file.readline(LONGEST_LINE + 1)
                data = text.replace(_BYTE_ORDER_MARK, "").encode()
            except UnicodeEncodeError as error:  # It is raised at the first byte that could not be decoded.
                line += error.object.count("\n", 0, error.start)
                raise wrong_encoding(f"{name}, line {line}", encoding) from None
            except UnicodeError:
                raise wrong_encoding(name, encoding) from None
            if b"\0" in data:
                raise wrong_encoding(name, encoding)
            _check_lengths(text, name, line)
            unfinished = not data.endswith(b"\n")
            if unfinished or (last and data.endswith(b"\n\n")):
                data = data.rstrip(b"\n") + b"\n"
            if data != b"\n":
                lines = _count_lines(data)
                yield Block(name, line, lines, data, unfinished)
                line += lines
            if last:
                return


def read_text(path: PathLike, encoding: str | None) -> str:
    """A whole text file of short lines."""
    return "".join(block.data.decode() for block in read_blocks(path, encoding))


def read_head(path: PathLike, encoding: str | None, size: int = 1 << 14) -> str:
    """The start of a file, for recognising its format. Faults are left for its reader to report."""
    try:
        with open(path, encoding=encoding or "utf-8", errors="replace") as file:
            return file.read(size).replace(_BYTE_ORDER_MARK, "").replace("\0", "")
    except (OSError, UnicodeError):
        return ""


def check_encoding(encoding: str | None) -> None:
    """Refuse a name that Python does not know as a text encoding."""
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise InputError(f"unknown encoding {encoding!r}; examples are utf-8, gbk, utf-16, cp1252") from None


def wrong_encoding(place: str, encoding: str | None) -> Refusal:
    """The error for a file that cannot be decoded."""
    return Refusal(
        f"A file is not text in the encoding {encoding or 'UTF-8'}. Name its encoding: --encoding gbk for "
        "Chinese Windows, --encoding utf-16 for PowerShell's > and Excel's Unicode text. If only one side has it, "
        "pass --detection-format encoding=utf-16, or the same with --truth-format.",
        place,
    )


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


def _joined(numbered: list[tuple[int, Block]], encoding: str | None) -> Chunk:
    parts = [block for _, block in numbered]
    place = Lines(
        [block.path for block in parts],
        np.array([file for file, _ in numbered], np.int32),
        np.array([block.first_line for block in parts]),
        offsets(np.array([block.lines for block in parts])),
        encoding,
    )
    return Chunk(b"".join(block.data for block in parts), parts, place)


@lru_cache(maxsize=1)
def _lines_from(path: str, encoding: str | None, first_line: int, _modified: int) -> dict[int, str]:
    """The lines of the block that starts at `first_line`, by their numbers."""
    for block in read_blocks(path, encoding):
        if block.first_line == first_line:
            return dict(enumerate(block.data.decode().split("\n"), first_line))
    return {}


def _count_lines(data: bytes) -> int:
    if len(data) < 1 << 14:  # NumPy is faster by the byte, but slower to start.
        return data.count(b"\n")
    byte = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(byte[block] == ord("\n"))) for block in blocks(len(byte), 1 << 17))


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
