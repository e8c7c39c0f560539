"""Named groups of classes, such as base and novel, with a mean for each."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from vocEval.core.arrays import Ints, defined_mean
from vocEval.core.scores import Scores
from vocEval.errors import InputError, some

Groups: TypeAlias = Mapping[str, Collection[str]]


def group_labels(class_names: Sequence[str], groups: Groups | None) -> dict[str, Ints]:
    """The classes of each group, as indices into `class_names`. A class may be in several groups, or in none."""
    if groups is None:
        return {}
    form = 'groups must be a dict of lists of class names, such as {"novel": ["bird", "bus"]}'
    if not isinstance(groups, Mapping):
        raise InputError(f"{form}; got {type(groups).__name__}")
    label_of = {name: label for label, name in enumerate(class_names)}
    labels = {}
    for group, members in groups.items():
        if isinstance(members, str) or not isinstance(members, Collection):
            raise InputError(f"{form}; got {members!r} for {group!r}")
        names = list(dict.fromkeys(map(str, members)))
        unknown = [name for name in names if name not in label_of]
        if unknown:
            raise InputError(
                f"the group {group!r} has classes that were not scored: {some(unknown)}. "
                f"The scored ones are {some(class_names)}."
            )
        labels[str(group)] = np.array([label_of[name] for name in names], np.intp)
    return labels


def group_classes(class_names: Sequence[str], groups: Groups | None) -> dict[str, list[str]]:
    """The checked names of the classes in each group."""
    labels = group_labels(class_names, groups)
    return {group: [class_names[label] for label in members] for group, members in labels.items()}


def group_means(scores: Scores, groups: Groups | None) -> dict[str, float]:
    """The mAP of each group of classes.

    Args:
        scores: What `evaluate` or `Evaluator.compute` returns.
        groups: The class names in each group.

    Returns:
        For each group, the mean AP of its classes that have a countable object; `nan` if none has.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> vocEval.group_means(result, {"novel": ["car"]}) == {"novel": result["car"].ap}
        True
    """
    labels = group_labels(scores.class_names, groups)
    return {group: float(defined_mean(scores.class_ap[members])) for group, members in labels.items()}
