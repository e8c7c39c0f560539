"""Boxes as a table: CSV or Parquet with named columns, or any text whose fields the user has spelled."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import Flags
from vocEval.errors import InputError, Notice, some
from vocEval.parsing.categorical import Categorical, encode, flag, join
from vocEval.parsing.problems import Problems, Reason
from vocEval.parsing.tables import (
    PARQUET_SUFFIXES,
    Cells,
    Header,
    partition_values,
    read_table,
    trimmed,
)
from vocEval.parsing.text import Lines
from vocEval.raw.boxes import (
    MAYBE_RELATIVE,
    ONLY_BOXES,
    SET_MARK,
    ClassKind,
    ImageKind,
    RawBoxes,
    Schema,
    Source,
    in_set,
    no_boxes,
)
from vocEval.raw.columns import SPELLINGS, box_roles, header_roles, plain
from vocEval.raw.headers import FLAGS, column_roles, image_kind, table_columns
from vocEval.raw.layouts import Layout, format_option

_UNUSED = Reason("columns", "unused", "column", "that scoring does not need")
# If the rows of one image differ in such a column, they are of different pictures, or of different result sets.
_OF_THE_PICTURE = re.compile(r"(folder|dir|directory|video|clip|seq|sequence|camera)(id|name|path)?")
_OF_THE_RUN = re.compile(r"(model|detector|run|experiment|epoch|checkpoint|ckpt|split|set|subset)(id|name|path)?")
_NO_OBJECT = ("", "nofinding", "background", "negative", "empty", "none", "nan")
_IN_TWO_SETS = Notice(
    "in_two_sets",
    "A name in a table's image column is in several sets, and counts as a different picture in each. If it is one "
    "picture, divide the table by image and not by row.",
)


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
    spelled = bool(source.options.fields)
    parts = [source] if spelled and source.row_groups is None else _each_file(source)
    for part in parts:
        header, names, constants = table_columns(part)
        roles, others = column_roles(names, part)
        schema = _schema(part, header, names, roles)
        images = () if "image" in roles else part.names
        labels = part.names if schema.classes == "file" else ()
        yield no_boxes(schema, images, labels)
        rivals = [one for one in others if plain(names[one]) in SPELLINGS["class"].split()]
        if source.scored:
            problems.leave_out(_UNUSED, len(others), [names[column].strip() for column in others])
            others = rivals
        text = [roles[role] for role in ("image", "class", "split", *FLAGS) if role in roles] + others
        numbers = [column for column in roles.values() if column not in text]
        for cells in _cells(part, header, constants, text, numbers, problems):
            for rival in rivals:
                _refuse_two_classes(part, cells, names, roles["class"], rival)
            yield _raw(part, schema, cells, roles, {names[column]: column for column in others}, problems)


def _each_file(source: Source) -> list[Source]:
    return [source.part(slice(file, file + 1)) for file in range(len(source.paths))]


def _cells(
    source: Source, header: Header, constants: list[str], text: list[int], numbers: list[int], problems: Problems
) -> Iterator[Cells]:
    text = [column for column in text if column < len(header.names)]
    if source.row_groups is None:
        pieces = read_table(source.paths, header, text, numbers, source.options.encoding, problems)
    else:
        from vocEval.parsing.parquet import read_parquet

        pieces = read_parquet(source.paths[0], header, text, numbers, source.row_groups)
    for cells in pieces:
        for column, value in enumerate(constants, len(header.names)):
            cells.text[column] = Categorical([value], np.zeros(cells.rows, np.int32))
        yield cells


def _varies(column: Categorical, within: Categorical) -> Flags:
    """Which rows differ in `column` from the last row that has the same value in `within`."""
    last = np.zeros(len(within.values), np.int32)
    last[within.code] = column.code
    return np.asarray(last.take(within.code) != column.code)


def _refuse_mixed_images(source: Source) -> None:
    """Stop if a column such as `model` or `video` divides the rows of an image. They may lie in any of the parts."""
    if source.scored and source.options.fields:  # Spelled text is read without the columns that its folders give.
        _refuse_mixed_folders(source)
    images: dict[str, list[Categorical]] = {}
    values: dict[str, list[Categorical]] = {}
    with suppress(InputError):  # A file that cannot be read is reported when its boxes are read.
        for part in _each_file(source):
            header, names, constants = table_columns(part)
            roles = header_roles(names)
            dividing = [
                column
                for column, name in enumerate(map(plain, names))
                if _OF_THE_PICTURE.fullmatch(name) or (source.scored and _OF_THE_RUN.fullmatch(name))
            ]
            if not dividing or "image" not in roles or not (box := box_roles(roles)):
                break
            # In ground truth, the set is part of an image's name.
            key = [roles["image"], *([roles["split"]] if "split" in roles and not source.scored else [])]
            number = roles[box[1][0]]  # The fast reader needs one.
            for cells in _cells(part, header, constants, key + dividing, [number], Problems()):
                image = cells.text[key[0]] if len(key) == 1 else _in_sets(cells.text[key[1]], cells.text[key[0]])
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


def _refuse_mixed_folders(source: Source) -> None:
    """Stop at folders such as `model=a` and `model=b`."""
    seen: dict[str, str] = {}
    for name, path in zip(source.names, source.paths, strict=True):
        for key, value in partition_values(name).items():
            if _OF_THE_RUN.fullmatch(plain(key)) and seen.setdefault(key, value) != value:
                raise InputError(f"{path} lies beside the results of {key}={seen[key]}; name the subfolder of one")


def _refuse_two_classes(source: Source, cells: Cells, names: Sequence[str], own: int, rival: int) -> None:
    """Stop at two columns that may each be the class, unless they agree as an id and its name do."""
    filled = cells.text[own].where(str.strip) & cells.text[rival].where(str.strip)
    first, second = (trimmed(cells.text[column]).select(filled) for column in (own, rival))
    if _varies(first, second).any() or _varies(second, first).any():
        raise InputError(
            f"{source.paths[0]}: `{names[own]}` and `{names[rival]}` may each be the class, and they group the rows "
            "differently. Rename or remove the one that is not, or spell the fields with "
            f"{format_option(source.scored)}, with _ for each one to skip."
        )


def _in_sets(sets: Categorical, images: Categorical) -> Categorical:
    """Each row's image together with its set, since two sets may each have an image of one name."""
    own, names = (np.array(one.values, object).take(one.code) for one in (trimmed(sets).map(str.lower), images))
    return encode([in_set(*pair) for pair in zip(own, names, strict=True)])


