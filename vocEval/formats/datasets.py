"""Find the annotations, the image sets and the pictures of a data set from the path that a user gave."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vocEval.dataset.class_lists import YAML_SUFFIXES, read_yaml
from vocEval.errors import InputError, some
from vocEval.files import PathLike
from vocEval.formats.folders import PICTURE_SUFFIXES, Source, subfolder, subfolders
from vocEval.formats.image_sets import list_sets
from vocEval.formats.text import read_text

_SET_FOLDERS = ("train", "val", "valid", "test")
_READMES = {"README", "README.dataset", "README.roboflow", "classes"}
_YEAR = re.compile(r"(?<!\d)(?:199|20[0-9])\d(?!\d)")


class Dataset(NamedTuple):
    """Where the parts of a data set are."""

    source: Source  # the annotations
    image_set: Path | None = None  # a list file or a folder of pictures; None: every annotation
    split: str | None = None
    sets: Path | None = None  # the folder of image sets
    pictures: tuple[Path, ...] = ()
    year: int | None = None
    class_file: Path | None = None


def locate(path: PathLike, split: PathLike | None, suggested: list[str], encoding: str | None) -> Dataset:
    """Resolve TRUTH and `--split`. `suggested` are the sets that the result files name."""
    root = Path(path)
    if not root.exists():
        raise InputError(f"the ground truth {root} does not exist; check the path")
    if root.is_file():
        if root.suffix.lower() in YAML_SUFFIXES:
            return _among(root, _sets_of_yaml(root, split, encoding), split, suggested)._replace(class_file=root)
        return _bare(root, split)
    if voc := _voc_folders(root):
        return _voc(_choose_year(root, voc, split, suggested), split, suggested)
    if labels := subfolder(root, "labels"):
        sets = {folder.name: (folder, None) for folder in subfolders(labels)}
        return _among(root, sets, split, suggested) if sets else _bare(labels, split)
    sets = {folder.name: (folder / "labels", None) for folder in subfolders(root) if (folder / "labels").is_dir()}
    if not sets and not Source(root).has(".xml", ".json", ".csv") and not set(Source(root).files(".txt")) - _READMES:
        sets = {folder.name: (folder, None) for folder in subfolders(root) if folder.name in _SET_FOLDERS}  # Roboflow's
    return _among(root, sets, split, suggested) if sets else _bare(root, split)


def year_of(folder: Path) -> int | None:
    """The year that a data set's folder names."""
    folder = Path(os.path.abspath(folder))
    found = _YEAR.search(folder.parent.name if folder.name.lower() == "annotations" else folder.name)
    return int(found[0]) if found else None


def sets_folder(root: Path) -> Path | None:
    """The folder of image sets in a `VOC2007`-style folder."""
    sets = subfolder(root, "ImageSets")
    return sets and (subfolder(sets, "Main") or sets)


def voc_folder(path: PathLike, split: str | None, suggested: list[str]) -> Path:
    """The `VOC2007`-style folder that `path` is or holds, else `path` itself."""
    root = Path(path)
    if not root.is_dir():
        raise InputError(f"{root} is not a folder; give the data set's folder, such as VOCdevkit/VOC2007")
    voc = _voc_folders(root)
    return _choose_year(root, voc, split, suggested) if voc else root


def choose_set(where: Path, names: list[str], split: PathLike | None, suggested: list[str]) -> str:
    """The set that was asked for, else the one that the results name, else `test`."""
    named = [name for name in names if name in suggested]
    wanted = str(split) if split is not None else named[0] if len(named) == 1 else "test"
    found = [name for name in names if name == wanted] or [name for name in names if name.lower() == wanted.lower()]
    if not found:
        raise InputError(
            f"{where} has no image set {wanted!r}. Its sets: {some(names, 20) or 'none'}. "
            "Pass --split with a set's name, a list file or a folder of pictures."
        )
    return found[0]


def _voc_folders(root: Path) -> list[Path]:
    def is_voc(folder: Path) -> bool:
        return bool(subfolder(folder, "Annotations", "ImageSets"))

    if (is_voc(root) and not subfolder(root, "labels")) or subfolder(root, "ImageSets"):
        return [root]
    devkit = subfolder(root, "VOCdevkit") or root
    return [] if subfolder(root, "labels") else [folder for folder in subfolders(devkit) if is_voc(folder)]


def _choose_year(root: Path, folders: list[Path], split: PathLike | None, suggested: list[str]) -> Path:
    wanted = [str(split)] if split is not None else suggested or ["test"]
    having = [
        folder
        for folder in folders
        if (sets := sets_folder(folder)) and any((sets / f"{name}.txt").is_file() for name in wanted)
    ]
    if len(having or folders) > 1:
        raise InputError(f"{root} holds several data sets; name one of them: {some(having or folders)}")
    return (having or folders)[0]


