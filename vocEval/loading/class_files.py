"""Tell the class of each per-class result file from its name: `comp4_det_test_dog.txt`, `Task1_ship.txt`, `dog.txt`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from vocEval.dataset.image_sets import STANDARD_SETS
from vocEval.loading.class_names import ClassFinder


def is_result_name(name: str, task: str = "det") -> bool:
    """Whether a file is named the way of VOC's or DOTA's devkit."""
    dota = "|(.*_)?task[12]_" if task == "det" else ""
    return re.match(f"(comp\\d+_(.*_)?)?{task}_{dota}", _file(name), re.IGNORECASE) is not None


def named_sets(names: Iterable[str], task: str = "det") -> list[str]:
    """What the names of result files could mean as their image set. Set and class may both hold `_`."""
    sets: set[str] = set()
    for name in names:
        if f"{task}_" in name.lower():
            words = (_after_task(_file(name), task) or "").split("_")
            sets.update("_".join(words[:end]) for end in range(1, len(words)))
    return sorted(sets)


def ends_in_class(name: str, classes: ClassFinder) -> bool:
    """Whether a file's name could be a class's."""
    return bool(_cuts_before_class(_file(name), classes))


def classes_of_files(
    names: Sequence[str], classes: ClassFinder, split: str | None, task: str = "det"
) -> list[str | None]:
    """The class that each file's name ends in, known or not; None for a file of another set or task.

    `comp4_det_test_traffic_light` could be the class `light` of the set `test_traffic`. The files
    decide together: each takes the prefix that makes most of them name a class.
    """
    files = [_file(name) for name in names]
    if split:
        split = split.lower()
    votes = Counter(file[:cut] for file in files for cut in _cuts_before_class(file, classes))

    def set_of(prefix: str) -> str | None:
        return (_after_task(prefix, task) or "").removesuffix("_").lower() or None

    def merit(file: str, cut: int) -> float:
        """A prefix's votes, with a bonus if it names the split, and a smaller one if it is a usual prefix."""
        prefix = file[:cut]
        if split and set_of(prefix) == split:
            return votes[prefix] + 1.5
        is_usual = set_of(prefix) in STANDARD_SETS or prefix.lower().endswith(("task1_", "task2_"))
        is_bare_class = not prefix and not is_result_name(file, task)
        if is_usual or is_bare_class:
            return votes[prefix] + 1
        return votes[prefix]

    cuts = [max(_cuts(file), key=lambda cut: merit(file, cut)) for file in files]
    sets = [set_of(file[:cut]) for file, cut in zip(files, cuts, strict=True)]
    wanted = {None, split} if split and split in sets else set(sets)
    other_task = "cls" if task == "det" else "det"
    return [
        _spelled(file[cut:], classes) if own in wanted and not is_result_name(file, other_task) else None
        for file, cut, own in zip(files, cuts, sets, strict=True)
    ]


def _file(name: str) -> str:
    return name.rpartition("/")[2]


def _after_task(file: str, task: str) -> str | None:
    """What follows `det_` or `cls_`: the set and the class."""
    match = re.search(f"(?:^|_){task}_(.*)", file, re.IGNORECASE | re.DOTALL)
    return match[1] if match else None


def _spelled(written: str, classes: ClassFinder) -> str:
    """A class's name, with the `%XX` that our own file names may hold turned back."""
    if "%" not in written or classes.find(written) >= 0:
        return written
    return unquote(re.sub(r"%~\d+$", "", written))


def _cuts(file: str) -> list[int]:
    """Where the class may start in a file's name: at its start, or after any `_`."""
    return [0, *(at + 1 for at, letter in enumerate(file) if letter == "_")]


def _cuts_before_class(file: str, classes: ClassFinder) -> list[int]:
    """The cuts after which a known class follows."""
    return [cut for cut in _cuts(file) if classes.find(_spelled(file[cut:], classes)) >= 0]
