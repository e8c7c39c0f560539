"""Image sets: the lists of image ids that make up a split."""

import re
from collections.abc import Callable
from pathlib import Path

from vocEval.core.checks import repeated
from vocEval.errors import InputError
from vocEval.files import PathLike
from vocEval.formats.folders import PICTURE_SUFFIXES, Source
from vocEval.formats.problems import Problems
from vocEval.formats.text import gbk_hint, read_text
from vocEval.loading.images import shorter_names

STANDARD_SETS = ("test", "val", "train", "trainval")

_LABELLED = re.compile(r'"?(.*?[^\s,;"])[\s,;"]+(?:-1|0|\+?1)')
_HEADER = re.compile(r"(image|img|file)?[ _]?(id|name)?s?([\s,;]+label)?", re.IGNORECASE)


def list_sets(folder: Path) -> dict[str, Path]:
    """The image sets in a folder, without the per-class ones (`dog_test`)."""
    files = Source(folder).files(".txt")
    return {
        name: Path(path)
        for name, path in files.items()
        if not any(name[at + 1 :] in files for at, letter in enumerate(name) if letter == "_")
    }


def read_image_set(
    path: PathLike, encoding: str | None, exists: Callable[[str], bool], problems: Problems
) -> list[str]:
    """The distinct ids of `read_listing`."""
    return list(dict.fromkeys(read_listing(path, encoding, exists, problems)))


def read_listing(path: PathLike, encoding: str | None, exists: Callable[[str], bool], problems: Problems) -> list[str]:
    """The ids of a list file or of a folder of pictures, in order.

    A line may be an id, a picture's path, or an id and a label (`000001 -1`). Ids may hold spaces and
    dots, so `exists`, which tells whether the ground truth has an id, settles how a line is meant.
    """
    source = Source(Path(path), deep=True)
    if source.is_folder:
        stems = source.files(*PICTURE_SUFFIXES)
        ids = [stem if exists(stem) or not exists(last := stem.rpartition("/")[2]) else last for stem in stems]
    else:
        text = read_text(path, encoding)
        ids = text.split()
        if any(mark in text for mark in ' \t./\\,;"#\u3000\xa0') or (ids and not exists(ids[0])):
            ids = _resolve_lines(text, exists)
    if not ids:
        raise InputError(f"{path} lists no images; choose another split with --split")
    if (hint := gbk_hint(ids[:1])) and not exists(ids[0]):
        raise InputError(f"{path} lists {ids[0]!r}, which has no annotation.{hint}")
    if len(set(ids)) < len(ids):
        twice = [repr(name) for name in repeated(ids)]
        problems.warning(f"{path} lists an id twice or more; each is counted once.", *twice)
    return ids


def _resolve_lines(text: str, exists: Callable[[str], bool]) -> list[str]:
    lines = [line for line in (line.strip().strip(',;"').strip() for line in text.split("\n")) if line]
    lines = [line for line in lines if not line.startswith("#") or exists(line)]
    if len(lines) > 1 and _HEADER.fullmatch(lines[0]) and not exists(lines[0]):
        del lines[0]
    labelled = [_LABELLED.fullmatch(line) if len(line) < 4096 else None for line in lines]
    labels_everywhere = all(labelled) and not all(map(exists, lines))
    ids = []
    for line, found in zip(lines, labelled, strict=True):
        unlabelled = [found[1]] if found else []
        # PaddleDetection lists a picture and its annotation on one line.
        first = [line.split()[0]] if line.lower().endswith(".xml") else []
        forms = unlabelled if labels_everywhere else [line, *unlabelled, *first]
        names = [name for form in forms for name in shorter_names(form)]
        ids.append(next((name for name in names if exists(name)), names[-1]))
    return ids
