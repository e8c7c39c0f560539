"""One HTML file that opens offline and shows what a detector gets wrong.

Python writes the first screen and packs a table of every outcome into the page. The scripts in `static/` count, list
and draw from that table, at whatever threshold the reader chooses.
"""

from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from vocEval import __version__
from vocEval.analysis.attributes import ImageAttributes
from vocEval.analysis.bootstrap import Evaluations, compare, name_results
from vocEval.analysis.explanation import analyze
from vocEval.analysis.groups import Groups
from vocEval.core.tables import GroundTruth
from vocEval.dataset.pictures import find_pictures
from vocEval.errors import InputError, Notice, warn
from vocEval.files import PathLike, write_file
from vocEval.output import text
from vocEval.output.comparison import comparison_sections
from vocEval.output.coordinates import first_pixel
from vocEval.output.report import overview
from vocEval.output.report.audit import audit_card
from vocEval.output.report.data import filters_for, ranking, score_data, section_data
from vocEval.output.report.packing import pack_json
from vocEval.output.report.paths import is_absolute, shown_names
from vocEval.output.report.photos import photo_data
from vocEval.output.sections.section import interval_meaning
from vocEval.output.words import Words, catalogue

# The scripts are joined into one, in this order: first what all cards use, then each card, then the start.
_SHARED_SCRIPTS = ("dom", "data", "state", "counts", "lists", "pager", "photos", "picture", "chart")
_CARD_SCRIPTS = ("gallery", "viewer", "stage", "thresholds", "classes", "confusion", "sections", "comparison", "audit")
_SCRIPTS = [f"{name}.js" for name in (*_SHARED_SCRIPTS, *_CARD_SCRIPTS, "main")]

# The comparison's own card has these sections.
_LIVE_COMPARISON_SECTIONS = ("means", "classes")


def write_report(
    results: Evaluations,
    path: PathLike,
    *,
    images: PathLike | bool = True,
    lang: str = "en",
    threshold: float | None = None,
    slices: ImageAttributes | None = None,
    groups: Groups | None = None,
    replicates: int = 1000,
    seed: int = 0,
) -> str:
    """Write one HTML file about a result, or about several on the same ground truth.

    The file opens offline. It holds small crops of the photographs, and no path that names your folders.

    Args:
        results: From `evaluate` or `Evaluator.compute`. A dict gives them names.
        path: The file to write.
        images: The folder of photographs; True for the data set's own; False for none.
        lang: `"en"`, or `"zh"` for Chinese.
        threshold: The score threshold that the page starts at. By default each result has that of its best F1.
        slices: For each attribute of the images, its value for each image, as in `analyze`.
        groups: For each group of classes, the names of its classes.
        replicates: How many times the images are resampled for the intervals.
        seed: The seed of that resampling.

    Returns:
        The address that opens the report on this machine, with its photographs whole. Unlike the file, it may
        name their folder.

    Examples:
        >>> import tempfile, vocEval
        >>> truth = vocEval.load_ground_truth("fixtures/VOCdevkit")
        >>> result = vocEval.evaluate(truth, vocEval.load_detections("fixtures/results/steady", truth))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     address = vocEval.write_report({"steady": result}, f"{folder}/steady.html")
        >>> address.startswith("file:")
        True
    """
    words = Words(lang)
    named = name_results(results)
    named = dict(zip(shown_names(list(named)), named.values(), strict=True))
    first = next(iter(named.values()))
    photo_paths = _find_photos(first.truth, images)
    if slices is None and any(map(is_absolute, first.truth.image_ids)):
        slices = {}  # The images' folders would be the slices, and these name folders of this machine.

    comparison = compare(named, slices=slices, groups=groups, replicates=replicates, seed=seed)
    explanations = [
        analyze(model.result, threshold, slices=model.slices or {}, groups=groups) for model in comparison.models
    ]
    faults = audit_card(comparison, words)
    photos = photo_data(explanations, faults.first, photo_paths, Path(path))
    compared = [one for one in comparison_sections(comparison, words) if one.key not in _LIVE_COMPARISON_SECTIONS]
    data = score_data(comparison, explanations, words) | photos.data
    data["faults"] = pack_json(faults.first)
    data["comparedSections"] = pack_json([section_data(one) for one in compared])
    data["firstPixel"] = first_pixel(first.truth)

    script = _static(*_SCRIPTS)
    template = _templates(words).get_template("page.html")
    page = template.render(
        lang=lang,
        version=__version__,
        dataset=overview.describe_dataset(first, words),
        coordinates=overview.describe_coordinates(first, words),
        matching_note=overview.describe_matching(first, words),
        interval_meaning=interval_meaning(replicates, words),
        overviews=[
            overview.make_overview(model, explanation, comparison.warnings, words)
            for model, explanation in zip(comparison.models, explanations, strict=True)
        ],
        comparison=comparison,
        ranking=ranking(comparison),
        conclusion=overview.describe_winner(comparison, words),
        faults=faults,
        data=data,
        phrases={phrase: translation for phrase, translation in catalogue(lang).items() if f'"{phrase}"' in script},
        style=_static("report.css"),
        script=script,
    )
    write_file(Path(path), page.encode(errors="backslashreplace"))
    return photos.address


def _find_photos(truth: GroundTruth, images: PathLike | bool) -> list[str | None]:
    """Each image's photograph, with a warning if a folder is given and none in it fits."""
    if images is False:
        return [None] * len(truth.image_ids)
    folder = None if images is True else images
    if folder is not None and not Path(folder).is_dir():
        raise InputError(f"images must be a folder of pictures, True or False; got {folder}")
    paths = find_pictures(truth, folder)
    if folder is not None and not any(paths):
        template = "No photograph in {folder} is named after an image, so the frames are blank."
        warn([Notice("no_photographs", template, folder=str(folder))])
    return paths


def _templates(words: Words) -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters.update(number=text.number, count="{:,}".format)
    environment.globals.update(t=words, filters_for=filters_for)
    return environment


def _static(*names: str) -> Markup:
    """The package's own styles and scripts, which are the only text that is not escaped."""
    return Markup("\n".join((files(__name__) / "static" / name).read_text("utf-8") for name in names))
