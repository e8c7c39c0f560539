"""What the names of a table's columns mean."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

# Each role's spellings, without case or punctuation. The earlier wins where a table has several.
SPELLINGS = {
    "image": "filename imageid imagename image imgid imgname img imagepath imagefile imgpath imgfile filepath file "
    "path frame 图片 图片名 图片名称 图片路径 图像 图像名称 文件名 id",
    "class": "predclass predictedclass predlabel predictedlabel classname categoryname labelname name class label "
    "category cls classid labelid categoryid labels 类别 类别名称 标签 pred prediction",
    "score": "score confidence conf scores probability prob confidencescore predscore predconf predconfidence "
    "置信度 得分 分数",
    "x0": "x0",
    "y0": "y0",
    "x1": "x1 xmin minx xtl left bboxleft bboxx1",
    "y1": "y1 ymin miny ytl top bboxtop bboxy1",
    "x2": "x2 xmax maxx xbr right bboxx2",
    "y2": "y2 ymax maxy ybr bottom bboxy2",
    "x3": "x3",
    "y3": "y3",
    "x4": "x4",
    "y4": "y4",
    "cx": "cx xc xcenter centerx xcentre centrex",
    "cy": "cy yc ycenter centery ycentre centrey",
    "x": "x bboxx boxx",
    "y": "y bboxy boxy",
    "w": "bboxw boxw bboxwidth boxwidth bw w width",
    "h": "bboxh boxh bboxheight boxheight bh h height",
    "angle": "angle rotation theta angledeg angledegrees anglerad angleradians rot 角度",
    "image_width": "imagewidth imgwidth imagew imgw",
    "image_height": "imageheight imgheight imageh imgh",
    "difficult": "difficult isdifficult ignore isignored ignored",
    "crowd": "iscrowd crowd isgroupof",
    "truncated": "truncated istruncated",
    "area": "area",
    "split": "split set subset",
}

_SHAPES = (
    ("corners", ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")),
    ("corners", ("x0", "y0", "x1", "y1", "x2", "y2", "x3", "y3")),
    ("xyxy", ("x1", "y1", "x2", "y2")),
    ("xyxy", ("x0", "y0", "x1", "y1")),
    ("cxcywh", ("cx", "cy", "w", "h")),
    ("xywh", ("x1", "y1", "w", "h")),
    ("xywh", ("x", "y", "w", "h")),
)
_KNOWN = set(" ".join(SPELLINGS.values()).split())


def plain(name: str) -> str:
    """A column's name without case, punctuation or a unit in brackets.

    >>> plain(" X_Min (px)")
    'xmin'
    """
    return re.sub(r"[(\[].*|[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def header_roles(header: Sequence[str], spellings: Mapping[str, str] = SPELLINGS) -> dict[str, int]:
    """The column of each role that the header has."""
    names = [plain(name) for name in header]
    roles = {}
    for role, choices in spellings.items():
        choice = next((choice for choice in choices.split() if choice in names), None)
        if choice is not None:
            roles[role] = names.index(choice)
    return roles


def names_columns(words: Sequence[str]) -> bool:
    """Whether some words are a header rather than prose."""
    return 2 * sum(plain(word) in _KNOWN for word in words) > len(words)


def box_roles(roles: Mapping[str, int]) -> tuple[str, tuple[str, ...]] | None:
    """The shape of the boxes, and the roles that hold them."""
    return next(((shape, names) for shape, names in _SHAPES if all(role in roles for role in names)), None)


def means_no_object(class_name: str) -> bool:
    """Whether people write this in place of a class for an image without objects."""
    return plain(class_name) in ("", "nofinding", "background", "negative", "empty", "none", "nan")
