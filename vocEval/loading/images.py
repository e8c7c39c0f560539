"""Tell which image a name in a file stands for."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property

import numpy as np

from vocEval.core.arrays import Ints
from vocEval.formats.folders import PICTURE_SUFFIXES
from vocEval.formats.name_index import NameIndex
from vocEval.formats.problems import Place, Problems
from vocEval.parsing import arrow

_PICTURE = re.compile(f"(?:{'|'.join(map(re.escape, PICTURE_SUFFIXES))}|\\.xml)$", re.IGNORECASE)
_DIGITS = re.compile(r"\d{1,30}", re.ASCII)


def without_suffix(name: str) -> str:
    """A name without a picture's or an annotation's extension. Any other dot is part of the id."""
    return _PICTURE.sub("", name)


def shorter_names(name: str) -> Iterator[str]:
    """`name`, and then what is left as its extension and its folders are taken off, longest first.

    >>> list(shorter_names("img/1.jpg"))
    ['img/1.jpg', 'img/1', '1.jpg', '1']
    """
    parts = name.replace("\\", "/").split("/")[-64:]
    if "\\" in name:
        yield name
    for start in range(len(parts)):
        rest = "/".join(parts[start:])
        yield rest
        if (stem := without_suffix(rest)) != rest:
            yield stem


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class ImageFinder:
    """Finds images by id, forgiving a folder, a picture's extension and letter case."""

    def __init__(self, ids: Sequence[str], keys: Sequence[str] | None = None) -> None:
        self.ids, self._keys = ids, keys
        self._found: dict[str, int] = {}

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(arrow.strings(self.ids))

    @property
    def short_ids(self) -> bool:
        """Whether it is quicker to look up each row's id than to find the distinct ones first."""
        return self._index.words <= 2

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {name: image for image, name in enumerate(self.ids)}

    @cached_property
    def _folded(self) -> dict[Hashable, int]:
        last_parts = self._unique(lambda name: _fold(without_suffix(name.rpartition("/")[2])))
        return last_parts | self._unique(lambda name: _fold(without_suffix(name)))

    @cached_property
    def _by_number(self) -> dict[Hashable, int]:
        return self._unique(lambda name: int(name) if _DIGITS.fullmatch(name) else None)

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {key: image for image, key in enumerate(self._keys or ())}

    @cached_property
    def _keys_clash(self) -> bool:
        """Whether one image's COCO id is another's name. Then an id must never be taken for a name."""
        return any(self._exact.get(key, image) != image for key, image in self._by_key.items())

    def _unique(self, key_of: Callable[[str], Hashable]) -> dict[Hashable, int]:
        index: dict[Hashable, int] = {}
        for image, key in enumerate(map(key_of, self.ids)):
            index[key] = -1 if key in index else image
        return index

    def find(self, name: str) -> int:
        """The index of the image of that name, or -1."""
        image = self._exact.get(name, self._found.get(name))
        if image is None:
            names = list(shorter_names(name.strip()))
            images = [self._exact.get(short, -1) for short in names]
            if max(images) < 0:
                images = [self._folded.get(_fold(short), -1) for short in names]
            image = self._found[name] = next((image for image in images if image >= 0), -1)
        return image

    def find_key(self, key: int | str) -> int:
        """The index of the image with that COCO id, or -1.

        If the truth has no such ids, a number is the only image whose name is that number.
        """
        if str(key) in self._by_key or self._keys_clash:
            return self._by_key.get(str(key), -1)
        if isinstance(key, str):
            return self.find(key)
        return -1 if self._keys and _DIGITS.fullmatch(self._keys[0]) else self._by_number.get(key, -1)

    def locate(self, column: arrow.Column, place: Place, problems: Problems) -> Ints:
        """The image of each row of a column of names. Rows outside the set are reported, and get -1."""
        strays: list[str] = []

        def look_up(strings: arrow.Column) -> Ints:
            image = self._index.find(strings)
            if image.min(initial=0) < 0:
                names, code = arrow.to_names(strings.filter(arrow.from_numpy(image < 0)))
                found = [self.find(name) for name in names]
                strays.extend(name for name, at in zip(names, found, strict=True) if at < 0)
                image[image < 0] = np.array([*found, -1], np.int32)[code]
            return image

        parts = [
            np.append(look_up(chunk.dictionary), np.int32(-1)).take(arrow.to_numpy(chunk.indices, np.int32, -1))
            if chunk.type == arrow.NAME
            else look_up(chunk)
            for chunk in arrow.chunks(column)
        ]
        image: Ints = np.concatenate([np.zeros(0, np.int32), *parts])
        if image.min(initial=0) < 0:
            problems.rows(self.outside([name for name in strays if name.strip()][:1]), image < 0, place)
        return image

    def outside(self, names: Sequence[str]) -> str:
        """The kind of problem that names outside the set make, with the likely cause."""
        cause = (
            "Likely cause: the results are for another split (choose it with --split), or the ground truth "
            "leaves out pictures without objects (give --split the folder of pictures)."
        )
        if any(_DIGITS.fullmatch(name) and int(name) in self._by_number for name in names):
            cause = (
                "Likely cause: the ids lost or gained leading zeros, as when a spreadsheet takes them for "
                "numbers. Write them as the ground truth does."
            )
        elif any(
            arrow.is_number(name.rpartition(" ")[2]) and self.find(name.rpartition(" ")[0]) >= 0 for name in names
        ):
            cause = "Likely cause: the lines have one number too many."
        example = f", whose ids look like {self.ids[0]!r}" if self.ids else ""
        return f"Results name an image outside the set of {len(self.ids):,}{example}. {cause}"
