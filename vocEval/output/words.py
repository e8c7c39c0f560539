"""The words of the plots and the report. English is the key, and `zh.json` has the Chinese."""

import json
from functools import cache
from importlib.resources import files

from vocEval.errors import InputError

LANGUAGES = ("en", "zh")


@cache
def catalogue(lang: str) -> dict[str, str]:
    """The translation of each English phrase."""
    if lang not in LANGUAGES:
        raise InputError(f"lang must be one of {', '.join(LANGUAGES)}; got {lang!r}")
    return {} if lang == "en" else json.loads(files(__package__).joinpath(f"{lang}.json").read_text("utf-8"))


class Words:
    """Translates a phrase and fills in its slots."""

    def __init__(self, lang: str) -> None:
        self._phrases = catalogue(lang)

    def __call__(self, phrase: str, **slots: object) -> str:
        return self._phrases.get(phrase, phrase).format(**slots)
