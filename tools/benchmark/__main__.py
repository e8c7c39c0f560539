"""Time vocEval beside its peers, check every answer, and print Markdown tables."""

import argparse
import compileall
import os
import platform
import re
import sys
import tempfile
import textwrap
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path

from tools.benchmark.inputs import Inputs
from tools.benchmark.sections import FAILED, SECTIONS, run_section
from tools.benchmark.timing import ROOT

PACKAGES = ("numpy", "pyarrow", "lxml", "matplotlib", "pandas", "torch", "scikit-learn", "distributed")
PEERS = ("ultrafast-pycocotools", "hotcoco", "vernier", "pycocotools", "mmeval", "shapely", "ultralytics")
PAGE = ROOT / "docs" / "performance.md"


def machine() -> str:
    """A section that says where the figures were measured."""
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES + PEERS)
    system = f"{platform.system()} on {os.cpu_count()} {platform.machine()} cores"
    text = f"{system}, with Python {platform.python_version()}, {versions}."
    return f"## Versions\n\n{textwrap.fill(text, 120, break_on_hyphens=False)}\n"


def in_own_process(name: str, inputs: Inputs) -> str:
    """Run a section in a new process, because what one leaves on the heap slows plain Python in the next."""
    start = time.monotonic()
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(run_section, name, inputs).result()
    except BrokenProcessPool:
        print(f"{name}: the process died", file=sys.stderr)
        return FAILED
    finally:
        print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)


def with_section(page: str, section: str) -> str:
    """The page with this section in place of the one under the same heading, or else before its last one."""
    heading = section.partition("\n")[0]
    parts = re.split(r"^(?=## )", page, flags=re.MULTILINE)
    headings = [part.partition("\n")[0] for part in parts]
    if heading in headings:
        parts[headings.index(heading)] = section + "\n"
    else:
        parts.insert(-1, section + "\n")
    return "".join(parts).rstrip() + "\n"


def main() -> int:
    """Run the chosen sections. The exit status is 1 if a row failed or gave a wrong answer."""
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--data", default=os.environ.get("VOCEVAL_TEST_DATA"), help="default: VOCEVAL_TEST_DATA")
    parser.add_argument("--work", help="keep the generated files (7 GB) in this folder, for the next run")
    parser.add_argument("--update", action="store_true", help="put each section that ran into docs/performance.md")
    args = parser.parse_args()
    if not args.data or set(args.sections) - set(SECTIONS):
        parser.error(f"give --data with the folder of real data, and sections among {', '.join(SECTIONS)}")
    compileall.compile_dir(ROOT / "vocEval", quiet=1)  # pip has done the same for the peers.
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VOCEVAL_CACHE_DIR"] = str(Path(scratch, "cache"))
        inputs = Inputs(Path(args.data).resolve(), Path(args.work or scratch).resolve())
        for name in args.sections or SECTIONS:
            section = in_own_process(name, inputs)
            if FAILED in section:
                failed.append(name)
            elif args.update:
                PAGE.write_text(with_section(PAGE.read_text("utf-8"), section), "utf-8")
    print(machine())
    if args.update:
        PAGE.write_text(with_section(PAGE.read_text("utf-8"), machine()), "utf-8")
    if failed:
        print(f"These sections failed: {' '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
