"""Boxes as a table: CSV or Parquet with named columns, or any text whose fields the user has spelled."""

from collections.abc import Iterator

import numpy as np

from vocEval.parsing.categorical import Categorical, flag
from vocEval.parsing.cells import Cells
from vocEval.parsing.numbers import whole_number
from vocEval.parsing.problems import Problems, Reason
from vocEval.parsing.tables import PARQUET_SUFFIXES, partition_values, trimmed
from vocEval.parsing.text import Lines
from vocEval.raw.boxes import (
    MAYBE_RELATIVE,
    NUMBERS_BESIDE_PATHS,
    ONLY_BOXES,
    ClassKind,
    RawBoxes,
    Schema,
    Source,
    no_boxes,
)
from vocEval.raw.columns import means_no_object, plain
from vocEval.raw.headers import FLAGS, Columns, image_kind, table_columns
from vocEval.raw.layouts import Layout
from vocEval.raw.table_cells import images_with_sets, read_cells, text_of_rows, with_paths_as_image
from vocEval.raw.table_checks import refuse_mixed_images, refuse_two_classes

_UNUSED = Reason("columns", "unused", "column", "that scoring does not need")
_TEXT_ROLES = ("image", "image_id", "class", "split", *FLAGS)


def split(source: Source) -> Iterator[Source]:
    """A part for each run of row groups in Parquet files. Text is one part."""
    refuse_mixed_images(source)
    if not source.paths[0].lower().endswith(PARQUET_SUFFIXES):
        yield source
        return
    from vocEval.parsing.parquet import split_row_groups

    for part in source.each_file():
        for groups in split_row_groups(part.paths[0]):
            yield part._replace(row_groups=groups)


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """Spelled fields without `image` are one file an image, and without `class` one file a class."""
    # Spelled text is read all at once, unless its folders give columns.
    if source.options.fields and source.row_groups is None and not partition_values(source.names[0]):
        yield from _read_table(source, problems)
    else:
        for part in source.each_file():
            yield from _read_table(part, problems)


def _read_table(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """The rows of files that have the same columns."""
    columns = with_paths_as_image(source, table_columns(source))
    schema = _schema(source, columns)
    images = () if "image" in columns.roles else source.names
    labels = source.names if schema.classes == "file" else ()
    yield no_boxes(schema, images, labels)

    rivals = columns.rivals("class")
    text = [column for role, column in columns.roles.items() if role in _TEXT_ROLES]
    numbers = [column for column in columns.roles.values() if column not in text]
    if source.scored:
        unused = [columns.names[column].strip() for column in columns.others]
        problems.leave_out(_UNUSED, len(unused), unused)
        text += rivals
    else:
        text += columns.others  # They become the objects' attributes.
    for cells in read_cells(source, columns, text, numbers, problems):
        for rival in rivals:
            refuse_two_classes(source, cells, columns, rival)
        yield _raw(source, schema, cells, columns, problems)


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
        label = Categorical(["0"], np.zeros_like(file)).select()  # Without rows, there is no class either.
    raw = RawBoxes(schema, image, label, box, cells.place)
    raw.columns = {role: cells.numbers[roles[role]].astype(float) for role in ("score", "area") if role in roles}
    no_class = ~label.where(bool)
    if not source.scored:
        _add_truth_columns(raw, cells, columns, problems)
    if not source.scored or no_class.any():
        # A row with only an image stands for an image without boxes.
        only_image = np.isnan(box).all(axis=1) & np.isnan(raw.columns.get("score", np.nan))
        if "class" in roles:
            only_image &= label.where(means_no_object)
        raw = raw.select(~only_image)
        no_class = no_class[~only_image]
        if schema.classes != "file":  # A class that only such rows name is none.
            raw.label = raw.label.select()
    problems.rows("A row has no class. Fill it in, or remove the row.", no_class, raw.place)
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
        raw.attributes[columns.names[column].strip()] = text_of_rows(trimmed(cells.text[column]))
    if "image" not in roles:
        return

    names = trimmed(raw.image)
    problems.rows("A row has no image. Fill it in, or remove the row.", ~names.where(bool), raw.place)
    raw.image = images_with_sets(names, cells, columns)
    if "image_id" in roles:  # Results may name the images by these numbers, as they do a COCO data set's.
        ids = cells.text[roles["image_id"]].map(lambda key: str(whole_number(key)))
        raw.image_columns["coco_id"] = np.empty(len(raw.image.values), object)
        raw.image_columns["coco_id"][raw.image.code] = text_of_rows(ids)
    if "image_width" in roles and "image_height" in roles:
        size = np.zeros((len(raw.image.values), 2))
        size[raw.image.code] = np.column_stack([cells.numbers[roles[role]] for role in ("image_width", "image_height")])
        raw.image_columns["size"] = np.where(np.isfinite(size) & (size > 0), size, 0)
