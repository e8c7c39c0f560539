"""The images with most errors."""

from vocEval.analysis.explanation import Explanation
from vocEval.output import text
from vocEval.output.sections.section import Row, Section, TextTable
from vocEval.output.text import Record
from vocEval.output.words import Words


def section(answers: Explanation, words: Words) -> Section:
    """A row for each of the worst images at the threshold."""
    title = words("Worst images at score >= {threshold}", threshold=text.threshold(answers.threshold))
    plots: dict[str, object] = {"worst_images": answers.mistakes}
    rows = [
        Row([image, f"{tp:,}", f"{fp:,}", f"{fn:,}"], {"image": image})
        for image, tp, fp, fn in answers.mistakes.worst_images
    ]
    if not rows:
        return Section("images", title, [words("No image has an error.")], plots=plots)
    return Section("images", title, tables=[TextTable([words("image"), "TP", "FP", "FN"], rows)], plots=plots)


def record(answers: Explanation) -> Record:
    """The worst images with their counts."""
    return {"worst_images": answers.mistakes.worst_images}
