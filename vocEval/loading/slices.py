"""Read a table that divides the images into slices."""

import numpy as np

from vocEval.core.tables import GroundTruth
from vocEval.dataset.pictures import catalog_of
from vocEval.errors import InputError, Notice, some, warn
from vocEval.files import PathLike
from vocEval.loading.images import OUTSIDE, ImageLookup
from vocEval.parsing.problems import Problems
from vocEval.parsing.tables import find_header, read_table, trimmed
from vocEval.parsing.text import check_encoding
from vocEval.raw.boxes import Schema
from vocEval.raw.columns import header_roles
from vocEval.raw.headers import image_kind

_UNKNOWN_IMAGE = Notice(
    "slice_unknown_image", "The table of slices names an image that the data set lacks; it is left out."
)
_NO_ROW = Notice("slice_no_row", "An image has no row in the table of slices, so it counts as having no value.")


def read_slices(path: PathLike, truth: GroundTruth, encoding: str | None = None) -> dict[str, list[str]]:
    """Each attribute's value for each of the truth's images, or "" where it has none.

    The table has a column of images, and every other column is an attribute.
    """
    check_encoding(encoding)
    expected = "image and at least one attribute, such as camera"
    header = find_header(str(path), encoding, lambda names: len(names) > 1 and "image" in header_roles(names), expected)
    column = header_roles(header.names)["image"]
    attributes = {at: name.strip() for at, name in enumerate(header.names) if at != column and name.strip()}
    kind = image_kind(header, column, header.names[column])
    catalog, images = catalog_of(truth)
    problems = Problems()
    slices = {at: np.full(len(images), "", object) for at in attributes}
    has_row = np.zeros(len(images), bool)
    for cells in read_table([str(path)], header, [column, *attributes], [], encoding, problems):
        names = trimmed(cells.text[column])
        position = ImageLookup(catalog, names.values, Schema("", images=kind)).positions(images).take(names.code)
        problems.rows(_UNKNOWN_IMAGE, (position < 0) & (position != OUTSIDE), cells.place)
        rows = np.flatnonzero(position >= 0)
        image = position[rows]
        differs = np.zeros(len(rows), bool)
        for at, values in slices.items():
            own = trimmed(cells.text[at])
            new = np.array(own.values, object).take(own.code[rows])
            differs |= has_row[image] & (values[image] != new)
            values[image] = new
            differs |= values[image] != new  # Of two rows of one image in this piece, the last was kept.
        problems.rows("An image has two rows that differ. Keep one.", rows[differs], cells.place)
        has_row[image] = True
    problems.raise_errors()
    if not has_row.any():
        raise InputError(f"{path} names none of the images that are scored, whose ids are {some(truth.image_ids, 3)}")
    problems.rows(_NO_ROW, ~has_row, lambda image: repr(truth.image_ids[image]))
    warn(problems.warnings)
    return {attributes[at]: values.tolist() for at, values in slices.items()}
