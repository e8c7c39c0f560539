"""Tell the class of each per-class result file from its name: `comp4_det_test_dog.txt`, `dog.txt`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote

from vocEval.dataset.class_lists import BACKGROUND
from vocEval.files import PathLike
from vocEval.formats.folders import Source, subfolder
from vocEval.formats.image_sets import STANDARD_SETS
from vocEval.formats.problems import Problems
from vocEval.loading.classes import UNKNOWN_CLASS, ClassFinder


def _after_task(stem: str, task: str) -> str | None:
    """What follows `det_` or `cls_`: the set and the class."""
    found = re.search(f"(?:^|_){task}_(.*)", stem, re.IGNORECASE | re.DOTALL)
    return found[1] if found else None


def is_result_name(stem: str, task: str = "det") -> bool:
    """Whether a file is named the devkit's way."""
    return re.match(f"(comp\\d+_(.*_)?)?{task}_", stem, re.IGNORECASE) is not None


def results_in(path: Path, year: int | None = None) -> Source:
    """Where the results are. Ultralytics' run has them in `labels`, the devkit's `results` in `VOC<year>/Main`."""
    source = Source(path)
    if not source.is_folder or source.has(".txt", ".pkl"):
        return source
    years = sorted(path.glob(f"VOC{year or ''}*/Main"))
    inner = subfolder(path, "labels", "Main") or (years[0] if len(years) == 1 else None)
    return Source(inner) if inner and (Source(inner).has(".txt") or not source.has(".json", ".csv")) else source


def named_sets(paths: Iterable[PathLike], task: str = "det") -> list[str]:
    """What the names of result files could mean as their image set. Set and class may both hold `_`."""
    sets: set[str] = set()
    for path in paths:
        stems = results_in(Path(path)).files(".txt") if Path(path).exists() else {}
        for stem in stems:
            words = (_after_task(stem, task) or "").split("_") if task in stem.lower() else []
            sets.update("_".join(words[:end]) for end in range(1, len(words)))
    return sorted(sets)


def _find(classes: ClassFinder, written: str) -> int:
    label = classes.find(written)
    return label if label >= 0 or "%" not in written else classes.find(unquote(re.sub(r"%~\d+$", "", written)))


def _cuts(stem: str) -> list[int]:
    return [0, *(at + 1 for at, letter in enumerate(stem) if letter == "_")]


def ends_in_class(stem: str, classes: ClassFinder) -> bool:
    """Whether a file's name could be a class's."""
    return any(_find(classes, stem[cut:]) >= 0 for cut in _cuts(stem))


def assign_files(
    files: Mapping[str, str], classes: ClassFinder, split: str | None, problems: Problems, task: str = "det"
) -> dict[int, str]:
    """The result file of each class that has one.

    `comp4_det_test_traffic_light` could be the class `light` of the set `test_traffic`. The files
    decide together: each takes the prefix that makes most of them name a class.
    """
    other_task = "cls" if task == "det" else "det"
    stems = [stem for stem in files if not is_result_name(stem, other_task)]
    votes = Counter(stem[:cut] for stem in stems for cut in _cuts(stem) if _find(classes, stem[cut:]) >= 0)

    def set_of(prefix: str) -> str | None:
        return (_after_task(prefix, task) or "").removesuffix("_").lower() or None

    def merit(stem: str, cut: int) -> float:
        prefix = stem[:cut]
        usual = set_of(prefix) in STANDARD_SETS or not (prefix or _after_task(stem, task))
        return votes[prefix] + (1.5 if split and set_of(prefix) == split.lower() else usual)

    parsed = []
    for stem in stems:
        cut = max(_cuts(stem), key=lambda cut: merit(stem, cut))
        parsed.append((set_of(stem[:cut]), stem[cut:], files[stem]))
    if split and any(named == split.lower() for named, _, _ in parsed):
        parsed = [entry for entry in parsed if entry[0] in (None, split.lower())]

    candidates = defaultdict(list)
    for _, written, path in parsed:
        label = _find(classes, written)
        if label >= 0:
            candidates[label].append(path)
        elif written != BACKGROUND:
            problems.warning(UNKNOWN_CLASS, f"{written!r} in {Path(path).name}")
    for paths in candidates.values():
        if len(paths) > 1:
            problems.error(
                "One class has several result files. Keep one, or move the others away.", " and ".join(paths)
            )
    return {label: paths[0] for label, paths in candidates.items()}
