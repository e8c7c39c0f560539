"""The command as a process: closed streams, Ctrl-C, and what it inherits."""

import importlib
import os
import shlex
import sys

import pytest

from tests.conftest import FIXTURES, posix_only, run_python
from tests.scenes import seeded
from vocEval import cli as commands

EVAL = ("-m", "vocEval", "eval", FIXTURES / "VOCdevkit", FIXTURES / "results" / "steady")


@pytest.fixture
def closed_pipe():
    """What stdout is under `| head -1`, once head has its line."""
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def take_outputs(folder):
    """Remove the files that a command wrote into a checkout, and return their names."""
    written = [path for path in folder.rglob("*") if path.relative_to(folder).parts[0] not in ("fixtures", "tools")]
    files = sorted(path for path in written if path.is_file())
    for path in files:
        path.unlink()
    return files


@pytest.mark.parametrize("name", commands._COMMANDS)
def test_a_closed_pipe_costs_no_file(name, checkout, cli, capsys, closed_pipe):
    args = shlex.split(importlib.import_module(f"vocEval.cli.{name}").EXAMPLE)[1:]
    with pytest.raises(SystemExit):
        cli(name, "--help")
    writes = "--out " in capsys.readouterr().out
    if writes and "--out" not in args:
        args += ["--out", "out"]
    expected = cli(*args)
    files = take_outputs(checkout)
    assert bool(files) == writes

    run = run_python("-u", "-m", "vocEval", *args, stdout=closed_pipe)
    assert (run.status, run.err) == (expected.status, expected.err)
    assert take_outputs(checkout) == files


def test_a_closed_pipe_with_more_text_than_a_buffer_holds(on_disk, tmp_path, closed_pipe):
    sample = on_disk(seeded(images=300, names=[f"class {number}" for number in range(1000)]))
    run = run_python("-m", "vocEval", "eval", sample.voc, sample.results, "--out", tmp_path / "o", stdout=closed_pipe)
    assert run.status == 0, run.err
    assert "Traceback" not in run.err
    assert (tmp_path / "o" / "voceval.json").exists() and (tmp_path / "o" / "PR.jpg").exists()


def test_help_into_a_closed_pipe(closed_pipe):
    assert run_python("-m", "vocEval", "--help", stdout=closed_pipe) == (0, None, "")


def test_an_error_into_a_closed_pipe_keeps_its_status(closed_pipe):
    assert run_python(*EVAL[:-1], "nowhere", stdout=closed_pipe, stderr=closed_pipe).status == 2


@posix_only
def test_closed_stdout(tmp_path):
    assert run_python(*EVAL, "--out", tmp_path, preexec_fn=lambda: os.close(1)) == (0, "", "")
    assert (tmp_path / "PR.jpg").exists()


@posix_only
def test_closed_stderr_keeps_errors_out_of_the_results():
    assert run_python(*EVAL[:-1], "nowhere", preexec_fn=lambda: os.close(2)) == (2, "", "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_results_that_a_full_disk_loses_are_an_error(tmp_path):
    with open("/dev/full", "wb") as full:
        run = run_python(*EVAL, "--out", tmp_path, stdout=full)
    assert (run.status, run.err) == (2, "error: the results could not be printed: No space left on device.\n")
    assert (tmp_path / "voceval.json").exists()


INTERRUPT_AN_IMPORT = """
import runpy, signal, sys

module, disguised = sys.argv.pop(1), sys.argv.pop(1) == "True"
signal.signal(signal.SIGINT, signal.default_int_handler)

class Interrupter:
    def find_spec(self, name, path, target=None):
        if name == module:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                if disguised:
                    raise ImportError("initialization failed") from None
                raise

sys.meta_path.insert(0, Interrupter())
runpy.run_module("vocEval", run_name="__main__")
"""


@pytest.mark.parametrize(
    ("module", "disguised"), [("argparse", False), ("vocEval.cli.eval", False), ("numpy", False), ("numpy", True)]
)
def test_ctrl_c_during_an_import(module, disguised):
    assert run_python("-c", INTERRUPT_AN_IMPORT, module, disguised, *EVAL[2:]) == (130, "", "error: interrupted\n")


@pytest.mark.parametrize("backend", ["module://absent_inline.backend_inline", "absent"])
def test_an_inherited_backend_that_is_not_installed(backend, tmp_path):
    run = run_python(*EVAL, "--out", tmp_path, env={"MPLBACKEND": backend})
    assert (run.status, run.err) == (0, "")
    assert (tmp_path / "PR.jpg").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="would open a window")
def test_a_window_with_a_backend_that_is_not_installed():
    run = run_python(*EVAL, "--show", env={"MPLBACKEND": "absent", "DISPLAY": "", "WAYLAND_DISPLAY": ""})
    assert run.status == 0
    assert "--show found no display" in run.err


def test_usetex_without_latex(tmp_path):
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\n", "utf-8")
    without_latex = {"MATPLOTLIBRC": str(tmp_path)}
    if os.name == "posix":
        without_latex["PATH"] = str(tmp_path)
    run = run_python(*EVAL, "--out", tmp_path, env=without_latex)
    assert (run.status, run.err) == (0, "")
    assert (tmp_path / "PR.jpg").exists()


def test_voc_as_the_format_of_a_folder_without_xml(tmp_path, cli):
    (tmp_path / "000001.txt").write_text("dog 1 1 10 10\n", "utf-8")
    assert "xml" in cli.error("eval", tmp_path, EVAL[-1], "--truth-format", "voc").lower()
