"""Find an image's picture file, and its size."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from vocEval.core.arrays import Flags, Floats
from vocEval.core.tables import GroundTruth
from vocEval.dataset.catalog import Catalog
from vocEval.dataset.folders import PICTURE_SUFFIXES, list_files, without_suffix
from vocEval.dataset.images import ImageFinder
from vocEval.files import PathLike, from_system, to_system
from vocEval.progress import track

# IoU does not change when an axis is stretched. So where both sides are relative and no picture
# tells the size, any size gives the right score.
NOMINAL_SIDE = 1024.0

_ORIENTATION = 0x0112  # the EXIF tag; from 5 up, the picture is shown turned by a quarter


def catalog_of(truth: GroundTruth) -> tuple[Catalog, Sequence[int]]:
    """The catalog that a ground truth was loaded from, or one of its own images; and their indices there."""
    if truth.meta.catalog is not None:
        return truth.meta.catalog, truth.meta.catalog_index
    ids = list(truth.image_ids)
    coco_ids = truth.meta.coco_ids
    return Catalog(ids, ids, [None] * len(ids), list(coco_ids) if coco_ids else None), range(len(ids))


def image_finder(truth: GroundTruth) -> ImageFinder:
    """Finds a ground truth's images, also by their paths."""
    catalog, images = catalog_of(truth)
    return ImageFinder(truth.image_ids, truth.meta.coco_ids, [catalog.paths[image] for image in images])


def find_pictures(truth: GroundTruth, folder: PathLike | None = None) -> list[str | None]:
    """The path of each image's picture, or None. `folder` is searched in place of the data set's own."""
    return pictures_of(*catalog_of(truth), folder)


def pictures_of(catalog: Catalog, images: Sequence[int], folder: PathLike | None = None) -> list[str | None]:
    """The pictures of some images of a catalog."""
    paths = [None if folder else catalog.pictures.get(image) for image in images]
    bases = [Path(folder)] if folder else catalog.picture_folders
    for base in bases:
        if all(paths):
            break
        # The folder around an annotation file may be anything, even a home folder, so it is not searched deeply.
        listing = list_files(base) if base.is_dir() else list_files(base.parent, deep=False)
        names = listing.with_suffix(*PICTURE_SUFFIXES)
        written = [from_system(name) for name in names]
        finder = ImageFinder([without_suffix(name) for name in written], paths=written)
        for at, image in enumerate(images):
            if paths[at] is not None:
                continue
            path = catalog.paths[image]
            if _is_inside(listing.folder, path):
                paths[at] = os.path.join(listing.folder, to_system(path))
                continue
            picture = finder.find(path)
            # A picture named `b` belongs to the image `b`, if there is one, and not to `night/b`.
            if picture >= 0 and catalog.finder.find(written[picture]) in (-1, image):
                paths[at] = os.path.join(listing.folder, names[picture])
    return paths


def picture_sizes(paths: Sequence[str | None]) -> Floats:
    """Width and height as shown, which is what labelling tools and Ultralytics use; 0 where unreadable."""
    if not any(paths):
        return np.zeros((len(paths), 2))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow warns about pixels and metadata that are never decoded here.
        sizes = [_picture_size(path) if path else (0, 0) for path in track(paths, "Measuring pictures", len(paths))]
    return np.array(sizes, float)


def sizes_differ(stated: Floats, measured: Floats) -> Flags:
    """Which images have another size in their annotation than their picture has. A size of 0 is unknown."""
    both_known = (stated.min(axis=1) > 0) & (measured.min(axis=1) > 0)
    return np.asarray(both_known & (stated != measured).any(axis=1))


def _is_inside(folder: Path, path: str) -> bool:
    """Whether a picture's path leads to a file in the folder. It cannot lead out of it."""
    if not path.lower().endswith(PICTURE_SUFFIXES) or PureWindowsPath(path).anchor or ".." in path:
        return False
    return os.path.isfile(os.path.join(folder, to_system(path)))


def _picture_size(path: str) -> tuple[int, int]:
    from PIL import Image

    try:
        with Image.open(path) as picture:
            width, height = picture.size
            turned = "exif" in picture.info and picture.getexif().get(_ORIENTATION) in (5, 6, 7, 8)
    except Exception:  # Pillow has no closed list of what a damaged file raises.
        return 0, 0
    return (height, width) if turned else (width, height)
