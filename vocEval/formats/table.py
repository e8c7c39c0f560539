"""Boxes as a table: CSV or Parquet with named columns, or any text whose fields the user has spelled."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from vocEval.core.arrays import Flags, Floats
from vocEval.dataset.folders import PICTURE_SUFFIXES
from vocEval.dataset.images import path_parts
from vocEval.errors import InputError, some
from vocEval.parsing.categorical import Categorical, encode, flag, join
from vocEval.parsing.cells import Cells
from vocEval.parsing.numbers import NUMBER, whole_number
from vocEval.parsing.problems import Problems, Reason
from vocEval.parsing.tables import PARQUET_SUFFIXES, partition_values, read_table, trimmed
from vocEval.parsing.text import Lines
from vocEval.raw.boxes import (
    MAYBE_RELATIVE,
    NUMBERS_BESIDE_PATHS,
    ONLY_BOXES,
    SET_MARK,
    ClassKind,
    RawBoxes,
    Schema,
    Source,
    in_set,
    no_boxes,
)
from vocEval.raw.columns import SPELLINGS, plain
from vocEval.raw.headers import FLAGS, Columns, image_kind, table_columns
from vocEval.raw.layouts import Layout, format_option

_UNUSED = Reason("columns", "unused", "column", "that scoring does not need")
# If the rows of one image differ in such a column, they are of different pictures, or of different result sets.
_OF_THE_PICTURE = re.compile(r"(folder|dir|directory|video|clip|seq|sequence|camera)(id|name|path)?")
_OF_THE_RUN = re.compile(r"(model|detector|run|experiment|epoch|checkpoint|ckpt|split|set|subset)(id|name|path)?")
_NO_OBJECT = ("", "nofinding", "background", "negative", "empty", "none", "nan")
_TEXT_ROLES = ("image", "image_id", "class", "split", *FLAGS)
_LISTED_NUMBER = re.compile(rf"(?<![\w.]){NUMBER}")  # The 32 of np.float32(1.5) is none.
_NO_LIST = re.compile(r"[:=]|\b(nan|inf|none|null)\b", re.IGNORECASE)  # Named numbers may be in any order.


def split(source: Source) -> Iterator[Source]:
    """A part for each run of row groups in Parquet files. Text is one part."""
    _refuse_mixed_images(source)
    if not source.paths[0].lower().endswith(PARQUET_SUFFIXES):
        yield source
        return
    from vocEval.parsing.parquet import split_row_groups

    for file, path in enumerate(source.paths):
        for groups in split_row_groups(path):
            yield source.part(slice(file, file + 1))._replace(row_groups=groups)


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """Spelled fields without `image` are one file an image, and without `class` one file a class."""
    # Spelled text is read all at once, unless its folders give columns.
    is_one = source.options.fields and source.row_groups is None and not partition_values(source.names[0])
    for part in [source] if is_one else _each_file(source):
        columns = _columns(part)
        names, others = columns.names, columns.others
        schema = _schema(part, columns)
        images = () if "image" in columns.roles else part.names
        labels = part.names if schema.classes == "file" else ()
        yield no_boxes(schema, images, labels)
        rivals = [one for one in others if plain(names[one]) in SPELLINGS["class"].split()]
        if source.scored:
            problems.leave_out(_UNUSED, len(others), [names[column].strip() for column in others])
            others = rivals
        text = [column for role, column in columns.roles.items() if role in _TEXT_ROLES]
        numbers = [column for column in columns.roles.values() if column not in text]
        for cells in _cells(part, columns, text + others, numbers, problems):
            for rival in rivals:
                _refuse_two_classes(part, cells, columns, rival)
            yield _raw(part, schema, cells, columns, problems)


def _each_file(source: Source) -> list[Source]:
    return [source.part(slice(file, file + 1)) for file in range(len(source.paths))]


def _columns(source: Source) -> Columns:
    """The table's columns. Pictures' paths are the image, in place of running numbers or of their own file names."""
    columns = table_columns(source)
    rivals = [one for one in columns.others if re.search("path|file|name", plain(columns.names[one]))]
    rivals = [one for one in rivals if plain(columns.names[one]) in SPELLINGS["image"].split()]
    if not rivals or "image" not in columns.roles or "by-id" in source.options.switches:
        return columns
    own = columns.roles["image"]
    cells = next(_cells(source, columns, [own, *rivals], columns.box[:1], Problems()), None)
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


def _cells(
    source: Source, columns: Columns, text: list[int], numbers: list[int], problems: Problems
) -> Iterator[Cells]:
    """Some columns, with those that the folders and a list of the box give."""
    header = columns.header
    text, numbers = ([column for column in own if column < len(header.names)] for own in (text, numbers))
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


def _listed_boxes(cells: Cells, column: int, problems: Problems) -> Floats:
    """The boxes in cells such as `[1, 2, 3, 4]`, with `nan` for a cell without numbers."""
    values, code = cells.text[column]
    lists = [_LISTED_NUMBER.findall(value) for value in values]
    is_bad = [bool(own and (len(own) != 4 or _NO_LIST.search(value))) for own, value in zip(lists, values, strict=True)]
    kind = "A box is no plain list of four numbers. Write it as [21, 11, 60, 50], with a row for each box."
    problems.rows(kind, np.array(is_bad, bool).take(code), cells.place)
    return np.array([own if len(own) == 4 else ["nan"] * 4 for own in lists], float).reshape(-1, 4).take(code, axis=0)


def _varies(column: Categorical, within: Categorical) -> Flags:
    """Which rows differ in `column` from the last row that has the same value in `within`."""
    last = np.zeros(len(within.values), np.int32)
    last[within.code] = column.code
    return np.asarray(last.take(within.code) != column.code)


def _refuse_mixed_images(source: Source) -> None:
    """Stop if a column such as `model` or `video` divides the rows of an image. They may lie in any of the parts."""
    images: dict[str, list[Categorical]] = {}
    values: dict[str, list[Categorical]] = {}
    with suppress(InputError):  # A file that cannot be read is reported when its boxes are read.
        for part in _each_file(source):
            columns = _columns(part)
            names, roles = columns.names, columns.roles
            dividing = [
                column
                for column, name in enumerate(map(plain, names))
                if _OF_THE_PICTURE.fullmatch(name) or (source.scored and _OF_THE_RUN.fullmatch(name))
            ]
            if not dividing or "image" not in roles:
                break
            key = [roles[role] for role in ("image", "split") if role in roles]
            for cells in _cells(part, columns, key + dividing, columns.box[:1], Problems()):
                image = _with_sets(cells.text[roles["image"]], cells, columns)
                for column in dividing:
                    images.setdefault(names[column], []).append(image)
                    values.setdefault(names[column], []).append(cells.text[column])
    for name, pieces in values.items():
        value = trimmed(join(pieces))
        if len(value.values) > 1 and (mixed := _varies(value, image := join(images[name]))).any():
            first = image.code[mixed.argmax()]
            remedy = "Keep the rows of one; for a folder of parts, name its subfolder"
            if _OF_THE_PICTURE.fullmatch(plain(name)):
                remedy = "If these are different pictures, write it into the image column, as in night/1.jpg"
            raise InputError(
                f"{source.paths[0]}: the image {image.values[first].rpartition(SET_MARK)[2]!r} has rows of several "
                f"values of `{name}`: {some(value.select(image.code == first).values)}. {remedy}. To score the rows "
                "together, remove the column."
            )


def _refuse_two_classes(source: Source, cells: Cells, columns: Columns, rival: int) -> None:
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


def _with_sets(images: Categorical, cells: Cells, columns: Columns) -> Categorical:
    """Each row's image together with its set, since two sets may each have an image of one name."""
    if "split" not in columns.roles:
        return images
    sets = trimmed(cells.text[columns.roles["split"]]).map(str.lower)
    own, names = (np.array(one.values, object).take(one.code) for one in (sets, images))
    return encode([in_set(*pair) for pair in zip(own, names, strict=True)])


