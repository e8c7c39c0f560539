"""The first screen: what matters most, and what to try."""

from collections.abc import Mapping
from typing import NamedTuple

from vocEval.analysis.explanation import Explanation
from vocEval.analysis.weak_spots import LEAST_GAIN, Fix, weak_spots
from vocEval.output import text
from vocEval.output.sections.slices import worst_sentence
from vocEval.output.text import number
from vocEval.output.words import Words

# For each kind of error: what happened, and what usually helps.
FIX_PHRASES = {
    "duplicate": (
        "Boxes that repeat an object already found: {count:,}.",
        "Check that NMS runs, and try a lower IoU threshold for it.",
    ),
    "badly_placed": (
        "Boxes with the right class that are badly placed: {count:,}.",
        "Try a larger input size or more weight on the box loss, and check how tight the labels are.",
    ),
    "wrong_class": (
        "Boxes that sit on an object but name the wrong class: {count:,}.",
        "Check the labels of the most confused classes, and add examples that tell them apart.",
    ),
    "both": (
        "Boxes with the wrong class that are badly placed too: {count:,}.",
        "Look at crowded images, where boxes fall between objects.",
    ),
    "background": (
        "Boxes on the background, or on objects that are not labelled: {count:,}.",
        "Look for missing labels with `voceval audit`, then train with more images that have no objects.",
    ),
    "missed": (
        "Objects that are missed altogether: {count:,}.",
        "Keep detections down to a score of about 0.001, and add training images like the missed ones.",
    ),
}


class Takeaway(NamedTuple):
    """Something that stands out, in the reader's language."""

    text: str
    advice: str = ""
    about: Mapping[str, object] = {}  # as in a table's row
    gain: float | None = None  # in mAP, from fixing it alone


def takeaways(answers: Explanation, words: Words) -> list[Takeaway]:
    """The costliest kinds of error, by falling gain, and then the weak spots."""
    result, spots = answers.result, weak_spots(answers)
    items = [_fix_takeaway(fix, words) for fix in spots.fixes]
    if not items:
        items.append(Takeaway(words("No kind of error costs as much as {gain} mAP.", gain=LEAST_GAIN)))
    if len(result.thresholds) > 1:
        sentence = words(
            "The kinds of error are judged at IoU {iou:g}, where the mAP is {first}. Its mean over all the thresholds "
            "is {mean}; the difference depends on how exactly the boxes fit.",
            iou=result.iou,
            first=number(result.by_iou[result.iou].map),
            mean=number(result.map),
        )
        items.append(Takeaway(sentence))
    if answers.slices is not None:
        for attribute, value in answers.slices.worst.items():
            advice = words("Check its labels, and add training images like these.")
            items.append(
                Takeaway(worst_sentence(answers.slices, attribute, words), advice, {"slice": (attribute, value)})
            )
    if spots.size_gap:
        small, large = map(number, spots.size_gap)
        sentence = words("Small objects score {small}, and large ones {large}.", small=small, large=large)
        items.append(Takeaway(sentence, words("Try a larger input size, or tiles."), {"size": "small"}))
    if spots.weakest:
        classes = words(", ").join(f"{name} ({number(ap)})" for name, ap in spots.weakest)
        sentence = words("The weakest classes: {classes}.", classes=classes)
        items.append(Takeaway(sentence, about={"class": spots.weakest[0][0]}))
    if spots.confused:
        true, detected, count = spots.confused
        sentence = words(
            "The commonest confusion is {true} detected as {detected} ({count:,} times at score >= {threshold}).",
            true=true,
            detected=detected,
            count=count,
            threshold=text.threshold(answers.threshold),
        )
        items.append(Takeaway(sentence, about={"confusion": (true, detected)}))
    return items


def _fix_takeaway(fix: Fix, words: Words) -> Takeaway:
    happened, advice = FIX_PHRASES[fix.kind]
    sentence = words(happened, count=fix.errors)
    if fix.classes:
        classes = words(", ").join(fix.classes)
        sentence = words("{sentence} They cost most in {classes}.", sentence=sentence, classes=classes)
    return Takeaway(sentence, words(advice), {"kind": fix.kind}, fix.gain)
