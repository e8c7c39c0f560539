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
    from vocEval.analysis import label_checks
    from vocEval.analysis.diagnosis import diagnose
    from vocEval.analysis.summary import summarise
    from vocEval.cli.inputs import inputs_of
    from vocEval.core.evaluation import Evaluation
    from vocEval.core.settings import make_settings
    from vocEval.loading.inspection import inspect_inputs
    from vocEval.output.check import check_record, check_text

    problems, truth, detections, rest = inspect_inputs(inputs_of(args))
    summary = None
    if truth is not None:
        summary = summarise(truth, detections)
        label_checks.check_sets(truth.meta.catalog, problems)
        for objects in (truth, rest):
            if objects is not None:
                label_checks.check_objects(objects, problems)
                label_checks.check_pictures(objects, problems)
        if detections is not None:
            label_checks.check_detections(truth, detections, problems)
        if detections is not None and not problems.failed:
            for note in diagnose(Evaluation(truth, detections, make_settings())):
                problems.warning(note)
    inputs = [table.meta for table in (truth, detections) if table is not None]
    show(args, lambda: check_record(problems, summary, inputs), lambda: check_text(problems, summary, inputs))
    return 2 if problems.failed else 0
