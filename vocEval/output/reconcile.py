"""Show each tool's number, and the steps to one of them."""

from vocEval.analysis.reconcile import Reconciliation
from vocEval.output.inputs import inputs_record, inputs_text
from vocEval.output.scores import headline_text, settings_record
from vocEval.output.text import Record, number, table

_COLUMNS = ("11-point", "area", "AP50", "AP50-95")


def reconciliation_text(reconciled: Reconciliation) -> str:
    """Our number, a row for each tool, and the steps or how to ask for them."""
    result = reconciled.result
    truth, detections = result.details.inputs
    headline = headline_text(result)
    if _span(reconciled.tie_range):
        headline += f"\nAnother order of equal scores could give {_span(reconciled.tie_range)}."
    if reconciled.to is None:
        ending = "Add --to TOOL to see what separates a tool's number from ours."
    else:
        ending = _steps(reconciled, reconciled.to)
    return "\n\n".join([inputs_text(truth, [detections]), headline, _tools(reconciled), ending])


def reconciliation_record(reconciled: Reconciliation) -> Record:
    """The same for JSON."""
    result = reconciled.result
    return {
        **settings_record(result),
        "map": result.map,
        "method": result.method,
        "tie_range": reconciled.tie_range,
        "tools": reconciled.tools,
        "to": reconciled.to,
        "steps": reconciled.steps,
        **inputs_record(*result.details.inputs),
        "warnings": result.warnings,
    }


def _span(tie_range: tuple[float, float] | None) -> str:
    """A range of mAPs, or nothing if its ends print alike."""
    if tie_range is None:
        return ""
    worst, best = map(number, tie_range)
    return "" if worst == best else f"{worst} to {best}"


def _tools(reconciled: Reconciliation) -> str:
    name_width = max(map(len, reconciled.tools)) + 2
    rows = [["tool".ljust(name_width) + "which is", *_COLUMNS, ""]]
    for name, tool in reconciled.tools.items():
        cells = [number(tool.numbers[column]) if column in tool.numbers else "" for column in _COLUMNS]
        span = _span(tool.tie_range)
        rows.append([name.ljust(name_width) + tool.title, *cells, f"{tool.headline} {span}" if span else ""])
    if any(row[-1] for row in rows):
        rows[0][-1] = "by the order of its ties"
    return table(rows)


def _steps(reconciled: Reconciliation, to: str) -> str:
    if not reconciled.steps:
        return f"Nothing separates {to} from ours."
    name_width = max(len(step.difference) for step in reconciled.steps) + 2
    rows = [[f"From ours to {to}", "change", "mAP"], ["ours", "", number(reconciled.result.map)]]
    before = reconciled.result.map
    for step in reconciled.steps:
        # The change between the rounded values is shown, so that the column adds up as it is printed.
        change = round(step.map, 4) - round(before, 4)
        rows.append([step.difference.ljust(name_width) + step.text, number(change, sign="+"), number(step.map)])
        before = step.map
    total = round(before, 4) - round(reconciled.result.map, 4)
    return table([*rows, [to, number(total, sign="+"), number(before)]])
