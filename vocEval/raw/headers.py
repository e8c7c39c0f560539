"""The header of a table of boxes, and which of its columns are read."""

import re
from collections.abc import Sequence

from vocEval.errors import InputError, some
from vocEval.parsing.numbers import is_number
from vocEval.parsing.tables import (
    PARQUET_SUFFIXES,
    SEPARATORS,
    Header,
    find_header,
    partition_values,
    split_line,
)
from vocEval.parsing.text import read_head
from vocEval.parsing.titles import NOT_A_VALUE
from vocEval.raw.boxes import ImageKind, Source
from vocEval.raw.columns import box_roles, header_roles, names_columns, plain
from vocEval.raw.layouts import format_option

FLAGS = ("difficult", "crowd", "truncated")
# A column of such a name may change what the others mean, so it is never skipped unasked.
_TELLING = re.compile(
    r"(.*[\W_])?([xy]_?(\d+|min|max)|[wh]|width|height|angle|theta|rot(ation)?|yaw|scores?|conf(idence)?|prob(ability)?"
    r"|objectness|difficult|crowd|ignored?)([\W_].*)?"
)
_HARMLESS = re.compile(r".*thr(es|esh|eshold)?|(ori|orig|original|frame|video|picture)(w|h|width|height)")


def table_columns(source: Source) -> tuple[Header, list[str], list[str]]:
    """The header, all the columns' names, and the values of the last ones, which folders such as `class=dog` give."""
    fields, folders = source.options.fields, partition_values(source.names[0])
    if fields and not source.paths[0].lower().endswith(PARQUET_SUFFIXES):
        folders = {}  # Such files are read all at once.
    header = _spelled_header(source) if fields else _find_header(source, list(folders))
    constants = {key: value for key, value in folders.items() if key not in header.names}
    return header, [*(fields or header.names), *constants], list(constants.values())


def column_roles(names: Sequence[str], source: Source) -> tuple[dict[str, int], list[int]]:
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
        wanted += ["image_width", "image_height", "area", "split", *FLAGS]
    used = {role: roles[role] for role in wanted if role in roles}
    if shape == "corners":
        used.pop("angle", None)

    # Beside corners, a size, a centre or an angle says nothing new. Detections' flags and image sizes do not count.
    harmless = {roles.get(role) for role in ("image_width", "image_height", "angle", *FLAGS)}
    harmless |= {column for column, name in enumerate(spellings) if _HARMLESS.fullmatch(name)}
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


def image_kind(header: Header, column: int, name: str) -> ImageKind:
    """How the values of a table's image column are meant."""
    if column in header.integers:
        return "number"
    return "id" if plain(name).endswith("id") else "name"


def _find_header(source: Source, more: Sequence[str]) -> Header:
    def fits(names: Sequence[str]) -> bool:
        roles = header_roles([*names, *more])
        return box_roles(roles) is not None and "image" in roles and ("score" in roles or not source.scored)

    fields = "image,class,score,x1,y1,x2,y2" if source.scored else "image,x1,y1,x2,y2,class"
    expected = (
        f"{fields.replace(',', ', ')} (or x, y, w, h; or cx, cy, w, h). A list such as `bbox` must be split "
        "into four columns. For other names, or a table without a header, spell its fields in their order, with _ "
        f"for one to skip: {format_option(source.scored)} {fields}."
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

    def is_header(cells: Sequence[str]) -> bool:
        if len(cells) < len(fields):
            return names_columns(cells)
        # pandas numbers the columns that have no names, after an empty cell above its index.
        columns = len(cells) if cells[0] else len(cells) - 1
        is_numbered = [cell for cell in cells if cell] == [str(number) for number in range(columns)]
        words = [cells[at].strip() for at in box]
        are_names = all(word[:1].isalpha() and not NOT_A_VALUE.fullmatch(word) for word in words)
        return is_numbered or are_names or names_columns(cells)

    for path in source.paths:
        lines = read_head(path, source.options.encoding).split("\n")[:50]
        for number, line in enumerate(lines):
            for separator in SEPARATORS:
                cells = split_line(line, separator)
                if len(cells) < len(fields) or "".join(cells[len(fields) :]).strip():
                    continue
                is_row = all(is_number(cells[at].strip().replace(",", ".")) or not cells[at].strip() for at in box)
                if is_row and not (number == 0 and is_header(cells)):
                    # Only a header row, and the title above it, may be passed over: other files may have none.
                    above = [at for at in range(number) if is_header(split_line(lines[at], separator))]
                    return (
                        Header(fields, separator, above[-1] + 1, lines[above[-1]])
                        if above
                        else Header(fields, separator)
                    )
        # A file with only a header may be that of an image without detections.
        filled = list(filter(str.strip, lines))
        is_last = path == source.paths[-1]
        if filled and (
            is_last or len(filled) > 1 or not any(is_header(split_line(filled[0], one)) for one in SEPARATORS)
        ):
            raise InputError(f"{path} has no line with the {len(fields)} fields that {option} spells; count them again")
    return Header(fields)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip()).lower()
