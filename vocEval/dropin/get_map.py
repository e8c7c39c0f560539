"""`get_map`, in place of the one in bubbliiiing's `utils_map.py`."""

import os
from pathlib import Path

from vocEval.analysis.recipes import TOOLS, follow
from vocEval.analysis.thresholds import OperatingPoint, thresholds
from vocEval.core import checks
from vocEval.core.arrays import Floats
from vocEval.core.evaluation import Evaluation
from vocEval.core.scores import ClassScore
from vocEval.dropin.map_folder import folder_encoding, read_map_folder
from vocEval.errors import InputError, Notice, some, warn
from vocEval.files import PathLike, to_system, write_file
from vocEval.output.text import printable
from vocEval.scoring import diagnose


def get_map(
    MINOVERLAP: float,
    draw_plot: bool,
    score_threhold: float = 0.5,
    path: PathLike = "./map_out",
    *,
    encoding: str | None = None,
) -> float:
    """Score a folder of text files by VOC's rule, print each class's AP, and write `results/results.txt`.

    Args:
        MINOVERLAP: The overlap that a match needs.
        draw_plot: Also draw each class's curves and three bar charts into `results/`.
        score_threhold: The score at which F1, recall and precision are given. It does not change AP.
        path: A folder with `ground-truth/` and `detection-results/`. Each has a text file for each image, with
            lines of `class left top right bottom [difficult]` and `class score left top right bottom`.
        encoding: Of those files and of `results.txt`. By default the system's, as in the original.

    Returns:
        The area mAP, over the classes that have an object that is not difficult; 0 if there is none.

    Examples:
        >>> import shutil, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:  # doctest: +NORMALIZE_WHITESPACE
        ...     mean_ap = get_map(0.5, False, path=shutil.copytree("fixtures/map_out", folder + "/map_out"))
        83.33% = cat AP || score_threhold=0.5 : F1=0.80 ; Recall=100.00% ; Precision=66.67%
        66.67% = dog AP || score_threhold=0.5 : F1=0.80 ; Recall=66.67% ; Precision=100.00%
        mAP = 75.00%
    """
    recipe = TOOLS["get_map"].recipe._replace(thresholds=(checks.fraction("MINOVERLAP", MINOVERLAP),))
    checks.threshold(score_threhold)
    folder = Path(path)
    truth, detections = read_map_folder(folder, encoding)
    _require_result_files(folder / "detection-results", truth.image_ids)
    result = follow(recipe, truth, detections)
    classes = sorted((one for one in result.classes() if one.objects), key=lambda one: one.name)
    if not classes:
        warn([Notice("nothing_to_find", "{path} has no object to find, so no mAP; 0 is returned.", path=str(path))])
        return 0.0
    warn(diagnose(result))

    counts = thresholds(result)
    for one in classes:
        print(printable(_ap_line(one)) + "\t||\t" + _rates(counts.at(score_threhold, one.name), score_threhold))
    print(f"mAP = {result.map:.2%}")
    text = _results_text(result, classes)
    write_file(folder / "results" / "results.txt", text.replace("\n", os.linesep).encode(folder_encoding(encoding)))
    if draw_plot:
        from vocEval.dropin.get_map_plots import save_plots

        save_plots(folder / "results", result, classes, counts, score_threhold)
    return result.map


def _require_result_files(folder: Path, image_ids: tuple[str, ...]) -> None:
    """The detector writes a file for every image, so a missing one means that it stopped early."""
    names = [f"{image_id}.txt" for image_id in image_ids]
    missing = [name for name in names if not os.path.isfile(os.path.join(folder, to_system(name)))]
    if missing:
        raise InputError(
            f"{folder} lacks {some(missing, 3)}. Run the detector on every image; one without detections "
            "needs an empty file."
        )


def _ap_line(one: ClassScore) -> str:
    return f"{one.ap:.2%} = {one.name} AP "


def _rates(point: OperatingPoint, threshold: float) -> str:
    return (
        f"score_threhold={threshold} : F1={point.f1:.2f} ; Recall={point.recall:.2%} ; Precision={point.precision:.2%}"
    )


def _results_text(result: Evaluation, classes: list[ClassScore]) -> str:
    lines = ["# AP and precision/recall per class"]
    for one in classes:
        lines += [_ap_line(one), f" Precision: {_listed(one.precision)}", f" Recall :{_listed(one.recall)}", ""]
    lines += ["", "# mAP of all classes", f"mAP = {result.map:.2%}", "", "# Number of ground-truth objects per class"]
    lines += [f"{one.name}: {one.objects}" for one in classes]

    # The original counts all that are not true positives as false ones here, also those on difficult objects.
    lines += ["", "# Number of detected objects per class"]
    detected = {name: (0, count) for name, count in result.detections.meta.other_classes.items()}
    detected |= {one.name: (one.tp, one.detections) for one in result.classes() if one.detections}
    lines += [f"{name}: {count} (tp:{tp}, fp:{count - tp})" for name, (tp, count) in sorted(detected.items())]
    return "\n".join(lines) + "\n"


def _listed(rates: Floats) -> str:
    """The values as Python prints a list of strings with two decimals."""
    return str([f"{rate:.2f}" for rate in rates.tolist()])
