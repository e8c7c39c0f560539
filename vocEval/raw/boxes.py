"""Raw columns: what a reader found in the files, before any question of images, classes or frames is settled."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.geometry.upright import to_corners
from vocEval.errors import InputError
from vocEval.parsing.categorical import Categorical, GrowingCategorical, unify
from vocEval.parsing.growing import GrowingArray, GrowingTable
from vocEval.parsing.problems import Place, across, among
from vocEval.raw.layouts import XYXY, Layout
from vocEval.raw.options import Options

# How the values of the image column are meant.
#   name:     an id or a path
#   id:       a COCO data set's own id if the truth has such ids, and otherwise a name
#   number:   the same, and a whole number also fits the image whose name is that number
#   position: the index in the image set
ImageKind: TypeAlias = Literal["name", "id", "number", "position"]

# How the values of the class column are meant.
#   name:     a name, or an index into the class list if it is a number that no class is named
#   index:    an index into the class list
#   category: COCO's: the truth's own id, or else an index from 0 or from 1
#   file:     the name of a file that holds one class
#   single:   nothing, since there is no class column
#   position: the index of a list in a pickle
ClassKind: TypeAlias = Literal["name", "index", "category", "file", "single", "position"]

# The frame that a format fixes. "bare" corners take the truth's. "zero-based" is the devkit's, counted from 0.
Frame: TypeAlias = Literal["devkit", "continuous", "zero-based", "bare"]


class Source(NamedTuple):
    """Some files for a reader."""

    names: Sequence[str]  # each file's name within the folder that was given, without its extension
    paths: Sequence[str]
    options: Options
    scored: bool  # whether they hold detections
    keypoints: int = 0  # how many numbers follow the box in the rows of a pose data set
    row_groups: Sequence[int] | None = None  # the part of a Parquet file
    images: int = 0  # how many the data set has, which bounds what a pickle may hold

    def part(self, files: slice) -> "Source":
        """Only some of the files."""
        return self._replace(names=self.names[files], paths=self.paths[files])

    def each_file(self) -> list["Source"]:
        """A source for each file."""
        return [self.part(slice(file, file + 1)) for file in range(len(self.paths))]


class Schema(NamedTuple):
    """How the columns are meant. It is the same for all the files of one input."""

    reading: str  # the format, for people
    layout: Layout = XYXY
    frame: Frame = "bare"
    images: ImageKind = "name"
    classes: ClassKind = "name"
    angle: str | None = None  # the unit and the sense, if the format fixes them and the box has a fifth number
    categories: Mapping[int, str] | None = None  # the class ids, if the files name them
    protocol: str | None = None
    notes: frozenset[str] = frozenset()  # see the constants below
    id_names: Mapping[str, str] | None = None  # the class name that the rows have beside each id


SET_MARK = "\0"  # stands between a set and an image's name; no text file can hold it

DROPS_FOLDERS = "drops folders"  # The tool names each image by its file's name alone.
FROM_ONE = "from one"  # The tool counts categories from 1.
MAYBE_RELATIVE = "maybe relative"  # The columns do not say which unit they have.
EXACT_XYWH = "exact xywh"  # COCO's rule works on these very numbers.
ROOT_CATEGORY = "root category"  # The first category only heads the others, and detectors may skip it.
ONLY_BOXES = "only boxes"  # An image without objects need not be listed.
NUMBERS_BESIDE_PATHS = "numbers beside paths"  # A table has both for its images, and the paths are read.
EMPTY_FIRST = "empty first"  # The first list of a pickle holds no rows.
LISTS_IMAGES = "lists images"  # The results name every image that the detector saw, even if it found nothing.
SORTED_IDS = "sorted ids"  # The tool goes through a COCO data set in the order of its image ids.


@dataclass(eq=False, repr=False)
class RawBoxes:
    """Rows of boxes as they are written. For ground truth, `image.values` also has the images without objects."""

    schema: Schema
    image: Categorical
    label: Categorical
    box: Floats  # shape (n, 4); (n, 5) with an angle; (n, 8) for corners
    place: Place
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)  # score, difficult, truncated, crowd, area
    attributes: dict[str, NDArray[Any]] = field(default_factory=dict)  # any other columns
    image_columns: dict[str, NDArray[Any]] = field(default_factory=dict)  # size and coco_id, for each image

    def __len__(self) -> int:
        return len(self.box)

    def select(self, rows: Ints | Flags) -> "RawBoxes":
        """Some rows, with the values of `image` and `label` unchanged."""
        numbers = np.flatnonzero(rows) if rows.dtype == bool else np.asarray(rows, np.intp)
        return replace(
            self,
            image=Categorical(self.image.values, self.image.code.take(numbers)),
            label=Categorical(self.label.values, self.label.code.take(numbers)),
            box=self.box.take(numbers, axis=0),
            place=among(self.place, numbers),
            columns={name: column.take(numbers) for name, column in self.columns.items()},
            attributes={name: column.take(numbers) for name, column in self.attributes.items()},
        )


def in_set(split: str, image: str) -> str:
    """An image's name together with the set that the file puts it in, since two sets may use one name."""
    return f"{split}{SET_MARK}{image}" if split else image


