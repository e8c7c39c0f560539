"""`voceval check`."""

from argparse import ArgumentParser, Namespace

from vocEval.cli import arguments, input_arguments
from vocEval.cli.console import show

SUMMARY = "list every problem in the data at once, and summarise it"
EXAMPLE = "voceval check fixtures/VOCdevkit fixtures/results/steady"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    input_arguments.add_inputs(parser, "?")
    arguments.add_json(parser)


def run(args: Namespace) -> int:
    """Read as much as can be read. The status is 0 if the data can be scored."""
    from vocEval.analysis.summary import oddities, summarise
    from vocEval.cli.inputs import reading_options
    from vocEval.core.evaluation import Evaluation
    from vocEval.core.settings import make_settings
    from vocEval.formats.detections import read_detections
    from vocEval.formats.problems import Problems
    from vocEval.formats.result_names import named_sets
    from vocEval.formats.truth import read_truth
    from vocEval.output.check import box_place, check_record, check_text
    from vocEval.scoring import diagnose

    for_truth, for_detections = reading_options(args)
    problems, summary, readings = Problems(), None, []
    paths = [args.detections] if args.detections else []
    truth = read_truth(args.truth, args.split, for_truth, problems, named_sets(paths))
    if truth is not None:
        detections = read_detections(paths[0], truth, for_detections, problems) if paths else None
        readings = [table.meta.reading for table in (truth, detections) if table is not None]
        summary = summarise(truth, detections)
        for kind, table, rows in oddities(truth, detections):
            problems.rows(kind, rows, box_place(truth, table), fatal=False)
        if detections is not None and not problems.failed:
            for note in diagnose(Evaluation(truth, detections, make_settings(0.5, "voc", False, None))):
                problems.warning(note)
    show(args, lambda: check_record(problems, summary, readings), lambda: check_text(problems, summary, readings))
    return 2 if problems.failed else 0
