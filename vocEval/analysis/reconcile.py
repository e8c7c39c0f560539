"""Why does my other tool print something else? Each tool's number, and the way from ours to one of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vocEval.analysis.conventions import tie_range
from vocEval.analysis.recipes import TOOLS, Recipe, Tool, follow, growth, ramp_gain
from vocEval.core.arrays import defined_mean
from vocEval.core.evaluation import Evaluation
from vocEval.core.matchers import greedy_matcher
from vocEval.core.protocol import METRICS, Protocol, metric_of_year
from vocEval.core.scores import VOC_METRICS
from vocEval.core.settings import describe_thresholds
from vocEval.errors import InputError

_DIFFICULT = {
    "ignored": "they are ignored, and so are detections on them",
    "crowd": "they are crowds, which excuse any detection inside them",
    "dropped": "they are not labelled, so a detection on one is false",
    "counted": "they count like any other",
}


class ToolScore(NamedTuple):
    """What one tool would print.

    Attributes:
        title: Which program that is.
        numbers: Each mAP that it can print: `11-point` and `area`, or `AP50` and `AP50-95`.
        headline: Which of them the steps to this tool end at.
        map: That number.
        tie_range: The lowest and the highest headline that an order of equal scores can give, if the tool leaves
            that order to chance. Otherwise None.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/steady"))
        >>> list(vocEval.reconcile(result).tools["ultralytics"].numbers)
        ['AP50', 'AP50-95']
    """

    title: str
    numbers: dict[str, float]
    headline: str
    map: float
    tie_range: tuple[float, float] | None


class Step(NamedTuple):
    """One difference between two tools, and what it is worth after the steps before it.

    Attributes:
        difference: Its name, such as `second choices`.
        text: What the other tool does.
        change: What that adds to the mAP.
        map: The mAP after this step.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/steady"))
        >>> vocEval.reconcile(result, to="coco").steps[0].difference
        'difficult objects'
    """

    difference: str
    text: str
    change: float
    map: float


@dataclass(frozen=True, eq=False, repr=False)
class Reconciliation:
    """The same detections, scored as each tool would. `vocEval.reconcile` returns one.

    Attributes:
        result: Our own score, from which the steps start.
        tie_range: The lowest and the highest value of our mAP that an order of equal scores can give.
        tools: What each tool would print, by the name that `to` takes.
        to: The tool at which the steps end, or None.
        steps: The differences between us and that tool. Their changes add up to the gap between the two numbers.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/steady"))
        >>> reconciled = vocEval.reconcile(result, to="coco")
        >>> reconciled.steps[-1].map == reconciled.tools["coco"].map
        True
    """

    result: Evaluation
    tie_range: tuple[float, float]
    tools: dict[str, ToolScore]
    to: str | None
    steps: tuple[Step, ...]

    def __repr__(self) -> str:
        others = ", ".join(f"{name} {tool.map:.4f}" for name, tool in self.tools.items())
        return f"<Reconciliation: mAP {self.result.map:.4f}; {others}>"


def reconcile(result: Evaluation, to: str | None = None) -> Reconciliation:
    """Score the same detections as other tools would, and find what separates one of them from us.

    Args:
        result: From `evaluate`, for upright boxes. Its `use_difficult` holds for every tool, and its IoU
            threshold for those that take one.
        to: The tool to explain: `voc`, `matlab`, `py-faster-rcnn`, `chainercv`, `mmdetection`, `get_map`,
            `get_coco_map`, `coco`, `torchmetrics`, `ultralytics` or `ultralytics-8.3`.

    Returns:
        Each tool's numbers, and with `to` the steps from `result.map` to that tool's headline.

    Examples:
        >>> import vocEval
        >>> truth = vocEval.GroundTruth(["a"], ["dog"], image=[0], label=[0], box=[[1, 1, 10, 10]])
        >>> detections = vocEval.Detections(image=[0], label=[0], box=[[1, 1, 10, 5]], score=[0.9])
        >>> for step in vocEval.reconcile(vocEval.evaluate(truth, detections), to="py-faster-rcnn").steps:
        ...     print(step.difference, step.change)
        IoU test -1.0
    """
    if not isinstance(result, Evaluation):
        raise InputError(f"reconcile takes a result of vocEval.evaluate; got {type(result).__name__}")
    if to is not None and to not in TOOLS:
        raise InputError(f"the tool to reconcile with must be one of {', '.join(TOOLS)}; got {to!r}")
    if result.truth.corners is not None:
        raise InputError("the tools that reconcile knows score upright boxes only; use --boxes upright")
    tools = {name: _tool_score(tool, result) for name, tool in TOOLS.items()}
    steps = () if to is None else tuple(_steps(result, _recipe_for(TOOLS[to], result)))
    return Reconciliation(result, _tie_range(result), tools, to, steps)


def _recipe_for(tool: Tool, result: Evaluation) -> Recipe:
    """A tool's recipe with nothing left open. Where the tool has a setting, it takes ours."""
    recipe, ours = tool.recipe, result.details.settings
    thresholds = recipe.protocol.thresholds
    if len(thresholds) == 1 and ours.thresholds != ours.protocol.thresholds:
        thresholds = ours.thresholds
    metric = recipe.metric or recipe.protocol.metric
    if metric is None:
        metric = result.metric if result.metric in VOC_METRICS else metric_of_year(result.truth.meta.year)
    return recipe._replace(thresholds=thresholds, metric=metric)


