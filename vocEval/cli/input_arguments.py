"""The arguments that say what to read, and how."""

from argparse import ArgumentParser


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
