"""The arguments that commands share."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from pathlib import Path

from vocEval.core.protocols import METRICS, PROTOCOLS

_NUMBER = re.compile(r"\d*\.?\d+")


def add_scoring(parser: ArgumentParser, *, boxes: bool = True, several: bool = False) -> None:
    """The choices that a score depends on. One that is not given is None, and follows the protocol or the data.

    Args:
        parser: The command's.
        boxes: Whether the command scores boxes, and not labels.
        several: Whether --iou takes a list of thresholds, besides one threshold or a range.
    """
    group = parser.add_argument_group("scoring")
    if not boxes:
        protocols = ("voc", "matlab", "py-faster-rcnn")
        group.add_argument("--protocol", choices=protocols, default="voc", help="whose rule to follow (default: voc)")
        group.add_argument(
            "--metric", choices=("11point", "area"), help="the headline AP (default: 11point before VOC2010, else area)"
        )
        return
    group.add_argument(
        "--iou",
        type=_thresholds if several else _threshold_or_range,
        metavar="T [T ...]" if several else "T",
        help="the overlap that a match needs, or 0.5:0.95 for the mean over a range (default: 0.5, or the protocol's)",
    )
    group.add_argument("--use-difficult", action="store_true", help="count difficult objects like any other")
    group.add_argument(
        "--protocol", choices=PROTOCOLS, help="whose rule to follow (default: voc; dota for DOTA's labels)"
    )
    group.add_argument(
        "--metric",
        choices=METRICS,
        help="the headline's AP formula (default: the protocol's; VOC's is 11point before VOC2010, else area)",
    )


def add_outputs(parser: ArgumentParser, written: str) -> None:
    """--json, --out and --lang."""
    add_json(parser)
    parser.add_argument("--out", metavar="DIR", type=Path, help=f"also write {written}")
    add_language(parser)


def add_json(parser: ArgumentParser) -> None:
    """--json."""
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")


def add_language(parser: ArgumentParser) -> None:
    """--lang."""
    parser.add_argument(
        "--lang", choices=("en", "zh"), default="en", help="the language of what is drawn (default: en)"
    )


def add_threshold(parser: ArgumentParser) -> None:
    """--threshold, for detections."""
    parser.add_argument(
        "--threshold", type=float, metavar="SCORE", help="keep scores from here up (default: the best F1's)"
    )


def add_resampling(parser: ArgumentParser) -> None:
    """--replicates and --seed."""
    parser.add_argument(
        "--replicates", type=int, default=1000, metavar="N", help="resamplings of the images (default: 1000)"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the resampling (default: 0)")


def gather_thresholds(argv: Sequence[str]) -> list[str]:
    """Join the numbers after --iou. With `nargs`, argparse would swallow the paths that follow them."""
    words: list[str] = []
    for word in argv:
        follows_threshold = len(words) >= 2 and words[-2] == "--iou"
        if follows_threshold and _NUMBER.fullmatch(word) and (float(word) <= 1 or not os.path.exists(word)):
            words[-1] += f",{word}"
        else:
            words.append(word)
    return words


def _thresholds(text: str) -> float | str | list[float]:
    if "," not in text:
        return _threshold_or_range(text)
    try:
        return [float(word) for word in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"takes numbers from 0 to 1, or one range such as 0.5:0.95; got {text!r}") from None


def _threshold_or_range(text: str) -> float | str:
    """A range stays text. `make_settings` checks it, and the numbers too."""
    if "," in text:
        raise ArgumentTypeError("takes one threshold or a range such as 0.5:0.95 here; `voceval eval` takes a list")
    if ":" in text:
        return text
    try:
        return float(text)
    except ValueError:
        raise ArgumentTypeError(f"takes a number from 0 to 1, or a range such as 0.5:0.95; got {text!r}") from None
