"""Tell a title or a header above the rows from a row that is broken. In doubt, it is a broken row."""

import re
from collections.abc import Callable, Container, Sequence

from vocEval.parsing.numbers import is_number

MOST_TITLE_LINES = 50
# How programs print a value that they do not have; `-nan(ind)` and `1.#INF` are Windows' spellings.
_NOT_A_VALUE = r"(?i)[+-]?(nan(\(\w*\))?|inf|infinity|1\.#\w+|none|null|n/?a)"

_WRAPPED_NUMBER = r"[\w.]*[(\[]-?\d*\.\d*"  # tensor(0.9), np.float32(0.9), [0.9


def is_missing_value(word: str) -> bool:
    """Whether a word stands where a program had no finite number."""
    return re.fullmatch(_NOT_A_VALUE, word) is not None


def read_top(
    lines: Sequence[list[str]],
    least: int,
    has_rows: bool,
    names: Container[str],
    names_columns: Callable[[Sequence[str]], bool],
) -> tuple[list[bool], int | None]:
    """Which of the lines above a file's first row are prose, and which of them is the header.

    Args:
        lines: Each line's words.
        least: How many numbers a row has.
        names: Those that the good rows start with.
        names_columns: Tells whether some words are the names of columns.
    """

    def like_a_row(words: list[str]) -> bool:
        beginnings = (" ".join(words[:end]) for end in range(1, min(len(words), 8) + 1))
        if any(beginning in names for beginning in beginnings) and not names_columns(words):
            return True
        return any(is_missing_value(word) or re.match(_WRAPPED_NUMBER, word) for word in words[1:])

    numbers = [sum(map(is_number, words)) for words in lines]
    prose = [not like_a_row(words) for words in lines]
    headers = [at for at, words in enumerate(lines) if prose[at] and not numbers[at] and len(words) > least]
    header = headers[-1] if headers else None
    if not has_rows and (header is None or not names_columns(lines[header])):  # Prose alone is no empty result.
        return [False] * len(lines), None
    for at, words in enumerate(lines):
        is_excels_hint = at == 0 and words == ["sep="]  # The separator itself is no part of a word.
        if words and not is_excels_hint and (header is None or at > header):
            set_apart = at + 1 < len(lines) and not lines[at + 1]
            sentence = len(words) > 1 and not is_number(words[-1])
            prose[at] &= (set_apart or sentence) and 2 * numbers[at] < len(words) and not is_number(words[0])
    return prose, header
