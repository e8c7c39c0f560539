"""The arguments that commands share."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from pathlib import Path

from vocEval.core.protocol import METRICS, PROTOCOLS

_NUMBER = re.compile(r"\d*\.?\d+")


def add_inputs(parser: ArgumentParser, detections: str | None = None) -> None:
    """TRUTH, DETECTIONS (as many as argparse's `nargs` says), and how to read them."""
    parser.add_argument(
        "truth", metavar="TRUTH", help="a VOC2007-style folder, a devkit, a folder of annotations, or a file"
    )
    parser.add_argument(
        "detections", metavar="DETECTIONS", nargs=detections or 1, help="a folder of result files, or a file"
    )
    group = parser.add_argument_group("reading")
    group.add_argument("--split", help="an image set's name, a list file, or a folder of pictures")
    group.add_argument("--classes", metavar="FILE", help="class names in id order: a list, or a data.yaml")
    group.add_argument(
        "--first-class-id", type=int, choices=(0, 1), help="what numeric class ids in results count from"
    )
    layouts = "and/or a layout: yolo, or xyxy, xywh or cxcywh, with -rel for relative values"
    group.add_argument("--truth-format", metavar="FORMAT", help=f"voc, text, coco or table, {layouts}")
    group.add_argument(
        "--detection-format",
        metavar="FORMAT",
        help=f"voc, pickle, text, coco or table, {layouts} and -score where the score comes last",
    )
    group.add_argument("--images", metavar="DIR", help="the folder of pictures, if it is not in its usual place")
    add_encodings(parser)


def add_encodings(parser: ArgumentParser, *, xml: bool = True) -> None:
    """--encoding and --xml-encoding."""
    group = parser.add_argument_group("encodings")
    group.add_argument("--encoding", help="of text files (default: UTF-8)")
    if xml:
        group.add_argument("--xml-encoding", metavar="ENCODING", help="of XML that does not declare its own")


def add_scoring(parser: ArgumentParser, *, boxes: bool = True, several: bool = False) -> None:
    """The choices that a score depends on."""
    group = parser.add_argument_group("scoring")
    if boxes:
        group.add_argument(
            "--iou",
            type=_thresholds if several else _one_threshold,
            default=[0.5],
            metavar="T [T ...]" if several else "T",
            help="the overlap that a match needs (default: 0.5)",
        )
        group.add_argument("--use-difficult", action="store_true", help="count difficult objects like any other")
    group.add_argument(
        "--protocol", choices=PROTOCOLS, default="voc", help="whose conventions to follow (default: voc)"
    )
    group.add_argument("--metric", choices=METRICS, help="the headline AP (default: 11point before VOC2010, else area)")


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
        if words[-2:-1] == ["--iou"] and _NUMBER.fullmatch(word) and (float(word) <= 1 or not os.path.exists(word)):
            words[-1] += f",{word}"
        else:
            words.append(word)
    return words


def _thresholds(text: str) -> list[float]:
    try:
        return list(dict.fromkeys(float(word) for word in text.split(",")))
    except ValueError:
        raise ArgumentTypeError(f"takes numbers from 0 to 1; got {text!r}") from None


def _one_threshold(text: str) -> list[float]:
    if "," in text:
        raise ArgumentTypeError("takes one threshold here; `voceval eval` takes several")
    return _thresholds(text)
