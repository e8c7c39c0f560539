"""The public loading functions."""

from collections.abc import Iterable, Mapping

from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import InputError, warn
from vocEval.files import PathLike
from vocEval.loading.inputs import load_inputs, load_results_against, load_truth_alone, make_inputs
from vocEval.loading.result_files import list_results
from vocEval.raw.options import make_options


def load(
    truth: PathLike,
    detections: PathLike,
    split: PathLike | None = None,
    *,
    classes: PathLike | Iterable[str] | None = None,
    rename: Mapping[str, str] | None = None,
    only: Iterable[str] | None = None,
    truth_format: str | None = None,
    detection_format: str | None = None,
    first_class_id: int | None = None,
    boxes: str | None = None,
    encoding: str | None = None,
    xml_encoding: str | None = None,
    images: PathLike | None = None,
    cache_dir: PathLike | None = None,
) -> tuple[GroundTruth, Detections]:
    """Read a data set and a detector's results, as `voceval eval` does.

    Args:
        truth: A `VOC2007`-style folder, a devkit, a `data.yaml`, a folder of annotations, or one file.
        detections: A folder of result files, one file, or a template such as `results/no_flip_{}.txt`.
        split: An image set's name, a list file or a folder of pictures. By default, the set that the result files
            name, or else the smallest that holds all their images.
        classes: The detector's class names in id order, a file of them, or `"voc"`, `"coco"` or `"coco91"`. They
            also name the truth's ids if it has no names. Classes that are not listed are left out.
        rename: New names for some classes, on both sides. Classes that get one name are merged.
        only: The classes to score.
        truth_format: A format, a layout or the fields of a line, where the default reading is not the right one.
        detection_format: The same for the detections.
        first_class_id: 0 or 1, for the detections' numeric class ids.
        boxes: `"rotated"` or `"upright"`, if only one side has rotated boxes.
        encoding: Of text files; UTF-8 by default.
        xml_encoding: Of XML that does not declare its own.
        images: The folder of pictures, if they are not where the data set usually has them.
        cache_dir: Where parsed XML is kept; by default `VOCEVAL_CACHE_DIR` or the user's cache folder.

    Returns:
        The ground truth and the detections. The `meta` of each says what was read and what was left out.

    Raises:
        InputError: With every problem that was found.

    Examples:
        >>> truth, detections = load("fixtures/VOCdevkit", "fixtures/results/steady", only=["car"])
        >>> truth.class_names, truth.meta.split
        (('car',), 'test')
    """
    inputs = make_inputs(
        truth,
        [detections],
        split,
        classes=classes,
        rename=rename,
        only=only,
        truth_format=truth_format,
        detection_format=detection_format,
        first_class_id=first_class_id,
        boxes=boxes,
        encoding=encoding,
        xml_encoding=xml_encoding,
        images=images,
        cache_dir=cache_dir,
    )
    objects, (results,) = load_inputs(inputs)
    warn(objects.meta.warnings + results.meta.warnings)
    return objects, results


def load_ground_truth(
    path: PathLike,
    split: PathLike | None = None,
    *,
    classes: PathLike | Iterable[str] | None = None,
    rename: Mapping[str, str] | None = None,
    only: Iterable[str] | None = None,
    format: str | None = None,
    first_class_id: int | None = None,
    boxes: str | None = None,
    encoding: str | None = None,
    xml_encoding: str | None = None,
    images: PathLike | None = None,
    cache_dir: PathLike | None = None,
) -> GroundTruth:
    """Read the objects of a data set, to score several result sets or a training loop against them.

    Args:
        path: A `VOC2007`-style folder, a devkit, a `data.yaml`, a folder of annotations, or one file.
        split: An image set's name, a list file or a folder of pictures. By default `test`, else `val`, else the
            only set; or all of a bare folder.
        classes: As for `load`. The table then has the listed classes, in that order.
        rename: As for `load`. It also applies to the detections that are loaded against this truth.
        only: The classes to score.
        format: A format, a layout or the fields of a line, where the default reading is not the right one.
        first_class_id: 0 or 1, for numeric class ids.
        boxes: `"rotated"` or `"upright"`, to get such boxes whatever the files have.
        encoding: Of text files; UTF-8 by default.
        xml_encoding: Of XML that does not declare its own.
        images: The folder of pictures, if they are not where the data set usually has them.
        cache_dir: Where parsed XML is kept; by default `VOCEVAL_CACHE_DIR` or the user's cache folder.

    Returns:
        The table of objects.

    Raises:
        InputError: With every problem that was found.

    Examples:
        >>> load_ground_truth("fixtures/VOCdevkit").meta.split
        'test'
    """
    options = make_options(
        format=format,
        classes=classes,
        rename=rename,
        only=only,
        first_class_id=first_class_id,
        boxes=boxes,
        encoding=encoding,
        xml_encoding=xml_encoding,
        images=images,
        cache_dir=cache_dir,
    )
    truth = load_truth_alone(path, split, options)
    warn(truth.meta.warnings)
    return truth


def load_detections(
    path: PathLike,
    truth: GroundTruth,
    *,
    classes: PathLike | Iterable[str] | None = None,
    format: str | None = None,
    first_class_id: int | None = None,
    encoding: str | None = None,
    images: PathLike | None = None,
) -> Detections:
    """Read a detector's results against a ground truth.

    Args:
        path: A folder of result files, one file, or a template such as `results/no_flip_{}.txt`.
        truth: The ground truth that names the images and classes.
        classes: The detector's class names in id order, if they are not those given with the truth.
        format: A format, a layout or the fields of a line, where the default reading is not the right one.
        first_class_id: 0 or 1, for numeric class ids.
        encoding: Of text files; UTF-8 by default.
        images: The folder of pictures, for relative boxes where the annotations give no size.

    Returns:
        The table of detections. Those on the data set's other images are left out, and counted in its `meta`.

    Raises:
        InputError: With every problem that was found.

    Examples:
        >>> truth = load_ground_truth("fixtures/VOCdevkit")
        >>> load_detections("fixtures/results/steady", truth).class_names == truth.class_names
        True
    """
    if not isinstance(truth, GroundTruth):
        raise InputError(
            f"truth must be a GroundTruth table, from load_ground_truth; got {truth!r}. `load` takes two paths."
        )
    options = make_options(
        format=format, classes=classes, first_class_id=first_class_id, encoding=encoding, images=images
    )
    detections = load_results_against(list_results(path), truth, options)
    warn(detections.meta.warnings)
    return detections
