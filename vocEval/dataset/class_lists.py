"""Class names in id order, from a list, a `.names` file or Ultralytics' `data.yaml`."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from vocEval.core import checks
from vocEval.errors import InputError
from vocEval.files import PathLike
from vocEval.formats.folders import Source
from vocEval.formats.problems import UNREADABLE, Refusal
from vocEval.formats.text import read_text

BACKGROUND = "__background__"
VOC_CLASSES = (
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow", "diningtable"),
    *("dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor"),
)
CLASS_LIST_STEMS = ("classes", "labels", "class_names", "class_list", "predefined_classes")
YAML_SUFFIXES = (".yaml", ".yml")

_HEADER = re.compile(r'("?(class|label|category|index|id|name)(e?s)?"?[\s_,;]*){1,4}', re.IGNORECASE)
_NUMBERED = (
    re.compile(r"(?P<id>\d{1,9})[\s:,;]+(?P<name>[^\s:,;].*)"),
    re.compile(r"(?P<name>[^:,;\t]+)[:,;\t] *(?P<id>\d{1,9})"),
)


def read_class_list(source: PathLike | Iterable[str], encoding: str | None) -> dict[int, str]:
    """The name of each class id. `__background__` keeps its id, though it is never a class."""
    where = "classes"
    names: Mapping[Any, object]
    if isinstance(source, str | os.PathLike):
        where = str(source)
        try:
            suffix, text = Path(source).suffix.lower(), read_text(source, encoding)
            if suffix in YAML_SUFFIXES or text.lstrip()[:1] in ("[", "{"):
                names = _from_yaml(source, encoding)
            else:
                names = _from_label_map(text) or _from_lines(text, suffix == ".csv")
        except OSError as error:
            raise Refusal(UNREADABLE, f"{where}: {error.strerror}") from None
    else:
        names = source if isinstance(source, Mapping) else dict(enumerate(source))
    if not names or not all(re.fullmatch(r"\d{1,9}", str(number)) for number in names):
        raise InputError(f"{where} must list the class names in id order, one on each line")
    ordered = dict(sorted((int(number), str(name).strip()) for number, name in names.items()))
    ordered = {number: BACKGROUND if name == "_background_" else name for number, name in ordered.items()}  # LabelMe's
    checks.distinct_names(f"the names in {where}", ordered.values())
    return ordered


def find_class_list(labels: Path, encoding: str | None) -> PathLike | None:
    """A `data.yaml` itself, or the class list in a folder of labels or the nearest of the two above it."""
    if labels.suffix.lower() in YAML_SUFFIXES and labels.is_file():
        return labels
    for folder in [labels, *labels.absolute().parents[:2]]:
        source = Source(folder)
        files = [path for stem, path in source.files(".txt").items() if stem.lower() in CLASS_LIST_STEMS]
        files += source.files(".names", ".labels").values()
        for path in source.files(*YAML_SUFFIXES).values():
            with suppress(InputError):  # any other program's settings may lie here
                files += [path] if "names" in (read_yaml(path, encoding) or ()) else []
        lists = [read_class_list(path, encoding) for path in files]
        if any(other != lists[0] for other in lists):
            raise InputError(f"the class lists {' and '.join(files)} differ; choose one with --classes")
        if lists:
            return files[0]
    return None


def read_yaml(path: PathLike, encoding: str | None) -> Any:
    """A YAML file with every value as text, so that a class called `no` or `010` keeps its name."""
    import yaml

    try:
        return yaml.load(read_text(path, encoding), yaml.BaseLoader)  # builds only lists, dicts and strings
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path} is not valid YAML; fix it or pass a .names file. {error}") from None


def _from_yaml(path: PathLike, encoding: str | None) -> dict[Any, str]:
    document = read_yaml(path, encoding)
    names = document.get("names", document) if isinstance(document, dict) else document
    names = dict(enumerate(names)) if isinstance(names, list) else names
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise InputError(f"{path} must have `names:` with a list of class names, or ids and names")
    return names


def _from_label_map(text: str) -> dict[int, str]:
    """TensorFlow's `item { id: 1 name: "dog" }`."""
    names = {}
    for item in re.findall(r"\bitem\s*\{([^{}]*)\}", text):
        number, name = re.search(r"\bid:\s*(\d{1,9})", item), re.findall(r"""name:\s*["'](.*?)["']""", item)
        if number and name:
            names[int(number[1])] = name[-1]
    return names


def _from_lines(text: str, may_have_header: bool) -> dict[int, str]:
    lines = [line for line in (line.strip(" \t,;") for line in text.split("\n")) if line and line[:2] != "# "]
    if len(lines) == 1:
        lines = re.split(r"\s*[,;，]\s*", lines[0])
    # A class may well be called "name" or "label", so one word is a header only in a CSV file.
    if lines and _HEADER.fullmatch(lines[0]) and (may_have_header or not lines[0].isalpha()):
        del lines[0]
    for form in _NUMBERED:
        numbered = {int(found["id"]): found["name"].strip('"') for found in map(form.fullmatch, lines) if found}
        if len(numbered) == len(lines) > 1 and min(numbered) < 2 and max(numbered) - min(numbered) < len(lines):
            return numbered
    return {number: line.strip('"') for number, line in enumerate(lines)}
