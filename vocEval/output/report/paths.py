"""Keep the folders of the author's machine out of a file that will be mailed."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from vocEval.core.tables import Origin

_ABSOLUTE = re.compile(r"""(?<![\w.<>/\\])(?:[A-Za-z]:)?[\\/]+(?:[^\\/\n:;'"<>]+[\\/]+)+""")


def without_folders(text: str, known: Iterable[str] = ()) -> str:
    """`text` with each path cut to its last part. `known` paths are cut whatever characters they hold.

    >>> without_folders("/data/my sets/test.txt; D:/data/1.xml")
    'test.txt; 1.xml'
    """
    folders = {
        str(parent) for path in known if path for one in (path, os.path.abspath(path)) for parent in Path(one).parents
    }
    for folder in sorted(folders, key=len, reverse=True):
        if Path(folder).name:
            text = re.sub(rf"(?<![\w/\\]){re.escape(folder + os.sep)}", "/folder/", text)
    return _ABSOLUTE.sub("", text)


def dataset_name(origin: Origin) -> str:
    """The data set's folder and its split, such as `VOC2007 test`."""
    if not origin.path:
        return ""
    path = Path(os.path.abspath(origin.path))
    name = path.parent.name if path.name.lower() in ("annotations", "labels") else path.name
    return name if origin.split in (None, name) else f"{name} {origin.split}"
