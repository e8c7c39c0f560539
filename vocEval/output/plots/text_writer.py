"""Write users' text and Chinese on a plot: as plain text, in a font that has its characters."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

from matplotlib import font_manager, rc_context, rcParams
from matplotlib.font_manager import FontEntry
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from vocEval.errors import Notice, warn
from vocEval.output.text import shortened
from vocEval.output.words import Words, catalogue

_PREFERRED = ("yahei", "pingfang", "noto sans cjk", "noto sans sc", "source han sans", "hei", "hiragino sans")
_NO_FONT = (
    "No installed font has the characters of {what}, so the plot shows {instead}. Install a CJK font: "
    "`apt install fonts-noto-cjk` on Debian and Ubuntu, `dnf install google-noto-sans-cjk-fonts` on Fedora, "
    "or the Chinese supplemental fonts in Windows' optional features."
)


class _Font(NamedTuple):
    """How to draw a text that the user's own font may not cover."""

    families: tuple[str, ...] = ()  # to fall back on
    file: str | None = None  # to use instead


class TextWriter:
    """Writes the text of one plot."""

    def __init__(self, lang: str) -> None:
        if _font_for(frozenset("".join(catalogue(lang).values()))) is None:
            warn([Notice("no_font", _NO_FONT, what="the Chinese labels", instead="English")])
            lang = "en"
        self.words = Words(lang)

    def name(self, name: str) -> str:
        """A class's or a file's name, cut to a length that fits, in characters that can be drawn."""
        return _drawable(shortened(name))

    def write(self, target: Text, text: str, **style: Any) -> Text:
        """Set an artist's text. `$` and `_` mean nothing special in it."""
        text = _drawable(text)
        font = _font_for(frozenset(text)) or _Font()
        target.set_fontfamily([*rcParams["font.family"], *font.families])
        target.get_fontproperties().set_file(font.file)
        target.set(text=text, parse_math=False, usetex=False, **style)
        return target


@contextmanager
def without_latex() -> Iterator[None]:
    """Draw our own figures without LaTeX, which the user's settings may ask for although it is not installed."""
    with rc_context({"text.usetex": False}):
        yield


def _drawable(text: str) -> str:
    """The text, or its code points if no font has its characters."""
    if _font_for(frozenset(text)) is not None:
        return text
    warn([Notice("no_font", _NO_FONT, what="some names", instead="their code points")])
    return text.encode("ascii", "backslashreplace").decode()


@cache
def _font_for(letters: frozenset[str]) -> _Font | None:
    """What it takes to draw every letter; None if no installed font does."""
    wanted = {ord(letter) for letter in letters if not letter.isascii()}
    if not wanted:
        return _Font()
    missing = wanted - _characters(font_manager.findfont(font_manager.FontProperties()))
    families: list[str] = []
    for entry in _listed_fonts():
        if not missing:
            break
        if entry.name not in families and missing & _characters(entry.fname):
            families.append(entry.name)
            missing -= _characters(entry.fname)
    if not missing:
        return _Font(tuple(families))
    for entry in _unlisted_fonts():
        if wanted <= _characters(entry.fname):
            return _Font(file=entry.fname)
    return None


@cache
def _listed_fonts() -> list[FontEntry]:
    """The fonts that matplotlib knows by name."""
    return _likeliest_first(font_manager.fontManager.ttflist)


@cache
def _unlisted_fonts() -> list[FontEntry]:
    """The fonts that were installed after matplotlib made its list. That list is the user's, and is left alone."""
    entries = []
    for path in set(font_manager.findSystemFonts()) - {entry.fname for entry in font_manager.fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError, NotImplementedError):  # a font that it cannot draw
            entries.append(font_manager.ttfFontProperty(FT2Font(path)))
    return _likeliest_first(entries)


def _likeliest_first(entries: list[FontEntry]) -> list[FontEntry]:
    """The upright fonts, those for Simplified Chinese first."""

    def preference(entry: FontEntry) -> tuple[int, bool, bool, str]:
        name = entry.name.lower()
        position = next((number for number, word in enumerate(_PREFERRED) if word in name), len(_PREFERRED))
        return position, not name.endswith(" sc"), entry.weight != 400, name

    upright = [entry for entry in entries if entry.style == "normal"]
    # "Last Resort" draws a box for every character.
    usable = [entry for entry in upright if "lastresort" not in entry.name.lower().replace(" ", "")]
    return sorted(usable, key=preference)


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # The font was removed after matplotlib listed it.
        return frozenset()
