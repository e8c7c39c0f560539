"""From the shared arguments to tables."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import InputError
from vocEval.files import from_system
from vocEval.loading import inputs


def inputs_of(args: Namespace) -> inputs.Inputs:
    """What the arguments say to read."""
    paths = [args.detections] if isinstance(args.detections, str) else args.detections or []
    names = (
        "classes",
        "truth_format",
        "detection_format",
        "first_class_id",
        "boxes",
        "encoding",
        "xml_encoding",
        "images",
    )
    options = {name: getattr(args, name) for name in names}
    return inputs.make_inputs(args.truth, paths, args.split, **options, **class_choices(args))


def class_choices(args: Namespace) -> dict[str, Any]:
    """--rename and --only, as the loaders take them."""
    rename: dict[str, str] = {}
    for word in map(from_system, args.rename or ()):
        old, _, new = word.rpartition("=")
        if not old.strip() or not new.strip() or rename.setdefault(old, new) != new:
            raise InputError(f"--rename takes OLD=NEW, once for each old name; got {word!r}. Put the paths before it.")
    return {"rename": rename, "only": list(map(from_system, args.only or ()))}


def load_inputs(args: Namespace) -> tuple[GroundTruth, dict[str, Detections]]:
    """Read the ground truth, and each result set by a short name."""
    truth, result_sets = inputs.load_inputs(inputs_of(args))
    return truth, dict(zip(short_names(args.detections), result_sets, strict=True))


def short_names(paths: list[str]) -> list[str]:
    """The last part of each path, with as many of the folders above as it takes to tell them apart.

    >>> short_names(["runs/a/labels", "runs/b/labels"])
    ['a/labels', 'b/labels']
    """
    parts = [Path(from_system(os.path.abspath(path))).parts[1:] for path in paths]
    names = ["/".join(_distinct_ending(own, parts)) for own in parts]
    return [name if name not in names[:at] else f"{name} ({at + 1})" for at, name in enumerate(names)]


def _distinct_ending(path: tuple[str, ...], paths: list[tuple[str, ...]]) -> tuple[str, ...]:
    """The shortest ending of a path that no other of the paths has."""
    others = [other for other in paths if other != path]
    for depth in range(1, len(path)):
        if all(other[-depth:] != path[-depth:] for other in others):
            return path[-depth:]
    return path


def protect_inputs(args: Namespace, *outputs: Path) -> None:
    """Refuse to write over a file that was given as input."""
    given = [getattr(args, name, None) for name in ("truth", "scores", "classes", "split", "slices", "groups")]
    for path in filter(None, [*given, *getattr(args, "detections", ())]):
        for output in outputs:
            if output.is_file() and os.path.isfile(path) and output.samefile(path):
                raise InputError(f"--out would write over the input {path}; choose another place")