def _tool_score(tool: Tool, result: Evaluation) -> ToolScore:
    recipe = _recipe_for(tool, result)
    theirs = follow(recipe, result.truth, result.detections, result.use_difficult)
    gain = ramp_gain(theirs) if recipe.ramp else np.zeros(1)
    mean_ap = theirs.map + float(gain.mean())
    if theirs.metric not in VOC_METRICS:
        headline = "AP50-95"
        numbers = {"AP50": float(defined_mean(theirs.details.ap()[0]) + gain[0]), headline: mean_ap}
    elif tool.recipe.metric is None:
        headline = METRICS[theirs.metric]
        numbers = {"11-point": theirs.map_11point, "area": theirs.map_area}
    else:
        headline = METRICS[theirs.metric]
        numbers = {headline: mean_ap}
    ties = None
    if not tool.stable:
        worst, best = _tie_range(theirs)
        ties = (worst + float(gain.mean()), best + float(gain.mean()))
    return ToolScore(tool.title, numbers, headline, mean_ap, ties)


def _tie_range(result: Evaluation) -> tuple[float, float]:
    """The worst and the best order of ties at each threshold, averaged as the headline is."""
    worst, best = np.mean([tie_range(result.at(iou)) for iou in result.thresholds], axis=0).tolist()
    return worst, best


def _steps(result: Evaluation, goal: Recipe) -> Iterator[Step]:
    before = result.map
    for difference, text, recipe in _differences(result, goal):
        after = follow(recipe, result.truth, result.detections, result.use_difficult)
        mean_ap = after.map
        if recipe.ramp:
            mean_ap += float(ramp_gain(after).mean())
        yield Step(difference, text, mean_ap - before, mean_ap)
        before = mean_ap


def _differences(result: Evaluation, goal: Recipe) -> Iterator[tuple[str, str, Recipe]]:
    """Change our recipe into `goal`. Each difference comes with its name, its words, and the recipe after it."""
    recipe = Recipe(result.details.settings.protocol, result.metric, result.thresholds)
    rule = goal.protocol

    def adopt(*fields: str) -> bool:
        """Take these fields of the recipe or of its protocol from the goal, and say whether any was different."""
        nonlocal recipe
        own = {name: getattr(goal, name) for name in fields if name in Recipe._fields}
        protocol = recipe.protocol._replace(**{name: getattr(rule, name) for name in fields if name not in own})
        old = recipe
        recipe = recipe._replace(protocol=protocol, **own)
        return recipe != old

    if any(growth(table, goal.added_pixel) for table in (result.truth, result.detections)):
        adopt("added_pixel")
        width = "x2 - x1 + 1" if goal.added_pixel else "x2 - x1, without the + 1"
        yield "the pixel", f"a width is {width}", recipe

    if not result.use_difficult and adopt("difficult"):
        yield "difficult objects", _DIFFICULT[rule.difficult], recipe

    if recipe.protocol.second_choices and not rule.second_choices:
        adopt("matcher")
        yield "second choices", "a detection whose best object is taken is false", recipe
    elif rule.second_choices and not recipe.protocol.second_choices:
        recipe = recipe._replace(protocol=recipe.protocol._replace(matcher=greedy_matcher))
        yield "second choices", "a detection whose best object is taken may match another", recipe

    if adopt("matcher", "difficult_last"):
        yield "equal overlaps", f"of two objects with equal IoU, {_equal_overlap_winner(goal)}", recipe

    if adopt("max_detections"):
        cap = rule.max_detections
        yield "the cap", f"{cap} detections count for each image and class" if cap else "all detections count", recipe

    if adopt("area_range", "area_offset"):
        yield "odd sizes", _odd_sizes(goal), recipe

    if adopt("strict", "cutoff", "continuous"):
        yield "IoU test", _iou_test(result.details.settings.protocol, rule), recipe

    levels = recipe.protocol.levels(str(goal.metric))
    new_formula = adopt("metric")
    adopt("recall_levels", "coco_levels")
    if new_formula:
        yield "AP formula", f"{METRICS[str(goal.metric)]} instead of {METRICS[result.metric]}", recipe
    elif goal.metric != "area" and levels != rule.levels(str(goal.metric)):
        yield "AP formula", "its recall levels differ in their last digit", recipe

    if adopt("ramp"):
        yield "end of the curve", "a straight line from its last point to recall 1 counts too", recipe

    if adopt("ties_by_image", "image_order"):
        by_image = rule.ties_by_image or goal.image_order is not None
        yield "tie order", "equal scores rank by image" if by_image else "equal scores rank as in the files", recipe

    if adopt("thresholds"):
        thresholds = goal.thresholds or ()
        mean = "the mean over " if len(thresholds) > 1 else ""
        yield "IoU thresholds", f"{mean}IoU {describe_thresholds(thresholds)}", recipe


def _equal_overlap_winner(recipe: Recipe) -> str:
    if recipe.difficult_last:
        return "one that is not difficult wins"
    return "the first wins" if recipe.protocol.matcher is greedy_matcher else "the last wins"


def _iou_test(ours: Protocol, theirs: Protocol) -> str:
    if ours.strict == theirs.strict:
        return "an IoU on the threshold may be rounded another way"
    return "an IoU equal to the threshold fails" if theirs.strict else "an IoU equal to the threshold matches"


def _odd_sizes(recipe: Recipe) -> str:
    if recipe.area_offset:
        return f"objects under {-recipe.area_offset:g} pixels, and inverted boxes, are ignored"
    return "a box of negative area is ignored" if recipe.protocol.area_range else "a box of negative area is false"
