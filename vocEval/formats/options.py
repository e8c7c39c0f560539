"""The choices that a user can make about how files are read."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from vocEval.dataset.class_lists import read_class_list
from vocEval.errors import InputError
from vocEval.files import PathLike
from vocEval.formats.layouts import LAYOUTS, Layout
from vocEval.formats.text import check_encoding


class Options(NamedTuple):
    """Checked options for reading one input. None means: by the default rules."""

    format: str | None = None
    layout: Layout | None = None
    classes: Mapping[int, str] | None = None
    first_class_id: int | None = None
    encoding: str | None = None
    xml_encoding: str | None = None
    images: str | None = None
    cache_dir: PathLike | None = None


def make_options(
    *,
    format: str | None = None,
    classes: PathLike | Iterable[str] | None = None,
    first_class_id: int | None = None,
    encoding: str | None = None,
    xml_encoding: str | None = None,
    images: PathLike | None = None,
    cache_dir: PathLike | None = None,
) -> Options:
    """Check the options. `format` is a format's name, a layout's, or both with a comma between."""
    check_encoding(encoding)
    check_encoding(xml_encoding)
    if first_class_id not in (None, 0, 1):
        raise InputError(f"the first class id must be 0 or 1; got {first_class_id!r}")
    if images is not None and not Path(images).is_dir():
        raise InputError(f"{images} is not a folder; --images names the folder of pictures")
    words = [word.strip() for word in format.lower().split(",")] if format else []
    return Options(
        ",".join(word for word in words if word not in LAYOUTS) or None,
        next((LAYOUTS[word] for word in words if word in LAYOUTS), None),
        None if classes is None else read_class_list(classes, encoding),
        first_class_id,
        encoding,
        xml_encoding,
        None if images is None else os.path.abspath(images),
        cache_dir,
    )
