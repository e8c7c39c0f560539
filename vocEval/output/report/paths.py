"""Keep the folders of the author's machine out of a file that will be mailed."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

from vocEval.core.metadata import Metadata
from vocEval.files import from_system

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


def last_parts(name: str, count: int = 1) -> str:
    """A name that is an absolute path, on any system, cut to its last parts. Other names are left as typed."""
    path = PureWindowsPath(name)  # it splits at both kinds of slash
    return "/".join(path.parts[1:][-count:]) if path.root and len(path.parts) > 2 else name


def shown_names(names: Sequence[str]) -> list[str]:
    """Distinct names of result sets, with as little of any absolute path as it takes."""
    choices = ([last_parts(name, count) for name in names] for count in (1, 2, 3))
    numbered = [f"{last_parts(name)} ({number})" for number, name in enumerate(names, 1)]
    return next((choice for choice in choices if len(set(choice)) == len(names)), numbered)


def dataset_name(meta: Metadata) -> str:
    """The data set's folder and its split, such as `VOC2007 test`."""
    if not meta.path:
        return ""
    path = Path(from_system(os.path.abspath(meta.path)))
    name = path.parent.name if path.name.lower() in ("annotations", "labels") else path.name
    return name if meta.split in (None, name) else f"{name} {meta.split}"
