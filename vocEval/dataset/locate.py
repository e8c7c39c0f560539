"""Find the annotations, the image sets and the pictures of a data set from the path that a user gave."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vocEval.dataset import data_yaml
from vocEval.dataset.folders import Listing, list_files, subfolder, subfolders, swap_folder
from vocEval.dataset.image_sets import EVERY_SET, find_set, is_set_name, list_sets, sets_folder
from vocEval.errors import InputError, some
from vocEval.files import PathLike

if TYPE_CHECKING:
    from vocEval.dataset.yolo_sets import YoloSet

_YEAR = re.compile(r"voc[ _-]?(20\d\d)(?!\d)", re.IGNORECASE)
_ANNOTATION_FOLDERS = ("Annotations", "labels", "labelTxt")
_PICTURE_FOLDERS = ("JPEGImages", "images")


class Dataset(NamedTuple):
    """Where the parts of a data set are."""

    path: Path  # of the annotations, or of the data.yaml
    listing: Listing  # the files there
    pictures: Sequence[Path] = ()  # other folders that hold its pictures
    sets: Path | None = None  # the folder of image sets
    whole: bool = True  # All its images are scored, unless a set is asked for.
    year: int | None = None
    yaml_sets: Mapping[str, "YoloSet"] | None = None
    passed_over: Sequence[Path] = ()  # folders of other annotations under the path that was given
    loose: Sequence[str] = ()  # the files beside the data set's folders


def locate(
    path: PathLike, split: PathLike | None, named: Sequence[str], encoding: str | None, but: Collection[str] = ()
) -> Dataset:
    """Resolve TRUTH. `named` are the sets that the result files name, and `but` the real paths of the results."""
    root = Path(path)
    if not root.exists():
        raise InputError(f"the ground truth {root} does not exist; check the path")
    if root.is_file():
        if data_yaml.is_yaml(root):
            if subfolder(root.parent, "labels") and not data_yaml.names_sets(root, encoding):
                return locate(root.parent, split, named, encoding, but)
            return _of_yaml(root, data_yaml.read_sets(root, encoding))
        return _of_annotations(root, but)

    voc = voc_folder(root, split, named)
    dataset = _of_folder(root, voc, split, encoding, but)
    passed_over = [one for one in _other_annotations(dataset, root, voc) if os.path.realpath(one) not in but]
    return dataset._replace(passed_over=passed_over, loose=_loose_files(dataset, voc, but))


def _other_annotations(dataset: Dataset, root: Path, voc: Path) -> Iterator[Path]:
    """The other data sets under `root`, and this one's other folders of annotations."""
    if voc != root:
        yield from (one for one in subfolders(voc.parent) if one != voc and subfolder(one, "Annotations"))
    for name in _ANNOTATION_FOLDERS:
        if name == "labels" and dataset.yaml_sets is not None:
            continue  # A data.yaml leads to this folder by itself.
        if (folder := subfolder(voc, name)) and folder != dataset.path:
            yield folder


def _loose_files(dataset: Dataset, root: Path, but: Collection[str]) -> list[str]:
    """The files directly in the data set's folder that are neither annotations nor results."""
    listed = set(dataset.listing.names) if dataset.listing.folder == root else set()
    listing = list_files(root, deep=False)
    paths = listing.paths(name for name in listing.names if name not in listed)
    return [path for path in paths if os.path.realpath(path) not in but]


def _of_folder(root: Path, voc: Path, split: PathLike | None, encoding: str | None, but: Collection[str]) -> Dataset:
    annotations = subfolder(voc, *_ANNOTATION_FOLDERS)
    if image_sets := sets_folder(voc):
        if annotations is None:
            missing = voc / "Annotations"
            return Dataset(missing, Listing(missing, [], []), sets=image_sets, whole=False)
        return _of_annotations(annotations, but)._replace(whole=False)
    if (own_yaml := data_yaml.find_in(voc, encoding)) is not None:
        file, sets = own_yaml
        if split in (None, EVERY_SET) or find_set(str(split), list(sets)):
            return _of_yaml(file, sets)
    if annotations:
        return _of_annotations(annotations, but)
    # Roboflow has a folder for each set, and projects often keep their runs beside these.
    inner = [one.name for one in subfolders(root) if is_set_name(one.name) and os.path.realpath(one) not in but]
    if any(subfolder(root / name, *_ANNOTATION_FOLDERS) for name in inner):
        return Dataset(root, list_files(root, only=inner), year=year_of(root))
    return _of_annotations(root, but)


def year_of(folder: Path) -> int | None:
    """The year that a folder such as `VOC2007` names, also for the annotations inside it."""
    folder = Path(os.path.abspath(folder))
    match = _YEAR.match(folder.parent.name if _is_annotation_folder(folder) else folder.name)
    return int(match[1]) if match else None


def voc_folder(root: Path, split: PathLike | None, named: Sequence[str]) -> Path:
    """The `VOC2007`-style folder that `root` holds, or else `root` itself."""
    if subfolder(root, "ImageSets", *_ANNOTATION_FOLDERS):
        return root
    devkit = subfolder(root, "VOCdevkit") or root
    folders = [one for one in subfolders(devkit) if subfolder(one, "Annotations", "ImageSets")]
    folders = [one for one in folders if not is_set_name(one.name)]
    wanted = set(named) or {"test"}
    if split is not None:
        wanted = {str(split)}
    with_set = [one for one in folders if (sets := sets_folder(one)) and not wanted.isdisjoint(list_sets(sets))]
    folders = with_set or folders
    if len(folders) > 1:
        raise InputError(f"{root} holds several data sets; name one of them: {some(folders)}")
    return folders[0] if folders else root


def _is_annotation_folder(folder: Path) -> bool:
    return folder.name.lower() in map(str.lower, _ANNOTATION_FOLDERS)


def _of_yaml(path: Path, sets: Mapping[str, "YoloSet"]) -> Dataset:
    return Dataset(path, list_files(path), whole=False, year=year_of(path.parent), yaml_sets=sets)


def _of_annotations(path: Path, but: Collection[str]) -> Dataset:
    """A folder of annotation files, or one file. The rest of its data set may lie beside it."""
    folder = path if path.is_dir() else path.parent
    beside = folder.parent if folder.name not in ("", "..") else Path(os.path.abspath(folder)).parent
    pictures = [swap_folder(folder, "labels", "images")]
    if path.is_file():
        pictures.append(subfolder(folder, *_PICTURE_FOLDERS))
        pictures.append(subfolder(beside, path.stem.rpartition("_")[2]))  # COCO's instances_val2017.json
    if _is_annotation_folder(folder):
        pictures.append(subfolder(beside, *_PICTURE_FOLDERS))
    existing = [one for one in pictures if one is not None and one.is_dir()]
    return Dataset(path, list_files(path, but=but), existing[:1], sets_folder(beside), year=year_of(folder))
