"""Show and store intervals and differences."""

from pathlib import Path

from vocEval.analysis.bootstrap import Comparison, Estimate
from vocEval.errors import some
from vocEval.output import text
from vocEval.output.inputs import inputs_text
from vocEval.output.scores import settings_record
from vocEval.output.text import Record, number


def _estimate(key: str, estimate: Estimate) -> Record:
    record = {key: estimate.value, "interval": [estimate.low, estimate.high]}
    return record | {"significant": estimate.significant} if key == "difference" else record


def comparison_warnings(comparison: Comparison) -> list[str]:
    """Every result set's warnings, those about the shared ground truth once."""
    shared = comparison.models[0].result.truth.meta.warnings
    several = len(comparison.models) > 1
    own = [
        f"{model.name}: " * several + warning
        for model in comparison.models
        for warning in model.result.warnings
        if warning not in shared
    ]
    return [*shared, *own, *comparison.warnings]


def comparison_record(comparison: Comparison) -> Record:
    """The JSON of `voceval compare`."""
    return settings_record(comparison.models[0].result) | {
        "replicates": comparison.replicates,
        "seed": comparison.seed,
        "models": [
            {"name": model.name, **_estimate("map", model.map), "rank": model.rank}
            | {"classes": {name: _estimate("ap", one) for name, one in model.classes.items()}}
            for model in comparison.models
        ],
        "differences": [
            {"first": pair.first, "second": pair.second, **_estimate("difference", pair.map)}
            | {"classes": {name: _estimate("difference", one) for name, one in pair.classes.items()}}
            for pair in comparison.differences
        ],
        "warnings": comparison_warnings(comparison),
    }


def _interval(estimate: Estimate, sign: str = "") -> str:
    return (
        f"{number(estimate.value, sign=sign)} [{number(estimate.low, sign=sign)}, {number(estimate.high, sign=sign)}]"
    )


def comparison_text(comparison: Comparison) -> str:
    """What `voceval compare` prints."""
    models, first = comparison.models, comparison.models[0].result
    classes = [["class", *(model.name for model in models)]]
    classes += [[name, *(_interval(model.classes[name]) for model in models)] for name in first]
    means = [["results", "mAP", "rank"]]
    means += [[model.name, _interval(model.map), " to ".join(map(str, dict.fromkeys(model.rank)))] for model in models]
    parts = [
        inputs_text(first.inputs[0], [model.result.inputs[1] for model in models]),
        f"AP ({first.method}) with 95% intervals from {comparison.replicates:,} resamplings of the images\n"
        + text.table(classes),
        text.table(means),
    ]
    for pair in comparison.differences:
        verdict = "significant" if pair.map.significant else "not significant: it could be the choice of images"
        lines = [f"{pair.first} minus {pair.second}: {_interval(pair.map, '+')}, {verdict}"]
        clear = [f"{name} {one.value:+.3f}" for name, one in pair.classes.items() if one.significant]
        if clear:
            lines.append(f"  classes that differ (1 in 20 would by chance): {some(clear, 20)}")
        parts.append("\n".join(map(text.printable, lines)))
    return "\n\n".join(parts)


def write_comparison(comparison: Comparison, folder: Path, lang: str) -> None:
    """Write the JSON, and plots of the intervals and of each difference."""
    from vocEval.output.plots import save_plot
    from vocEval.output.tables import write_json

    write_json(folder / "comparison.json", comparison_record(comparison))
    save_plot(folder / "comparison.png", comparison, lang=lang)
    for at, pair in enumerate(comparison.differences, 1):
        save_plot(folder / f"difference_{at}.png", pair, lang=lang)
