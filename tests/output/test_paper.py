"""A paper's table in each format."""

import csv
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import vocEval
from tests.reference import Detection, Object
from tests.scenes import FAR, B, scene, seeded
from vocEval.output.paper import paper_table

ODD_NAMES = [
    "a/b",
    "_x_",
    "$5 or $6",
    "<b>",
    "=1+1",
    "50% & #1",
    r"\input{x}",
    "a|b",
    "x^2~y",
    "a--b",
    '"q"',
    "`it's`",
    "é",
]
ODD_MODELS = ["[v2]", "*star*", "run_1", "[a](www.b.c)"]


def two_models():
    objects, names = [Object(0, 0, B), Object(0, 1, B)], ["cat", "dog", "yeti"]
    first = [Detection(0, 0, B, 0.5), Detection(0, 1, FAR, 0.9), Detection(0, 1, FAR, 0.8), Detection(0, 1, B, 0.5)]
    second = [Detection(0, 0, B, 0.5), Detection(0, 1, B, 0.5)]
    return {"old": scene(objects, first, names=names).evaluate(), "new": scene(objects, second, names=names).evaluate()}


def odd_table(format):
    return paper_table(dict.fromkeys(ODD_MODELS, seeded(images=100, names=ODD_NAMES).evaluate()), format)


def test_markdown():
    assert paper_table(two_models(), groups={"novel": ["dog"]}).splitlines()[:4] == [
        "| model |       mAP |     novel |       cat |       dog | yeti |",
        "| :---- | --------: | --------: | --------: | --------: | ---: |",
        "| old   |      66.7 |      33.3 | **100.0** |      33.3 |  n/a |",
        "| new   | **100.0** | **100.0** | **100.0** | **100.0** |  n/a |",
    ]
    assert "*" not in paper_table({"old": two_models()["old"]})


def test_latex():
    assert paper_table(two_models(), "latex").splitlines()[3:7] == [
        r"model & mAP & cat & dog & yeti \\",
        r"\midrule",
        r"old & 66.7 & \textbf{100.0} & 33.3 & n/a \\",
        r"new & \textbf{100.0} & \textbf{100.0} & \textbf{100.0} & n/a \\",
    ]


def test_csv():
    assert paper_table(two_models(), "csv") == "model,mAP,cat,dog,yeti\nold,66.7,100.0,33.3,\nnew,100.0,100.0,100.0,"
    header, *_ = csv.reader(odd_table("csv").splitlines())
    assert header[2:] == [name.replace("=", "'=") for name in ODD_NAMES]


def test_names_stay_text_in_rendered_markdown():
    markdown_it = pytest.importorskip("markdown_it")
    table = ElementTree.fromstring(f"<p>{markdown_it.MarkdownIt().enable('table').render(odd_table('markdown'))}</p>")
    assert [cell.text for cell in table.iter("th")][2:] == ODD_NAMES
    assert [row[0].text for row in table.iter("tr")][1:] == ODD_MODELS


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles(tmp_path):
    lines = [r"\documentclass{article}", r"\usepackage{booktabs}\begin{document}", odd_table("latex")]
    (tmp_path / "t.tex").write_text("\n".join([*lines, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert (tmp_path / "t.pdf").stat().st_size > 1000


def test_results_that_were_scored_differently_are_refused():
    with pytest.raises(vocEval.InputError, match="score them alike"):
        paper_table({"a": seeded().evaluate(), "b": seeded().evaluate(iou=0.75)})
