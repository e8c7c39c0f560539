"""From the shared arguments to tables and results."""

import os
from argparse import Namespace
from pathlib import Path

from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import InputError
from vocEval.files import from_system
from vocEval.formats.detections import require_detections
from vocEval.formats.options import Options, make_options
from vocEval.formats.result_names import named_sets
from vocEval.formats.truth import require_truth
from vocEval.loading.inputs import Inputs


def reading_options(args: Namespace) -> tuple[Options, Options]:
    """The options for the ground truth and for the detections."""
    shared = {"encoding": args.encoding, "images": args.images}
    truth = make_options(format=args.truth_format, classes=args.classes, xml_encoding=args.xml_encoding, **shared)
    return truth, make_options(format=args.detection_format, first_class_id=args.first_class_id, **shared)


def inputs_of(args: Namespace) -> Inputs:
    """What the arguments say to read."""
    return Inputs(args.truth, args.detections, args.split, *reading_options(args))


def load_inputs(args: Namespace) -> tuple[GroundTruth, dict[str, Detections]]:
    """Read the ground truth, and each result set by a short name."""
    for_truth, for_detections = reading_options(args)
    truth = require_truth(args.truth, args.split, for_truth, named_sets(args.detections))
    found = [require_detections(path, truth, for_detections) for path in args.detections]
    return truth, dict(zip(short_names(args.detections), found, strict=True))


def short_names(paths: list[str]) -> list[str]:
    """The last part of each path, with as many of the folders above as it takes to tell them apart.

    >>> short_names(["runs/a/labels", "runs/b/labels"])
    ['a/labels', 'b/labels']
    """
    parts = [Path(from_system(os.path.abspath(path))).parts[1:] for path in paths]
    names = []
    for own in parts:
        tails = (own[-depth:] for depth in range(1, len(own) + 1))
        names.append("/".join(next((t for t in tails if all(p == own or p[-len(t) :] != t for p in parts)), own)))
    return [name if name not in names[:at] else f"{name} ({at + 1})" for at, name in enumerate(names)]


def protect_inputs(args: Namespace, *outputs: Path) -> None:
    """Refuse to write over a file that was given as input."""
    given = [getattr(args, name, None) for name in ("truth", "scores", "classes", "split")]
    for path in filter(None, [*given, *getattr(args, "detections", ())]):
        for output in outputs:
            if output.is_file() and os.path.isfile(path) and output.samefile(path):
                raise InputError(f"--out would write over the input {path}; choose another place")
