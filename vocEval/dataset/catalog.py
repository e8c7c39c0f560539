"""Every image of a data set with its files, and the sets that they form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vocEval.core.checks import repeated
from vocEval.dataset.folders import without_suffix
from vocEval.dataset.image_sets import read_image_set
from vocEval.dataset.images import ImageFinder, path_parts, short_ids
from vocEval.errors import Notice
from vocEval.files import from_system
from vocEval.parsing.problems import UNREADABLE, Problems, Reason

if TYPE_CHECKING:
    from vocEval.dataset.yolo_sets import YoloSet

LISTED_TWICE = Notice("listed_twice", "The image set lists an id twice or more; each is counted once.")
NO_ANNOTATION = Notice("no_annotation", "A picture has no annotation, and counts as an image without objects.")
NOT_LISTED = Reason("files", "not_listed", "label file", "outside the lists of the data.yaml")
WITHOUT_PICTURE = Reason("files", "no_picture", "label file", "without a picture")


class ImageSet(NamedTuple):
    """Some images of a catalog."""

    name: str | None  # None: all the images
    images: Sequence[int]
    problems: Problems  # what is wrong with it, which matters only if it is scored
    lines: Sequence[int] = ()  # the image of each line of its list, if one is listed again
    path: str = ""  # of that list

    def has_length(self, length: int) -> bool:
        """Whether it has so many images, or its list so many lines."""
        return length > 0 and length in (len(self.images), len(self.lines))


@dataclass(eq=False, repr=False)
class Catalog:
    """The images of a data set. Each list has an entry for each image."""

    ids: list[str]
    paths: list[str]  # within the data set, with the picture's extension where that is known
    annotations: list[str | None]  # the image's own annotation file
    coco_ids: list[str] | None = None
    ids_are_names: bool = False  # The `coco_ids` are a table's, and any format may call an image by its id.
    pictures: dict[int, str] = field(default_factory=dict)  # the files that are known already
    picture_folders: Sequence[Path] = ()  # where to look for the others
    sets: dict[str, ImageSet] = field(default_factory=dict)
    passed_over: Sequence[Path] = ()  # folders of other annotations under the path that was given

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def finder(self) -> ImageFinder:
        """Finds the images by name."""
        return ImageFinder(self.ids, self.coco_ids, self.paths)

    def add(self, paths: Sequence[str], ids: Sequence[str]) -> range:
        """Append images that have no annotation, and return their indices."""
        start = len(self)
        if paths:
            self.paths = self.paths + list(paths)
            self.annotations = self.annotations + [None] * len(paths)
            self.coco_ids = None if self.coco_ids is None else self.coco_ids + list(ids)
            self.rename(self.ids + list(ids))
        return range(start, len(self))

    def rename(self, ids: list[str]) -> None:
        """Give the images other ids."""
        self.ids = ids
        self.__dict__.pop("finder", None)

    def ids_of(self, images: Sequence[int]) -> list[str]:
        """Distinct ids for some images: their own, or as much of their paths as it takes."""
        ids = [self.ids[image] for image in images]
        if len(set(ids)) == len(ids):
            return ids
        paths = [self.paths[image].replace("\\", "/") for image in images]
        ids = short_ids(paths)
        twice = set(repeated(ids))
        return [
            name + path[len(without_suffix(path)) :] if name in twice else name
            for name, path in zip(ids, paths, strict=True)
        ]

    def read_set(self, name: str, path: Path, encoding: str | None, *, complete: bool) -> ImageSet:
        """The set that a list file or a folder of pictures gives.

        Args:
            complete: Whether the ground truth has an entry even for an image without objects. If so, a listed
                image that it lacks is a mistake.
        """
        problems = Problems()
        names: list[str] = []
        with problems.catching():
            names = read_image_set(path, encoding, lambda one: bool(self.finder.candidates(one)))
        lines = self._by_coco_id(names, path, problems) or self._by_name(names, path, problems, complete)
        return self._set_of_lines(name, lines, problems, str(path))

    def _by_name(self, names: Sequence[str], path: Path, problems: Problems, complete: bool) -> list[int]:
        """The images of a list of names. Those that the catalog lacks are added to it."""
        plain = self.finder.plain
        images = [plain[name] if name in plain else self.finder.find(name) for name in names]
        if -1 not in images:
            return images
        absent = list(dict.fromkeys(name for name, image in zip(names, images, strict=True) if image < 0))
        if unclear := [repr(name) for name in absent if self.finder.candidates(name)]:
            problems.error(f"A name in {path} fits several images. Write it with its folder.", *unclear)
        elif len(absent) == len(set(names)) or (complete and not path.is_dir()):
            problems.error(UNREADABLE, *(f"{self._expected(name)}, which {path} lists" for name in absent))
        elif complete:  # labelImg writes nothing for a picture without objects.
            problems.warning(NO_ANNOTATION, *map(repr, absent))
        added = dict(zip(absent, self.add(absent, [path_parts(name)[-1] for name in absent]), strict=True))
        return [added.get(name, image) for name, image in zip(names, images, strict=True)]

    def _by_coco_id(self, keys: Sequence[str], path: Path, problems: Problems) -> list[int]:
        """The images of a list of COCO's image ids; none if it is a list of names."""
        if not self.coco_ids:
            return []
        by_id = self.finder.by_coco_id
        known = [key for key in keys if key in by_id]
        if not known:
            return []
        images = [by_id[key][0] for key in known]
        by_name = [self.finder.find(key) for key in keys]
        named = sum(image >= 0 for image in by_name)
        if named > len(known) or images == by_name:
            return []
        if named == len(keys):
            problems.error(
                f"The lines of {path} are image ids, but also the names of other pictures. List the pictures' file "
                "names, with their extension."
            )
        elif unclear := [repr(key) for key in keys if len(by_id.get(key, ())) != 1]:
            problems.error(f"An image id in {path} is that of no image, or of several. Remove it.", *unclear)
        return images

    def _expected(self, name: str) -> str:
        """The annotation that an image of that name would have."""
        other = next(filter(None, self.annotations), None)
        if other is None:
            return f"the annotation of {name!r}"
        return str(Path(other).parent / f"{path_parts(name)[-1]}{Path(other).suffix}")

    def _set_of_lines(self, name: str, lines: list[int], problems: Problems, path: str = "") -> ImageSet:
        images = list(dict.fromkeys(lines))
        if len(images) == len(lines):
            return ImageSet(name, images, problems, (), path)
        problems.warning(LISTED_TWICE, *(repr(self.ids[int(image)]) for image in repeated(map(str, lines))))
        return ImageSet(name, images, problems, lines, path)

    @classmethod
    def of_yaml_sets(cls, sets: Mapping[str, "YoloSet"], problems: Problems) -> "Catalog":
        """The catalog of a `data.yaml`. Sets that name the same pictures share them."""
        catalog = cls([], [], [])
        index: dict[str, int] = {}
        for name, one in sets.items():
            ids = short_ids([from_system(image.path) for image in one.images])
            for image, image_id in zip(one.images, ids, strict=True):
                if image.path not in index:
                    index[image.path] = len(catalog)
                    if image.has_picture:
                        catalog.pictures[len(catalog)] = image.path
                    catalog.ids.append(image_id)
                    catalog.paths.append(from_system(image.path))
                    catalog.annotations.append(image.labels)
            catalog.sets[name] = catalog._set_of_lines(name, [index[image.path] for image in one.images], one.problems)
        unused = {file for one in sets.values() for file in one.unused} - set(catalog.annotations)
        problems.leave_out(WITHOUT_PICTURE, len(unused), sorted(unused))
        unlisted = {file for one in sets.values() for file in one.label_files}.difference(unused, catalog.annotations)
        problems.leave_out(NOT_LISTED, len(unlisted), sorted(unlisted))
        return catalog
