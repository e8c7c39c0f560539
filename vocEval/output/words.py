"""The words of the plots and the report. English is the key, and the files in `zh/` have the Chinese."""

import json
import re
from functools import cache
from importlib.resources import files

from vocEval.errors import InputError

LANGUAGES = ("en", "zh")


@cache
def catalogue(lang: str) -> dict[str, str]:
    """The translation of each English phrase."""
    if lang not in LANGUAGES:
        raise InputError(f"lang must be one of {', '.join(LANGUAGES)}; got {lang!r}")
    phrases: dict[str, str] = {}
    if lang != "en":
        for part in files(__package__).joinpath(lang).iterdir():
            phrases |= json.loads(part.read_text("utf-8"))
    return phrases


class Words:
    """Translates a phrase and fills in its slots."""

    def __init__(self, lang: str) -> None:
        self._phrases = catalogue(lang)

    def __call__(self, phrase: str, **slots: object) -> str:
        return self._phrases.get(phrase, phrase).format(**slots)

    def message(self, message: str) -> str:
        """A finished English warning, with each sentence that the catalogue has translated."""
        for phrase, translation in self._phrases.items():
            if phrase.endswith((".", ":")) and not phrase.startswith("{"):
                pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(phrase))
                message = re.sub(pattern, lambda found: translation.format(**found.groupdict()), message)  # noqa: B023
        return message
