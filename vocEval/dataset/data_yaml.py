"""Read an Ultralytics `data.yaml`, and the sets that it names."""

from contextlib import suppress
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vocEval.dataset.folders import list_files
from vocEval.errors import InputError, Notice
from vocEval.files import PathLike
from vocEval.parsing.text import read_text

# Every command imports this module, so those that only a YOLO data set needs are imported where they are used.
if TYPE_CHECKING:
    from vocEval.dataset.yolo_sets import YoloSet

YAML_SUFFIXES = (".yaml", ".yml")

_SET_KEYS = ("train", "validation", "valid", "val", "test", "minival")
_ELSEWHERE = Notice(
    "data_elsewhere",
    "The data.yaml's paths lead nowhere, so data in a folder of another name is scored. Check that it is the right "
    "data, and correct `path:`.",
)


def is_yaml(path: Path) -> bool:
    """Whether a file is named like YAML."""
    return path.suffix.lower() in YAML_SUFFIXES


def read_yaml(path: PathLike, encoding: str | None) -> Any:
    """A YAML file with every value as text, so that a class called `no` or `010` keeps its name."""
    import yaml

    text = read_text(path, encoding)
    try:
        return yaml.load(text, yaml.BaseLoader)  # This loader builds only lists, dicts and strings.
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is not valid YAML; fix it or pass a .names file. {error}") from None


def find_in(folder: Path, encoding: str | None) -> tuple[Path, dict[str, "YoloSet"]] | None:
    """The folder's only YAML file that leads to a usable set, with its sets."""
    usable = []
    for name in list_files(folder, deep=False).with_suffix(*YAML_SUFFIXES):
        with suppress(InputError):  # Any other program's settings may lie here.
            usable.append((folder / name, read_sets(folder / name, encoding)))
    return usable[0] if len(usable) == 1 else None


def names_sets(path: Path, encoding: str | None) -> bool:
    """Whether the file has `val:` or the like, and not only class names."""
    return bool(_entries(read_yaml(path, encoding)))


def read_sets(path: Path, encoding: str | None) -> dict[str, "YoloSet"]:
    """The images of each set. A set that cannot be read holds its error, which is raised only if all sets have one."""
    from vocEval.dataset.yolo_paths import as_path, find_places, only_place
    from vocEval.dataset.yolo_sets import YoloSet, read_set, report_labels_left_behind

    document = read_yaml(path, encoding)
    entries_of_set = _entries(document)
    if not entries_of_set:
        raise InputError(f"{path} has no `val:`, `test:` or `train:`; add one, or give the folder of labels as TRUTH")
    all_entries = [entry for entries in entries_of_set.values() for entry in entries]
    places, is_guess = find_places(path.parent, as_path(document.get("path")), all_entries)

    sets = {}
    for name, entries in entries_of_set.items():
        try:
            chosen = [only_place(path, entry, places[entry]) for entry in entries]
            sets[name] = read_set(chosen, encoding)
            if is_guess:
                sets[name].problems.warning(_ELSEWHERE, *map(str, chosen))
        except InputError as error:
            sets[name] = YoloSet(str(error))
            sets[name].problems.error(str(error))
    if all(one.error for one in sets.values()):
        raise InputError((sets.get("val") or next(iter(sets.values()))).error)
    for own, other in permutations(sets.values(), 2):
        report_labels_left_behind(own, other)
    return sets


def _entries(document: object) -> dict[str, list[str]]:
    """The folders and list files of each set, as written."""
    from vocEval.dataset.yolo_paths import as_path

    if not isinstance(document, dict):
        return {}
    entries = {}
    for key in _SET_KEYS:
        value = document.get(key)
        values = value if isinstance(value, list) else [value]
        if paths := [path for path in map(as_path, values) if path]:
            entries["val" if key.startswith("val") else key] = paths
    return entries
