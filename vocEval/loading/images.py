"""Which image each name in the results stands for."""

from collections.abc import Sequence

import numpy as np

from vocEval.core.arrays import Ints
from vocEval.dataset.catalog import Catalog, ImageSet
from vocEval.dataset.images import are_spellings, is_integer, path_parts
from vocEval.parsing.problems import Problems
from vocEval.raw.boxes import DROPS_FOLDERS, Schema

# What a name gets in place of an image's position.
UNKNOWN, OUTSIDE, UNCLEAR = -1, -2, -3

UNCLEAR_IMAGE = (
    "A name in the results fits several images of the set. Have the detector write each picture's path, or score "
    "one folder at a time with --split."
)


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
        self.by_id = self._are_ids(by_name)
        # Most names are written just as the catalog has them, and need no search.
        if self.by_id:
            plain = {key: images[0] for key, images in catalog.finder.by_coco_id.items() if len(images) == 1}
        else:
            plain = {} if schema.images == "number" else catalog.finder.plain
        self.image = np.array([plain.get(name, UNKNOWN) for name in self.names], np.int32)
        self.several: dict[int, Sequence[int]] = {}  # the images of each name that fits more than one
        find = self._by_id if self.by_id else self._by_name
        for at in np.flatnonzero(self.image < 0).tolist():
            fitting = find(self.names[at])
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

    def _drops_folders(self) -> bool:
        """Whether the tool is known to name images without their folders, or has done so for some image."""
        ids = self.catalog.ids
        return DROPS_FOLDERS in self.schema.notes or any("/" in ids[image] for image in self.image[self.image >= 0])

    def _are_ids(self, by_name: bool | None) -> bool:
        """Whether the names are a COCO data set's image ids."""
        catalog = self.catalog
        if not catalog.coco_ids or (self.schema.images == "name" and not catalog.ids_are_names):
            return False
        if by_name is not None:
            return not by_name
        ids = catalog.finder.by_coco_id
        return all(name in ids or self._by_id(name) for name in self.names) or not all(map(self._by_name, self.names))

    def _by_id(self, name: str) -> Sequence[int]:
        name = name.strip()
        return self.catalog.finder.candidates_of_key(int(name) if is_integer(name) else name)

    def _by_name(self, name: str) -> Sequence[int]:
        finder = self.catalog.finder
        may_be_number = self.schema.images == "number" or (self.schema.images == "id" and finder.coco_ids)
        return finder.numbered(int(name)) if may_be_number and is_integer(name) else finder.candidates(name)