def no_boxes(schema: Schema, images: Sequence[str] = (), labels: Sequence[str] = ()) -> RawBoxes:
    """Raw columns without a row."""
    none = np.zeros(0, np.int32)
    box = np.zeros((0, 8 if schema.layout.shape == "corners" else 4))
    return RawBoxes(schema, Categorical(images, none), Categorical(labels, none), box, str, {"score": np.zeros(0)})


def concatenate(pieces: Iterable[RawBoxes], room: int = 0) -> RawBoxes:
    """One or more pieces of an input, end to end. `room` is a generous guess at the number of rows.

    Each piece's numbers are copied as it arrives, so a large input is never in memory twice.
    """
    image, label, box = GrowingCategorical(room), GrowingCategorical(room), GrowingArray(room)
    columns, attributes = GrowingTable({"area": np.nan, "score": np.nan}, room), GrowingTable()
    places, lengths, schemas, with_image_columns = [], [], [], []
    first: RawBoxes | None = None  # the first piece with rows, or so far without
    for piece in pieces:
        if first is None or (len(piece) and not len(first)):
            first = piece
        image.append(piece.image)
        label.append(piece.label)
        schemas.append(piece.schema)
        if piece.image_columns:
            with_image_columns.append(piece)
        if len(piece):
            if (piece.schema.layout, piece.box.shape[1]) != (first.schema.layout, first.box.shape[1]):
                raise InputError(f"{first.place(0)} and {piece.place(0)} have different columns; keep one kind of file")
            box.append(piece.box.astype(np.float64, copy=False))
            columns.append(piece.columns, len(piece))
            attributes.append(piece.attributes, len(piece))
            places.append(piece.place)
            lengths.append(len(piece))

    assert first is not None
    whole = replace(first, image=image.finish(), label=label.finish())
    whole.schema = first.schema._replace(categories=_shared_categories(schemas))
    whole.image_columns = _joined_image_columns(with_image_columns, whole.image.values)
    if len(first):
        whole.box, whole.columns, whole.attributes = box.finish(), columns.finish(), attributes.finish()
        whole.place = across(places, lengths)
    return whole


def of_one_shape(pieces: Sequence[RawBoxes]) -> Sequence[RawBoxes]:
    """If some pieces have rotated boxes, the upright ones become corners too."""
    if any(len(piece) and piece.schema.layout.shape == "corners" for piece in pieces):
        return [_as_corners(piece) for piece in pieces]
    return pieces


def rectangles(xyxy: Floats) -> Floats:
    """The four corners of upright boxes, as shape (n, 8)."""
    x1, y1, x2, y2 = xyxy.T
    return np.column_stack([x1, y1, x2, y1, x2, y2, x1, y2])


def _joined_image_columns(parts: Sequence[RawBoxes], images: Sequence[str]) -> dict[str, NDArray[Any]]:
    """The columns of all the `images`. One that several parts list keeps its first entry."""
    if not parts:
        return {}
    if len(parts) == 1 and parts[0].image.values is images:
        return parts[0].image_columns
    table = GrowingTable()
    for part in parts:
        table.append(part.image_columns, len(part.image.values))
    table.append({}, len(images))  # This stands for the images that no part describes.
    _, listed = unify([*(part.image.values for part in parts), images])
    first_mention = np.unique(np.concatenate(listed), return_index=True)[1]
    return {name: column[first_mention[listed[-1]]] for name, column in table.finish().items()}


def _shared_categories(schemas: Sequence[Schema]) -> dict[int, str] | None:
    """The class ids of all the parts, or None if two of them number the classes differently."""
    pairs = {pair for schema in schemas for pair in (schema.categories or {}).items()}
    categories = dict(sorted(pairs))
    return categories if pairs and len(categories) == len(pairs) else None


def _as_corners(part: RawBoxes) -> RawBoxes:
    layout = part.schema.layout
    if part.box.shape[1] != 4:
        return part
    schema = part.schema._replace(layout=layout._replace(shape="corners"))
    return replace(part, schema=schema, box=rectangles(to_corners(part.box, layout.shape)))
