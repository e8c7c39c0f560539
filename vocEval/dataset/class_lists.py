"""Class names in id order, from a list, a `.names` file or Ultralytics' `data.yaml`."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from vocEval.core import checks
from vocEval.dataset.data_yaml import YAML_SUFFIXES, is_yaml, read_yaml
from vocEval.dataset.folders import list_files, stem, subfolders
from vocEval.dataset.image_sets import is_set_name
from vocEval.dataset.known_classes import KNOWN_LISTS
from vocEval.errors import InputError
from vocEval.files import PathLike
from vocEval.parsing.problems import UNREADABLE, Refusal
from vocEval.parsing.text import read_text

BACKGROUND = "__background__"
CLASS_LIST_STEMS = ("classes", "labels", "class_names", "class_list", "predefined_classes", "_classes")

_PLACEHOLDERS = ("_background_", "N/A")  # LabelMe's background, and the gaps in torchvision's and Hugging Face's lists
_MOST_CLASSES = 1_000_000  # `nc` may ask for no more than this.
_HEADER = r'(?i)("?(class|label|category|index|id|name)(e?s)?"?[\s_,;]*){1,4}'
_CVAT_LINE = r"([^:]+):(?:\d+,\d+,\d+)?:[^:]*:[^:]*"  # label:colour:parts:actions
_NUMBERED = (
    r"(?P<id>\d{1,9})[\s:,;]+(?P<name>[^\s:,;].*)",
    r"(?P<name>[^:,;\t]+)[:,;\t] *(?P<id>\d{1,9})",
)


class OwnClasses(NamedTuple):
    """What a data set's own class list says."""

    path: str
    names: dict[int, str]
    named: bool = True  # False for `nc` without `names`, which gives `class_0` and so on.
    keypoints: int = 0  # how many numbers follow the box in a pose data set's rows


def read_class_list(source: PathLike | Iterable[str], encoding: str | None) -> dict[int, str]:
    """The name of each class id. `__background__` keeps its id, though it is never a class."""
    if isinstance(source, str) and source.lower() in KNOWN_LISTS and not os.path.isfile(source):
        return KNOWN_LISTS[source.lower()]
    if isinstance(source, str | os.PathLike):
        return _in_id_order(_from_file(Path(source), encoding), str(source))
    return _in_id_order(source if isinstance(source, Mapping) else dict(enumerate(source)), "classes")


def _in_id_order(names: Mapping[Any, object], where: str) -> dict[int, str]:
    """Check the ids and names that were read from `where`."""
    if not names or not all(re.fullmatch(r"\d{1,9}", str(number)) for number in names):
        raise InputError(f"{where} must list the class names in id order, one on each line")
    ordered = dict(sorted((int(number), str(name).strip()) for number, name in names.items()))
    ordered = {number: BACKGROUND if name in _PLACEHOLDERS else name for number, name in ordered.items()}
    checks.distinct_names(f"the names in {where}", [name for name in ordered.values() if name != BACKGROUND])
    return ordered


def find_own_classes(labels: Path, encoding: str | None, given: Mapping[int, str] | None) -> OwnClasses | None:
    """The classes of a `data.yaml` itself, or of the nearest list to a folder of labels.

    That may be in the folder, in those of its sets, or in the two above it.
    Where several lists differ, a `data.yaml` stands, or else the one that equals the `given` class list.
    """
    if labels.is_file() and is_yaml(labels) and (own := _of_data_yaml(str(labels), encoding)):
        return own
    start = Path(os.path.abspath(labels if labels.is_dir() else labels.parent))
    for folders in _places(start, labels.is_dir()):
        yamls, lists = _class_lists_in(folders, encoding)
        choices = [one for one in yamls if one.named] or lists or yamls
        choices = [one for one in choices if one.names == given] or choices
        if any(other.names != choices[0].names for other in choices):
            paths = " and ".join(one.path for one in choices)
            raise InputError(f"the class lists {paths} differ; choose one with --classes")
        if choices:
            return choices[0]._replace(keypoints=max((one.keypoints for one in yamls), default=0))
    return None


def refuse_rival_lists(label_files: Iterable[str], given: Mapping[int, str] | None, encoding: str | None) -> None:
    """Stop if the folders of some label files number the classes differently, as two runs of labelImg may.

    If a class list is `given`, a name that it lacks is taken for another word for the same class.
    """
    folders = sorted({os.path.dirname(file) for file in label_files})
    paths = [path for folder in folders if os.path.isfile(path := os.path.join(folder, "classes.txt"))]
    if len(paths) < 2:
        return
    lists = {}
    for path in paths:
        with suppress(InputError):  # These lists are not needed to score.
            lists[path] = read_class_list(path, encoding)
    known = {name.casefold() for name in (given or {}).values()}
    first_meaning: dict[int, tuple[str, str]] = {}
    for path, names in lists.items():
        for number, name in names.items():
            if known and name.casefold() not in known:
                continue
            first_name, first_path = first_meaning.setdefault(number, (name, path))
            if name.casefold() != first_name.casefold():
                raise InputError(
                    f"the class id {number} is {first_name!r} in {first_path}, but {name!r} in {path}. Renumber one "
                    "folder's labels, or score each folder by itself. If one list is out of date, remove it."
                )