def _schema(source: Source, columns: Columns) -> Schema:
    options, names, roles, shape = source.options, columns.names, columns.roles, columns.shape
    layout = options.layout if options.layout and shape != "corners" else Layout(shape, "rel" in options.switches)
    images = image_kind(columns.header, roles["image"], names[roles["image"]]) if "image" in roles else "name"
    classes: ClassKind = "name"
    if "class" not in roles:
        classes = "file" if options.fields and source.scored and "image" in roles else "single"
    elif plain(names[roles["class"]]) == "categoryid":
        classes = "category"
    elif plain(names[roles["class"]]) in ("classid", "labelid", "cls"):
        classes = "index"
    notes = {ONLY_BOXES} if "image" in roles else set()
    if "image_id" in roles:
        notes.add(NUMBERS_BESIDE_PATHS)
    if shape == "cxcywh" and options.layout is None:  # Named centres are YOLO's, so they may well be relative.
        notes.add(MAYBE_RELATIVE)
    # Sizes in a table are true sizes. In a file for each image they lead to bare corners, as in per-image text.
    continuous = layout.shape in ("xywh", "cxcywh") and "image" in roles
    shown = ", ".join(names[column].strip() for column in roles.values())
    reading = f"table of `{shown}` as `{layout.fields(False)}`"
    return Schema(reading, layout, "continuous" if continuous else "bare", images, classes, notes=frozenset(notes))


