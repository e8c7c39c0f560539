"""What the names in a header row mean."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from vocEval.errors import InputError

# Each role's spellings, without case or punctuation. The earlier wins where a table has several.
BOX_COLUMNS = {
    "image": "filename imageid imagename image imgid imgname img imagepath "
    "imagefile imgpath imgfile file path frame 图片 图像 文件名 id",
    "label": "classname categoryname labelname name class label category cls classid labelid categoryid "
    "labels 类别 标签",
    "score": "score confidence conf scores probability prob 置信度 得分 分数",
    "x0": "x0",
    "y0": "y0",
    "x1": "x1 xmin minx xtl left bboxleft",
    "y1": "y1 ymin miny ytl top bboxtop",
    "x2": "x2 xmax maxx xbr right",
    "y2": "y2 ymax maxy ybr bottom",
    "cx": "cx xc xcenter centerx xcentre centrex",
    "cy": "cy yc ycenter centery ycentre centrey",
    "x": "x bboxx",
    "y": "y bboxy",
    "w": "w bboxw bboxwidth boxwidth width",
    "h": "h bboxh bboxheight boxheight height",
    "difficult": "difficult iscrowd ignore",
    "truncated": "truncated",
}

_SHAPES = (
    ("xyxy", ("x1", "y1", "x2", "y2")),
    ("xyxy", ("x0", "y0", "x1", "y1")),
    ("cxcywh", ("cx", "cy", "w", "h")),
    ("xywh", ("x1", "y1", "w", "h")),
    ("xywh", ("x", "y", "w", "h")),
)


def plain(name: str) -> str:
    """A column's name without case, punctuation or a unit in brackets.

    >>> plain(" X_Min (px)")
    'xmin'
    """
    return re.sub(r"[(\[].*|[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def find_roles(header: Sequence[str], spellings: Mapping[str, str]) -> dict[str, int]:
    """The column of each role that the header has."""
    names = [plain(name) for name in header]
    roles = {}
    for role, choices in spellings.items():
        choice = next((choice for choice in choices.split() if choice in names), None)
        if choice is not None:
            if names.count(choice) > 1:
                raise InputError(f"two columns are named {header[names.index(choice)]!r}; rename or remove one")
            roles[role] = names.index(choice)
    return roles


def names_columns(words: Sequence[str]) -> bool:
    """Whether some words are a header rather than prose."""
    known = " ".join(BOX_COLUMNS.values()).split()
    return 2 * sum(plain(word) in known for word in words) > len(words)


def box_roles(roles: Mapping[str, int]) -> tuple[str, tuple[str, ...]] | None:
    """The shape of the boxes, and the four roles that hold them."""
    return next(((shape, four) for shape, four in _SHAPES if all(role in roles for role in four)), None)
