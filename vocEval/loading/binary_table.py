"""Read the table of a binary classifier, with a label and a score in each row."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from vocEval.core.arrays import Flags, Floats
from vocEval.errors import InputError, some
from vocEval.files import PathLike, from_system
from vocEval.loading.class_names import fold
from vocEval.parsing.categorical import join
from vocEval.parsing.numbers import is_number
from vocEval.parsing.problems import NOT_FINITE, Problems, across
from vocEval.parsing.tables import find_header, read_table, trimmed
from vocEval.parsing.text import check_encoding
from vocEval.raw.columns import SPELLINGS, header_roles, plain

_LABELS = "label labels ytrue truelabel truth groundtruth gt target actual y class 标签 真实标签 真实值 类别"
_SCORES = SPELLINGS["score"] + " yscore yprob yproba ypredproba predprob predproba proba 概率"
_PREDICTIONS = "prediction pred ypred 预测值"  # These may hold scores, but as often they hold a decision.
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
    choose = partial(_choose, from_system(label_column or ""), from_system(score_column or ""))
    with problems.catching():
        header = find_header(str(path), encoding, lambda names: choose(names) is not None, expected)
        label_at, score_at = choose(header.names) or (0, 1)
        parts = list(read_table([str(path)], header, [label_at], [score_at], encoding, problems))
        place = across([cells.place for cells in parts], [cells.rows for cells in parts])
        label = join(trimmed(cells.text[label_at]) for cells in parts)
        score = np.concatenate([np.zeros(0, np.float16), *(cells.numbers[score_at] for cells in parts)])
        if not score_column:
            _refuse_other_scores(path, header.names, label_at, score_at, score)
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
    label_name, score_name = header.names[label_at].strip(), header.names[score_at].strip()
    reading = f"{path} (labels in `{label_name}`, positive: {named}; scores in `{score_name}`)"
    return label.where(lambda name: _word(name) in wanted), score, reading


def _word(label: str) -> str:
    number = label.replace(",", ".")
    return f"{float(number):.15g}" if is_number(number) else fold(label)


def _choose(label_column: str, score_column: str, header: Sequence[str]) -> tuple[int, int] | None:
    """The columns of the labels and of the scores."""
    typed = [name.strip() for name in header]
    columns = []
    for asked, usual in ((label_column, _LABELS), (score_column, f"{_SCORES} {_PREDICTIONS}")):
        roles = header_roles(header, {"column": plain(asked) or usual})
        columns.append(typed.index(asked) if asked and asked in typed else roles.get("column"))
    label, score = columns
    return None if label is None or score is None or label == score else (label, score)


def _refuse_other_scores(path: PathLike, header: Sequence[str], label: int, score: int, values: Floats) -> None:
    """Ask which column is meant if another may hold the scores, or if the chosen one holds only decisions."""
    others = [name.strip() for at, name in enumerate(header) if at not in (label, score) and plain(name)]
    if plain(header[label]) in map(plain, others):
        raise InputError(f"{path}: two columns are named {header[label]!r}; rename or remove one")
    only_decisions = plain(header[score]) in _PREDICTIONS.split() and np.isin(values, (-1, 0, 1)).all()
    if not only_decisions:
        others = [name for name in others if re.search("score|prob|conf|logit", plain(name))]
    if others:
        raise InputError(
            f"the scores of {path} may be in `{header[score].strip()}` or in {some([f'`{name}`' for name in others])}. "
            "Say which with --score-column."
        )
