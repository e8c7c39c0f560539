"""Tell which class a name or a numeric id in a file stands for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeAlias

from vocEval.dataset.class_lists import BACKGROUND, VOC_CLASSES
from vocEval.errors import InputError, some

# What a whole number in a class column is. `index` counts along the class list from 0. `category` is
# COCO's: the truth's own ids, else an index from 0 or 1. `either` is a name if the classes have such
# names, and otherwise an index.
Numerals: TypeAlias = Literal["name", "index", "category", "either"]

NEEDS_CLASSES = "pass --classes FILE (classes= in Python) with the class names in id order"
UNKNOWN_CLASS = "Results for a class that the ground truth lacks are not scored."

_WHOLE = re.compile(r"-?\d{1,18}(\.0*)?|\d\.\d+e\+0\d", re.ASCII)  # also as numpy.savetxt writes it


def fold(name: str) -> str:
    """A name without the differences that typing makes: letter case and outer spaces."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def _loose(name: str) -> str:
    return re.sub(r"[\s_]+", " ", fold(unicodedata.normalize("NFKC", name)))


def as_id(name: str) -> int | None:
    """The whole number that `name` spells, if any."""
    name = name.strip()
    return int(float(name)) if _WHOLE.fullmatch(name) and float(name).is_integer() else None


class ClassFinder:
    """Finds a class by its exact name, else by a spelling that only one class has."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name: label for label, name in enumerate(names)}
        self._near: list[dict[str, list[int]]] = [defaultdict(list), defaultdict(list)]
        for label, name in enumerate(names):
            self._near[0][fold(name)].append(label)
            self._near[1][_loose(name)].append(label)
        self.twins = [[names[label] for label in same] for same in self._near[0].values() if len(same) > 1]

    def find(self, name: str) -> int:
        """The class's index, or -1."""
        if name.strip() in self._exact:
            return self._exact[name.strip()]
        labels = self._near[0].get(fold(name)) or self._near[1].get(_loose(name), [])
        return labels[0] if len(labels) == 1 else -1


def refuse_twins(twins: Iterable[list[str]], used: Iterable[str], where: str) -> None:
    """Names that differ only by case are two classes if the results use both. Otherwise, ask."""
    names = {name.strip() for name in used}
    for same in twins:
        if not names.issuperset(same):
            raise InputError(
                f"{where} has the classes {' and '.join(map(repr, same))}, which differ only by letter case. "
                "Are they one class or two? Pass --classes FILE that lists one spelling to merge them, or both."
            )


def implied_ids(names: Iterable[str]) -> dict[int, str] | None:
    """VOC's twenty classes have a known order. No other set of names has."""
    return dict(enumerate(VOC_CLASSES)) if sorted(map(fold, names)) == list(VOC_CLASSES) else None


def name_classes(
    values: Sequence[str],
    numerals: Numerals,
    where: str,
    *,
    class_names: Sequence[str] = (),
    class_ids: Mapping[int, str] | None,
    category_ids: Mapping[int, str] | None = None,
    first_id: int | None,
) -> list[str]:
    """The names that the distinct values of a class column stand for."""
    numbers = [number for number in map(as_id, values) if number is not None]
    if numerals == "name" or not values or len(numbers) < len(values):
        return list(values)
    if numerals == "category" and category_ids is not None and first_id is None:
        return [category_ids.get(number, f"category {number}") for number in numbers]
    known = {*class_names, *(class_ids or {}).values()}
    if class_ids is None and numerals != "index" and known and all(as_id(name) is not None for name in known):
        return list(map(str, numbers))
    if numerals == "either" and first_id is None and known.issuperset(values):
        return list(values)
    if class_ids is None:
        raise InputError(f"{where} gives classes as numeric ids ({some(sorted(numbers))}); {NEEDS_CLASSES}")

    low, high = min(class_ids), max(class_ids)
    if first_id is not None:
        shift = first_id - min((n for n, name in class_ids.items() if name != BACKGROUND), default=low)
    elif numerals == "category" and low == 0 and class_ids[0] != BACKGROUND and min(numbers) > 0:
        if max(numbers) <= high:
            raise InputError(
                f"{where} has the category ids {some(sorted(numbers))}, which fit the {len(class_ids)} classes "
                "whether they count from 0 or from 1. Pass --first-class-id 0 or --first-class-id 1."
            )
        shift = 1
    else:
        shift = 0
    strays = sorted({number for number in numbers if number - shift not in class_ids})
    if strays:
        remedy = "Check that --classes lists all the detector's classes, in its order."
        if all(number - shift - 1 in class_ids for number in numbers):
            remedy = "The class ids seem to be off by one: if they count from 1, pass --first-class-id 1."
        raise InputError(
            f"{where} has the class id {some(strays)}, but the ids of the {len(class_ids)} classes run from "
            f"{low + shift} to {high + shift}. {remedy}"
        )
    return [class_ids[number - shift] for number in numbers]
