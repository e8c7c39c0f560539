"""A paper's table: a row for each model and a column for each class, in percent, with the best in bold."""

import csv
import io
import math
import re
from collections.abc import Mapping

from vocEval.analysis.groups import Groups, group_means
from vocEval.core.scores import Scores
from vocEval.errors import InputError
from vocEval.output.text import padded, printable, spreadsheet_safe, width

_UNDEFINED = "n/a"

_LATEX_ESCAPES = {letter: rf"\{letter}" for letter in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    # At the start of a row, the line break before would take these for its own options.
    "[": "{[}",
    "*": "{*}",
}
# An underscore inside a word, and a dot that follows no "www", mean nothing in Markdown.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|$&~@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def paper_table(results: Mapping[str, Scores], format: str = "markdown", groups: Groups | None = None) -> str:
    """Lay out the APs of one or more models as a paper's table, in percent with one decimal.

    With several models, the best of each column is bold, except in CSV. Names stay text in every format.

    Args:
        results: The scores of each model, by name. They must have the same classes and settings.
        format: `markdown`, `latex` or `csv`. The LaTeX is a `tabular` for the package `booktabs`.
        groups: Groups of classes, such as `{"novel": ["bird", "bus"]}`. Each gets a column with its mean.

    Returns:
        The table, without a final line end.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> print(vocEval.paper_table({"hasty": result}, "csv"))
        model,mAP,ball,balloon,car,house,kite,tent,tree
        hasty,57.7,58.0,49.0,60.6,44.3,69.2,58.3,64.4
    """
    if format not in ("markdown", "latex", "csv"):
        raise InputError(f"format must be markdown, latex or csv; got {format!r}")
    if not isinstance(results, Mapping) or not results or not all(isinstance(s, Scores) for s in results.values()):
        raise InputError('give the results in a dict by name, such as {"ours": result}')
    first = next(iter(results.values()))
    rows = []
    for name, scores in results.items():
        if (scores.class_names, scores.method) != (first.class_names, first.method):
            raise InputError(f"{name} has other classes or other settings than the first; score them alike")
        aps = [scores.map, *group_means(scores, groups).values(), *scores.class_ap.tolist()]
        rows.append([str(name), *(_UNDEFINED if math.isnan(ap) else f"{100 * ap:.1f}" for ap in aps)])

    header = ["model", "mAP", *map(str, groups or ()), *first.class_names]
    caption = f"AP in percent ({first.method})"
    if format == "csv":
        return _csv(header, rows)
    if format == "latex":
        return _latex(header, rows, caption)
    return _markdown(header, rows, caption)


def _with_bold(rows: list[list[str]], before: str, after: str) -> list[list[str]]:
    """The rows' numbers, with the best of each column marked. Numbers that are shown alike are equally good."""
    columns = []
    for cells in zip(*(row[1:] for row in rows), strict=True):
        best = max((cell for cell in cells if cell != _UNDEFINED), key=float, default=None)
        columns.append([before + cell + after if cell == best and len(rows) > 1 else cell for cell in cells])
    return [list(row) for row in zip(*columns, strict=True)]


def _markdown(header: list[str], rows: list[list[str]], caption: str) -> str:
    def escaped(name: str) -> str:
        return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(name))

    body = [[escaped(row[0]), *numbers] for row, numbers in zip(rows, _with_bold(rows, "**", "**"), strict=True)]
    cells = [list(map(escaped, header)), *body]
    widths = [max(4, *map(width, column)) for column in zip(*cells, strict=True)]
    rule = [":".ljust(widths[0], "-"), *(":".rjust(full, "-") for full in widths[1:])]
    lines = ["| " + " | ".join(padded(row, widths)) + " |" for row in (cells[0], rule, *body)]
    return "\n".join([*lines, "", caption])


def _latex(header: list[str], rows: list[list[str]], caption: str) -> str:
    def escaped(name: str) -> str:
        plain = printable(name).translate(str.maketrans(_LATEX_ESCAPES))
        return re.sub(r"([-,])(?=\1)", r"\1{}", plain)  # Two of these would become a dash or a quotation mark.

    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    bold = _with_bold(rows, r"\textbf{", "}")
    comments = [rf"% {caption}. Needs \usepackage{{booktabs}}."]
    if not "".join([*header, *(row[0] for row in rows)]).isascii():
        comments.append(r"% For names outside the Latin alphabet, use XeLaTeX; for Chinese, with \usepackage{ctex}.")
    lines = [
        rf"\begin{{tabular}}{{l*{{{len(header) - 1}}}{{r}}}}",
        r"\toprule",
        line(list(map(escaped, header))),
        r"\midrule",
        *(line([escaped(row[0]), *numbers]) for row, numbers in zip(rows, bold, strict=True)),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join([*comments, *lines])


def _csv(header: list[str], rows: list[list[str]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(spreadsheet_safe(printable(name)) for name in header)
    for name, *numbers in rows:
        writer.writerow([spreadsheet_safe(printable(name)), *("" if cell == _UNDEFINED else cell for cell in numbers)])
    return out.getvalue().removesuffix("\n")
