"""The words of the plots and the report. The files in `zh/` have the Chinese.

A phrase is looked up by its English text, and a `Notice` by its code.
"""

import json
from functools import cache
from importlib.resources import files

from vocEval.errors import InputError, Notice

LANGUAGES = ("en", "zh")


@cache
def catalogue(lang: str) -> dict[str, str]:
    """The translation of each English phrase, and of each notice's code."""
    if lang not in LANGUAGES:
        raise InputError(f"lang must be one of {', '.join(LANGUAGES)}; got {lang!r}")
    phrases: dict[str, str] = {}
    if lang != "en":
        for part in files(__package__).joinpath(lang).iterdir():
            phrases |= json.loads(part.read_text("utf-8"))
    return phrases


class Words:
    """Translates a phrase and fills in its slots.

    >>> Words("zh")("{count} other classes", count=3)
    '其余 3 个类别'
    """

    def __init__(self, lang: str) -> None:
        self._phrases = catalogue(lang)

    def __call__(self, phrase: str, /, **slots: object) -> str:
        return self._phrases.get(phrase, phrase).format(**slots)

    def message(self, message: str) -> str:
        """A notice in this language. One without a translation, and any other text, stays as it is."""
        if not isinstance(message, Notice) or message.code not in self._phrases:
            return message
        parameters = {
            name: self.message(value) if isinstance(value, Notice) else value
            for name, value in message.parameters.items()
        }
        text = self._phrases[message.code].format(**parameters)
        if message.places:
            places = "; ".join(map(self.message, message.places))
            text += self(" Found {total:,}: {places}", total=message.total, places=places)
            if message.total > len(message.places):
                text += self("; and {count:,} more", count=message.total - len(message.places))
        return text
