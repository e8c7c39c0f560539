"""Find an image's picture file, and its size."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from vocEval.core.arrays import Floats, Ints
from vocEval.core.tables import GroundTruth
from vocEval.files import PathLike
from vocEval.formats.folders import PICTURE_SUFFIXES, Source
from vocEval.progress import track

# IoU does not change when an axis is stretched. So where both sides are relative and no picture
# tells the size, any size gives the right score.
NOMINAL_SIDE = 1024.0

_ORIENTATION = 0x0112  # the EXIF tag; from 5 up, the picture is shown turned by a quarter


def find_pictures(truth: GroundTruth, folder: PathLike | None = None) -> list[str | None]:
    """The path of each image's picture, or None. `folder` is searched in place of the data set's own."""
    pictures = Pictures([str(folder)] if folder else truth.meta.picture_folders)
    return [pictures.find(image_id) for image_id in truth.image_ids]


class Pictures:
    """The picture files in some folders. An earlier folder wins."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._folders = [Path(folder) for folder in folders]
        self._listed: dict[Path, dict[str, str]] = {}

    def find(self, image_id: str) -> str | None:
        """The path of an image's picture. An id may name a subfolder, but cannot lead out of the folder."""
        inner, _, name = image_id.rpartition("/")
        inside = [inner, ""] if inner and ".." not in inner and not Path(inner).anchor else [""]
        for folder in (base / part if part else base for base in self._folders for part in inside):
            if folder not in self._listed:
                self._listed[folder] = Source(folder).files(*PICTURE_SUFFIXES) if folder.is_dir() else {}
            found = self._listed[folder].get(name)
            if found is None and name.lower().endswith(PICTURE_SUFFIXES) and (folder / name).is_file():
                found = str(folder / name)
            if found is not None:
                return found
        return None

    def fill_sizes(self, size: Floats, image_ids: Sequence[str], wanted: Ints) -> Floats:
        """A copy of `size`, shape (images, 2), with what the pictures tell of the unknown `wanted` ones."""
        size = size.copy()
        needed = np.zeros(len(size), bool)
        needed[wanted] = True
        unknown = np.flatnonzero(needed & (size <= 0).any(axis=1)).tolist() if self._folders else []
        for image in track(unknown, "Measuring pictures", len(unknown)):
            path = self.find(image_ids[image])
            size[image] = _picture_size(path) if path else (0, 0)
        return size


def _picture_size(path: str) -> tuple[int, int]:
    """Width and height as shown, which is what labelling tools and Ultralytics use. (0, 0) if unreadable."""
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about pixels and metadata that are never decoded here
            with Image.open(path) as picture:
                width, height = picture.size
                turned = "exif" in picture.info and picture.getexif().get(_ORIENTATION) in (5, 6, 7, 8)
    except Exception:  # Pillow has no closed list of what a damaged file raises
        return 0, 0
    return (height, width) if turned else (width, height)


def scale_up(box: Floats, size: Floats) -> Floats:
    """Relative boxes in pixels, given each row's image size."""
    known = (size > 0).all(axis=1, keepdims=True)
    with np.errstate(over="ignore"):
        pixels: Floats = box * np.tile(np.where(known, size, NOMINAL_SIDE), 2)
    return pixels
