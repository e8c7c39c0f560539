"""Write users' text and Chinese on a plot: as plain text, in a font that has its characters."""

from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from vocEval.errors import warn
from vocEval.output.text import printable
from vocEval.output.words import Words, catalogue

_LONGEST_NAME = 40
_PREFERRED = ("yahei", "pingfang", "noto sans cjk", "noto sans sc", "source han sans", "hei", "hiragino sans")
_NO_FONT = (
    "No installed font has the characters of {what}, so the plot shows {instead}. Install a CJK font: "
    "`apt install fonts-noto-cjk` on Debian and Ubuntu, `dnf install google-noto-sans-cjk-fonts` on Fedora, "
    "or the Chinese supplemental fonts in Windows' optional features."
)


class TextWriter:
    """Labels one plot."""

    def __init__(self, lang: str) -> None:
        if catalogue(lang) and _fallback_for(frozenset("".join(catalogue(lang).values()))) is None:
            warn([_NO_FONT.format(what="the Chinese labels", instead="English")])
            lang = "en"
        self.words = Words(lang)

    def name(self, name: str) -> str:
        """A class's or a file's name, cut to a length that fits."""
        name = printable(name)
        name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 13]}…{name[-12:]}"
        if _fallback_for(frozenset(name)) is None:
            warn([_NO_FONT.format(what="some names", instead="their code points")])
            return name.encode("ascii", "backslashreplace").decode()
        return name

    def write(self, target: Text, text: str, **style: Any) -> Text:
        """Set an artist's text. `$` and `_` mean nothing special in it."""
        families = [*rcParams["font.family"], *(_fallback_for(frozenset(text)) or ())]
        target.set(text=text, fontfamily=families, parse_math=False, usetex=False, **style)
        return target


@cache
def _fallback_for(letters: frozenset[str]) -> tuple[str, ...] | None:
    """The font families to add so that every letter can be drawn; None if no installed fonts do."""
    missing = {ord(letter) for letter in letters if not letter.isascii()}
    if missing:
        missing -= _characters(font_manager.findfont(font_manager.FontProperties()))
    families = []
    for fresh in (False, True):
        for entry in _fonts(fresh) if missing else ():
            if missing and entry.name not in families and missing & _characters(entry.fname):
                families.append(entry.name)
                missing -= _characters(entry.fname)
    return None if missing else tuple(families)


@cache
def _fonts(fresh: bool) -> list[font_manager.FontEntry]:
    """Upright fonts, the likeliest first. matplotlib's list is old unless `fresh`, which is slow."""
    manager = font_manager.fontManager
    if fresh:
        for path in set(font_manager.findSystemFonts()) - {entry.fname for entry in manager.ttflist}:
            try:
                manager.addfont(path)
            except (OSError, RuntimeError, ValueError, NotImplementedError):  # a font that it cannot draw
                continue

    def merit(entry: font_manager.FontEntry) -> tuple[int, bool, str]:
        name = entry.name.lower()
        place = next((at for at, word in enumerate(_PREFERRED) if word in name), len(_PREFERRED))
        return place, not name.endswith(" sc"), name

    # "Last Resort" draws a box for every character.
    usable = [e for e in manager.ttflist if e.style == "normal" and "lastresort" not in e.name.lower().replace(" ", "")]
    return sorted(usable, key=merit)


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return frozenset()