def _schema(source: Source, header: Header, names: Sequence[str], roles: Mapping[str, int]) -> Schema:
    shape, _ = box_roles(roles) or ("xyxy", ())
    options = source.options
    layout = options.layout if options.layout and shape != "corners" else Layout(shape, "rel" in options.switches)
    images: ImageKind = "name"
    if "image" in roles:
        images = image_kind(header, roles["image"], names[roles["image"]])
    classes: ClassKind = "name"
    if "class" not in roles:
        classes = "file" if options.fields and source.scored and "image" in roles else "single"
    elif plain(names[roles["class"]]) == "categoryid":
        classes = "category"
    elif plain(names[roles["class"]]) in ("classid", "labelid", "cls"):
        classes = "index"
    notes = {ONLY_BOXES} if "image" in roles else set()
    if shape == "cxcywh" and options.layout is None:  # Named centres are YOLO's, so they may well be relative.
        notes.add(MAYBE_RELATIVE)
    # Sizes in a table are true sizes. In a file for each image they lead to bare corners, as in per-image text.
    continuous = layout.shape in ("xywh", "cxcywh") and "image" in roles
    shown = ", ".join(names[column].strip() for column in roles.values())
    reading = f"table of `{shown}` as `{layout.fields(False)}`"
    return Schema(reading, layout, "continuous" if continuous else "bare", images, classes, notes=frozenset(notes))


def _raw(
    source: Source,
    schema: Schema,
    cells: Cells,
    roles: Mapping[str, int],
    others: Mapping[str, int],
    problems: Problems,
) -> RawBoxes:
    _, box_names = box_roles(roles) or ("", ())
    box_columns = list(box_names)
    if "angle" in roles:
        box_columns.append("angle")
    box = np.stack([cells.numbers[roles[role]] for role in box_columns], axis=1, dtype=np.float64)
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
        _add_truth_columns(raw, cells, roles, others, problems)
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


def _add_truth_columns(
    raw: RawBoxes, cells: Cells, roles: Mapping[str, int], others: Mapping[str, int], problems: Problems
) -> None:
    def text(column: int) -> NDArray[Any]:
        values, code = trimmed(cells.text[column])
        return np.array(values, object).take(code)

    if "image" in roles:
        raw.image = trimmed(raw.image)
        problems.rows("A row has no image. Fill it in, or remove the row.", ~raw.image.where(bool), raw.place)
    for role in FLAGS:
        if role not in roles:
            continue
        words = trimmed(cells.text[roles[role]])
        unclear = words.where(lambda word: flag(word) is None)
        problems.rows(f"`{role}` is neither 0 nor 1. Correct it.", unclear, raw.place)
        raw.columns[role] = words.where(flag)
    if "crowd" in roles:
        raw.columns["difficult"] = raw.columns["crowd"] | raw.columns.get("difficult", False)
    raw.attributes = {name.strip(): text(column) for name, column in others.items()}

    if "split" in roles and "image" in roles:
        sets = trimmed(cells.text[roles["split"]]).map(str.lower)
        twice = np.unique(raw.image.code[_varies(sets, raw.image)])
        lacks_set = np.isin(raw.image.code, twice) & ~sets.where(bool)
        problems.rows("A row has no split, but other rows of its image have one. Fill it in.", lacks_set, raw.place)
        if len(twice) and not lacks_set.any():
            problems.warning(_IN_TWO_SETS, *(repr(raw.image.values[code]) for code in twice))
        raw.image = _in_sets(sets, raw.image)
    if "image_width" in roles and "image_height" in roles and "image" in roles:
        size = np.zeros((len(raw.image.values), 2))
        size[raw.image.code] = np.column_stack([cells.numbers[roles[role]] for role in ("image_width", "image_height")])
        raw.image_columns["size"] = np.where(np.isfinite(size) & (size > 0), size, 0)