def _voc(root: Path, split: PathLike | None, suggested: list[str]) -> Dataset:
    annotations = subfolder(root, "Annotations", "labels")
    if annotations is None:
        raise InputError(f"{root} has no Annotations folder; the labels of a split are needed to score it")
    sets = sets_folder(root)
    names = list(list_sets(sets)) if sets else []
    if split is None and not names:
        return _bare(annotations, None)._replace(year=year_of(root))
    if split is None and sets:
        names += [name for name in suggested if name not in names and (sets / f"{name}.txt").is_file()]
        split = choose_set(sets, names, None, suggested)
    return _bare(annotations, split)._replace(year=year_of(root))


def _bare(path: Path, split: PathLike | None) -> Dataset:
    """A folder of annotation files, or one file. The rest of its data set may lie beside it."""
    folder = path if path.is_dir() else path.parent
    beside = folder.parent if folder.name not in ("", "..") else Path(os.path.abspath(folder)).parent
    sets = sets_folder(beside)
    twin = _swap_folder(folder, "labels", "images")
    pictures = [twin] if twin and twin.is_dir() else []
    if path.is_file():
        pictures += filter(None, [subfolder(folder, "images", "JPEGImages")])
    if not pictures and folder.name.lower() in ("annotations", "labels"):
        pictures += filter(None, [subfolder(beside, "JPEGImages", "images")])
    dataset = Dataset(
        Source(path, deep=twin is not None and twin.is_dir()),
        sets=sets,
        pictures=(*pictures, folder),
        year=year_of(folder),
    )
    if split is None:
        return dataset
    chosen = Path(split)
    if sets and (sets / f"{split}.txt").is_file():
        chosen = sets / f"{split}.txt"
    elif not _lists_pictures(chosen):
        named = list_sets(sets) if sets else {}
        chosen = named[choose_set(sets or path, list(named), split, [])]
    return _with_image_set(dataset, chosen)


def _with_image_set(dataset: Dataset, chosen: Path) -> Dataset:
    if chosen.is_dir():
        return dataset._replace(image_set=chosen, split=chosen.name, pictures=(chosen, *dataset.pictures))
    return dataset._replace(image_set=chosen, split=chosen.stem)


def _among(
    root: Path, sets: Mapping[str, tuple[Path, Path | None]], split: PathLike | None, suggested: list[str]
) -> Dataset:
    """A YOLO data set, where each set has its own folder of labels and maybe a list of pictures."""
    own = Path(split) if split is not None and str(split) not in sets and Path(split).exists() else None
    listed: Path | None
    if own is not None:
        labels = _labels_of(own, None)
        name, listed = own.stem, own
    else:
        name = choose_set(root, list(sets), split, suggested)
        labels, listed = sets[name]
    if not labels.is_dir():
        raise InputError(f"the labels of the set {name!r} should be in {labels}, which does not exist")
    dataset = _bare(labels, None)._replace(year=year_of(root if root.is_dir() else root.parent))
    return (_with_image_set(dataset, listed) if listed else dataset)._replace(split=name)


def _sets_of_yaml(path: Path, split: PathLike | None, encoding: str | None) -> dict[str, tuple[Path, Path | None]]:
    document = read_yaml(path, encoding)
    entries = document if isinstance(document, dict) else {}
    sets: dict[str, tuple[Path, Path | None]] = {}
    for name in ("train", "val", "test"):
        entry = entries.get(name)
        entry = entry[0] if isinstance(entry, list) and len(entry) == 1 else entry
        if isinstance(entry, list) and name == (split or "test"):
            raise InputError(f"{path} has several folders for the set {name!r}; give one folder of labels as TRUTH")
        if not isinstance(entry, str) or entry in ("", "null", "~"):
            continue
        # `path` often belongs to another machine, and Roboflow writes "../valid/images" for "valid/images".
        entry, base = entry.replace("\\", "/"), entries.get("path")
        bases = [path.parent / base, Path(base)] if isinstance(base, str) else []
        choices = [folder / entry for folder in (*bases, path.parent)] + [path.parent / entry.removeprefix("../")]
        usable = (c for c in choices if os.path.exists(c) or os.path.exists(_swap_folder(c, "images", "labels") or c))
        found = next(usable, choices[0])
        sets[name] = (_labels_of(found, encoding), found if _lists_pictures(found) else None)
    return sets


def _lists_pictures(path: Path) -> bool:
    return os.path.isfile(path) or (os.path.isdir(path) and Source(path, deep=True).has(*PICTURE_SUFFIXES))


def _labels_of(pictures: Path, encoding: str | None) -> Path:
    """Ultralytics' rule: the labels are where the pictures are, with `labels` for `images`."""
    if os.path.isfile(pictures):
        first = Path(next(iter(read_text(pictures, encoding).replace("\\", "/").split("\n")), "").strip())
        pictures = (pictures.parent / first).parent
    return _swap_folder(pictures, "images", "labels") or pictures


def _swap_folder(path: Path, old: str, new: str) -> Path | None:
    parts = list(Path(os.path.abspath(path)).parts if old not in path.parts else path.parts)
    places = [at for at, part in enumerate(parts) if part == old and at >= len(parts) - 3]
    if not places:
        return None
    parts[places[-1]] = new
    return Path(*parts)
