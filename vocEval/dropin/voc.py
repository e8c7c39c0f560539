"""`voc_eval`, `voc_ap` and `parse_rec`, in place of a pasted `voc_eval.py`."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

from vocEval.analysis import diagnosis
from vocEval.core import checks
from vocEval.core.ap import average_precision
from vocEval.core.arrays import Floats
from vocEval.core.evaluation import Evaluation
from vocEval.core.metadata import Metadata
from vocEval.core.protocol import find_protocol
from vocEval.core.settings import make_settings
from vocEval.core.tables import GroundTruth
from vocEval.errors import InputError, some, warn
from vocEval.files import PathLike, to_system
from vocEval.formats.detections import run_plan
from vocEval.formats.folders import Source
from vocEval.formats.image_sets import read_image_set
from vocEval.formats.options import Options, make_options
from vocEval.formats.problems import Problems
from vocEval.formats.reader import DetectionJob
from vocEval.formats.readers.per_class import plan_files
from vocEval.formats.readers.voc_xml import read_annotations
from vocEval.formats.text import check_encoding
from vocEval.formats.truth import BACKWARDS, build_truth
from vocEval.loading.classes import ClassFinder, fold

_SLOT = re.compile(r"\{0?(?::s?|!s)?\}|%s")
_SUSPECT = 0.3  # one class may well score below what would be suspect for a mean


class ObjectRecord(TypedDict):
    """An object as `parse_rec` gives it."""

    name: str
    pose: str
    truncated: int
    difficult: int
    bbox: list[float]


def voc_eval(
    detpath: PathLike,
    annopath: PathLike,
    imagesetfile: PathLike,
    classname: str,
    cachedir: PathLike | None = None,
    ovthresh: float = 0.5,
    use_07_metric: bool = False,
    use_diff: bool = False,
    protocol: str = "voc",
    encoding: str | None = None,
    *,
    xml_encoding: str | None = None,
) -> tuple[Floats, Floats, float]:
    """Score one class.

    Args:
        detpath: The class's result file, or a template with `{}`, `{:s}` or `%s` for its name.
        annopath: A template of the XML files' paths, with such a slot for the image's id.
        imagesetfile: The list of image ids.
        cachedir: Where parsed XML is kept; by default the user's cache folder.
        ovthresh: The overlap that a match needs.
        use_07_metric: Return the 11-point AP instead of the area AP.
        use_diff: Count difficult objects like any other.
        protocol: `py-faster-rcnn` gives the numbers of the pasted file instead of the devkit's.

    Returns:
        Recall and precision, with one point a detection, and the AP. For a class without a countable
        object, recall and AP are 0 and there is a warning.
    """
    if cachedir is not None and not isinstance(cachedir, str | os.PathLike):
        raise InputError(
            f"the fifth parameter is cachedir, a folder; got {cachedir!r}. Detectron2's voc_eval has the "
            "threshold there: pass it as ovthresh=."
        )
    settings = make_settings(ovthresh, protocol, use_diff, "11point" if use_07_metric else "area")
    options = make_options(encoding=encoding, xml_encoding=xml_encoding, cache_dir=cachedir)
    classname, result_path = str(classname), _template(detpath)
    path = result_path(classname) if result_path else os.fspath(detpath)

    problems = Problems()
    truth = _read_truth(annopath, imagesetfile, classname, result_path, options, problems)
    job = DetectionJob(Source(Path(path)), truth, options)
    name = truth.class_names[job.classes.find(classname)]
    files = {path: name} if os.path.isfile(path) else {}
    if not files:
        if not (result_path and _has_other_results(result_path, truth.class_names)):
            raise InputError(f"the result file {path} does not exist; check detpath")
        problems.warning(f"The class {classname!r} has no result file, {path}, and scores 0.")
    detections = run_plan(job, plan_files(files, job), problems)
    problems.raise_errors()
    warn(problems.warnings)

    result = Evaluation(truth, detections, settings)
    one = result[name]
    if not one.objects:
        warn([f"The class {classname!r} has no countable object in {imagesetfile}, so no AP; 0.0 is returned."])
        return np.zeros(one.detections), one.precision, 0.0
    if cause := diagnosis.cause_in_memory(result, _SUSPECT):
        warn([f"{path}: {cause}"])
    return one.recall, one.precision, one.ap


def voc_ap(rec: ArrayLike, prec: ArrayLike, use_07_metric: bool = False, protocol: str = "voc") -> float:
    """The area AP of a curve, or its 11-point AP.

    >>> voc_ap([0.5, 0.5, 1.0], [1.0, 0.5, 0.5])
    0.75
    """
    recall = checks.finite("rec", rec, (None,))
    precision = checks.finite("prec", prec, (len(recall),))
    if (np.diff(recall) < 0).any():
        raise InputError("rec must never fall: give the points by falling score (scikit-learn's come reversed)")
    levels = find_protocol(protocol).recall_levels
    aps = average_precision(np.zeros(len(recall), np.intp), recall, precision, np.ones(1), levels)
    return float(aps.of("11point" if use_07_metric else "area")[0])


def parse_rec(filename: PathLike, *, xml_encoding: str | None = None) -> list[ObjectRecord]:
    """The objects of one VOC XML file. Whole corners are ints, and fractional ones are kept."""
    from vocEval.formats.annotation import parse_annotations

    problems = Problems()
    check_encoding(xml_encoding)
    ((_, objects),) = parse_annotations([os.fspath(filename)], xml_encoding, problems)
    problems.raise_errors()
    records = []
    for number, (name, pose, truncated, difficult, *corners) in enumerate(objects, 1):
        x1, y1, x2, y2 = (int(corner) if corner.is_integer() else corner for corner in corners)
        if x1 > x2 or y1 > y2:
            problems.warning(BACKWARDS, f"{filename}, object {number}")
        box = [min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)]
        records.append(ObjectRecord(name=name, pose=pose, truncated=int(truncated), difficult=int(difficult), bbox=box))
    warn(problems.warnings)
    return records


def _template(path: PathLike) -> Callable[[str], str] | None:
    """Fills a template's last slot. Unlike `str.format` and `%`, it leaves other braces and signs alone."""
    text = os.fspath(path)
    slots = list(_SLOT.finditer(text))
    if not slots:
        return None
    before, after = text[: slots[-1].start()], text[slots[-1].end() :]
    return lambda name: before + (name if name.isascii() else to_system(name)) + after


