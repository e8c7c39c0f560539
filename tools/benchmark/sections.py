"""The benchmark's sections, each a heading, a paragraph on its method and a Markdown table."""

import inspect
import pkgutil
import traceback
import warnings
from collections.abc import Iterator
from typing import cast

from tools.benchmark.inputs import Inputs
from tools.benchmark.timing import HEADER, Row, Rows

# A section's name on the command line, its heading, and its function in this package.
SECTIONS = {
    "arrays": ("From arrays", "in_memory:arrays"),
    "coco": ("COCO's twelve numbers from arrays", "coco:twelve_numbers"),
    "mmeval": ("Beside mmeval", "in_memory:against_mmeval"),
    "streaming": ("Inside a training loop", "training:streaming"),
    "eval": ("The whole command beside the peers", "commands:beside_peers"),
    "commands": ("`check`, `reval` and `--out`", "commands:commands"),
    "reading": ("`voc_eval` and XML", "reading:voc_eval_and_xml"),
    "analysis": ("Analyses", "analyses:analyses"),
    "audit": ("Faults in the labels", "audit:audit"),
    "dropins": ("The drop-ins and `reconcile`", "dropins:dropins"),
    "report": ("The report", "report:report"),
    "rotated": ("Rotated boxes", "rotated:rotated"),
    "formats": ("Every format", "reading:formats"),
    "scale": ("At scale", "sizes:scale"),
    "cluster": ("Dask", "sizes:cluster"),
}
FAILED = "**failed**"


def run_section(name: str, inputs: Inputs) -> str:
    """Run a section and return its Markdown, printing each line as it is measured."""
    warnings.simplefilter("ignore")
    lines = []
    for line in _lines(name, inputs):
        print(line, flush=True)
        lines.append(line)
    return "\n".join(lines)


def _lines(name: str, inputs: Inputs) -> Iterator[str]:
    heading, function = SECTIONS[name]
    yield f"## {heading}\n"
    try:
        section = pkgutil.resolve_name(f"tools.benchmark.{function}")
        yield f"{inspect.getdoc(section)}\n"
        rows = _measured(section(inputs))
        header = next(rows)
        yield _markdown(header)
        yield "|---" * len(header) + "|"
        yield from map(_markdown, rows)
    except Exception as error:
        yield _markdown(_failure(error))
    yield ""


def _measured(rows: Rows) -> Iterator[Row]:
    for row in rows:
        if not callable(row):
            yield row
            continue
        try:
            measured = row()
        except Exception as error:
            yield _failure(error)
            continue
        yield from cast(list[Row], [measured] if isinstance(measured[0], str) else measured)


def _failure(error: Exception) -> Row:
    traceback.print_exception(error)
    return [f"{FAILED}: {type(error).__name__}", *[""] * (len(HEADER) - 1)]


def _markdown(row: Row) -> str:
    return f"| {' | '.join(row)} |"
