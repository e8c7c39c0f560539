"""Every public name is documented in full, and is in the API reference."""

import ast
import dataclasses
import doctest
import inspect
import re
import sys
from functools import cached_property

import pytest

import vocEval
from tests.conftest import ROOT
from tools.public import public_objects, reference

PUBLIC = public_objects()
CLASSES = {path: value for path, value in PUBLIC.items() if isinstance(value, type)}


def is_public(name):
    """A result keeps what the package's own analyses need behind `details`, which is no part of its interface."""
    return not name.startswith("_") and name != "details"


def section(docstring, *titles):
    """The text under these titles of a Google-style docstring."""
    return "".join(re.findall(rf"^(?:{'|'.join(titles)}):\n((?:    .*\n|\n)+)", docstring + "\n", re.MULTILINE))


def undescribed(names, text):
    return [name for name in names if not re.search(rf"^    \**{name}( \(.*?\))?: *\S", text, re.MULTILINE)]


def parameters(function):
    return [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]


def gaps_of_function(function):
    docstring = inspect.getdoc(function) or ""
    gaps = [f"Args: {name}" for name in undescribed(parameters(function), section(docstring, "Args"))]
    if inspect.signature(function).return_annotation not in (None, "None") and not section(docstring, "Returns"):
        gaps.append("Returns:")
    return gaps


def members(cls):
    """The public methods and properties that vocEval gives a class, as functions, and whether each is a method."""
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        if isinstance(member, property):
            function = member.fget
        elif isinstance(member, cached_property):
            function = member.func
        else:
            function = getattr(member, "__func__", member)
        if is_public(name) and inspect.isfunction(function) and function.__module__.startswith("vocEval"):
            yield name, function, not isinstance(member, property | cached_property)


def fields(cls):
    if dataclasses.is_dataclass(cls):
        names = [field.name for field in dataclasses.fields(cls)]
    else:
        names = getattr(cls, "_fields", ())
    return [name for name in names if is_public(name)]


def gaps_of_class(cls):
    own = [inspect.cleandoc(base.__doc__ or "") for base in cls.__mro__ if base.__module__.startswith("vocEval")]
    described = section("\n\n".join([*own, inspect.cleandoc(cls.__init__.__doc__ or "")]), "Args", "Attributes")
    # Users build a class that has `Args:`. A result type has `Attributes:` alone, and its constructor is ours.
    names = parameters(cls) if section(own[0], "Args") else fields(cls)
    gaps = [f"Args: or Attributes: {name}" for name in undescribed(names, described)]
    for name, function, is_method in members(cls):
        if not inspect.getdoc(function):
            gaps.append(f"{name}: a docstring")
        elif ">>>" in inspect.getdoc(function) and not section(inspect.getdoc(function), "Examples"):
            gaps.append(f"{name}: the title Examples: above its >>>")
        elif is_method:
            gaps += [f"{name}: {gap}" for gap in gaps_of_function(function)]
    return gaps


@pytest.mark.parametrize("path", PUBLIC)
def test_the_docstring_is_complete(path):
    value = PUBLIC[path]
    gaps = gaps_of_class(value) if path in CLASSES else gaps_of_function(value)
    if not doctest.DocTestParser().get_examples(section(inspect.cleandoc(value.__doc__ or ""), "Examples")):
        gaps.append("Examples: with >>>")
    assert not gaps, f"{inspect.getmodule(value).__name__}.{value.__name__} lacks {'; '.join(gaps)}"


def our_classes_in(annotation, module):
    """The classes of vocEval that an annotation names."""
    if isinstance(annotation, str):
        classes = [getattr(sys.modules[module], word, None) for word in re.findall(r"\w+", annotation)]
    else:
        classes = [annotation]
        for argument in getattr(annotation, "__args__", ()):
            classes += our_classes_in(getattr(argument, "__forward_arg__", argument), module)
    return [value for value in classes if isinstance(value, type) and value.__module__.startswith("vocEval")]


def result_types(value):
    """The classes of vocEval that a function returns, or that a class gives through its public face."""
    functions = [value]
    if isinstance(value, type):
        functions = [function for _, function, _ in members(value)]
        for base in value.__mro__:
            for name, annotation in inspect.get_annotations(base).items():
                if is_public(name):
                    yield from our_classes_in(annotation, base.__module__)
    for function in functions:
        yield from our_classes_in(inspect.signature(function).return_annotation, function.__module__)


@pytest.mark.parametrize("path", PUBLIC)
def test_result_types_are_exported(path):
    hidden = {f"{cls.__module__}.{cls.__name__}" for cls in result_types(PUBLIC[path]) if cls not in CLASSES.values()}
    assert not hidden, f"export these, or keep them out of the public face of {path}: {', '.join(sorted(hidden))}"


def test_type_checkers_see_the_same_names():
    tree = ast.parse((ROOT / "vocEval" / "__init__.py").read_text("utf-8"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and "vocEval" in node.module]
    declared = {alias.asname: node.module for node in imports for alias in node.names}
    assert declared == {name: f"vocEval.{module}" for name, module in vocEval._MODULES.items()}


def test_the_reference_lists_every_name():
    headings = re.findall(r"heading: (.*)", reference())
    assert set(headings) >= {*vocEval.__all__, "dropin.dota.voc_eval"}
