"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Sequence

from vocEval.parsing.problems import Refusal

NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"

_NUMBER = re.compile(NUMBER, re.ASCII)
_WHOLE = re.compile(r"-?\d{1,18}(\.0*)?|\d\.\d+e\+0\d", re.ASCII)  # also as numpy.savetxt writes it
_WITH_COMMA = r"[+-]?\d+,\d+(?:[eE][+-]?\d+|\s?%)?"
_MAYBE_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"


def is_number(text: str) -> bool:
    """Whether `text` is a plain, finite number."""
    return _NUMBER.fullmatch(text) is not None


def whole_number(text: str) -> int | None:
    """The whole number that `text` spells, if any.

    >>> whole_number("3.0"), whole_number("3.5")
    (3, None)
    """
    text = text.strip()
    return int(float(text)) if _WHOLE.fullmatch(text) and float(text).is_integer() else None


def has_decimal_commas(cells: Sequence[str], path: str) -> bool:
    """Whether a sample of number cells uses the comma as its decimal mark."""
    refuse_unclear_commas(cells, path)
    return any(re.fullmatch(_WITH_COMMA, cell) for cell in cells)


def refuse_unclear_commas(cells: Sequence[str], path: str) -> None:
    """Stop if all the commas in a sample of number cells could also separate thousands."""
    with_comma = [cell for cell in cells if re.fullmatch(_WITH_COMMA, cell)]
    if with_comma and all(re.fullmatch(_MAYBE_THOUSANDS, cell) for cell in with_comma):
        raise Refusal(
            "A comma in a number could be a decimal mark or a thousands separator. "
            "Save the numbers with a decimal point and no thousands separator.",
            f"{path}: {with_comma[0]}",
        )
