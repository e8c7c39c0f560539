"""Open a data set: recognise its annotations, list its images and sets, and read the raw columns of one set."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np

from vocEval.core.arrays import Ints
from vocEval.core.checks import repeated
from vocEval.dataset.catalog import Catalog, ImageSet
from vocEval.dataset.class_lists import OwnClasses, find_own_classes, refuse_rival_lists
from vocEval.dataset.data_yaml import YAML_SUFFIXES
from vocEval.dataset.folders import PICTURE_SUFFIXES, list_files, stem, stems
from vocEval.dataset.image_sets import files_of_set, find_set, is_set_name, kind_of_set, list_sets
from vocEval.dataset.images import short_ids
from vocEval.dataset.locate import Dataset, locate
from vocEval.errors import InputError, Notice, some
from vocEval.files import PathLike, from_system
from vocEval.formats import Format, is_in_parts
from vocEval.loading.file_formats import (
    OTHER_FILES,
    count_other_files,
    files_by_format,
    format_of_labels,
    nothing_found,
    without_pictures,
)
from vocEval.loading.reading import Mapper, read_annotations
from vocEval.parsing.categorical import Categorical
from vocEval.parsing.problems import Problems, Reason
from vocEval.raw.boxes import (
    NUMBERS_BESIDE_PATHS,
    ONLY_BOXES,
    SET_MARK,
    RawBoxes,
    Source,
    concatenate,
    in_set,
    of_one_shape,
)
from vocEval.raw.options import Options

UNANNOTATED = Reason("images", "no_annotation", "picture", "without an annotation")
_PASSED_OVER = Reason("files", "other_annotations", "folder", "of other annotations")
_OTHER_FORMAT = Notice("other_format", "Annotations in a second format are not read; choose with --truth-format.")


@dataclass(eq=False, repr=False)
class Annotations:
    """A data set whose images and sets are known."""

    dataset: Dataset
    options: Options
    format: Format
    catalog: Catalog
    problems: Problems  # those that concern every set
    files: int = 0  # annotation files
    whole: RawBoxes | None = None  # all the rows, if the annotations are not one file an image
    own_images: int = 0  # The first so many images of the catalog are the data set's; lists may have added more.
    default_sets: list[str] = field(default_factory=list)  # One of these is scored unless a set is asked for.
    is_one_set: bool = False  # Those sets are only folders in the images' names, so all may be scored together.
    unannotated: list[str] = field(default_factory=list)  # pictures
    mapper: Mapper = map

    @cached_property
    def own_classes(self) -> OwnClasses | None:
        """The class list that lies with text files of labels."""
        return find_own_classes(self.dataset.path, self.options.encoding, self.options.classes)

    @property
    def keypoints(self) -> int:
        """How many numbers follow the box in the rows of a YOLO pose data set."""
        return self.own_classes.keypoints if self.format.name == "yolo" and self.own_classes else 0

    def read_set(self, name: str, path: Path) -> ImageSet:
        """The set that a list file or a folder of pictures gives."""
        if self.whole is not None:
            lists_every_image = ONLY_BOXES not in self.whole.schema.notes
        else:
            lists_every_image = self.format.name != "yolo" or self.dataset.yaml_sets is not None
        return self.catalog.read_set(name, path, self.options.encoding, complete=lists_every_image)

    def all_images(self) -> ImageSet:
        """The set of every image."""
        return ImageSet(None, range(self.own_images), Problems())

    def read(self, images: Sequence[int], ids: Sequence[str], problems: Problems) -> tuple[RawBoxes, Ints]:
        """Raw columns that hold the objects of these images, and for each of their images its position, or -1."""
        if self.whole is not None:
            position = np.full(len(self.catalog), -1, np.int32)
            position[images] = np.arange(len(images))
            return self.whole, position[: len(self.whole.image.values)]
        files = [self.catalog.annotations[image] for image in images]
        annotated = np.flatnonzero(np.array(files, bool))
        if not len(annotated):
            remedy = "check both paths"
            if self.dataset.yaml_sets is not None:
                remedy = "labels belong at the pictures' path, with `labels` for `images`"
            annotations = self.catalog.annotations
            if others := [name for name, one in self.catalog.sets.items() if any(annotations[at] for at in one.images)]:
                remedy += f". To score a set that has labels, pass --split with its name: {some(others)}"
            raise InputError(f"{self.dataset.path} has no annotation for any image of the split; {remedy}")
        names, paths = list(compress(ids, files)), list(filter(None, files))
        if self.format.name == "yolo":
            own = self.own_classes if self.dataset.yaml_sets else None
            refuse_rival_lists(paths, own.names if own and own.named else self.options.classes, self.options.encoding)
        source = Source(names, paths, self.options, scored=False, keypoints=self.keypoints)
        return read_annotations(self.format, source, problems, self.mapper), annotated.astype(np.int32)


def open_annotations(dataset: Dataset, split: PathLike | None, options: Options, mapper: Mapper = map) -> Annotations:
    """List the images and the sets of a data set."""
    problems = Problems()
    if dataset.yaml_sets is not None:
        catalog = Catalog.of_yaml_sets(dataset.yaml_sets, problems)
        found = Annotations(dataset, options, format_of_labels(options), catalog, problems)
        found.files = len(set(catalog.annotations) - {None})
        found.default_sets = list(catalog.sets)
        others = sorted({file for one in dataset.yaml_sets.values() for file in one.other_files})
        problems.leave_out(OTHER_FILES, len(others), map(os.path.basename, others))
    else:
        found = _open_listing(dataset, split, options, problems)
    found.mapper = mapper
    found.own_images = len(found.catalog)
    catalog = found.catalog
    catalog.passed_over = dataset.passed_over
    problems.leave_out(_PASSED_OVER, len(dataset.passed_over), (folder.name for folder in dataset.passed_over))
    catalog.picture_folders = list(dataset.pictures)
    if options.images:
        catalog.picture_folders.insert(0, Path(options.images))
    if dataset.yaml_sets is None:
        catalog.picture_folders.append(dataset.path)

    lists = list_sets(dataset.sets) if dataset.sets else {}
    for name, file in lists.items():
        catalog.sets[name] = found.read_set(name, file)
    if lists and not dataset.whole:
        found.default_sets = list(lists)
    return found


def _open_listing(dataset: Dataset, split: PathLike | None, options: Options, problems: Problems) -> Annotations:
    """Annotations that no `data.yaml` leads to, so that their format must be told from the files."""
    listing = without_pictures(dataset.listing)
    found = files_by_format(listing, options, scored=False)
    if not found:
        if not dataset.path.exists():
            raise InputError(
                f"{dataset.path.parent} has no Annotations folder; the labels of a split are needed to score it"
            )
        raise nothing_found(dataset.path, listing, scored=False)
    # The annotations are the files nearest to the top, and of those the most.
    format = next(iter(found))
    if len(found) > 1:
        format = min(found, key=lambda one: (min(name.count("/") for name in found[one]), -len(found[one])))
    files = found.pop(format)
    inner = [name for name in listing.with_suffix(*YAML_SUFFIXES) if stem(name).endswith("/data")]
    if inner and all("/" in name for name in files):
        raise InputError(
            f"{dataset.path} holds a YOLO data set further down; name its file: {some(listing.paths(inner))}"
        )
    of_split = [] if format.per_file or split is None else files_of_set(str(split), files)
    count_other_files(listing, of_split or files, problems)
    if of_split:
        pictures = locate(listing.folder / of_split[0], None, (), options.encoding).pictures
        dataset = dataset._replace(pictures=[*pictures, *dataset.pictures])
        return _open_whole(dataset, options, format, of_split, problems, str(split))
    if not format.per_file:
        return _open_whole(dataset, options, format, files, problems)
    if in_other_formats := [name for other, names in found.items() if other.per_file for name in names]:
        annotated = {name.rpartition("/")[2] for name in stems(files)}
        if unread := [name for name in in_other_formats if stem(name).rpartition("/")[2] not in annotated]:
            problems.warning(_OTHER_FORMAT, *unread)
    return _open_per_image(dataset, options, format, files, problems)


def _open_per_image(
    dataset: Dataset, options: Options, format: Format, files: list[str], problems: Problems
) -> Annotations:
    """Annotations with a file for each image. They are not read yet."""
    ids = stems(files)
    catalog = Catalog(ids, ids, list(dataset.listing.paths(files)))
    annotations = Annotations(dataset, options, format, catalog, problems, len(files))
    unannotated = _pictures_without_annotation(dataset, catalog, options)
    if format.name == "yolo":  # There, a picture needs no label file unless it has objects.
        catalog.add(unannotated, [stem(name) for name in unannotated])
    else:
        annotations.unannotated = unannotated
    if "/" in "".join(catalog.ids):
        _divide_by_folder(annotations, _first_folders(catalog.paths))
    return annotations


def _pictures_without_annotation(dataset: Dataset, catalog: Catalog, options: Options) -> list[str]:
    """Those of the first folder that has pictures."""
    for folder in filter(None, [options.images, *dataset.pictures]):
        if pictures := list_files(Path(folder)).with_suffix(*PICTURE_SUFFIXES):
            break
    else:
        pictures = dataset.listing.with_suffix(*PICTURE_SUFFIXES)
    others = [one for one, name in zip(pictures, stems(pictures), strict=True) if name not in catalog.finder.plain]
    return [one for one in map(from_system, others) if not catalog.finder.candidates(one)]


def _first_folders(paths: Sequence[str]) -> list[str]:
    return [path.partition("/")[0] if "/" in path else "" for path in paths]


def _sets_of(folders: Sequence[str]) -> dict[str, ImageSet]:
    """A set for each folder, given each image's."""
    members: dict[str, list[int]] = {}
    for image, folder in enumerate(folders):
        members.setdefault(folder, []).append(image)
    return {name: ImageSet(name, images, Problems()) for name, images in members.items() if name}


