"""One HTML file that opens offline and shows what a detector gets wrong."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from vocEval import __version__
from vocEval.analysis.bootstrap import compare, name_results
from vocEval.analysis.explanation import analyze
from vocEval.analysis.findings import findings
from vocEval.core.evaluation import Evaluation
from vocEval.core.protocol import METRICS
from vocEval.dataset.pictures import Pictures
from vocEval.errors import InputError, some, warn
from vocEval.files import PathLike, write_file
from vocEval.output import text
from vocEval.output.comparison import comparison_warnings
from vocEval.output.report.curves import model_data
from vocEval.output.report.gallery import galleries
from vocEval.output.report.paths import dataset_name, shown_names, without_folders
from vocEval.output.words import Words

_SCRIPTS = ("dom.js", "chart.js", "classes.js", "gallery.js", "main.js")


def write_report(
    results: Evaluation | Sequence[Evaluation] | Mapping[str, Evaluation],
    path: PathLike,
    *,
    images: PathLike | bool = True,
    lang: str = "en",
    threshold: float | None = None,
    replicates: int = 1000,
    seed: int = 0,
) -> None:
    """Write the report of one result, or of several on the same ground truth.

    Args:
        results: From `evaluate` or `Evaluator.compute`; a dict gives them names.
        images: The folder of photographs; True for the data set's own; False for none.
        threshold: The score threshold to start from; by default each result's best F1's.
    """
    words = Words(lang)
    if not isinstance(images, bool) and not Path(images).is_dir():
        raise InputError(f"images must be a folder of pictures, True or False; got {images}")
    named = name_results(results)
    comparison = compare(
        dict(zip(shown_names(list(named)), named.values(), strict=True)), replicates=replicates, seed=seed
    )
    explanations = [analyze(model.result, threshold) for model in comparison.models]
    first = comparison.models[0].result
    folders = [str(images)] if not isinstance(images, bool) else first.truth.meta.picture_folders if images else []
    pictures = Pictures(folders)
    shown = galleries(explanations, pictures)
    if folders and not any(map(pictures.find, first.truth.image_ids)):
        warn([f"No photograph in {some(folders)} is named after an image, so the frames are blank; see --images."])
    known = [
        first.truth.meta.path,
        first.truth.meta.image_set,
        *(model.result.detections.meta.path for model in comparison.models),
    ]

    environment = Environment(
        loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters.update(number=text.number, exactly=text.threshold, count="{:,}".format)
    environment.globals.update(t=words, zip=zip, findings=findings)
    models = [model_data(one, len(explanations)) for one in explanations]
    page = environment.get_template("page.html").render(
        lang=lang,
        version=__version__,
        dataset=dataset_name(first.truth.meta),
        first=first,
        metric=words(METRICS[first.metric]),
        comparison=comparison,
        explanations=explanations,
        shown=shown,
        warnings=[words.message(without_folders(warning, known)) for warning in comparison_warnings(comparison)],
        data={
            "classes": first.class_names,
            "names": [model.name for model in comparison.models],
            "models": models,
            "tiles": shown.mistakes,
            "disagreements": shown.disagreements,
        },
        style=_static("report.css"),
        script=_static(*_SCRIPTS),
    )
    write_file(Path(path), page.encode(errors="backslashreplace"))


def _static(*names: str) -> Markup:
    """The package's own styles and scripts, which are the only text that is not escaped."""
    return Markup("\n".join((files(__name__) / "static" / name).read_text("utf-8") for name in names))
