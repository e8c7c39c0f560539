"""Time vocEval beside its peers, check every answer, and print Markdown tables."""

import argparse
import compileall
import os
import platform
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import PackageNotFoundError, version
from multiprocessing import get_context
from pathlib import Path

from tools.benchmark.inputs import Inputs
from tools.benchmark.sections import SECTIONS, print_section
from tools.benchmark.timing import ROOT

PACKAGES = ("numpy", "pyarrow", "lxml", "matplotlib", "pandas", "torch", "scikit-learn", "distributed")
PEERS = ("ultrafast-pycocotools", "hotcoco", "vernier", "mmeval")


def installed(name: str) -> str:
    """A package and its version."""
    try:
        return f"{name} {version(name)}"
    except PackageNotFoundError:
        return f"no {name}"


def main() -> None:
    """Run the chosen sections."""
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--data", default=os.environ.get("VOCEVAL_TEST_DATA"), help="default: VOCEVAL_TEST_DATA")
    parser.add_argument("--work", help="keep the generated files (7 GB) in this folder, for the next run")
    args = parser.parse_args()
    if not args.data or set(args.sections) - set(SECTIONS):
        parser.error(f"give --data with the folder of real data, and sections among {', '.join(SECTIONS)}")
    compileall.compile_dir(ROOT / "vocEval", quiet=1)  # as pip has done for the peers
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {', '.join(map(installed, PACKAGES + PEERS))}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VOCEVAL_CACHE_DIR"] = str(Path(scratch, "cache"))
        inputs = Inputs(Path(args.data).resolve(), Path(args.work or scratch).resolve())
        for name in args.sections or SECTIONS:
            # Each in a process of its own: what one section leaves on the heap slows plain Python in the next.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(print_section, name, inputs).result()


if __name__ == "__main__":
    main()
