"""Every example in the docs and in --help runs.

A fenced block is a `python` program, `sh` commands, or a `console` transcript whose output must appear. After
its language may stand `file=PATH` (saved, not run), `needs=MODULE,MODULE` or `untested`.
"""

import importlib.util
import os
import re
import shlex
from collections import namedtuple
from itertools import groupby

import pytest

from tests.conftest import ROOT, run_python
from tests.writers import write
from vocEval import cli as commands

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
Block = namedtuple("Block", "language marks text")


def blocks(page):
    for info, text in re.findall(r"^```(\S.*?)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        language, *marks = info.split()
        yield Block(language, dict(mark.partition("=")[::2] for mark in marks), text)


def absent_modules(marks):
    return {name for name in marks.get("needs", "").split(",") if name and not importlib.util.find_spec(name)}


def run(line, cli):
    program, *args = (
        word.replace("$DATA", os.environ.get("VOCEVAL_TEST_DATA", "")) for word in shlex.split(line, comments=True)
    )
    if program == "voceval":
        status, out, err = cli(*args)
    else:
        assert program == "python"
        status, out, err = run_python(*args)
    assert status == 0, err
    return out


def run_page(page, request, compared=".*"):
    """Run a page's examples, and return what each line of its `sh` blocks printed.

    The lines of its transcripts that match `compared` must be in the output.
    """
    checkout, cli = request.getfixturevalue("checkout"), request.getfixturevalue("cli")
    if "$DATA" in page.read_text("utf-8"):
        request.getfixturevalue("data")
    steps, lacking = [], set()
    for block in blocks(page):
        if "file" in block.marks:
            steps.append(block)
        elif absent := absent_modules(block.marks):
            lacking |= absent
        elif "untested" not in block.marks and "in-ci" not in block.marks:
            steps.append(block)

    printed = {}
    program = ""  # A page's programs build on each other.
    for kind, group in groupby(steps, lambda block: "file" if "file" in block.marks else block.language):
        if kind == "file":
            for block in group:
                write(checkout / block.marks["file"], block.text)
            continue
        text = "".join(block.text for block in group)
        if kind == "python":
            program += text
            run(f"python {write(checkout / 'example.py', program).name}", cli)
        elif kind == "sh":
            printed |= {line: run(line, cli) for line in text.splitlines() if line and not line.startswith("#")}
        else:
            assert kind == "console"
            for line, *shown in (part.splitlines() for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]):
                out = run(line, cli)
                assert [one for one in shown if one != "..." and re.match(compared, one) and one not in out] == [], out
    if lacking:
        pytest.skip(f"the examples that need {', '.join(lacking)} were not run")
    return printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, request):
    printed = run_page(page, request)
    if page.name == "formats.md":  # Its examples spell the same box in every format.
        assert [line for line, out in printed.items() if " eval " in line and "mAP = 1.0000" not in out] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", commands._COMMANDS)
def test_the_example_in_help(name, checkout, cli, capsys):
    command = importlib.import_module(f"vocEval.cli.{name}")
    with pytest.raises(SystemExit):
        commands.main([name, "--help"])
    assert command.EXAMPLE in capsys.readouterr().out
    assert run(command.EXAMPLE, cli)
