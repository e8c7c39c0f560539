"""Find the files of a result set, and tell their format."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from vocEval.dataset.folders import Listing, list_files, stem
from vocEval.dataset.images import ImageFinder
from vocEval.errors import InputError, Notice, some
from vocEval.files import PathLike
from vocEval.formats import Format, format_named, is_in_parts
from vocEval.loading.class_files import ends_in_class, is_result_name
from vocEval.loading.class_names import ClassFinder
from vocEval.loading.file_formats import count_other_files, files_by_format, first_rows, nothing_found, sample_heads
from vocEval.parsing.problems import Problems
from vocEval.parsing.text import read_head
from vocEval.raw.boxes import Source
from vocEval.raw.layouts import CORNERS
from vocEval.raw.options import Options

SLOT = re.compile(r"\{0?(?::s?|!s)?\}|%s")  # in a template of file names

_NOT_RESULTS = Notice("not_results", "A text file is named after no image and holds no detections. It is left out.")
_NOT_READ = Notice(
    "results_not_read",
    "A file is named after an image or class without results, but is not read. Save it like the others.",
)
_LOG_ENDINGS = ("log.txt", "result.txt", "results.txt")
_LOG = r"(.*[/_-])?(log|results?)\.txt"


class ResultFiles(NamedTuple):
    """What the user gave as a result set."""

    path: Path
    listing: Listing
    template: re.Pattern[str] | None = None  # Its group is a file's class or image.

    def name_of(self, file: str) -> str:
        """What a file's name says: its class or its image."""
        found = self.template.fullmatch(file) if self.template else None
        return stem(f"{found[1]}.") if found else stem(file)


class TruthHints(NamedTuple):
    """What the ground truth tells about the names of result files. Each function reads as much as it needs."""

    year: Callable[[], int | None]
    images: Callable[[], ImageFinder]
    classes: Callable[[], ClassFinder]


def list_results(path: PathLike, but: Sequence[str] = ()) -> ResultFiles:
    """List a folder, a file, or a template such as `results/no_flip_{}.txt`."""
    given = Path(path)
    if given.exists():
        return ResultFiles(given, list_files(given, but=but))
    slot = next((at for at, part in enumerate(given.parts) if SLOT.search(part)), 0)
    folder, pieces = Path(*given.parts[:slot]), SLOT.split("/".join(given.parts[slot:]))
    if len(pieces) != 2 or not folder.is_dir():
        raise InputError(f"the detections {path} do not exist; check the path")
    template = re.compile("([^/]+)".join(map(re.escape, pieces)))
    listing = list_files(folder, deep="/" in pieces[1])
    if not any(map(template.fullmatch, listing.names)):
        raise InputError(f"no file fits the template {path}; its folder holds {some(listing.names) or 'nothing'}")
    return ResultFiles(given, listing, template)


def choose_results(
    files: ResultFiles, options: Options, truth: TruthHints, problems: Problems
) -> tuple[Format, Source]:
    """The format of a result set, and the files to read."""
    listing = files.listing
    found = files_by_format(listing.keep(_may_be_results(files, truth)), options, scored=True)
    if not found:
        raise nothing_found(files.path, listing, scored=True)
    _refuse_json_for_each_image(files, found, truth)
    format, names = _ultralytics_predictions(listing, found) or _only_format(files, found)
    if format.per_file == "image" and not (options.fields or options.format):
        if _named_after_classes(files, names, options, truth):
            format = format_named("voc", scored=True)
        else:
            names = _without_notes(files, names, options, truth, problems)
    if format.module == "per_class" and options.layout is None and _has_corners(listing.keep(names), options):
        options = options._replace(layout=CORNERS)
    if format.per_file and not files.template and len(names) < len(listing.names):
        _warn_of_unread(listing, names, format, truth, problems)
    count_other_files(listing, names, problems)
    return format, Source([files.name_of(name) for name in names], listing.paths(names), options, scored=True)


def _may_be_results(files: ResultFiles, truth: TruthHints) -> list[str]:
    """The files that fit the template, without those of other years and without training logs."""
    names = files.listing.names
    if files.template:
        names = list(filter(files.template.fullmatch, names))
    if any(name.startswith("VOC") for name in names):  # The devkit keeps its results in a folder for each year.
        folder = f"VOC{truth.year()}/"
        names = [name for name in names if name.startswith(folder)] or names
    logs = {name for name in names if name.endswith(_LOG_ENDINGS) and _is_log(files, name, truth)}
    if 0 < len(logs) <= len(names) / 2:
        names = [name for name in names if name not in logs]
    return names


def _refuse_json_for_each_image(files: ResultFiles, found: dict[Format, list[str]], truth: TruthHints) -> None:
    """Stop if the only results are JSON files that are named after images. One of them is not the whole run."""
    names = [name for own in found.values() for name in own]
    if len(files.listing.with_suffix(".json")) < 2 or not all(name.endswith(".json") for name in names):
        return
    if all(truth.images().candidates(files.name_of(name)) for name in names):
        raise InputError(
            f"{files.path} has a JSON file for each image, such as {names[0]}, and no format is read that way. Save "
            "the boxes in one file: as a list of COCO results, or as CSV with the columns image, class, score, x1, y1, "
            "x2 and y2."
        )


