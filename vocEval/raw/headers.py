"""The header of a table of boxes, and which of its columns are read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vocEval.errors import InputError, some
from vocEval.parsing.numbers import is_number
from vocEval.parsing.tables import PARQUET_SUFFIXES, SEPARATORS, Header, find_header, partition_values, split_line
from vocEval.parsing.text import read_head
from vocEval.parsing.titles import is_missing_value
from vocEval.raw.boxes import ImageKind, Source
from vocEval.raw.columns import SPELLINGS, box_roles, header_roles, names_columns, plain
from vocEval.raw.layouts import Layout, format_option

FLAGS = ("difficult", "crowd", "truncated")
# A column of such a name may change what the others mean, so it is never skipped unasked.
_TELLING = re.compile(
    r"(.*[\W_])?([xy]_?(\d+|min|max)|[wh]|width|height|angle|theta|rot(ation)?|yaw|scores?|conf(idence)?|prob(ability)?"
    r"|objectness|difficult|crowd|ignored?)([\W_].*)?"
)
_HARMLESS = re.compile(r".*thr(es|esh|eshold)?|(ori|orig|original|frame|video|picture)(w|h|width|height)")
_LISTS = ("bbox", "box", "bboxes", "boxes", "boundingbox")  # A column of such a name holds a whole box.


class Columns(NamedTuple):
    """The columns of a table, and which of them are read."""

    header: Header
    names: list[str]  # the header's, followed by the columns that are not in the file as such
    constants: dict[int, str]  # the columns that folders such as `class=dog` give
    box_list: int | None  # the column whose lists give the last four columns
    shape: str
    box: list[int]  # with the angle, if there is one
    roles: dict[str, int]

    @property
    def others(self) -> list[int]:
        """The columns that have a name but no role."""
        used = {*self.roles.values(), self.box_list}
        return [column for column, name in enumerate(self.names) if column not in used and plain(name)]

    def rivals(self, role: str) -> list[int]:
        """The columns without a role whose names would also fit this one."""
        return [column for column in self.others if plain(self.names[column]) in SPELLINGS[role].split()]


def table_columns(source: Source) -> Columns:
    """The columns of the first file."""
    fields, folders = source.options.fields, partition_values(source.names[0])
    header = _spelled_header(source) if fields else _find_header(source, list(folders))
    folders = {key: value for key, value in folders.items() if key not in header.names}
    names = [*(fields or header.names), *folders]
    box_list = _box_list(names)
    if box_list is not None:
        names += _names_in_list(source, names, box_list)

    roles = header_roles(names)
    shape, box = box_roles(roles) or ("", ())
    spellings = [plain(name) for name in names]
    if "image_width" not in roles and {"width", "height"} <= set(spellings):
        size = spellings.index("width"), spellings.index("height")
        if not set(size) & {roles[role] for role in box}:  # Beside another box, they are the image's.
            roles["image_width"], roles["image_height"] = size
    if "angle" in roles and shape != "corners":
        box += ("angle",)
    wanted = ["image", "class", *box, "score"]
    if not source.scored:
        wanted += ["image_width", "image_height", "area", "split", *FLAGS]
    used = {role: roles[role] for role in wanted if role in roles}
    constants = dict(enumerate(folders.values(), len(header.names)))
    columns = Columns(header, names, constants, box_list, shape, [roles[role] for role in box], used)
    _refuse_doubts(source, columns, roles)
    return columns


def image_kind(header: Header, column: int, name: str) -> ImageKind:
    """How the values of a table's image column are meant."""
    if column in header.integers:
        return "number"
    return "id" if plain(name).endswith("id") else "name"


def _box_list(names: Sequence[str]) -> int | None:
    """The column that holds each box as a list, if the box has no columns of its own."""
    lists = [column for column, name in enumerate(names) if plain(name) in _LISTS]
    return lists[0] if len(lists) == 1 and box_roles(header_roles(names)) is None else None


def _names_in_list(source: Source, names: Sequence[str], column: int) -> list[str]:
    """What the four numbers of a list are. Only COCO's names settle that without an option."""
    if source.options.layout is None and not {"category_id", "bbox"} <= set(names):
        option = format_option(source.scored)
        raise InputError(
            f"{source.paths[0]} does not say what the numbers in `{names[column]}` are. Pass {option} xyxy for two "
            "corners, xywh for a corner and a size as in COCO, or cxcywh for a centre and a size."
        )
    return (source.options.layout or Layout("xywh")).fields(False).split()


