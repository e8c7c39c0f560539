"""The fields of COCO JSON that scoring needs, decoded and type-checked by msgspec."""

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np

from vocEval.core.arrays import Floats
from vocEval.errors import InputError, quoted
from vocEval.formats.text import read_blocks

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


class _Box(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]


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
    dataset: Document[Object] = _decode(path, encoding, Document[Object], expected)
    return dataset


def read_results(path: Path, encoding: str | None) -> Document[Result]:
    """Decode detections."""
    expected = "a list of {image_id, category_id, bbox: [x, y, w, h], score}"
    found = _decode(path, encoding, list[Result] | Document[Result], expected)
    return Document(found) if isinstance(found, list) else found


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
    return np.fromiter(chain.from_iterable([row.bbox for row in rows]), np.float64, 4 * len(rows)).reshape(-1, 4)


def _decode(path: Path, encoding: str | None, schema: Any, expected: str) -> Any:
    data = b"".join(block.data for block in read_blocks(path, encoding, limit_lines=False))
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
