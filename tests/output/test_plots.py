import re
import string
import warnings
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import vocEval
from tests.scenes import seeded
from vocEval.output import words
from vocEval.output.plots import text_writer

BINARY = vocEval.evaluate_binary([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1])
needs_font = pytest.mark.skipif(text_writer._fallback_for(frozenset("猫")) is None, reason="no CJK font is installed")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("classes", [20, 40, 300])
def test_the_precision_recall_plot(classes):
    result = seeded(images=600, names=[f"class {n}" for n in range(classes)]).evaluate()
    ax = vocEval.plot(result)
    assert (ax.get_title(), ax.get_xlabel(), ax.get_ylabel()) == ("Precision-Recall", "Recall", "Precision")
    assert ax.get_xlim() == ax.get_ylim() == (0, 1.05)
    assert len(ax.lines) + sum(len(lines.get_segments()) for lines in ax.collections) == classes
    assert len({(line.get_color(), str(line._unscaled_dash_pattern)) for line in ax.lines}) == len(ax.lines)
    assert {line.get_linewidth() for line in ax.lines} == {2}
    best = max((one for one in result.classes() if one.objects), key=lambda one: one.ap)
    assert legend_of(ax)[0] == f"{best.name} (AP = {best.ap:.4f})"
    assert f"mAP = {result.map:.4f}" in ax.get_legend().get_title().get_text()
    box = ax.get_legend().get_window_extent()
    assert ax.get_window_extent().x1 < box.x0 < box.x1 <= ax.figure.bbox.x1
    assert box.y0 >= 0


def test_a_drawn_curve_has_every_corner():
    one = seeded().evaluate()["dog"]
    (line,) = vocEval.plot(one).lines
    assert vocEval.voc_ap(*line.get_data()) == pytest.approx(one.ap_area)


def test_the_roc_plot():
    ax = vocEval.plot(BINARY.roc)
    assert (ax.lines[0].get_linestyle(), ax.lines[0].get_xydata().tolist()) == ("--", [[0, 0], [1, 1]])
    np.testing.assert_allclose([ax.get_xticks(), ax.get_yticks()], [[0, 0.2, 0.4, 0.6, 0.8, 1]] * 2)


@needs_font
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_result_draws_on_given_axes_with_all_its_glyphs(lang):
    case = seeded(names=["_x", "$5 or $6^", "猫"])
    result = case.evaluate()
    one, both = vocEval.analyze(result), vocEval.compare({"甲": result, "$^$": result}, replicates=20)
    parts = [one.errors, one.thresholds, one.confusion, one.miss_rates, one.conventions, one.mistakes, *one.breakdowns]
    for answer in [result, result["猫"], *parts, both, both.differences[0], BINARY, BINARY.roc, BINARY.point]:
        ax = Figure().subplots()
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*(Glyph|font)")
            assert vocEval.plot(answer, ax=ax, lang=lang) is ax
            FigureCanvasAgg(ax.figure).draw()
        assert lang == "en" or re.search("[\u4e00-\u9fff]", ax.get_title() + ax.get_xlabel())
    assert {label.rpartition(" (")[0] for label in legend_of(vocEval.plot(result))} == set(case.names)


@needs_font
def test_chinese_labels():
    axes = [vocEval.plot(answer, lang="zh") for answer in (BINARY, BINARY.roc)]
    assert [(ax.get_xlabel(), ax.get_ylabel()) for ax in axes] == [
        ("查全率", "查准率"),
        ("假正例率(FPR)", "真正例率(TPR)"),
    ]


def test_without_a_font_there_are_no_empty_boxes(monkeypatch):
    monkeypatch.setattr(text_writer, "_fonts", lambda fresh: [])
    monkeypatch.setattr(text_writer, "_fallback_for", text_writer._fallback_for.__wrapped__)
    with pytest.warns(vocEval.DataWarning, match="fonts-noto-cjk"):
        ax = vocEval.plot(seeded(names=["猫"]).evaluate(), lang="zh")
    assert (ax.get_xlabel(), legend_of(ax)[0][:6]) == ("Recall", "\\u732b")


def test_every_phrase_has_a_translation_with_the_same_slots():
    chinese = words.catalogue("zh")
    sources = [path for path in Path(words.__file__).parent.rglob("*") if path.suffix in (".py", ".html")]
    used = {
        found[2]
        for path in sources
        for found in re.finditer(r"""\b(t|words)\(\s*"([^"]+)\"""", path.read_text("utf-8"))
    }
    assert len(used) > 80
    assert used - set(chinese) == set()
    for pair in chinese.items():
        english, translated = ({slot for _, slot, _, _ in string.Formatter().parse(text)} - {None} for text in pair)
        assert english == translated
