"""What each label of a training loop stands for."""

from collections.abc import Iterable, Mapping
from typing import Any

from vocEval.core import checks
from vocEval.core.tables import GroundTruth
from vocEval.dataset.class_lists import BACKGROUND
from vocEval.errors import InputError, some
from vocEval.loading.class_names import class_finder

# torchvision and Hugging Face call COCO's unused category ids "N/A", and LabelMe has its own background.
_NO_CLASS = (BACKGROUND, "N/A", "_background_")


def read_class_names(given: Iterable[str] | Mapping[Any, str]) -> dict[int, str]:
    """The name of each label, in label order, from a list or a dict. Labels of no class are named `BACKGROUND`."""
    if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
        raise InputError(f"class_names must be a list in label order, or a dict by label; got {given!r}")
    listed = given if isinstance(given, Mapping) else dict(enumerate(given))
    if not all(str(label).isdecimal() for label in listed):
        raise InputError(f"the keys of class_names must be labels from 0 up, as in id2label; got {some(list(listed))}")
    names = {int(label): BACKGROUND if name in _NO_CLASS else str(name) for label, name in listed.items()}
    if not checks.distinct_names("class_names", without_background(names).values()):
        raise InputError("class_names has no class; leave it out to name the classes by their labels")
    return dict(sorted(names.items()))


def names_of_truth(truth: GroundTruth) -> dict[int, str]:
    """The labels of a detector that was trained on this ground truth."""
    listed = list((truth.meta.class_ids or {}).values()) or truth.meta.written_classes or truth.class_names
    if truth.meta.rename or len(listed) - listed.count(BACKGROUND) != len(truth.class_names):
        raise InputError(
            "some of the ground truth's classes were left out or renamed, so the labels could index the old list or "
            "the new one. Pass class_names, the detector's classes in label order."
        )
    names = dict(enumerate(listed if BACKGROUND in listed else truth.class_names))
    numbered = not truth.meta.class_ids and all(name.isdecimal() for name in truth.class_names)
    if numbered and any(name != str(label) for label, name in without_background(names).items()):
        raise InputError(
            f"the ground truth's classes are numbers ({some(truth.class_names, 4)}), so a label could be a class's "
            "number or its position among them. For the former, pass class_names={int(name): name for name in "
            "truth.class_names}; for the latter, pass truth.class_names."
        )
    return names


def without_background(names: Mapping[int, str]) -> dict[int, str]:
    """The labels that stand for a class."""
    return {label: name for label, name in names.items() if name != BACKGROUND}


def match_classes(names: Mapping[int, str], truth: GroundTruth) -> dict[int, str]:
    """The truth's name for each label whose class its data set has, whether that class is scored or not."""
    finder = class_finder(truth)
    classes = [*truth.class_names, *truth.meta.skipped_classes]
    indices = {label: finder.find(name) for label, name in without_background(names).items()}
    matched = {label: classes[index] for label, index in indices.items() if index >= 0}
    return {label: name for label, name in matched.items() if name not in truth.meta.detector_only}
