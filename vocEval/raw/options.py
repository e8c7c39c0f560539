"""The choices that a user can make about how files are read."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from vocEval.dataset.class_lists import read_class_list
from vocEval.errors import InputError
from vocEval.files import PathLike
from vocEval.parsing.text import check_encoding
from vocEval.raw.columns import box_roles, header_roles
from vocEval.raw.layouts import LAYOUTS, Layout

# The words of --truth-format and --detection-format that are neither a format, a layout nor a field.
FRAMES = ("devkit", "continuous")
ANGLES = ("deg-cw", "deg-ccw", "rad-cw", "rad-ccw")
_SWITCHES = ("rel", "outlines", "by-name", "by-id", "yolox", "mmdet", "per-split")


class Options(NamedTuple):
    """Checked options for reading one side. None means: by the default rules."""

    format: str | None = None
    layout: Layout | None = None
    fields: tuple[str, ...] = ()  # what each field of a line is, with `_` for one to skip
    frame: str | None = None
    angle: str | None = None
    switches: frozenset[str] = frozenset()
    classes: Mapping[int, str] | None = None
    first_class_id: int | None = None
    detections_first_id: int | None = None  # For the truth: what the detections' class ids count from.
    rename: Mapping[str, str] = {}
    only: tuple[str, ...] = ()
    boxes: str | None = None
    encoding: str | None = None
    xml_encoding: str | None = None
    images: str | None = None
    cache_dir: PathLike | None = None


def make_options(
    *,
    format: str | None = None,
    classes: PathLike | Iterable[str] | None = None,
    first_class_id: int | None = None,
    rename: Mapping[str, str] | None = None,
    only: Iterable[str] | None = None,
    boxes: str | None = None,
    encoding: str | None = None,
    xml_encoding: str | None = None,
    images: PathLike | None = None,
    cache_dir: PathLike | None = None,
) -> Options:
    """Check the options, which `vocEval.load` describes."""
    options = _parse_format(format or "")
    for name in (encoding, xml_encoding, options.encoding):
        check_encoding(name)
    if first_class_id not in (None, 0, 1):
        raise InputError(f"the first class id must be 0 or 1; got {first_class_id!r}")
    if boxes not in (None, "rotated", "upright"):
        raise InputError(f"boxes must be rotated or upright; got {boxes!r}")
    if images is not None and not Path(images).is_dir():
        raise InputError(f"{images} is not a folder; --images names the folder of pictures")
    if rename is not None and not isinstance(rename, Mapping):
        raise InputError(f"rename must be a dict of old and new class names; got {rename!r}")
    if isinstance(only, str):
        only = [only]
    return options._replace(
        classes=None if classes is None else read_class_list(classes, encoding),
        first_class_id=first_class_id,
        rename={str(old).strip(): str(new).strip() for old, new in (rename or {}).items()},
        only=tuple(map(str, only or ())),
        boxes=boxes,
        encoding=options.encoding or encoding,
        xml_encoding=xml_encoding,
        images=None if images is None else os.path.abspath(images),
        cache_dir=cache_dir,
    )


def _parse_format(text: str) -> Options:
    """Sort the words of a format option by what they say."""
    words = text.lower().replace("，", ",").replace(",", " ").split()
    encodings = [word for word in words if word.startswith("encoding=")]
    rest = [word for word in words if word not in (*LAYOUTS, *FRAMES, *ANGLES, *_SWITCHES, *encodings)]
    fields: tuple[str, ...] = ()
    if len(rest) >= 4:
        fields, rest = tuple(rest), []
        roles = header_roles(fields)
        if box_roles(roles) is None or len(roles) < sum(field != "_" for field in fields):
            raise InputError(
                f"the fields {','.join(fields)} must be a box (x1,y1,x2,y2; x,y,w,h; cx,cy,w,h; or x1,y1 to x4,y4) "
                "and any of image, class, score, angle, difficult, truncated and area, each once; _ skips a field"
            )
    return Options(
        ",".join(rest) or None,
        next((LAYOUTS[word] for word in words if word in LAYOUTS), None),
        fields,
        next((word for word in words if word in FRAMES), None),
        next((word for word in words if word in ANGLES), None),
        frozenset(word for word in words if word in _SWITCHES),
        encoding=encodings[0].removeprefix("encoding=") if encodings else None,
    )
