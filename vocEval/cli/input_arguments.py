"""The arguments that say what to read, and how."""

from argparse import ArgumentParser


def add_inputs(parser: ArgumentParser, detections: str | None = None) -> None:
    """TRUTH, DETECTIONS (as many as argparse's `nargs` says), and how to read them."""
    parser.add_argument(
        "truth",
        metavar="TRUTH",
        help="a VOC2007-style folder, a devkit, a data.yaml, a folder of annotations, or a file",
    )
    parser.add_argument(
        "detections",
        metavar="DETECTIONS",
        nargs=detections or 1,
        help="a folder of result files, a file, or a template such as results/no_flip_{}.txt",
    )
    add = parser.add_argument_group("reading").add_argument
    add("--split", help="an image set's name, a list file, or a folder of pictures (default: the detections' set)")
    add(
        "--classes", metavar="FILE", help="the detector's classes in id order: a list, a data.yaml, voc, coco or coco91"
    )
    add("--rename", nargs="+", action="extend", metavar="OLD=NEW", help="rename or merge classes, on both sides")
    add("--only", nargs="+", action="extend", metavar="CLASS", help="score only these classes")
    add("--first-class-id", type=int, choices=(0, 1), help="what numeric class ids in results count from")
    add(
        "--truth-format",
        metavar="FORMAT",
        help="a format (voc, yolo, coco, text, table, labelme, cvat, dota, lines); a layout (xyxy, xywh or cxcywh, "
        "with -rel if relative); or the fields of a line, such as image,x1,y1,x2,y2,class, with _ to skip one",
    )
    add(
        "--detection-format",
        metavar="FORMAT",
        help="a format (voc, yolo, coco, text, table, pickle, darknet); a layout, with -score where the score comes "
        "last; or the fields of a line",
    )
    add("--boxes", choices=("rotated", "upright"), help="which to score, if only one side has rotated boxes")
    add("--images", metavar="DIR", help="the folder of pictures, if it is not in its usual place")
    add_encodings(parser)


def add_encodings(parser: ArgumentParser, *, xml: bool = True) -> None:
    """--encoding and --xml-encoding."""
    group = parser.add_argument_group("encodings")
    group.add_argument("--encoding", help="of text files (default: UTF-8)")
    if xml:
        group.add_argument("--xml-encoding", metavar="ENCODING", help="of XML that does not declare its own")