def _places(start: Path, has_sets: bool) -> Iterator[list[Path]]:
    """The folders to search, nearest first. Above a `labels` folder lies its data set's own list, which stands."""
    yield [start]
    above = [[folder] for folder in start.parents[:2]]
    sets = [one for one in subfolders(start) if is_set_name(one.name)] if has_sets else []
    if start.name.lower() == "labels":
        yield from [*above, sets]
    else:
        yield from [sets, *above]


def _class_lists_in(folders: Iterable[Path], encoding: str | None) -> tuple[list[OwnClasses], list[OwnClasses]]:
    """What the YAML files directly in these folders say, and what the plain lists there say."""
    yamls, lists = [], []
    for folder in folders:
        listing = list_files(folder, deep=False)
        for path in listing.paths(listing.with_suffix(*YAML_SUFFIXES)):
            with suppress(InputError):  # Any other program's settings may lie here.
                if own := _of_data_yaml(path, encoding):
                    yamls.append(own)
        names = [name for name in listing.with_suffix(".txt") if stem(name).lower() in CLASS_LIST_STEMS]
        names += listing.with_suffix(".names", ".labels")
        lists += [OwnClasses(path, read_class_list(path, encoding)) for path in listing.paths(names)]
    return yamls, lists


def _of_data_yaml(path: str, encoding: str | None) -> OwnClasses | None:
    document = read_yaml(path, encoding)
    if not isinstance(document, dict):
        return None
    shape = re.findall(r"\d{1,4}", str(document.get("kpt_shape", "")))
    keypoints = int(shape[0]) * int(shape[1]) if len(shape) == 2 else 0
    if document.get("names"):
        return OwnClasses(path, _in_id_order(_from_document(document, Path(path)), path), True, keypoints)
    count = re.fullmatch(r"(\d{1,9})(\.0)?", str(document.get("nc")))
    if count is None or not 0 < int(count[1]) <= _MOST_CLASSES:
        return None
    return OwnClasses(path, {number: f"class_{number}" for number in range(int(count[1]))}, False, keypoints)


def _from_file(path: Path, encoding: str | None) -> Mapping[Any, object]:
    try:
        text = read_text(path, encoding)
    except OSError as error:
        raise Refusal(UNREADABLE, f"{path}: {error.strerror}") from None
    if not is_yaml(path) and text.lstrip()[:1] not in ("[", "{"):
        return _from_label_map(text) or _from_lines(text, path)
    return _from_document(read_yaml(path, encoding), path)


def _from_document(document: object, path: Path) -> Mapping[Any, object]:
    """The names in YAML or JSON: under Ultralytics' `names`, under Hugging Face's `id2label`, or at the top."""
    names = document
    if isinstance(document, dict):
        names = document.get("names", document.get("id2label", document))
    if isinstance(names, list):
        names = dict(enumerate(names))
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise InputError(f"{path} must have `names:` with a list of class names, or ids and names")
    has_ids_last = all(map(str.isdecimal, names.values())) and not all(str(key).isdecimal() for key in names)
    if not has_ids_last or "nc" in names:
        return names
    checks.distinct_names(f"the ids in {path}", list(names.values()))
    return {number: name for name, number in names.items()}


def _from_label_map(text: str) -> dict[int, str]:
    """TensorFlow's `item { id: 1 name: "dog" }`."""
    names = {}
    for item in re.findall(r"\bitem\s*\{([^{}]*)\}", text):
        number = re.search(r"\bid:\s*(\d{1,9})", item)
        name = re.findall(r"""name:\s*["'](.*?)["']""", item)
        if number and name:
            names[int(number[1])] = name[-1]
    return names


def _from_lines(text: str, path: Path) -> dict[int, str]:
    """A name on each line or all on one, perhaps with their ids or below a header; or CVAT's `labelmap.txt`."""
    written = [line.strip(" \t,;") for line in text.split("\n")]
    filled = [at for at, line in enumerate(written) if line and not line.startswith("# ")]
    if filled and written[filled[0]] == "__ignore__":  # LabelMe gives it the id -1.
        del filled[0]
    lines = [written[at] for at in filled]
    labels = [match[1] for match in map(re.compile(_CVAT_LINE).fullmatch, lines) if match]
    if len(labels) == len(lines):
        return {number: BACKGROUND if name == "background" else name for number, name in enumerate(labels)}
    if len(lines) == 1:
        lines = re.split(r"\s*[,;，]\s*", lines[0])
    # A class may well be called "name" or "label", so one word is a header only in a CSV file.
    if re.fullmatch(_HEADER, lines[0]) and (path.suffix.lower() == ".csv" or not lines[0].isalpha()):
        del lines[0], filled[0]
    for form in map(re.compile, _NUMBERED):
        numbered = {int(match["id"]): match["name"].strip('"') for match in map(form.fullmatch, lines) if match}
        if len(numbered) == len(lines) > 1 and min(numbered) < 2 and max(numbered) - min(numbered) < len(lines):
            return numbered

    # Some tools count an empty line as a class and some do not. One after every name is only a line end.
    gaps = [at + 1 for at in filled[:-1] if not written[at + 1]]
    if 0 < len(gaps) < len(filled) - 1:
        raise InputError(
            f"{path}, line {gaps[0] + 1} is empty, so the ids of the classes below it are in doubt. Remove the blank "
            f"line, or write {BACKGROUND} there if it takes up an id."
        )
    return {number: line.strip('"') for number, line in enumerate(lines)}