def _raw(source: Source, schema: Schema, cells: Cells, columns: Columns, problems: Problems) -> RawBoxes:
    roles = columns.roles
    box = np.stack([cells.numbers[column] for column in columns.box], axis=1, dtype=np.float64)
    file = cells.place.file_of_rows() if isinstance(cells.place, Lines) else np.zeros(cells.rows, np.int32)
    image = cells.text[roles["image"]] if "image" in roles else Categorical(source.names, file)
    if schema.images == "id" and all(name.endswith(".0") for name in image.values):  # pandas made floats of them.
        image = image.map(lambda name: name[:-2] if name[:-2].isdecimal() else name)
    if "class" in roles:
        label = trimmed(cells.text[roles["class"]])
    elif schema.classes == "file":
        label = Categorical(source.names, file)
    else:
        label = Categorical(["0"], np.zeros_like(file))
    raw = RawBoxes(schema, image, label, box, cells.place)
    raw.columns = {role: cells.numbers[roles[role]].astype(float) for role in ("score", "area") if role in roles}
    no_class = ~label.where(bool)
    if not source.scored:
        _add_truth_columns(raw, cells, columns, problems)
    if not source.scored or no_class.any():
        # A row with only an image stands for an image without boxes.
        only_image = np.isnan(box).all(axis=1) & np.isnan(raw.columns.get("score", np.nan))
        if "class" in roles:
            only_image &= label.where(lambda name: plain(name) in _NO_OBJECT)
        raw = raw.select(~only_image)
        no_class = no_class[~only_image]
    problems.rows("A row has no class. Fill it in, or remove the row.", no_class, raw.place)
    if schema.classes != "file":
        raw.label = raw.label.select()
    return raw


def _add_truth_columns(raw: RawBoxes, cells: Cells, columns: Columns, problems: Problems) -> None:
    roles = columns.roles
    for role in FLAGS:
        if role not in roles:
            continue
        words = trimmed(cells.text[roles[role]])
        unclear = words.where(lambda word: flag(word) is None)
        problems.rows(f"`{role}` is neither 0 nor 1. Correct it.", unclear, raw.place)
        raw.columns[role] = words.where(flag)
    if "crowd" in roles:
        raw.columns["difficult"] = raw.columns["crowd"] | raw.columns.get("difficult", False)
    for column in columns.others:
        values, code = trimmed(cells.text[column])
        raw.attributes[columns.names[column].strip()] = np.array(values, object).take(code)
    if "image" not in roles:
        return

    names = trimmed(raw.image)
    problems.rows("A row has no image. Fill it in, or remove the row.", ~names.where(bool), raw.place)
    raw.image = _with_sets(names, cells, columns)
    if "image_id" in roles:  # Results may name the images by these numbers, as they do a COCO data set's.
        ids = cells.text[roles["image_id"]].map(lambda key: str(whole_number(key)))
        raw.image_columns["coco_id"] = np.empty(len(raw.image.values), object)
        raw.image_columns["coco_id"][raw.image.code] = np.array(ids.values, object).take(ids.code)
    if "image_width" in roles and "image_height" in roles:
        size = np.zeros((len(raw.image.values), 2))
        size[raw.image.code] = np.column_stack([cells.numbers[roles[role]] for role in ("image_width", "image_height")])
        raw.image_columns["size"] = np.where(np.isfinite(size) & (size > 0), size, 0)
