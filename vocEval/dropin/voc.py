"""`voc_eval`, `voc_ap` and `parse_rec`, in place of a pasted `voc_eval.py`."""

import os
from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

from vocEval.analysis.diagnosis import diagnose
from vocEval.core import checks
from vocEval.core.ap import average_precision
from vocEval.core.arrays import Floats
from vocEval.core.evaluation import Evaluation
from vocEval.core.protocol import find_protocol
from vocEval.core.settings import Settings, make_settings
from vocEval.errors import InputError, Notice, warn
from vocEval.files import PathLike
from vocEval.loading.templates import load_with_templates
from vocEval.loading.truth import BACKWARDS
from vocEval.parsing.categorical import flag
from vocEval.parsing.problems import Problems
from vocEval.parsing.text import check_encoding
from vocEval.raw.options import Options, make_options


class ObjectRecord(TypedDict):
    """An object as `parse_rec` gives it: a plain dict.

    Attributes:
        name: Its class.
        pose: As written, or `Unspecified`.
        truncated: 0 or 1.
        difficult: 0 or 1.
        bbox: `[xmin, ymin, xmax, ymax]`.

    Examples:
        >>> list(parse_rec("fixtures/VOCdevkit/VOC2007/Annotations/000001.xml")[0])
        ['name', 'pose', 'truncated', 'difficult', 'bbox']
    """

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
        classname: The class to score.
        cachedir: Where parsed XML is kept; by default the user's cache folder.
        ovthresh: The overlap that a match needs.
        use_07_metric: Return the 11-point AP instead of the area AP.
        use_diff: Count difficult objects like any other.
        protocol: `py-faster-rcnn` gives the numbers of the pasted file instead of the devkit's.
        encoding: Of the result file and the list; UTF-8 by default.
        xml_encoding: Of XML that does not declare its own.

    Returns:
        Recall and precision, with one point a detection, and the AP. For a class without a countable
        object, recall and AP are 0 and there is a warning.

    Examples:
        >>> voc = "fixtures/VOCdevkit/VOC2007"
        >>> results = "fixtures/results/steady/comp4_det_test_{}.txt"
        >>> rec, prec, ap = voc_eval(results, voc + "/Annotations/{}.xml", voc + "/ImageSets/Main/test.txt", "car")
        >>> round(ap, 9) == round(voc_ap(rec, prec), 9)
        True
    """
    if cachedir is not None and not isinstance(cachedir, str | os.PathLike):
        raise InputError(
            f"the fifth parameter is cachedir, a folder; got {cachedir!r}. Detectron2's voc_eval has the "
            "threshold there: pass it as ovthresh=."
        )
    settings = make_settings(ovthresh, protocol, use_diff, "11point" if use_07_metric else "area")
    options = make_options(encoding=encoding, xml_encoding=xml_encoding, cache_dir=cachedir)
    return score_class(detpath, annopath, imagesetfile, classname, settings, options, "voc")


def score_class(
    detpath: PathLike,
    annopath: PathLike,
    imagesetfile: PathLike,
    classname: str,
    settings: Settings,
    options: Options,
    format: str,
) -> tuple[Floats, Floats, float]:
    """What VOC's and DOTA's `voc_eval` have in common. `format` is that of the annotations."""
    truth, detections, name = load_with_templates(
        detpath, annopath, Path(imagesetfile), str(classname), options, format
    )
    warn(truth.meta.warnings + detections.meta.warnings)

    result = Evaluation(truth, detections, settings)
    one = result[name]
    if not one.objects:
        text = "The class {name!r} has no countable object in {path}, so no AP; 0.0 is returned."
        warn([Notice("no_countable_object", text, name=name, path=imagesetfile)])
        return np.zeros(one.detections), one.precision, 0.0
    if len(detections):
        warn(f"{detections.meta.path}: {note}" for note in diagnose(result))
    return one.recall, one.precision, one.ap


def voc_ap(rec: ArrayLike, prec: ArrayLike, use_07_metric: bool = False, protocol: str = "voc") -> float:
    """The area AP of a curve, or its 11-point AP.

    Args:
        rec: Shape (n,), the recall at each point, by falling score.
        prec: Shape (n,), the precision there.
        use_07_metric: Return the 11-point AP instead of the area AP.
        protocol: Whose 11 recall levels to use, as in `voc_eval`.

    Returns:
        The AP.

    Examples:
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
    """The objects of one VOC XML file.

    Args:
        filename: The file.
        xml_encoding: Its encoding, if it does not declare one and is not UTF-8.

    Returns:
        A dict for each object. Whole corners are ints, and fractional ones are kept.

    Examples:
        >>> len(parse_rec("fixtures/VOCdevkit/VOC2007/Annotations/000001.xml")[0]["bbox"])
        4
    """
    from vocEval.formats.voc_xml import read_annotation

    check_encoding(xml_encoding)
    problems, records = Problems(), []
    with problems.catching():
        _, objects = read_annotation(os.fspath(filename), xml_encoding)
    problems.raise_errors()
    for number, (fields, corners) in enumerate(objects, 1):
        if len(corners) != 4:
            raise InputError(
                f"{filename}, object {number} is a rotated box, which has no `bbox`; use load_ground_truth"
            )
        x1, y1, x2, y2 = (int(corner) if corner == int(corner) else corner for corner in corners)
        if x1 > x2 or y1 > y2:
            problems.warning(BACKWARDS, f"{filename}, object {number}")
        records.append(
            ObjectRecord(
                name=fields["name"].strip(),
                pose=fields.get("pose") or "Unspecified",
                truncated=int(flag(fields.get("truncated")) is True),
                difficult=int(flag(fields.get("difficult")) is True),
                bbox=[min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)],
            )
        )
    warn(problems.warnings)
    return records
