"""The public names, as the API reference and the tests of its docstrings see them."""

from importlib import import_module
from typing import Any

import vocEval

# These keep their original's name, which the package already uses, so they are imported from their modules.
IN_MODULES = ("vocEval.dropin.dota.voc_eval",)


def public_objects() -> dict[str, Any]:
    """Every public function and class, by the path from which users import it."""
    objects = {}
    for path in [*(f"vocEval.{name}" for name in dir(vocEval)), *IN_MODULES]:
        module, _, name = path.rpartition(".")
        objects[path] = getattr(import_module(module), name)
    return objects


def reference() -> str:
    """The entries of the API reference, as directives that mkdocstrings fills from the docstrings."""
    sections: dict[str, list[str]] = {"Functions": [], "Classes": [], "Drop-in functions": []}
    for path, value in public_objects().items():
        if value.__module__.startswith("vocEval.dropin."):
            heading = "Drop-in functions"
        elif isinstance(value, type):
            heading = "Classes"
        else:
            heading = "Functions"
        title = path.removeprefix("vocEval.")
        options = f"    options:\n      heading: {title}\n      toc_label: {title}"
        sections[heading].append(f"::: {value.__module__}.{value.__name__}\n{options}\n")
    return "\n".join(f"## {heading}\n\n" + "\n".join(entries) for heading, entries in sections.items())
