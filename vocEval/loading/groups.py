"""Read a file that names groups of classes, such as base and novel."""

import re
from collections.abc import Sequence
from pathlib import Path

from vocEval.core.tables import GroundTruth
from vocEval.dataset.data_yaml import is_yaml, read_yaml
from vocEval.errors import InputError, some
from vocEval.files import PathLike
from vocEval.loading.class_names import class_finder
from vocEval.parsing.problems import Problems
from vocEval.parsing.tables import find_header, read_table, trimmed
from vocEval.parsing.text import check_encoding, read_text
from vocEval.raw.columns import header_roles

_GROUP_ROLES = {"class": "class classname name label category 类别", "group": "group set split kind type 组 分组"}


def read_groups(path: PathLike, truth: GroundTruth, encoding: str | None = None) -> dict[str, list[str]]:
    """The classes of each group, in the truth's spelling.

    The file is YAML or JSON, lines of `base: cat, dog`, or a table with the columns `class` and `group`.
    """
    check_encoding(encoding)
    finder = class_finder(truth)
    groups = {}
    unknown = []
    for group, names in _written_groups(Path(path), encoding).items():
        if len(names) == 1 and finder.find(names[0]) < 0:  # Without commas, spaces stand between the names.
            words = names[0].split()
            names = words if any(finder.find(word) >= 0 for word in words) else names
        labels = [finder.find(name) for name in names]
        unknown += [repr(name) for name, label in zip(names, labels, strict=True) if label < 0]
        # A class that --only or --classes left out is known, but is in no mean.
        groups[group] = [
            truth.class_names[label] for label in dict.fromkeys(labels) if 0 <= label < len(truth.class_names)
        ]
    if unknown:
        raise InputError(
            f"{path} names the classes {some(unknown)}, but the ground truth has {some(truth.class_names, 30)}"
        )
    return groups


def _written_groups(path: Path, encoding: str | None) -> dict[str, list[str]]:
    text = read_text(path, encoding)
    groups: dict[str, list[str]] = {}
    if is_yaml(path) or text.lstrip().startswith("{") or re.search(r":\s*(\[|\n\s*- )", text):
        document = read_yaml(path, encoding)
        if isinstance(document, dict):
            for group, names in document.items():
                groups[group] = list(map(str, names)) if isinstance(names, list) else _split(str(names))
    elif lines := re.findall(r"^([^#:：\n][^:：\n]*)[:：](.+)$", text, re.MULTILINE):
        for group, names in lines:
            groups.setdefault(group.strip(), []).extend(_split(names))
    else:
        groups = _groups_in_table(str(path), encoding)
    if not groups:
        raise InputError(f"{path} names no group. Write a line such as `novel: bird, bus, cow` for each.")
    return groups


def _groups_in_table(path: str, encoding: str | None) -> dict[str, list[str]]:
    def fits(names: Sequence[str]) -> bool:
        return len(header_roles(names, _GROUP_ROLES)) == 2

    header = find_header(
        path, encoding, fits, "class and group. Or write a line such as `novel: bird, bus` for each group."
    )
    roles = header_roles(header.names, _GROUP_ROLES)
    problems = Problems()
    groups: dict[str, list[str]] = {}
    for cells in read_table([path], header, list(roles.values()), [], encoding, problems):
        names, own = trimmed(cells.text[roles["class"]]), trimmed(cells.text[roles["group"]])
        for name, group in zip(names.code.tolist(), own.code.tolist(), strict=True):
            if own.values[group]:
                groups.setdefault(own.values[group], []).append(names.values[name])
    problems.raise_errors()
    return groups


def _split(names: str) -> list[str]:
    return [piece.strip() for piece in re.split(r"[,;，；、\t]", names) if piece.strip()]
