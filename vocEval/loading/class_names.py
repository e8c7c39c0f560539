"""Find a class by its name, however that is spelled."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from vocEval.core.tables import GroundTruth
from vocEval.dataset.known_classes import COCO_SPELLINGS


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """A name without the differences that typing makes: letter case, and the width and number of spaces and letters."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


@lru_cache(maxsize=1024)
def loose(name: str) -> str:
    """A name without letter case, spaces, `_` and `-`, and in COCO's spelling if it is one of VOC's.

    >>> loose("Traffic_Light"), loose("TV monitor")
    ('trafficlight', 'tv')
    """
    joined = re.sub(r"[\s_]+|(?<=\w)-(?=\w)", "", fold(name))
    return COCO_SPELLINGS.get(joined, joined)


class ClassFinder:
    """Finds a class by its exact name, else by a spelling that only one class has.

    Args:
        names: The classes.
        rename: Old names and their new ones. A name is renamed before it is looked for.
    """

    def __init__(self, names: Sequence[str], rename: Mapping[str, str] | None = None) -> None:
        self._exact = {name: label for label, name in enumerate(names)}
        self._folded: dict[str, list[int]] = defaultdict(list)
        self._loose: dict[str, list[int]] = defaultdict(list)
        for label, name in enumerate(names):
            self._folded[fold(name)].append(label)
            self._loose[loose(name)].append(label)
        self.twins = [[names[label] for label in same] for same in self._folded.values() if len(same) > 1]
        self._old = ClassFinder(list(rename)) if rename else None
        self._new = list(rename.values()) if rename else []

    def renamed(self, name: str) -> str:
        """The name's new form, or the name itself."""
        old = -1 if self._old is None else self._old.find(name)
        return name.strip() if old < 0 else self._new[old]

    def find(self, name: str) -> int:
        """The class's index, or -1."""
        name = self.renamed(name)
        if name in self._exact:
            return self._exact[name]
        labels = self._folded.get(fold(name)) or self._loose.get(loose(name), [])
        return labels[0] if len(labels) == 1 else -1


def class_finder(truth: GroundTruth) -> ClassFinder:
    """Finds the truth's classes, followed by those of its data set that are not scored."""
    return ClassFinder([*truth.class_names, *truth.meta.skipped_classes], truth.meta.rename)
