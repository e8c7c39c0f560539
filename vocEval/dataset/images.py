"""Tell which image a name in a file stands for.

An image is its path within the data set. A name fits an image if it is the end of that path, or if it ends in
the image's whole id: `1` and `/data/val/1.jpg` fit the image `val/1`, but `train/1` does not. Extensions, letter
case and folders such as `images` decide only between images that fit equally well.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from vocEval.dataset.folders import without_suffix

# These folders say what kind of file is inside, and nothing about which image it belongs to.
_KIND_FOLDERS = {"images", "image", "imgs", "img", "jpegimages", "labels", "labeltxt", "annotations", ".", ""}
_DEEPEST = 32  # Only the last so many parts of a path are compared.


class ImageFinder:
    """Finds images by name, or by the id that a COCO data set gives them.

    Args:
        ids: Each image's id.
        coco_ids: Each image's id in a COCO data set.
        paths: Each image's path, if it says more than the id.
    """

    def __init__(
        self, ids: Sequence[str], coco_ids: Sequence[str] | None = None, paths: Sequence[str] | None = None
    ) -> None:
        self.ids, self.coco_ids, self.paths = ids, coco_ids, paths or ids
        self._endings_by_stem: dict[str, dict[tuple[str, ...], list[int]]] = {}

    def find(self, name: str) -> int:
        """The index of the one image that the name fits, or -1."""
        return self.only(self.candidates(name), name)

    def find_key(self, key: int | str) -> int:
        """The index of the one image that a JSON file or a training loop means by `key`, or -1."""
        return self.only(self.candidates_of_key(key), str(key))

    def only(self, candidates: Sequence[int], name: str) -> int:
        """The one candidate, or the one whose whole id is the name; otherwise -1."""
        if len(candidates) > 1:
            if not is_integer(name):
                candidates = [image for image in candidates if path_parts(self.ids[image]) == path_parts(name)]
            # A number fits both `7` and `007`, and between those it decides nothing.
            elif len({self.ids[image].rpartition("/")[2] for image in candidates}) == 1:
                candidates = [image for image in candidates if self.ids[image] == name]
        return candidates[0] if len(candidates) == 1 else -1

    def candidates(self, name: str) -> Sequence[int]:
        """The images that the name fits best."""
        if name in self.plain:
            return [self.plain[name]]
        name = name.strip().strip('"')
        images = self._fitting(_folded_parts(name))
        if len(images) > 1:
            if suffix := _suffix(name):
                images = _prefer(images, lambda image: _suffix(self.paths[image]) in (suffix, ""))
            written = path_parts(name)
            images = _prefer(images, lambda image: _one_ends_other(path_parts(self.paths[image]), written))
        return images

    def candidates_of_key(self, key: int | str) -> Sequence[int]:
        """The images with that COCO id. Without such ids, a number fits each image whose name is that number."""
        if str(key) in self.by_coco_id or self._coco_ids_clash:
            return self.by_coco_id.get(str(key), [])
        if isinstance(key, str):
            return self.candidates(key)
        if self.coco_ids and is_integer(self.coco_ids[0]):
            return []
        return self.numbered(key)

    def numbered(self, number: int) -> Sequence[int]:
        """The images whose file name is this number, with any leading zeros."""
        return self._by_number.get(number, [])

    @cached_property
    def plain(self) -> dict[str, int]:
        """The ids that fit only their own image. Nearly every name is one of these."""
        index = dict(zip(self.ids, range(len(self.ids)), strict=True))
        if len(index) == len(self.ids) and "/" not in "".join(self.ids):
            return index
        return {name: image for name, image in index.items() if len(self._by_stem[_folded_stem(name)]) == 1}

    @cached_property
    def _by_stem(self) -> dict[str, list[int]]:
        return _grouped(self._stem_of_each)

    @cached_property
    def _stems(self) -> set[str]:
        """The keys of `_by_stem`. They rule a name out at a fraction of its cost."""
        return set(self._stem_of_each)

    @cached_property
    def _stem_of_each(self) -> list[str]:
        """Each image's folded file name. Ids without folders or extensions are folded all at once."""
        folded = _fold("\0".join(self.ids))
        if any(mark in folded for mark in "./\\") or folded.count("\0") != len(self.ids) - 1:
            return [_folded_stem(name) for name in self.ids]
        return folded.split("\0")

    @cached_property
    def _by_number(self) -> dict[int, list[int]]:
        index: dict[int, list[int]] = defaultdict(list)
        for name, images in self._by_stem.items():
            if name.isascii() and name.isdecimal() and len(name) <= 30:
                index[int(name)] += images
        return index

    @cached_property
    def by_coco_id(self) -> dict[str, list[int]]:
        """The images that have each COCO id."""
        return _grouped(self.coco_ids or ())

    @cached_property
    def _coco_ids_clash(self) -> bool:
        """Whether one image's COCO id is another's name. Then an id must never be taken for a name."""
        return any(key in self.plain and self.plain[key] not in images for key, images in self.by_coco_id.items())

    def _fitting(self, parts: tuple[str, ...]) -> list[int]:
        """The images whose path ends in these parts, or else those whose whole id is in the longest ending of them."""
        endings = self._endings(parts[-1])
        if parts in endings:
            return endings[parts]
        for start in range(1, len(parts)):
            ending = parts[start:]
            images = [image for image in endings.get(ending, []) if len(path_parts(self.ids[image])) <= len(ending)]
            if images:
                return images
        return []

    def _endings(self, stem: str) -> dict[tuple[str, ...], list[int]]:
        """Among the images of one file name, those whose path ends in each run of folders."""
        if stem in self._stems and stem not in self._endings_by_stem:
            endings = defaultdict(list)
            for image in self._by_stem[stem]:
                parts = _folded_parts(self.paths[image])
                for start in range(len(parts)):
                    endings[parts[start:]].append(image)
            self._endings_by_stem[stem] = endings
        return self._endings_by_stem.get(stem, {})


