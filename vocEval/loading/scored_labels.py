"""A table with a label and a score in each row."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from vocEval.core.arrays import Flags, Floats
from vocEval.errors import InputError, some
from vocEval.files import PathLike, from_system
from vocEval.formats.columns import BOX_COLUMNS, find_roles, plain
from vocEval.formats.problems import NOT_FINITE, Problems, across
from vocEval.formats.sheets import open_sheet
from vocEval.formats.text import check_encoding
from vocEval.loading.classes import fold
from vocEval.parsing.arrow import is_number
from vocEval.parsing.categorical import join

_COLUMNS = {
    "label": "label labels ytrue truelabel truth groundtruth gt target actual y class 标签 真实标签 真实值 类别",
    "score": BOX_COLUMNS["score"] + " yscore yprob proba prediction pred ypred 概率 预测值",
}
_MISSING = re.compile(r"nan|null|#?n/?a", re.IGNORECASE)
_POSITIVE = {"1", "true", "yes", "y", "t", "positive", "pos", "p", "+", "是", "正", "正例", "真"}
_NEGATIVE = {"0", "-1", "false", "no", "n", "f", "negative", "neg", "-", "否", "负", "反", "负例", "反例", "假"}


def read_scored_labels(
    path: PathLike, *, label_column: str | None, score_column: str | None, positive: str | None, encoding: str | None
) -> tuple[Flags, Floats, str]:
    """Which rows are positive, their scores, and how the table was read."""
    check_encoding(encoding)
    problems = Problems()
    expected = f"{label_column or 'label'} and {score_column or 'score'} (or pass --label-column and --score-column)"
    choose = partial(_choose, {"label": from_system(label_column or ""), "score": from_system(score_column or "")})
    with problems.catching():
        sheet = open_sheet(str(path), encoding, choose, ("label",), expected)
        parts = list(sheet.read(problems))
        place = across([cells.place for cells in parts], map(len, parts))
        label = join(cells.names("label") for cells in parts)
        score = np.concatenate([np.zeros(0, np.float16), *(cells.numbers["score"] for cells in parts)])
        problems.rows(NOT_FINITE, ~np.isfinite(score), place)
        problems.rows(
            "A row has no label. Fill it in, or remove the row.",
            label.where(lambda name: not name or _MISSING.fullmatch(name)),
            place,
        )
    problems.raise_errors()
    if not len(score):
        raise InputError(f"{path} has a header but no rows")

    words = set(map(_word, label.values))
    listed = some([repr(name) for name in label.values])
    if positive is not None:
        wanted = {_word(from_system(positive))}
        if len(words) > 1 and not wanted & words:
            raise InputError(f"no label in {path} is {positive!r}; --positive must be one of {listed}")
    elif words <= _POSITIVE | _NEGATIVE and not {"0", "-1"} <= words:
        wanted = _POSITIVE
    else:
        raise InputError(f"{path} has the labels {listed}. Say which is the positive one with --positive LABEL.")
    named = some([name for name in label.values if _word(name) in wanted]) or "none"
    reading = f"{path} (labels in `{sheet.names['label']}`, positive: {named}; scores in `{sheet.names['score']}`)"
    return label.where(lambda name: _word(name) in wanted), score, reading


def _word(label: str) -> str:
    number = label.replace(",", ".")
    return f"{float(number):.15g}" if is_number(number) else fold(label)


def _choose(named: dict[str, str], header: Sequence[str]) -> dict[str, int] | None:
    typed = [name.strip() for name in header]
    exact = {role: typed.index(name) for role, name in named.items() if name and name in typed}
    roles = exact | find_roles(
        header, {role: plain(named[role]) or _COLUMNS[role] for role in _COLUMNS if role not in exact}
    )
    return roles if len(set(roles.values())) == 2 else None
