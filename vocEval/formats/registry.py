"""Choose among the formats in `readers/`. A module there is found by being there."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module

from vocEval.errors import InputError, some
from vocEval.formats import readers
from vocEval.formats.folders import Source, subfolders
from vocEval.formats.layouts import LAYOUTS, format_option
from vocEval.formats.reader import Format


@cache
def _formats() -> list[Format]:
    modules = (import_module(f"{readers.__name__}.{found.name}") for found in pkgutil.iter_modules(readers.__path__))
    return sorted((module.FORMAT for module in modules), key=lambda format: format.priority)


def choose_format(source: Source, name: str | None, scored: bool, applies: Callable[[Format], bool]) -> Format:
    """The format of that name, else the first that applies, for detections (`scored`) or ground truth."""
    able = {f.name: f for f in _formats() if (f.plan_detections if scored else f.read_truth)}
    option = format_option(scored)
    if name is not None:
        if name not in able:
            raise InputError(
                f"{option} must be a format ({', '.join(able)}), a layout ({', '.join(LAYOUTS)}), "
                f"or one of each with a comma between; got {name!r}"
            )
        return able[name]
    found = next(filter(applies, able.values()), None)
    if found is not None:
        return found
    what = "detection results" if scored else "annotations"
    if not source.is_folder:
        spreadsheet = source.path.suffix.lower() in (".xlsx", ".xls", ".ods")
        remedy = "Save the sheet as CSV." if spreadsheet else f"Name its format with {option}: {', '.join(able)}."
        raise InputError(f"{source.path} does not look like {what}. {remedy}")
    inside = [f"{folder.name}/" for folder in subfolders(source.path)] or source.names("")
    holds = f"It holds {some(inside)}; name the file or folder itself" if inside else "It is empty; check the path"
    raise InputError(f"found no {what} in {source.path}. {holds}.")