def path_parts(name: str) -> tuple[str, ...]:
    """The folders that tell images apart, and the file's name without its extension.

    >>> path_parts("D:\\\\set\\\\images\\\\val\\\\1.jpg")
    ('D:', 'set', 'val', '1')
    """
    *folders, file = name.replace("\\", "/").split("/")[-_DEEPEST:]
    return (*(folder for folder in folders if folder.lower() not in _KIND_FOLDERS), without_suffix(file))


def _one_ends_other(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether the shorter of two paths is the end of the longer."""
    shared = min(len(first), len(second))
    return first[-shared:] == second[-shared:]


def are_spellings(names: Sequence[str], path: str) -> bool:
    """Whether some names that fit an image can all mean its one picture, whose path is `path`."""
    if len({_suffix(name.strip()) for name in names} - {"", ".xml"}) > 1:
        return False
    written = {_folded_parts(name.strip().strip('"')) for name in names}
    own = _folded_parts(path)
    return len(written) == 1 or all(own[-len(parts) :] == parts for parts in written)


def short_ids(paths: Sequence[str], keep_own_folder: bool = False) -> list[str]:
    """Ids from paths: without extensions, and without the folders that all share.

    With `keep_own_folder`, a picture keeps at least the folder that it lies in, since that may be its set.

    >>> short_ids(["/data/images/val/a.jpg", "/data/images/val/night/b.jpg"])
    ['a', 'night/b']
    """
    paths = [path.replace("\\", "/") for path in paths]
    # What the first and the last path in sorted order share, all share.
    first, last = (path.split("/")[:-1] for path in (min(paths, default=""), max(paths, default="")))
    shared = []
    for folder, other in zip(first, last, strict=False):
        if folder != other:
            break
        shared.append(folder)
    if keep_own_folder and shared and shared[-1].lower() not in _KIND_FOLDERS:
        shared = shared[: min(path.count("/") for path in paths) - 1]
    start = sum(len(folder) + 1 for folder in shared)
    return [without_suffix(path[start:]) for path in paths]


def is_integer(text: str) -> bool:
    """Whether `text` is a whole number as a program prints it, with no leading zero."""
    return text.isascii() and text.isdecimal() and len(text) <= 30 and (text == "0" or not text.startswith("0"))


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _folded_parts(name: str) -> tuple[str, ...]:
    return path_parts(_fold(name))


def _folded_stem(name: str) -> str:
    return without_suffix(_fold(name.replace("\\", "/").rpartition("/")[2]))


def _suffix(name: str) -> str:
    return name[len(without_suffix(name)) :].lower()


def _prefer(images: list[int], test: Callable[[int], bool]) -> list[int]:
    return list(filter(test, images)) or images


def _grouped(keys: Sequence[str]) -> dict[str, list[int]]:
    index: dict[str, list[int]] = {}
    for image, key in enumerate(keys):
        index.setdefault(key, []).append(image)
    return index
