"""Boxes as a table: CSV or Parquet with named columns, or any text whose fields the user has spelled."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocEval.errors import InputError, some
from vocEval.parsing.categorical import Categorical, encode, flag
from vocEval.parsing.numbers import is_number
from vocEval.parsing.problems import Problems, Reason
from vocEval.parsing.tables import (
    PARQUET_SUFFIXES,
    SEPARATORS,
    Cells,
    Header,
    find_header,
    read_table,
    split_line,
    trimmed,
)
from vocEval.parsing.text import Lines, read_head
from vocEval.raw.boxes import (
    MAYBE_RELATIVE,
    ONLY_BOXES,
    ClassKind,
    ImageKind,
    Meaning,
    RawBoxes,
    Source,
    in_set,
    no_boxes,
)
from vocEval.raw.columns import box_roles, header_roles, names_columns, plain
from vocEval.raw.layouts import Layout, format_option

_FLAGS = ("difficult", "crowd", "truncated")
_UNUSED = Reason("columns", "unused", "column", "that scoring does not need")
# A column of such a name may change what the others mean, so it is never skipped unasked.
_TELLING = re.compile(
    r"(.*[\W_])?([xy]_?(\d+|min|max)|[wh]|width|height|angle|theta|rot(ation)?|yaw|scores?|conf(idence)?|prob(ability)?"
    r"|objectness|difficult|crowd|ignored?)([\W_].*)?"
)


def split(source: Source) -> Iterator[Source]:
    """A part for each run of row groups in Parquet files. Text is one part."""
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
    for part in [source] if spelled and source.row_groups is None else _each_file(source):
        constants = _constants(part)
        header = _spelled_header(part) if spelled else _find_header(part, list(constants))
        names = [*(source.options.fields or header.names), *constants]
        roles, others = _roles(names, part)
        meaning = _meaning(part, header, names, roles)
        yield no_boxes(meaning, () if "image" in roles else part.names, part.names if meaning.classes == "file" else ())
        if source.scored:
            problems.leave_out(_UNUSED, len(others), [names[column].strip() for column in others])
            others = []
        text = [roles[role] for role in ("image", "class", "split", *_FLAGS) if role in roles] + others
        numbers = [column for column in roles.values() if column not in text]
        for cells in _cells(part, header, [one for one in text if one < len(header.names)], numbers, problems):
            for column, value in enumerate(constants.values(), len(header.names)):
                cells.text[column] = Categorical([value], np.zeros(cells.rows, np.int32))
            yield _raw(part, meaning, cells, roles, {names[column]: column for column in others}, problems)


def _each_file(source: Source) -> list[Source]:
    return [source.part(slice(file, file + 1)) for file in range(len(source.paths))]


def _constants(source: Source) -> dict[str, str]:
    """The columns that the folders of a partitioned table stand for, such as `class=dog`."""
    if not source.paths[0].lower().endswith(PARQUET_SUFFIXES):
        return {}
    from vocEval.parsing.parquet import partition_values, read_header

    own = read_header(source.paths[0]).names
    return {key: value for key, value in partition_values(source.names[0]).items() if key not in own}


def _cells(source: Source, header: Header, text: list[int], numbers: list[int], problems: Problems) -> Iterator[Cells]:
    if source.row_groups is None:
        return read_table(source.paths, header, text, numbers, source.options.encoding, problems)
    from vocEval.parsing.parquet import read_parquet

    return read_parquet(source.paths[0], header, text, numbers, source.row_groups)


def _find_header(source: Source, more: Sequence[str]) -> Header:
    def fits(names: Sequence[str]) -> bool:
        roles = header_roles([*names, *more])
        return box_roles(roles) is not None and "image" in roles and ("score" in roles or not source.scored)

    fields = "image,class,score,x1,y1,x2,y2" if source.scored else "image,x1,y1,x2,y2,class"
    expected = (
        f"{fields.replace(',', ', ')} (or x, y, w, h; or cx, cy, w, h). For other names, or a table without a "
        f"header, spell its fields: {format_option(source.scored)} {fields}."
    )
    return find_header(source.paths[0], source.options.encoding, fits, expected)


def _spelled_header(source: Source) -> Header:
    """The separator under which the first row has the spelled fields. Lines above that row are passed over."""
    fields, option = source.options.fields, format_option(source.scored)
    if source.scored and "score" not in header_roles(fields):
        raise InputError(f"{option} {','.join(fields)} has no score; add that field where the files have it")
    if source.row_groups is not None:
        return find_header(source.paths[0], None, lambda names: len(names) == len(fields), f"that {option} spells")
    roles = header_roles(fields)
    box = [roles[role] for role in (box_roles(roles) or ("", ()))[1]]
    for path in source.paths:
        lines = read_head(path, source.options.encoding).split("\n")[:50]
        for number, line in enumerate(lines):
            for separator in SEPARATORS:
                cells = split_line(line, separator)
                if len(cells) < len(fields) or "".join(cells[len(fields) :]).strip():
                    continue
                if all(is_number(cells[at].strip().replace(",", ".")) or not cells[at].strip() for at in box):
                    # Only a header row, and the title above it, may be passed over: other files may have none.
                    above = [at for at in range(number) if names_columns(split_line(lines[at], separator))]
                    return (
                        Header(fields, separator, above[-1] + 1, lines[above[-1]])
                        if above
                        else Header(fields, separator)
                    )
        if any(line.strip() for line in lines):
            raise InputError(f"{path} has no line with the {len(fields)} fields that {option} spells; count them again")
    return Header(fields)


def _roles(names: Sequence[str], source: Source) -> tuple[dict[str, int], list[int]]:
    """The column of each role that is read, and the other columns."""
    roles = header_roles(names)
    shape, box = box_roles(roles) or ("", ())
    spellings = [plain(name) for name in names]
    if "image_width" not in roles and {"width", "height"} <= set(spellings):
        size = spellings.index("width"), spellings.index("height")
        if not set(size) & {roles[role] for role in box}:  # Beside another box, they are the image's.
            roles["image_width"], roles["image_height"] = size
    wanted = ["image", "class", *box, "angle", "score"]
    if not source.scored:
        wanted += ["image_width", "image_height", "area", "split", *_FLAGS]
    used = {role: roles[role] for role in wanted if role in roles}
    if shape == "corners":
        used.pop("angle", None)

    # Beside corners, a size, a centre or an angle says nothing new. Detections' flags and image sizes do not count.
    harmless = {roles.get(role) for role in ("image_width", "image_height", "angle", *_FLAGS)}
    if shape in ("xyxy", "corners"):
        harmless |= {roles.get(role) for role in ("w", "h", "cx", "cy")}
    others = [column for column, name in enumerate(names) if column not in used.values() and plain(name)]
    where, option = source.paths[0], format_option(source.scored)
    for column in others:
        if spellings[column] in [spellings[own] for own in used.values()]:
            raise InputError(f"{where}: two columns are named {names[column]!r}; rename or remove one")
    telling = [names[one] for one in others if one not in harmless and _TELLING.fullmatch(_snake_case(names[one]))]
    if telling:
        role_of = {column: role for role, column in used.items()}
        raise InputError(
            f"{where} has the columns {some(telling)}, which may change what its boxes mean. Rename or remove them, "
            f"or spell the fields with _ for each one to skip, such as {option} "
            + ",".join(role_of.get(column, "_") for column in range(len(names)))
        )
    if "angle" in used and box[0] != "cx" and shape != "xyxy" and source.options.layout is None:
        raise InputError(
            f"{where} has an angle beside `x y w h`. If x and y are the box's centre, pass {option} cxcywh; if they "
            f"are the top left corner of the box before it is turned about its centre, {option} xywh."
        )
    return used, others


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip()).lower()


def _meaning(source: Source, header: Header, names: Sequence[str], roles: Mapping[str, int]) -> Meaning:
    shape, options = (box_roles(roles) or ("xyxy", ()))[0], source.options
    layout = options.layout if options.layout and shape != "corners" else Layout(shape, "rel" in options.switches)
    images: ImageKind = "name"
    if roles.get("image") in header.integers:
        images = "number"
    elif "image" in roles and plain(names[roles["image"]]).endswith("id"):
        images = "id"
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
    return Meaning(reading, layout, "continuous" if continuous else "bare", images, classes, notes=frozenset(notes))


def _raw(
    source: Source,
    meaning: Meaning,
    cells: Cells,
    roles: Mapping[str, int],
    others: Mapping[str, int],
    problems: Problems,
) -> RawBoxes:
    box_columns = [*(box_roles(roles) or ("", ()))[1], *(["angle"] if "angle" in roles else [])]
    box = np.stack([cells.numbers[roles[role]] for role in box_columns], axis=1, dtype=np.float64)
    file = cells.place.file_of_rows() if isinstance(cells.place, Lines) else np.zeros(cells.rows, np.int32)
    image = cells.text[roles["image"]] if "image" in roles else Categorical(source.names, file)
    label = Categorical(source.names, file) if meaning.classes == "file" else Categorical(["0"], file * 0)
    if "class" in roles:
        label = trimmed(cells.text[roles["class"]])
    raw = RawBoxes(meaning, image, label, box, cells.place)
    raw.columns = {role: cells.numbers[roles[role]].astype(float) for role in ("score", "area") if role in roles}
    no_class = ~label.where(bool)
    if not source.scored:
        _add_truth_columns(raw, cells, roles, others, problems)
        # A row with only an image stands for an image without objects.
        only_image = np.isnan(box).all(axis=1) & (no_class | ("class" not in roles))
        raw, no_class = raw.select(~only_image), no_class[~only_image]
    problems.rows("A row has no class. Fill it in, or remove the row.", no_class, raw.place)
    raw.label = raw.label.select() if meaning.classes != "file" else raw.label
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
    for role in filter(roles.__contains__, _FLAGS):
        words = trimmed(cells.text[roles[role]])
        problems.rows(
            f"`{role}` is neither 0 nor 1. Correct it.", words.where(lambda word: flag(word) is None), raw.place
        )
        raw.columns[role] = words.where(flag)
    if "crowd" in roles:
        raw.columns["difficult"] = raw.columns["crowd"] | raw.columns.get("difficult", False)
    raw.attributes = {name.strip(): text(column) for name, column in others.items()}

    if "split" in roles and "image" in roles:  # Two sets may each have an image of one name.
        names = np.array(raw.image.values, object).take(raw.image.code)
        raw.image = encode([in_set(*pair) for pair in zip(text(roles["split"]), names, strict=True)])
    if "image_width" in roles and "image_height" in roles and "image" in roles:
        size = np.zeros((len(raw.image.values), 2))
        size[raw.image.code] = np.column_stack([cells.numbers[roles[role]] for role in ("image_width", "image_height")])
        raw.image_columns["size"] = np.where(np.isfinite(size) & (size > 0), size, 0)