def _ultralytics_predictions(listing: Listing, found: dict[Format, list[str]]) -> tuple[Format, list[str]] | None:
    """If all the files are of one Ultralytics run, its `predictions.json`, which stands for the others."""
    for format, names in found.items():
        predictions = [name for name in names if name.endswith("predictions.json")]
        if len(predictions) == 1 and os.path.getsize(listing.folder / predictions[0]) > len("[]"):
            run_folder = predictions[0][: predictions[0].rfind("/") + 1]
            if all(name.startswith(run_folder) for own in found.values() for name in own):
                return format, predictions
    return None


def _only_format(files: ResultFiles, found: dict[Format, list[str]]) -> tuple[Format, list[str]]:
    """The one set of results in a folder. If there are several, ask."""
    (format, names), *others = found.items()
    if others:
        names = [own[0] for own in found.values()]
    elif len(names) == 1 or is_in_parts(format, names) or (format.name == "table" and files.template):
        return format, names
    elif format.name == "table":
        template = (files.path / names[0]).with_stem("{}")
        raise InputError(
            f"{files.path} holds several sets of results: {some(names)}. Name the file itself. If they are parts of "
            f"one table, give a template such as {template}. If each is one image's or one class's, spell its fields, "
            "with _ for a column to skip: --detection-format class,score,x1,y1,x2,y2 or image,score,x1,y1,x2,y2."
        )
    raise InputError(
        f"{files.path} holds several sets of results: {some(names)}. Name the file itself, choose a kind with "
        "--detection-format, or give a template such as results/comp4_det_test_{}.txt."
    )


def _is_log(files: ResultFiles, name: str, truth: TruthHints) -> bool:
    """Whether a file is a training log. Its rows of numbers would pass for detections."""
    said = files.name_of(name)
    if files.template or not re.fullmatch(_LOG, name) or is_result_name(said):
        return False
    return not (truth.images().candidates(said) or ends_in_class(said, truth.classes()))


def _warn_of_unread(
    listing: Listing, used: Sequence[str], format: Format, truth: TruthHints, problems: Problems
) -> None:
    """Warn of a file that stands where the results of an image or a class are missing, such as one CSV among text."""
    read = {name.rpartition(".")[0] for name in used}
    folders = {name.rpartition("/")[0] for name in used}
    for name in listing.with_suffix(".txt", ".csv", ".tsv"):
        if name.rpartition(".")[0] in read or name.rpartition("/")[0] not in folders:
            continue
        if format.per_file == "image":
            is_named = bool(truth.images().candidates(stem(name)))
        else:
            is_named = ends_in_class(stem(name), truth.classes())
        if is_named:
            problems.warning(_NOT_READ, name)


def _named_after_classes(files: ResultFiles, names: Sequence[str], options: Options, truth: TruthHints) -> bool:
    """Whether text files hold one class each, with an image in each line, and not one image each."""
    sample = names[:: len(names) // 200 + 1]
    said = [files.name_of(name) for name in sample]
    # Only the devkit's own `comp4_det_...` is surely no image's name.
    like_results = [name for name in said if is_result_name(name)]
    surely_results = [name for name in like_results if re.match(r"comp\d+_", name) or name not in truth.images().plain]
    if len(surely_results) > len(said) / 2:
        return True

    def count_images(words: Sequence[str]) -> int:
        return sum(1 for word in words if truth.images().candidates(word))

    files_are_images = count_images(said) >= len(said) / 2
    heads = sample_heads(files.listing.keep(sample), options.encoding)
    first_words = [word for head in heads for word, _ in first_rows(head)]
    rows_are_images = count_images(first_words) > len(first_words) / 2
    if files_are_images != rows_are_images:
        return rows_are_images
    of_classes = [ends_in_class(name, truth.classes()) for name in said]
    if files_are_images and all(of_classes):
        raise InputError(
            f"the files in {files.path} ({some(said, 3)}) are named after both classes and images. Pass "
            "--detection-format voc for a file a class, or --detection-format text for a file an image."
        )
    return not files_are_images and any(of_classes)


def _without_notes(
    files: ResultFiles, names: Sequence[str], options: Options, truth: TruthHints, problems: Problems
) -> list[str]:
    """The files of a per-image folder, without logs and notes. One that has rows stays, and is an error later."""
    images = truth.images()
    strays = [name for name in names if not images.candidates(files.name_of(name))]
    notes = {name for name in strays if not first_rows(read_head(files.listing.folder / name, options.encoding))}
    if len(notes) == len(names):
        return list(names)
    if filled := [name for name in sorted(notes) if os.path.getsize(files.listing.folder / name)]:
        problems.warning(_NOT_RESULTS, *filled)
    return [name for name in names if name not in notes]


def _has_corners(files: Listing, options: Options) -> bool:
    """Whether per-class files hold a score and eight corners, as DOTA's Task 1 does."""
    widths = Counter(len(numbers) for head in sample_heads(files, options.encoding) for _, numbers in first_rows(head))
    return bool(widths) and widths.most_common(1)[0][0] == 9