def _divide_by_folder(annotations: Annotations, folders: Sequence[str], keep_own_folder: bool = False) -> None:
    """Make a set of each folder. If all are named like splits, one of them is scored, and its name leaves the ids.

    Folders of one kind, such as `test_day` and `test_night`, also form a set together. If there is no other kind, they
    are only parts of the whole.
    """
    catalog = annotations.catalog
    catalog.sets = _sets_of(folders)
    groups: list[Sequence[int]] = [range(len(catalog))]
    if all(map(is_set_name, set(folders))):
        kinds = {name: kind_of_set(name) for name in catalog.sets}
        for kind in repeated(kinds.values()):
            if not find_set(kind, list(kinds)):
                members = [image for image, folder in enumerate(folders) if kinds[folder] == kind]
                catalog.sets[kind] = ImageSet(kind, members, Problems())
        if len(kinds) == 1 or len(set(kinds.values())) > 1:
            annotations.default_sets = list(catalog.sets)
            groups = [catalog.sets[name].images for name in kinds]
    ids = list(catalog.ids)
    for images in groups:
        shortened = short_ids([catalog.ids[image] for image in images], keep_own_folder)
        for image, short in zip(images, shortened, strict=True):
            ids[image] = short
    catalog.rename(ids)


def _open_whole(
    dataset: Dataset, options: Options, format: Format, files: list[str], problems: Problems, set_name: str = ""
) -> Annotations:
    """Annotations that name their images themselves: one file, one for each set's folder, or Parquet parts.

    `set_name` is the set that the files are named after.
    """
    whole = _read_whole(dataset, options, format, files, problems)
    sets = [name.rpartition(SET_MARK)[0] for name in whole.image.values]
    names = [name.rpartition(SET_MARK)[2] for name in whole.image.values]
    paths = [f"{own}/{name}" if own else name for own, name in zip(sets, names, strict=True)]
    catalog = Catalog(names, paths, [None] * len(names))
    if "coco_id" in whole.image_columns:
        catalog.coco_ids = whole.image_columns["coco_id"].tolist()
        catalog.ids_are_names = NUMBERS_BESIDE_PATHS in whole.schema.notes
    annotations = Annotations(dataset, options, format, catalog, problems, len(files), whole)
    _divide_by_folder(annotations, sets, keep_own_folder=True)
    if not catalog.sets and set_name:
        catalog.sets = _sets_of([set_name] * len(catalog))
    elif not catalog.sets:  # The folders in the images' names can still be asked for.
        folders = _first_folders(catalog.ids)
        catalog.sets = _sets_of(folders)
        if len(catalog.sets) > 1 and all(map(is_set_name, set(folders))):
            annotations.default_sets = list(catalog.sets)
            annotations.is_one_set = True
    return annotations


def _read_whole(dataset: Dataset, options: Options, format: Format, files: list[str], problems: Problems) -> RawBoxes:
    """All the rows. If each set's folder has a file of its own, the images' names are marked with that set."""

    def read(names: list[str]) -> RawBoxes:
        paths = dataset.listing.paths(names)
        raw = read_annotations(format, Source(list(map(stem, names)), paths, options, scored=False), problems)
        if twice := repeated(raw.image.values):
            raise InputError(f"{paths[0]} lists the picture {twice[0]!r} twice; merge or rename the entries")
        return raw

    folders = _first_folders(files)
    if all(map(is_set_name, folders)) and len(set(folders)) == len(files):
        parts = []
        for file, folder in zip(files, folders, strict=True):
            raw = read([file])
            names = [in_set(folder, name.rpartition(SET_MARK)[2]) for name in raw.image.values]
            raw.image = Categorical(names, raw.image.code)
            parts.append(raw)
        return concatenate(of_one_shape(parts))
    if len(files) > 1 and not is_in_parts(format, files):
        raise InputError(f"{dataset.path} holds several files of annotations; name one of them: {some(files)}")
    return read(files)
