"""Which image each name in the results stands for."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vocEval.core.arrays import Ints
from vocEval.dataset.catalog import Catalog, ImageSet
from vocEval.dataset.folders import PICTURE_SUFFIXES, list_files, stems, without_suffix
from vocEval.dataset.image_sets import is_set_name
from vocEval.dataset.images import ImageFinder, are_spellings, is_integer, path_parts
from vocEval.errors import some
from vocEval.parsing.numbers import is_number
from vocEval.parsing.problems import Problems
from vocEval.raw.boxes import DROPS_FOLDERS, NUMBERS_BESIDE_PATHS, Schema

# What a name gets in place of an image's position.
UNKNOWN, OUTSIDE, UNCLEAR = -1, -2, -3

UNCLEAR_IMAGE = (
    "A name in the results fits several images of the set. Have the detector write each picture's path, or score "
    "one folder at a time with --split."
)
_PATCH = r"(.+?)(?:__[\d.]+__\d+___\d+|(?:_+\d+){2,3})"


class ImageLookup:
    """The images of a catalog that each distinct name of a result set fits.

    Args:
        by_name: For whole numbers: True if they are the pictures' names, False if they are a COCO data set's ids.
            By default they are its ids, unless only the names fit all of them.
    """

    def __init__(self, catalog: Catalog, names: Sequence[str], schema: Schema, by_name: bool | None = None) -> None:
        self.catalog = catalog
        self.names = list(names)
        self.schema = schema
        finder = catalog.finder
        self.by_id = bool(catalog.coco_ids) and (schema.images != "name" or catalog.ids_are_names) and not by_name
        if self.by_id and by_name is None:
            ids_fit = all(name in finder.by_coco_id or self._by_id(finder, name) for name in names)
            self.by_id = ids_fit or not all(self._by_name(finder, name) for name in names)
        find = self._by_id if self.by_id else self._by_name
        if self.by_id:
            plain = {key: images[0] for key, images in finder.by_coco_id.items() if len(images) == 1}
        else:
            plain = {} if schema.images == "number" else finder.plain
        self.image = np.array([plain.get(name, UNKNOWN) for name in self.names], np.int32)
        self.several: dict[int, Sequence[int]] = {}
        for at in np.flatnonzero(self.image < 0).tolist():
            fitting = find(finder, self.names[at])
            if len(fitting) == 1:
                self.image[at] = fitting[0]
            elif fitting:
                self.several[at] = fitting

    @property
    def any_known(self) -> bool:
        """Whether some name fits an image."""
        return bool(self.several) or bool((self.image >= 0).any())

    def count_in(self, image_set: ImageSet) -> int:
        """How many of the names fit an image of the set."""
        inside = np.zeros(len(self.catalog) + 1, bool)  # The last entry stands for UNKNOWN.
        inside[image_set.images] = True
        return int(inside[self.image].sum()) + sum(bool(inside[list(own)].any()) for own in self.several.values())

    def held_by(self, image_set: ImageSet) -> bool:
        """Whether the set holds every image that the data set knows."""
        return self.count_in(image_set) == int((self.image >= 0).sum()) + len(self.several)

    def positions(self, images: Sequence[int]) -> Ints:
        """For each name, the position of its image among `images`, or UNKNOWN, OUTSIDE or UNCLEAR."""
        position = np.full(len(self.catalog) + 1, OUTSIDE, np.int32)
        position[images] = np.arange(len(images))
        position[UNKNOWN] = UNKNOWN  # As an index, UNKNOWN is the spare entry at the end.
        result = position[self.image]
        if not self.several:
            return result
        has_folders = any(len(path_parts(name)) > 1 for name in self.names)
        drops_folders = not has_folders and self._drops_folders()
        for at, fitting in self.several.items():
            inside = [image for image in fitting if position[image] >= 0]
            image = self.catalog.finder.only(inside, self.names[at])
            # In results without folders, `a` may be the image `night/a` just as well as the image `a`.
            if len(inside) > 1 and image >= 0 and not has_folders:
                is_whole_path = len(path_parts(self.catalog.paths[image])) == 1
                if drops_folders or not is_whole_path:
                    image = -1
            if image >= 0:
                result[at] = position[image]
            else:
                result[at] = UNCLEAR if inside else OUTSIDE
        return result

    def refuse_merging(self, position: Ints, images: Sequence[int], one_file_each: bool, problems: Problems) -> None:
        """Report different paths that would become one image."""
        shared = np.bincount(position[position >= 0], minlength=1) > 1
        groups: dict[int, list[str]] = {}
        for at in np.flatnonzero((position >= 0) & shared[position.clip(0)]).tolist():
            groups.setdefault(int(position[at]), []).append(self.names[at])
        for at, names in groups.items():
            place = " and ".join(map(repr, names[:4]))
            if one_file_each:
                problems.error("One image has several result files. Keep one, or name the folder of one run.", place)
            elif self.schema.images == "name" and not are_spellings(names, self.catalog.paths[images[at]]):
                kind = "Different paths in the results fit one image. Remove the rows of the one that is not meant."
                problems.error(kind, place)

    def unknown_image(self, unknown: Ints, ids: Sequence[str]) -> str:
        """The error for the names that the data set lacks, with the likely cause of the first."""
        finder = self.catalog.finder
        name = next(filter(None, (self.names[at].strip() for at in unknown)), "")
        if folder := self._folder_of_picture(name):
            return (
                "Results name a picture that has no annotation. If such pictures have no objects, pass "
                f"--split {folder} to score every picture there. If they are not labelled yet, remove their results."
            )
        start, _, last = name.rpartition(" ")
        patch = re.fullmatch(_PATCH, without_suffix(name))
        if self.schema.images != "number" and name.isdecimal() and name.lstrip("0") in {one.lstrip("0") for one in ids}:
            cause = (
                "the ids lost or gained leading zeros, as when a spreadsheet takes them for numbers. "
                "Write them as the ground truth does"
            )
        elif is_number(last) and any(finder.candidates(start.rsplit(" ", cut)[0]) for cut in range(9)):
            cause = "the lines have one number too many, or more. Spell their fields with --detection-format"
        elif patch and finder.candidates(patch[1]):
            cause = (
                "the results are on patches, and the labels are of whole images. Merge the patches first, as the "
                "DOTA devkit's ResultMerge does, or score against the patches' labels"
            )
        elif finder.candidates(name.replace("\\", "/").rpartition("/")[2]):
            cause = "the results are of pictures in another folder. If they are the same, write the truth's paths"
        elif NUMBERS_BESIDE_PATHS in self.schema.notes and not self.any_known:
            cause = "the truth does not go by the table's paths. To use its image ids, pass --detection-format by-id"
        elif self.catalog.passed_over and not self.any_known:
            cause = f"the results are for other annotations. Give those as TRUTH: {some(self.catalog.passed_over)}"
        else:
            cause = (
                "the results are for another split or data set, or the ground truth leaves out pictures without "
                "objects (give --split the folder of pictures)"
            )
        example = f", whose ids look like {ids[0]!r}" if ids else ""
        return f"Results name an image outside the set of {len(ids):,}{example}. Likely cause: {cause}."

    def all_outside(self, split: str | None) -> str:
        """The error for results of which none is in the set, with the sets that would fit."""
        sets = sorted(self.catalog.sets.values(), key=lambda one: len(one.images))
        fitting = [one.name for one in sets if self.held_by(one)]
        remedy = f"They fit the set {fitting[0]!r}: pass --split {fitting[0]}." if fitting else "Choose another split."
        return f"All the detections are on images outside the set {split!r}, such as {some(self.names, 2)}. {remedy}"

    def _folder_of_picture(self, name: str) -> Path | None:
        """The folder of the set's pictures, if it has one of that name. Sets that are lists have no such folder."""
        if any(one.path for one in self.catalog.sets.values()):
            return None
        for folder in filter(Path.is_dir, self.catalog.picture_folders):
            pictures = list_files(folder).with_suffix(*PICTURE_SUFFIXES)
            for at in ImageFinder(stems(pictures)).candidates(name):
                first = pictures[at].partition("/")[0]
                return folder / first if is_set_name(first) and "/" in pictures[at] else folder
        return None

    def _drops_folders(self) -> bool:
        """Whether the tool is known to name images without their folders, or has done so for some image."""
        ids = self.catalog.ids
        return DROPS_FOLDERS in self.schema.notes or any("/" in ids[image] for image in self.image[self.image >= 0])

    @staticmethod
    def _by_id(finder: ImageFinder, name: str) -> Sequence[int]:
        name = name.strip()
        return finder.candidates_of_key(int(name) if is_integer(name) else name)

    def _by_name(self, finder: ImageFinder, name: str) -> Sequence[int]:
        may_be_number = self.schema.images == "number" or (self.schema.images == "id" and finder.coco_ids)
        return finder.numbered(int(name)) if may_be_number and is_integer(name) else finder.candidates(name)
