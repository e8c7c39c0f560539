"""Importing the library, and calling it, change nothing in the user's process."""

import sys

from tests.conftest import run_python

# The libraries that vocEval uses are imported first: what they do to a process is not ours to test.
PROGRAM = """
import gc, locale, logging, os, random, signal, sys, tracemalloc, warnings
import jinja2, lxml.etree, matplotlib.backends.backend_agg, matplotlib.figure, msgspec, PIL.Image, yaml
import numpy as np, pyarrow as pa, pyarrow.compute, pyarrow.csv, pyarrow.parquet

def state():
    return {
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "locale": locale.setlocale(locale.LC_ALL),
        "logging": (logging.root.level, list(logging.root.handlers), logging.root.manager.disable),
        "random": (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]),
        "signal": signal.getsignal(signal.SIGINT),
        "sys": (list(sys.path), list(sys.meta_path), sys.getrecursionlimit(), sys.getswitchinterval(), sys.excepthook),
        "streams": (sys.stdout, sys.stdout.errors, sys.stderr),
        "warnings": (list(warnings.filters), warnings.showwarning),
        "numpy": (np.geterr(), np.get_printoptions()),
        "arrow": (pa.cpu_count(), pa.io_thread_count(), pa.default_memory_pool().backend_name),
        "matplotlib": dict(dict.items(matplotlib.rcParams)),
        "pyplot": "matplotlib.pyplot" in sys.modules,
        "pillow": PIL.Image.MAX_IMAGE_PIXELS,
    }

def changes():
    return [name for name, value in state().items() if value != before[name]]

before = state()
tracemalloc.start()
import vocEval
for name in vocEval.__all__:
    getattr(vocEval, name)
kept, peak = tracemalloc.get_traced_memory()
tracemalloc.stop()
assert not changes(), changes()
# A large block that is made and freed moves the thresholds of the C library's allocator for good.
assert peak - kept < 10_000_000, (kept, peak)

truth = vocEval.load_ground_truth("fixtures/VOCdevkit")
steady, hasty = (
    vocEval.evaluate(truth, vocEval.load_detections(f"fixtures/results/{name}", truth)) for name in ("steady", "hasty")
)
vocEval.analyze(hasty).errors
vocEval.compare({"steady": steady, "hasty": hasty})
vocEval.write_scores(steady, "out", lang="zh")
vocEval.write_report({"steady": steady}, "report.html")
assert not changes(), changes()
"""


def test_the_process_stays_as_it_was(checkout):
    run = run_python("-c", PROGRAM)
    assert run == (0, "", ""), run.err


def test_the_import_itself_loads_no_other_package():
    program = "import sys; old = set(sys.modules); import vocEval; print(*set(sys.modules) - old)"
    loaded = {name.partition(".")[0] for name in run_python("-c", program).out.split()}
    assert loaded - sys.stdlib_module_names == {"vocEval"}
