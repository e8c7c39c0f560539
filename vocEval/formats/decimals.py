"""Numbers with a decimal comma, as spreadsheets write them in much of the world."""

import re
from collections.abc import Sequence

from vocEval.formats.problems import Refusal

_WITH_COMMA = re.compile(r"[+-]?\d+,\d+(?:[eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def has_decimal_commas(cells: Sequence[str], path: str) -> bool:
    """Whether a sample of number cells uses the comma as its decimal mark."""
    with_comma = [cell for cell in cells if _WITH_COMMA.fullmatch(cell)]
    if with_comma and all(_MAYBE_THOUSANDS.fullmatch(cell) for cell in with_comma):
        raise Refusal(
            "A comma in a number could be a decimal mark or a thousands separator. "
            "Save the numbers with a decimal point and no thousands separator.",
            f"{path}: {with_comma[0]}",
        )
    return bool(with_comma)
