"""Load ground truth in any format, and settle its classes."""

from collections.abc import Iterable

import numpy as np

from vocEval.core.arrays import Ints
from vocEval.core.geometry.upright import fractional, from_continuous, inverted
from vocEval.core.metadata import Metadata
from vocEval.core.tables import GroundTruth
from vocEval.dataset.class_lists import BACKGROUND
from vocEval.errors import InputError, some, warn
from vocEval.files import PathLike
from vocEval.formats.datasets import locate
from vocEval.formats.options import Options, make_options
from vocEval.formats.problems import NOT_FINITE, Problems
from vocEval.formats.reader import Annotations, Mapper, TruthJob
from vocEval.formats.registry import choose_format
from vocEval.loading.classes import ClassFinder, implied_ids, name_classes

IN_FRACTIONS = "An object's corners lie in 0..1, but are read as pixels. Multiply them by the image's size."
BACKWARDS = "A box has its corners the wrong way round (xmin above xmax, or ymin above ymax); they are swapped."


def load_ground_truth(
    path: PathLike,
    split: PathLike | None = None,
    *,
    classes: PathLike | Iterable[str] | None = None,
    format: str | None = None,
    first_class_id: int | None = None,
    encoding: str | None = None,
    xml_encoding: str | None = None,
    images: PathLike | None = None,
    cache_dir: PathLike | None = None,
) -> GroundTruth:
    """Read the objects of a data set.

    Args:
        path: A `VOC2007`-style folder, a devkit, a YOLO data set, a folder of annotations, or one file.
        split: An image set's name, a list file or a folder of pictures. By default `test`, or all of
            a bare folder.
        classes: The names in id order, or a file of them. Objects of other classes are left out.
        format: A format or a layout, where the default reading is not the right one.
        first_class_id: 0 or 1, for numeric class ids.
        encoding: Of text files; UTF-8 by default.
        xml_encoding: Of XML that does not declare its own.
        images: The folder of pictures, if they are not where the data set usually has them.
        cache_dir: Where parsed XML is kept; by default `VOCEVAL_CACHE_DIR` or the user's cache folder.

    Raises:
        InputError: With every problem that was found.
    """
    options = make_options(
        format=format,
        classes=classes,
        first_class_id=first_class_id,
        encoding=encoding,
        xml_encoding=xml_encoding,
        images=images,
        cache_dir=cache_dir,
    )
    truth = require_truth(path, split, options)
    warn(truth.meta.warnings)
    return truth


def require_truth(
    path: PathLike, split: PathLike | None, options: Options, suggested: Iterable[str] = (), mapper: Mapper = map
) -> GroundTruth:
    """`read_truth`, raising on any error."""
    problems = Problems()
    truth = read_truth(path, split, options, problems, suggested, mapper)
    problems.raise_errors()
    assert truth is not None
    return truth


def read_truth(
    path: PathLike,
    split: PathLike | None,
    options: Options,
    problems: Problems,
    suggested: Iterable[str] = (),
    mapper: Mapper = map,
) -> GroundTruth | None:
    """As much of the ground truth as can be read. `suggested` are the splits that the results name."""
    with problems.catching():
        job = TruthJob(locate(path, split, list(suggested), options.encoding), options, mapper)
        dataset = job.dataset
        chosen = choose_format(
            dataset.source, options.format, False, lambda f: bool(f.holds_truth and f.holds_truth(dataset.source))
        )
        assert chosen.read_truth is not None
        found = chosen.read_truth(job, problems)
        if not found.image_ids:
            raise InputError(f"{dataset.source.path} has no annotated images; check the path and the format")
        which = f"split {dataset.split}" if dataset.split else "all images"
        meta = Metadata(
            path=str(dataset.source.path),
            reading=f"{dataset.source.path} ({found.reading}; {which})",
            year=dataset.year,
            split=dataset.split,
            picture_folders=job.picture_folders,
            image_sets=str(dataset.sets or ""),
            encoding=options.encoding,
            image_set=str(dataset.image_set or ""),
        )
        return build_truth(found, meta, options, problems)
    return None


def build_truth(found: Annotations, meta: Metadata, options: Options, problems: Problems) -> GroundTruth:
    """The table of what a reader found."""
    class_ids = options.classes or found.class_ids
    written = name_classes(
        found.label.values, found.numerals, meta.path, class_ids=class_ids, first_id=options.first_class_id
    )
    names = [
        name
        for name in (dict.fromkeys(class_ids.values()) if class_ids else sorted(set(written)))
        if name != BACKGROUND
    ]
    label = _labels(written, found.label.code, names, problems)

    box = found.box
    finite = np.asarray(np.isfinite(box).all(axis=1))
    problems.rows(NOT_FINITE, ~finite, found.place)
    if not found.unscaled:
        problems.rows(IN_FRACTIONS, fractional(box), found.place)
    backwards = inverted(box)
    if backwards.any():
        problems.rows(BACKWARDS, backwards, found.place, fatal=False)
        box = np.hstack([np.minimum(box[:, :2], box[:, 2:]), np.maximum(box[:, :2], box[:, 2:])])
    if found.continuous:
        box = from_continuous(box, "xyxy")

    kept = (label >= 0) & finite & (found.image >= 0)
    rows = slice(None) if kept.all() else kept
    return GroundTruth(
        found.image_ids,
        names,
        found.image[rows],
        label[rows],
        box[rows],
        found.difficult[rows],
        truncated=None if found.truncated is None else found.truncated[rows],
        image_size=found.image_size,
        meta=meta._replace(
            warnings=problems.warnings,
            class_ids=class_ids or implied_ids(names),
            category_ids=found.category_ids,
            coco_ids=found.coco_ids,
            unscaled=found.unscaled,
            listing=found.listing,
        ),
    )


def _labels(written: list[str], code: Ints, names: list[str], problems: Problems) -> Ints:
    finder = ClassFinder(names)
    labels = np.array([finder.find(name) for name in written], np.int32)
    counts = np.bincount(code, minlength=len(written))
    unlisted = [
        f"{name!r} ({count:,})"
        for name, label, count in zip(written, labels, counts, strict=True)
        if label < 0 and count and name != BACKGROUND
    ]
    if unlisted and (labels < 0).all():
        problems.error(
            f"The class list ({some(names, 4)}) has none of the objects' classes. Check --classes.", *unlisted
        )
    elif unlisted:
        problems.warning("Objects of a class that the class list lacks are not scored.", *unlisted)
    return labels.take(code)
