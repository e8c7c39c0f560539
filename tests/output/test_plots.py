import functools
import re
import warnings

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from PIL import Image

import vocEval
from tests.reference import Object
from tests.scenes import FAR, B, scene, seeded
from tests.writers import write
from vocEval.output.plots import save_plot, text_writer

BINARY = vocEval.evaluate_binary([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1])
needs_font = pytest.mark.skipif(text_writer._font_for(frozenset("猫")) is None, reason="no CJK font is installed")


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
    one = vocEval.analyze(result, slices={"$^$": ["猫", "_"] * 15}, replicates=100)
    both = vocEval.compare({"甲": result, "$^$": result}, replicates=100)
    parts = [one.errors, one.thresholds, one.confusion, one.miss_rates, one.conventions, one.mistakes, *one.breakdowns]
    parts += [one, one.calibration, one.slices]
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
    monkeypatch.setattr(text_writer, "_listed_fonts", list)
    monkeypatch.setattr(text_writer, "_unlisted_fonts", list)
    monkeypatch.setattr(text_writer, "_font_for", text_writer._font_for.__wrapped__)
    with pytest.warns(vocEval.DataWarning, match="fonts-noto-cjk"):
        ax = vocEval.plot(seeded(names=["猫"]).evaluate(), lang="zh")
    assert (ax.get_xlabel(), legend_of(ax)[0][:6]) == ("Recall", "\\u732b")


@needs_font
def test_a_font_that_matplotlib_has_not_listed_is_used_and_its_list_is_left_alone(monkeypatch):
    without_chinese = [entry for entry in fontManager.ttflist if ord("猫") not in text_writer._characters(entry.fname)]
    monkeypatch.setattr(fontManager, "ttflist", list(without_chinese))
    for name in ("_listed_fonts", "_unlisted_fonts", "_font_for"):
        monkeypatch.setattr(text_writer, name, functools.cache(getattr(text_writer, name).__wrapped__))
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*(Glyph|font)")
        ax = vocEval.plot(seeded(names=["猫"]).evaluate(), lang="zh")
        ax.figure.canvas.draw()
    assert legend_of(ax)[0].startswith("猫")
    assert fontManager.ttflist == without_chinese


def test_files_are_drawn_without_latex_whatever_the_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = seeded().evaluate()
    pyplot.figure()  # Its first figure makes pyplot choose a backend, which is one of the settings.
    with matplotlib.rc_context({"text.usetex": True}):
        before = matplotlib.rcParams.copy()
        vocEval.write_scores(result, tmp_path)
        save_plot(tmp_path / "rates.png", vocEval.analyze(result).miss_rates, lang="en")
        vocEval.plot(result).figure.savefig(tmp_path / "own.png")
        assert matplotlib.rcParams == before
    assert {"PR.jpg", "dog_pr.png", "rates.png", "own.png"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize(("before", "precision"), [([FAR], 1), ([FAR, (90, 90, 99, 99)], 0.5)])
def test_no_line_rises_from_precision_0(before, precision):
    result = scene([Object(0, 0, FAR, True), B], [*before, B]).evaluate()
    for answer in (result, result["dog"]):
        assert vocEval.plot(answer).lines[0].get_xydata().tolist() == [[1, precision]]


def test_of_very_many_classes_a_stated_sample_is_drawn():
    ax = vocEval.plot(seeded(images=600, names=range(3000)).evaluate())
    assert len(ax.lines) + len(ax.collections[0].get_segments()) == 309
    assert "299 of 2,990 other classes" in legend_of(ax)


def test_the_worst_images_show_their_photographs_and_polygons(tmp_path):
    Image.new("RGB", (200, 100), "green").save(tmp_path / "a.png")
    (tmp_path / "b.png").write_bytes(b"not a picture")
    diamond, other = [50, 10, 90, 50, 50, 90, 10, 50], [150, 10, 190, 50, 150, 90, 110, 50]
    for name in "ab":
        write(tmp_path / "labelTxt" / f"{name}.txt", f"{' '.join(map(str, diamond))} ship 0\n")
    truth = vocEval.load_ground_truth(tmp_path / "labelTxt", images=tmp_path)
    result = vocEval.evaluate(truth, vocEval.Detections([0, 0], [0, 0], [other] * 2, [0.9, 0.1]))
    first, second = vocEval.plot(vocEval.analyze(result, 0.5).mistakes).child_axes
    assert first.get_title() == "a\nTP 0, FP 1, FN 1"
    assert first.images[0].get_array()[0, 0].tolist() == [0, 128, 0]
    assert (first.get_xlim(), first.get_ylim()) == ((0, 200), (100, 0))
    drawn = [path.vertices[:4].ravel().tolist() for boxes in first.collections for path in boxes.get_paths()]
    assert drawn == [diamond, other]
    assert not second.images and "no photograph" in [text.get_text() for text in second.texts]


def test_a_class_plot_keeps_its_colours(tmp_path):
    vocEval.write_scores(seeded().evaluate(), tmp_path)
    with Image.open(tmp_path / "dog_pr.png") as picture:
        colours = [colour for _, colour in sorted(picture.convert("RGB").getcolors(), reverse=True)]
    assert colours[0] == (255, 255, 255)
    assert {(0, 0, 0), (0x1F, 0x66, 0xB0)} <= set(colours)
