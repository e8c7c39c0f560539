"""Stop at a table in which another column groups the rows differently than the image or the class does."""

import re
from contextlib import suppress

import numpy as np

from vocEval.core.arrays import Flags
from vocEval.errors import InputError, some
from vocEval.parsing.categorical import Categorical, join
from vocEval.parsing.cells import Cells
from vocEval.parsing.tables import trimmed
from vocEval.raw.boxes import SET_MARK, Source
from vocEval.raw.columns import plain
from vocEval.raw.headers import Columns, table_columns
from vocEval.raw.layouts import format_option
from vocEval.raw.table_cells import images_with_sets, read_text_cells, with_paths_as_image

# If the rows of one image differ in such a column, they are of different pictures, or of different result sets.
_OF_THE_PICTURE = re.compile(r"(folder|dir|directory|video|clip|seq|sequence|camera)(id|name|path)?")
_OF_THE_RUN = re.compile(
    r"(model|detector|method|algorithm|network|architecture|backbone|weights|checkpoint|ckpt|config"
    r"|run|experiment|trial|seed|fold|epoch|iteration|split|set|subset)(id|name|path|file|version)?"
)


def refuse_mixed_images(source: Source) -> None:
    """Stop if a column such as `model` or `video` divides the rows of an image. They may lie in any of the parts."""
    for name, pieces in _dividing_columns(source).items():
        value = trimmed(join(value for _, value in pieces))
        if len(value.values) <= 1:
            continue
        image = join(image for image, _ in pieces)
        mixed = _varies(value, image)
        if mixed.any():
            first = image.code[mixed.argmax()]
            remedy = "Keep the rows of one; for a folder of parts, name its subfolder"
            if _OF_THE_PICTURE.fullmatch(plain(name)):
                remedy = "If these are different pictures, write it into the image column, as in night/1.jpg"
            raise InputError(
                f"{source.paths[0]}: the image {image.values[first].rpartition(SET_MARK)[2]!r} has rows of several "
                f"values of `{name}`: {some(value.select(image.code == first).values)}. {remedy}. To score the rows "
                "together, remove the column."
            )


def refuse_two_classes(source: Source, cells: Cells, columns: Columns, rival: int) -> None:
    """Stop at two columns that may each be the class, unless they agree as an id and its name do."""
    names, own = columns.names, columns.roles["class"]
    filled = cells.text[own].where(str.strip) & cells.text[rival].where(str.strip)
    first, second = (trimmed(cells.text[column]).select(filled) for column in (own, rival))
    if _varies(first, second).any() or _varies(second, first).any():
        raise InputError(
            f"{source.paths[0]}: `{names[own]}` and `{names[rival]}` may each be the class, and they group the rows "
            "differently. Rename or remove the one that is not, or spell the fields with "
            f"{format_option(source.scored)}, with _ for each one to skip."
        )


def _dividing_columns(source: Source) -> dict[str, list[tuple[Categorical, Categorical]]]:
    """For each column that may divide an image, the images and its values, a chunk at a time."""
    pieces: dict[str, list[tuple[Categorical, Categorical]]] = {}
    with suppress(InputError):  # A file that cannot be read is reported when its boxes are read.
        for part in source.each_file():
            columns = table_columns(part)
            dividing = [
                column
                for column, name in enumerate(map(plain, columns.names))
                if _OF_THE_PICTURE.fullmatch(name) or (source.scored and _OF_THE_RUN.fullmatch(name))
            ]
            if not dividing or "image" not in columns.roles:
                break
            columns = with_paths_as_image(part, columns)
            key = [columns.roles[role] for role in ("image", "split") if role in columns.roles]
            for cells in read_text_cells(part, columns, key + dividing):
                image = images_with_sets(cells.text[columns.roles["image"]], cells, columns)
                for column in dividing:
                    pieces.setdefault(columns.names[column], []).append((image, cells.text[column]))
    return pieces


def _varies(column: Categorical, within: Categorical) -> Flags:
    """Which rows differ in `column` from the last row that has the same value in `within`."""
    last = np.zeros(len(within.values), np.int32)
    last[within.code] = column.code
    return np.asarray(last.take(within.code) != column.code)