def _has_other_results(result_path: Callable[[str], str], names: Sequence[str]) -> bool:
    return any(os.path.isfile(result_path(spelling)) for name in names for spelling in (name, fold(name)))


def _read_truth(
    annopath: PathLike,
    image_set: PathLike,
    classname: str,
    result_path: Callable[[str], str] | None,
    options: Options,
    problems: Problems,
) -> GroundTruth:
    """The ground truth of all classes, among which `classname` can be found."""
    xml_path = _template(annopath)
    if xml_path is None:
        raise InputError(
            f"annopath needs {{}}, {{:s}} or %s for the image's id, as in Annotations/{{}}.xml; got {annopath}"
        )
    with problems.catching():
        ids = read_image_set(image_set, options.encoding, lambda name: os.path.isfile(xml_path(name)), problems)
        found = read_annotations(ids, list(map(xml_path, ids)), options, problems)
    problems.raise_errors()

    names = sorted(found.label.values)
    spellings = [name for name in names if fold(name) == fold(classname)]
    if len(spellings) > 1:
        # The caller's classes are those with a result file of their own.
        if result_path is None:
            raise InputError(
                f"the annotations have the classes {some(spellings)}, which differ only by letter case. Are they "
                "one class or two? Give detpath as a template, with a result file for each class that you mean."
            )
        own = {os.stat(path).st_ino for path in map(result_path, {classname, *spellings}) if os.path.isfile(path)}
        if len(own) < 2:
            problems.warning(f"The classes {some(spellings)} have one result file and are scored as one.")
            names = [name for name in names if name not in spellings]
    if ClassFinder(names).find(classname) < 0:
        names.append(classname.strip())
    return build_truth(found, Metadata(str(annopath)), options._replace(classes=dict(enumerate(names))), problems)
