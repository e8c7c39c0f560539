"""The benchmark's sections, each a Markdown table."""

import warnings

from tools.benchmark import in_memory, on_disk, sizes
from tools.benchmark.inputs import Inputs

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


def print_section(name: str, inputs: Inputs) -> None:
    """Run a section, printing each row as it is measured."""
    warnings.simplefilter("ignore")
    print(f"\n### {name}\n")
    for number, row in enumerate(SECTIONS[name](inputs)):
        print(f"| {' | '.join(row)} |" + ("\n" + "|---" * len(row) + "|") * (number == 0), flush=True)
