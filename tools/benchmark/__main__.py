"""Time vocEval beside its peers, check every answer, and print Markdown tables."""

import argparse
import compileall
import os
import platform
import tempfile
import warnings
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from tools.benchmark import in_memory, on_disk, sizes
from tools.benchmark.inputs import Inputs
from tools.benchmark.timing import ROOT

SECTIONS = {
    "arrays": in_memory.arrays,
    "mmeval": in_memory.against_mmeval,
    "analysis": in_memory.analysis,
    "streaming": in_memory.streaming,
    "commands": on_disk.commands,
    "reading": on_disk.reading,
    "formats": sizes.formats,
    "scale": sizes.scale,
    "cluster": sizes.cluster,
}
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
    parser.add_argument("--work", help="keep the generated files (6 GB) in this folder, for the next run")
    args = parser.parse_args()
    if not args.data or set(args.sections) - set(SECTIONS):
        parser.error(f"give --data with the folder of real data, and sections among {', '.join(SECTIONS)}")
    compileall.compile_dir(ROOT / "vocEval", quiet=1)  # as pip has done for the peers
    warnings.simplefilter("ignore")
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {', '.join(map(installed, PACKAGES + PEERS))}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VOCEVAL_CACHE_DIR"] = str(Path(scratch, "cache"))
        inputs = Inputs(Path(args.data).resolve(), Path(args.work or scratch).resolve())
        for name in args.sections or SECTIONS:
            print(f"\n### {name}\n")
            for number, row in enumerate(SECTIONS[name](inputs)):
                print(f"| {' | '.join(row)} |" + ("\n" + "|---" * len(row) + "|") * (number == 0), flush=True)


if __name__ == "__main__":
    main()
