"""The fields of COCO JSON that scoring needs, decoded and type-checked by msgspec."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
import numpy as np

from vocEval.core.arrays import Floats, Ints
from vocEval.errors import InputError, quoted
from vocEval.formats.text import read_blocks
from vocEval.parsing.categorical import Codes

_PIECE = 1 << 17  # bytes
_BETWEEN_ROWS = re.compile(rb"\}\s*,\s*\{")

_Flag = bool | int | float | None


class Image(msgspec.Struct):
    """An entry of `images`."""

    id: int | str
    file_name: str | None = None
    width: Any = None
    height: Any = None

    @property
    def size(self) -> tuple[float, float]:
        """Width and height, or zeros: a field that scoring does not need is never fatal."""
        try:
            width, height = float(self.width), float(self.height)
        except (TypeError, ValueError, OverflowError):
            return 0.0, 0.0
        return (width, height) if 0 < width < np.inf and 0 < height < np.inf else (0.0, 0.0)


class Category(msgspec.Struct):
    """An entry of `categories`."""

    id: int | str
    name: str | int


class _Four(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    """A `bbox`. Millions of tuples would keep the garbage collector busy."""

    a: float
    b: float
    c: float
    d: float


class _Box(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str
    bbox: _Four


class Object(_Box, gc=False):
    """An entry of a data set's `annotations`."""

    iscrowd: _Flag = None
    ignore: _Flag = None
    difficult: _Flag = None
    score: Any = None


class Result(_Box, gc=False):
    """A detection."""

    score: float
    file_name: str | None = None


Row = TypeVar("Row", Object, Result)


class Document(msgspec.Struct, Generic[Row]):
    """A data set. A bare list of results is one without images and categories."""

    annotations: list[Row]
    images: list[Image] = []
    categories: list[Category] = []


def read_dataset(path: Path, encoding: str | None) -> Document[Object]:
    """Decode ground truth."""
    expected = "a COCO data set with `images`, `annotations` and `categories`; the ground truth comes first"
    dataset: Document[Object] = _decode(path, _read(path, encoding), Document[Object], expected)
    return dataset


class Results(NamedTuple):
    """Detections as columns."""

    header: Document[Result]  # the images and categories, if the file has them
    image: tuple[list[int | str], Ints]  # the distinct ids, and an index into them for each row
    category: tuple[list[int | str], Ints]
    box: Floats
    score: Floats
    files: dict[int | str, str | None]  # by image id, if the rows name them


def read_results(path: Path, encoding: str | None) -> Results:
    """Decode detections."""
    data = _read(path, encoding)
    with suppress(msgspec.DecodeError, RecursionError):
        return _as_columns(Document([]), _decode_in_pieces(data))
    expected = "a list of {image_id, category_id, bbox: [x, y, w, h], score}"
    found = _decode(path, data, list[Result] | Document[Result], expected)
    document = Document(found) if isinstance(found, list) else found
    return _as_columns(document, [document.annotations])


def _decode_in_pieces(data: bytearray) -> Iterator[list[Result]]:
    """A list's rows, so few at a time that their objects stay in the CPU's cache.

    A cut that is not between two rows leaves a piece that is no JSON, and the caller decodes the whole.
    """
    decoder, start = msgspec.json.Decoder(list[Result], strict=False), 0
    while cut := _BETWEEN_ROWS.search(data, start + _PIECE):
        yield decoder.decode(b"[" * (start > 0) + data[start : cut.start() + 1] + b"]")
        start = cut.end() - 1
    yield decoder.decode(b"[" * (start > 0) + data[start:])


def _as_columns(header: Document[Result], pieces: Iterable[list[Result]]) -> Results:
    images, categories = Codes[int | str](), Codes[int | str]()
    files: dict[int | str, str | None] = {}
    columns = []
    for rows in pieces:
        if rows and rows[0].file_name:
            files |= {row.image_id: row.file_name for row in rows}
        image, category = images.of([row.image_id for row in rows]), categories.of([row.category_id for row in rows])
        columns.append((image, category, boxes(rows), np.fromiter([row.score for row in rows], float, len(rows))))
    image, category, box, score = map(np.concatenate, zip(*columns, strict=True))
    return Results(header, (list(images), image), (list(categories), category), box, score, files)


def category_names(document: Document[Any], path: Path) -> dict[str, str]:
    """The name of each category id, in id order."""
    names: dict[str, str] = {}
    for category in sorted(document.categories, key=lambda one: (isinstance(one.id, str), one.id)):
        name = str(category.name).strip()
        if names.setdefault(str(category.id), name) != name:
            raise InputError(f"{path} has two categories with the id {category.id}; give each its own")
    return names


def boxes(rows: Sequence[_Box]) -> Floats:
    """Each row's `bbox`, as shape (n, 4)."""
    # As MessagePack, every box is one byte and then four floats of nine bytes, which NumPy reads in place.
    packed = msgspec.msgpack.encode([row.bbox for row in rows])
    if not rows:
        return np.zeros((0, 4))
    return np.ndarray((len(rows), 4), ">f8", packed, len(packed) - 37 * len(rows) + 2, (37, 9)).astype(np.float64)


def _read(path: Path, encoding: str | None) -> bytearray:
    data = bytearray()
    for block in read_blocks(path, encoding, in_lines=False):
        data += block.data
    return data


def _decode(path: Path, data: bytearray, schema: Any, expected: str) -> Any:
    try:
        return msgspec.json.decode(data, type=schema, strict=False)  # not strict: "0.9" and 3.0 are accepted
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {error}. It should be {expected}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply. It should be {expected}.") from None
    except msgspec.DecodeError as error:
        found = re.search(r"byte (\d+)", str(error))
        at = int(found[1]) if found else len(data)
        line, near = data.count(b"\n", 0, at) + 1, data[max(at - 30, 0) : at + 30].decode(errors="replace")
        raise InputError(
            f"{path}, line {line}: {error}, near {quoted(near)}. JSON cannot hold NaN or Infinity, and the file "
            "must be one complete document; write it again."
        ) from None
