"""`voceval reval`, which is also `tools/reval.py`: the flags and print-out of the two scripts of that name."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from vocEval.cli import arguments, input_arguments
from vocEval.errors import InputError, warn

SUMMARY = "score an output folder as py-faster-rcnn's and darknet's reval.py do"
EXAMPLE = "voceval reval fixtures/results/steady --voc_dir fixtures/VOCdevkit --out out"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    add = parser.add_argument
    add("output_dir", metavar="OUTPUT_DIR", type=Path, help="holds detections.pkl or result files, and gets the output")
    add("--imdb", metavar="NAME", help="the year and the image set in one, such as voc_2007_test")
    add("--nms", action="store_true", help="first drop boxes that overlap a better one by IoU 0.3 or more")
    add("--matlab", action="store_true", help="the same as --protocol matlab; MATLAB is not needed")
    add("--comp", action="store_true", help="also write comp4_det_<set>_<class>.txt for the evaluation server")
    add("--voc_dir", "--voc-dir", metavar="DIR", type=Path, help="default: data/VOCdevkit<year>, then data/VOCdevkit")
    add("--year", help="default: 2007")
    add("--image_set", "--image-set", "--split", metavar="SET", help="default: test")
    add("--classes", metavar="FILE", help="class names in id order (default: those of the annotations)")
    add("--out", metavar="DIR", type=Path, help="where to write the pickles and PR.jpg (default: OUTPUT_DIR)")
    add("--show", action="store_true", help="open the P-R plot in a window")
    arguments.add_language(parser)
    input_arguments.add_encodings(parser)
    arguments.add_scoring(parser)


def run(args: Namespace) -> None:
    """Find the data, score, print and write."""
    from vocEval.core.nms import suppress
    from vocEval.core.tables import pair
    from vocEval.loading.class_ids import NEEDS_CLASSES
    from vocEval.loading.detection_classes import UNKNOWN_CLASS
    from vocEval.loading.devkit import find_devkit, read_output, read_split
    from vocEval.output.scores import reval_text, write_curves, write_submission
    from vocEval.output.text import printable
    from vocEval.raw.options import make_options
    from vocEval.scoring import evaluate

    year, split = _year_and_set(args)
    if args.matlab and args.protocol not in (None, "voc", "matlab"):
        raise InputError(f"--matlab and --protocol {args.protocol} contradict each other; drop one")
    options = make_options(classes=args.classes, encoding=args.encoding, xml_encoding=args.xml_encoding)
    dataset = find_devkit(args.voc_dir, year)
    if (args.year or args.imdb) and dataset.name.lower() != f"voc{year}":
        raise InputError(f"{dataset} is not VOC{year}; drop the year, or pass the devkit that holds VOC{year}")
    truth, annotated = read_split(dataset, split, options, unannotated_ok=args.comp)
    detections = read_output(args.output_dir, dataset, truth, options._replace(classes=None))
    source = Path(detections.meta.path)
    if not (annotated or args.classes) and any(UNKNOWN_CLASS in note for note in detections.meta.warnings):
        raise InputError(f"{source} has classes beyond VOC's twenty, and no annotations name them; {NEEDS_CLASSES}")
    warn(truth.meta.warnings + detections.meta.warnings)
    print(printable(f"Reading detections from {detections.meta.reading}"))
    truth, detections = pair(truth, detections)
    if args.nms:
        detections = suppress(truth, detections)

    out = args.out or args.output_dir
    if args.comp:
        # Among the files that were read, new ones would replace them, or stand as a second set.
        beside_input = source.is_dir() and out.is_dir() and out.samefile(source)
        folder = out / "results" / f"VOC{year}" / "Main" if beside_input else out
        write_submission(truth, detections, folder, truth.meta.split or split)
        print(printable(f"Wrote the files for the evaluation server to {folder}"))
    if not annotated:
        print(printable(f"Not scored: the set {split} has images without annotations."))
        return
    protocol = "matlab" if args.matlab else args.protocol
    result = evaluate(truth, detections, args.iou, protocol, args.use_difficult, metric=args.metric)
    write_curves(result, out, args.lang)
    print(reval_text(result))
    if args.show:
        from vocEval.output.plots import show_plot

        show_plot(result, lang=args.lang)


def _year_and_set(args: Namespace) -> tuple[str, str]:
    if args.imdb is None:
        return args.year or "2007", args.image_set or "test"
    named = re.fullmatch(r"voc_([^_]+)_(.+)", args.imdb, re.IGNORECASE)
    if named is None:
        raise InputError(f"--imdb must look like voc_2007_test; got {args.imdb!r}")
    if args.year not in (None, named[1]) or args.image_set not in (None, named[2]):
        raise InputError(f"--imdb {args.imdb} contradicts --year or --image_set; give one or the other")
    return named[1], named[2]
