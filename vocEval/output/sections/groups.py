"""The mean of each group of classes."""

from vocEval.analysis.explanation import Explanation
from vocEval.analysis.groups import Groups, group_classes, group_means
from vocEval.core.scores import Scores
from vocEval.output.sections.section import Row, Section, TextTable, bar_of, section_text
from vocEval.output.text import Record, number
from vocEval.output.words import Words


def section(answers: Explanation, words: Words) -> Section | None:
    """A row for each group, if there are any."""
    return _section(answers.result, answers.group_classes, words) if answers.group_classes else None


def record(answers: Explanation) -> Record:
    """Each group's mean and classes, if there are any."""
    return groups_record(answers.result, answers.group_classes) if answers.group_classes else {}


def groups_text(scores: Scores, groups: Groups) -> str:
    """The section as `voceval eval` prints it."""
    return section_text(_section(scores, groups, Words("en")))


def groups_record(scores: Scores, groups: Groups) -> Record:
    """The JSON key `groups`."""
    classes = group_classes(scores.class_names, groups)
    means = group_means(scores, groups)
    return {"groups": {group: {"map": mean, "classes": classes[group]} for group, mean in means.items()}}


def _section(scores: Scores, groups: Groups, words: Words) -> Section:
    classes = group_classes(scores.class_names, groups)
    undefined = set(scores.undefined)
    rows = []
    for group, mean in group_means(scores, groups).items():
        total, averaged = len(classes[group]), len(set(classes[group]) - undefined)
        count = f"{total:,}" if averaged == total else words("{part:,} of {total:,}", part=averaged, total=total)
        rows.append(Row([group, number(mean), count], {"group": group}, bar_of(mean)))
    table = TextTable([words("group"), "mAP", words("classes")], rows)
    return Section("groups", words("Groups of classes"), tables=[table])
