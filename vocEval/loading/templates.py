"""Load one class's results from the path templates that a pasted `voc_eval` takes."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from vocEval.core.checks import repeated
from vocEval.core.tables import Detections, GroundTruth
from vocEval.dataset.catalog import LISTED_TWICE, Catalog, ImageSet
from vocEval.dataset.folders import Listing, without_suffix
from vocEval.dataset.image_sets import read_image_set
from vocEval.dataset.locate import Dataset
from vocEval.errors import InputError, Notice, some
from vocEval.files import PathLike, to_system
from vocEval.formats import format_named
from vocEval.loading.annotation_files import Annotations
from vocEval.loading.class_names import ClassFinder, fold
from vocEval.loading.detection_classes import EMPTY_CLASS_FILE
from vocEval.loading.detections import resolve_results
from vocEval.loading.reading import read_results
from vocEval.loading.result_files import SLOT
from vocEval.loading.truth import load_truth
from vocEval.parsing.problems import Problems
from vocEval.raw.boxes import Source
from vocEval.raw.layouts import CORNERS
from vocEval.raw.options import Options

_Template = Callable[[str], str]


def load_with_templates(
    detpath: PathLike, annopath: PathLike, image_set: Path, classname: str, options: Options, format: str = "voc"
) -> tuple[GroundTruth, Detections, str]:
    """The truth of all classes, the detections of one, and that class's name in the truth.

    `format` is that of the annotations: `voc`, or `dota`, whose results are rotated too.
    """
    annotation_of, results_of = _template(annopath), _template(detpath)
    if annotation_of is None:
        raise InputError(
            f"annopath needs {{}}, {{:s}} or %s for the image's id, as in Annotations/{{}}.xml; got {annopath}"
        )
    problems = Problems()
    with problems.catching():
        truth = _read_truth(annotation_of, image_set, options, format, problems)
    problems.raise_errors()
    truth, name = _with_class(truth, classname, results_of)

    path = results_of(classname) if results_of else os.fspath(detpath)
    of_reading = Problems()
    problems = Problems()
    if not os.path.isfile(path):
        others = [*truth.class_names, *map(fold, truth.class_names)]
        if not (results_of and any(os.path.isfile(results_of(other)) for other in others)):
            raise InputError(f"the result file {path} does not exist; check detpath")
        text = "The class {name!r} has no result file, {path}, and scores 0."
        of_reading.warning(Notice("no_result_file", text, name=classname, path=path))
        path = os.devnull
    source = Source([name], [path], options._replace(layout=CORNERS if format == "dota" else None), scored=True)
    with problems.catching():
        results = read_results(Path(path), format_named("voc", scored=True), source, of_reading)
        results.only_class = name
        _add_other_images(truth.meta.catalog, results.sample.image.values, annotation_of)
        detections = resolve_results(results, truth, problems)
    problems.raise_errors()

    # The other classes stay in the table, so that the low-score tests can try them.
    detections.label = np.full(len(detections), truth.class_names.index(name), np.int32)
    detections.class_names = truth.class_names
    warnings = list(detections.meta.warnings)
    if path == os.devnull:  # It stands for a missing file, which has its own warning.
        warnings = [one for one in warnings if EMPTY_CLASS_FILE not in one]
    for count in detections.meta.left_out:  # A function that returns three values has no other way to say it.
        text = "{path}: {number:,} {what} are left out."
        warnings.append(Notice("left_out", text, path=path, number=count.number, what=count.text))
    detections.meta = detections.meta._replace(warnings=tuple(warnings))
    return truth, detections, name


def _template(path: PathLike) -> _Template | None:
    """Fills a template's last slot. Unlike `str.format` and `%`, it leaves other braces and signs alone."""
    text = os.fspath(path)
    slots = list(SLOT.finditer(text))
    if not slots:
        return None
    before, after = text[: slots[-1].start()], text[slots[-1].end() :]
    return lambda name: before + (name if name.isascii() else to_system(name)) + after


def _read_truth(annotation_of: _Template, path: Path, options: Options, format: str, problems: Problems) -> GroundTruth:
    def id_of(name: str) -> str | None:
        """A listed picture's path stands for the longest ending of it that has an annotation."""
        parts = name.replace("\\", "/").split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        forms = (form for ending in endings for form in (ending, without_suffix(ending)))
        return next((form for form in forms if os.path.isfile(annotation_of(form))), None)

    lines = read_image_set(path, options.encoding, lambda name: id_of(name) is not None)
    if any(mark in "".join(lines) for mark in "./\\"):
        lines = [id_of(name) or name for name in lines]
    if twice := repeated(lines):
        problems.warning(LISTED_TWICE, *map(repr, twice))
    ids = list(dict.fromkeys(lines))
    folder = Path(annotation_of("_")).parent
    if folder == Path() and id_of(ids[0]) is None:
        raise InputError(
            f"annopath has no folder, and {annotation_of(ids[0])} is not in the working folder. On Windows, "
            'os.path.join takes the "{:" of "{:s}.xml" for a drive, and drops the folders before it: write "{}.xml".'
        )
    catalog = Catalog(ids, ids, list(map(annotation_of, ids)))
    dataset = Dataset(folder, Listing(folder, [], []))
    annotations = Annotations(dataset, options, format_named(format, scored=False), catalog, Problems())
    annotations.files = annotations.own_images = len(ids)
    return load_truth(annotations, ImageSet(path.stem, range(len(ids)), Problems(), path=str(path)), problems)


def _with_class(truth: GroundTruth, classname: str, results_of: _Template | None) -> tuple[GroundTruth, str]:
    """The truth with that class among its own, and the name that it has there."""
    spellings = [name for name in truth.class_names if fold(name) == fold(classname)]
    if len(spellings) > 1:  # The caller's classes are those with a result file of their own.
        if results_of is None:
            raise InputError(
                f"the annotations have the classes {some(spellings)}, which differ only by letter case. Are they "
                "one class or two? Give detpath as a template, with a result file for each class that you mean."
            )
        paths = filter(os.path.isfile, map(results_of, {classname, *spellings}))
        if len({os.stat(path).st_ino for path in paths}) < 2:
            text = "The classes {names} have one result file and are scored as one."
            truth = truth.rename(dict.fromkeys(spellings, classname.strip()))
            truth.meta = truth.meta._replace(
                warnings=(*truth.meta.warnings, Notice("one_file", text, names=some(spellings)))
            )
    label = ClassFinder(truth.class_names).find(classname)
    if label < 0:
        label = len(truth.class_names)
        truth.class_names += (classname.strip(),)
    return truth, truth.class_names[label]


def _add_other_images(catalog: Catalog, names: Sequence[str], annotation_of: _Template) -> None:
    """Let the catalog know the annotated images outside the set that the results name."""
    others = [name for name in names if not catalog.finder.candidates(name) and os.path.isfile(annotation_of(name))]
    catalog.add(others, others)