def _refuse_doubts(source: Source, columns: Columns, roles: dict[str, int]) -> None:
    """Stop at a column that may change the meaning of those that are read. `roles` also has those that are not."""
    names, where, option = columns.names, source.paths[0], format_option(source.scored)
    # Beside corners, a size, a centre or an angle says nothing new. Detections' flags and image sizes do not count.
    harmless = ["image_width", "image_height", "angle", *FLAGS]
    if columns.shape in ("xyxy", "corners"):
        harmless += ["w", "h", "cx", "cy"]
    telling = []
    for column in columns.others:
        name = names[column]
        if plain(name) in [plain(names[own]) for own in columns.roles.values()]:
            raise InputError(f"{where}: two columns are named {name!r}; rename or remove one")
        is_harmless = column in map(roles.get, harmless) or _HARMLESS.fullmatch(plain(name))
        if not is_harmless and _TELLING.fullmatch(_snake_case(name)):
            telling.append(name)
    if telling:
        role_of = {column: role for role, column in columns.roles.items()}
        fields = ",".join(role_of.get(column, "_") for column in range(len(names)))
        remedy = f", or spell the fields with _ for each one to skip, such as {option} {fields}"
        raise InputError(
            f"{where} has the columns {some(telling)}, which may change what its boxes mean. Rename or remove them"
            + (remedy if columns.box_list is None else ".")
        )
    if "angle" in columns.roles and columns.shape == "xywh" and source.options.layout is None:
        raise InputError(
            f"{where} has an angle beside `x y w h`. If x and y are the box's centre, pass {option} cxcywh; if they "
            f"are the top left corner of the box before it is turned about its centre, {option} xywh."
        )


def _find_header(source: Source, more: Sequence[str]) -> Header:
    def fits(names: Sequence[str]) -> bool:
        roles = header_roles([*names, *more])
        has_box = box_roles(roles) is not None or _box_list(names) is not None
        return has_box and "image" in roles and ("score" in roles or not source.scored)

    fields = "image,class,score,x1,y1,x2,y2" if source.scored else "image,x1,y1,x2,y2,class"
    expected = (
        f"{fields.replace(',', ', ')} (or x, y, w, h; cx, cy, w, h; or a list in bbox). For other names, or a table "
        f"without a header, spell its fields in their order, with _ for one to skip: {format_option(source.scored)} "
        f"{fields}."
    )
    return find_header(source.paths[0], source.options.encoding, fits, expected)


def _spelled_header(source: Source) -> Header:
    """The separator under which the first row has the spelled fields. Lines above that row are passed over."""
    fields, option = source.options.fields, format_option(source.scored)
    if source.scored and "score" not in header_roles(fields):
        raise InputError(f"{option} {','.join(fields)} has no score; add that field where the files have it")
    if source.paths[0].lower().endswith(PARQUET_SUFFIXES):
        return find_header(source.paths[0], None, lambda names: len(names) == len(fields), f"that {option} spells")
    roles = header_roles(fields)
    _, box_names = box_roles(roles) or ("", ())
    box = [roles[role] for role in box_names]
    for path in source.paths:
        lines = read_head(path, source.options.encoding).split("\n")[:50]
        if header := _above_first_row(lines, fields, box):
            return header
        filled = list(filter(str.strip, lines))
        if not filled:
            continue
        # A file with only a header may be that of an image without detections.
        is_header = any(_is_header(split_line(filled[0], separator), len(fields), box) for separator in SEPARATORS)
        if len(filled) > 1 or not is_header or path == source.paths[-1]:
            raise InputError(f"{path} has no line with the {len(fields)} fields that {option} spells; count them again")
    return Header(fields)


def _above_first_row(lines: Sequence[str], fields: Sequence[str], box: Sequence[int]) -> Header | None:
    """The separator of the first line that has the fields, with numbers in the columns `box`, and its header."""
    width = len(fields)
    for number, line in enumerate(lines):
        for separator in SEPARATORS:
            cells = split_line(line, separator)
            if not _is_row(cells, width, box) or (number == 0 and _is_header(cells, width, box)):
                continue
            # Only a header row, and the title above it, may be passed over: other files may have none.
            for above in reversed(range(number)):
                if _is_header(split_line(lines[above], separator), width, box):
                    return Header(fields, separator, above + 1, lines[above])
            return Header(fields, separator)
    return None


def _is_row(cells: Sequence[str], width: int, box: Sequence[int]) -> bool:
    if len(cells) < width or "".join(cells[width:]).strip():
        return False
    words = [cells[column].strip() for column in box]
    return all(not word or is_number(word.replace(",", ".")) for word in words)


def _is_header(cells: Sequence[str], width: int, box: Sequence[int]) -> bool:
    if len(cells) < width:
        return names_columns(cells)
    # pandas numbers the columns that have no names, after an empty cell above its index.
    count = len(cells) if cells[0] else len(cells) - 1
    is_numbered = [cell for cell in cells if cell] == [str(number) for number in range(count)]
    words = [cells[column].strip() for column in box]
    are_names = all(word[:1].isalpha() and not is_missing_value(word) for word in words)
    return is_numbered or are_names or names_columns(cells)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip()).lower()
