"""The cells of a table of boxes, with those that its folders or a column of lists stand for."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import Floats
from vocEval.dataset.folders import PICTURE_SUFFIXES
from vocEval.dataset.images import path_parts
from vocEval.parsing.categorical import Categorical, encode
from vocEval.parsing.cells import Cells
from vocEval.parsing.numbers import NUMBER, whole_number
from vocEval.parsing.problems import Problems
from vocEval.parsing.tables import read_table, trimmed
from vocEval.raw.boxes import Source, in_set
from vocEval.raw.columns import plain
from vocEval.raw.headers import Columns

_LISTED_NUMBER = re.compile(rf"(?<![\w.]){NUMBER}")  # The 32 of np.float32(1.5) is none.
_NO_LIST = re.compile(r"[:=]|\b(nan|inf|none|null)\b", re.IGNORECASE)  # Named numbers may be in any order.


def read_cells(
    source: Source, columns: Columns, text: list[int], numbers: list[int], problems: Problems
) -> Iterator[Cells]:
    """Some columns, with those that the folders and a list of the box give."""
    header = columns.header
    text = [column for column in text if column < len(header.names)]
    numbers = [column for column in numbers if column < len(header.names)]
    if columns.box_list is not None:
        text.append(columns.box_list)
    if source.row_groups is None:
        pieces = read_table(source.paths, header, text, numbers, source.options.encoding, problems)
    else:
        from vocEval.parsing.parquet import read_parquet

        pieces = read_parquet(source.paths[0], header, text, numbers, source.row_groups)
    for cells in pieces:
        for column, value in columns.constants.items():
            cells.text[column] = Categorical([value], np.zeros(cells.rows, np.int32))
        if columns.box_list is not None:
            box = _listed_boxes(cells, columns.box_list, problems)
            cells.numbers.update(zip(columns.box, box.T, strict=False))
        yield cells


def read_text_cells(source: Source, columns: Columns, text: list[int]) -> Iterator[Cells]:
    """Some columns of text, without a report of bad rows. One number of the box is read too, to tell a row by."""
    return read_cells(source, columns, text, columns.box[:1], Problems())


def with_paths_as_image(source: Source, columns: Columns) -> Columns:
    """Make a column of pictures' paths the image, if the image column has only running numbers or their file names."""
    rivals = [one for one in columns.rivals("image") if re.search("path|file|name", plain(columns.names[one]))]
    if not rivals or "image" not in columns.roles or "by-id" in source.options.switches:
        return columns
    own = columns.roles["image"]
    cells = next(read_text_cells(source, columns, [own, *rivals]), None)
    if cells is None:
        return columns
    names = trimmed(cells.text[own]).values
    for rival in rivals:
        paths = trimmed(cells.text[rival]).values
        if not all(path.lower().endswith(PICTURE_SUFFIXES) for path in paths):
            continue
        if all(whole_number(name) is not None for name in names):
            return columns._replace(roles=columns.roles | {"image": rival, "image_id": own})
        if len(paths) > len(names) and {path_parts(one)[-1] for one in paths} == {path_parts(one)[-1] for one in names}:
            return columns._replace(roles=columns.roles | {"image": rival})
    return columns


def images_with_sets(images: Categorical, cells: Cells, columns: Columns) -> Categorical:
    """Each row's image together with its set, since two sets may each have an image of one name."""
    if "split" not in columns.roles:
        return images
    sets = trimmed(cells.text[columns.roles["split"]]).map(str.lower)
    return encode(list(map(in_set, text_of_rows(sets), text_of_rows(images))))


def text_of_rows(column: Categorical) -> NDArray[np.object_]:
    """Each row's value."""
    return np.array(column.values, object).take(column.code)


def _listed_boxes(cells: Cells, column: int, problems: Problems) -> Floats:
    """The boxes in cells such as `[1, 2, 3, 4]`, with `nan` for a cell without numbers."""
    values, code = cells.text[column]
    lists = [_LISTED_NUMBER.findall(value) for value in values]
    is_bad = [bool(own and (len(own) != 4 or _NO_LIST.search(value))) for own, value in zip(lists, values, strict=True)]
    kind = "A box is no plain list of four numbers. Write it as [21, 11, 60, 50], with a row for each box."
    problems.rows(kind, np.array(is_bad, bool).take(code), cells.place)
    return np.array([own if len(own) == 4 else ["nan"] * 4 for own in lists], float).reshape(-1, 4).take(code, axis=0)
