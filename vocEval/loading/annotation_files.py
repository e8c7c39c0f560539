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
from vocEval.dataset.class_lists import OwnClasses, find_own_classes
from vocEval.dataset.data_yaml import YAML_SUFFIXES
from vocEval.dataset.folders import PICTURE_SUFFIXES, list_files, stem, stems
from vocEval.dataset.image_sets import files_of_set, find_set, is_set_name, kind_of_set, list_sets
from vocEval.dataset.images import short_ids
from vocEval.dataset.locate import Dataset, locate
from vocEval.errors import InputError, Notice, some
from vocEval.files import PathLike, from_system
from vocEval.formats import Format, is_in_parts
from vocEval.loading import file_formats
from vocEval.loading.cache import CacheEntry
from vocEval.loading.reading import Mapper, read_parts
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
PASSED_OVER = Reason("files", "other_annotations", "folder", "of other annotations")
OTHER_FORMAT = Notice("other_format", "Annotations in a second format are not read; choose with --truth-format.")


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

    @property
    def lists_every_image(self) -> bool:
        """Whether even an image without objects has its entry."""
        if self.whole is not None:
            return ONLY_BOXES not in self.whole.schema.notes
        return self.format.name != "yolo" or self.dataset.yaml_sets is not None

    @cached_property
    def own_classes(self) -> OwnClasses | None:
        """The class list that lies with text files of labels."""
        return find_own_classes(self.dataset.path, self.options.encoding, self.options.classes)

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
            raise InputError(f"{self.dataset.path} has no annotation for any image of the split; {remedy}")
        source = Source(list(compress(ids, files)), list(filter(None, files)), self.options, False)
        if self.format.name == "yolo" and self.own_classes is not None:
            source = source._replace(keypoints=self.own_classes.keypoints)
        return read_files(self.format, source, problems, self.mapper), annotated.astype(np.int32)


def open_annotations(dataset: Dataset, split: PathLike | None, options: Options, mapper: Mapper = map) -> Annotations:
    """List the images and the sets of a data set."""
    problems = Problems()
    if dataset.yaml_sets is not None:
        catalog = Catalog.of_yaml_sets(dataset.yaml_sets, problems)
        found = Annotations(dataset, options, file_formats.format_of_labels(options), catalog, problems)
        found.default_sets = list(catalog.sets)
        others = sorted({file for one in dataset.yaml_sets.values() for file in one.other_files})
        problems.leave_out(file_formats.OTHER_FILES, len(others), map(os.path.basename, others))
    else:
        found = _open_listing(dataset, split, options, problems)
    found.mapper = mapper
    found.own_images = len(found.catalog)
    catalog = found.catalog
    catalog.passed_over = dataset.passed_over
    problems.leave_out(PASSED_OVER, len(dataset.passed_over), (folder.name for folder in dataset.passed_over))
    found.files = found.files or len(set(catalog.annotations) - {None})
    catalog.picture_folders = list(dataset.pictures)
    if options.images:
        catalog.picture_folders.insert(0, Path(options.images))
    if dataset.yaml_sets is None:
        catalog.picture_folders.append(dataset.path)

    lists = list_sets(dataset.sets) if dataset.sets else {}
    for name, file in lists.items():
        catalog.sets[name] = catalog.read_set(name, file, options.encoding, complete=found.lists_every_image)
    if lists and not dataset.whole:
        found.default_sets = list(lists)
    return found


def read_files(format: Format, source: Source, problems: Problems, mapper: Mapper = map) -> RawBoxes:
    """The raw columns of annotation files. XML comes from the cache if no file has changed."""
    entry = CacheEntry(source) if format.module == "voc_xml" else None
    if entry is not None and (cached := entry.load()) is not None:
        return cached
    own = Problems()
    # Only XML is worth spreading over a cluster.
    raw = read_parts(format, source, own, mapper if entry else map, "Reading annotations")
    problems.merge(own)
    if entry is not None and not own.failed:
        entry.save(raw)
    return raw


def _open_listing(dataset: Dataset, split: PathLike | None, options: Options, problems: Problems) -> Annotations:
    listing = file_formats.without_pictures(dataset.listing)
    found = file_formats.candidates(listing, options, False)
    if not found:
        if not dataset.path.exists():
            raise InputError(
                f"{dataset.path.parent} has no Annotations folder; the labels of a split are needed to score it"
            )
        raise file_formats.nothing_found(dataset.path, listing, False)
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
    file_formats.count_other_files(listing, of_split or files, problems)
    if of_split:
        pictures = locate(listing.folder / of_split[0], None, (), options.encoding).pictures
        dataset = dataset._replace(pictures=[*pictures, *dataset.pictures])
        return _open_whole(dataset, options, format, of_split, problems, str(split))
    if not format.per_file:
        return _open_whole(dataset, options, format, files, problems)

    ids = stems(files)
    known = {name.rpartition("/")[2] for name in ids} if found else set()
    for other, names in found.items():
        if other.per_file and (more := [name for name in names if stem(name).rpartition("/")[2] not in known]):
            problems.warning(OTHER_FORMAT, *more)
    catalog = Catalog(ids, ids, list(listing.paths(files)))
    annotations = Annotations(dataset, options, format, catalog, problems)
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
    listings = (list_files(Path(folder)) for folder in [options.images, *dataset.pictures] if folder)
    pictures = next(filter(None, (one.with_suffix(*PICTURE_SUFFIXES) for one in listings)), None)
    pictures = pictures or dataset.listing.with_suffix(*PICTURE_SUFFIXES)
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
    listing = dataset.listing
    folders = _first_folders(files)
    by_set = all(map(is_set_name, folders)) and len(set(folders)) == len(files)
    groups = [[name] for name in files] if by_set else [files]
    if len(groups[0]) > 1 and not is_in_parts(format, files):
        raise InputError(f"{dataset.path} holds several files of annotations; name one of them: {some(files)}")
    parts = []
    for group, folder in zip(groups, folders, strict=False):
        raw = read_files(format, Source(list(map(stem, group)), listing.paths(group), options, False), problems)
        if twice := repeated(raw.image.values):
            raise InputError(
                f"{listing.paths(group)[0]} lists the picture {twice[0]!r} twice; merge or rename the entries"
            )
        if by_set:
            names = [in_set(folder, name.rpartition(SET_MARK)[2]) for name in raw.image.values]
            raw.image = Categorical(names, raw.image.code)
        parts.append(raw)
    whole = concatenate(of_one_shape(parts))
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
