"""A peer's whole process under COCO's rule, with its own defaults. The last thing that it prints is the AP.

python tools/benchmark/peer_command.py PEER TRUTH.json RESULTS.json
"""

import os
import sys
from importlib import import_module
from pathlib import Path


def coco_ap(peer: str, truth_path: str, results_path: str) -> float:
    """Compute the twelve numbers, and return the first."""
    if peer == "vernier":
        from vernier.instance import Evaluator

        files = Path(truth_path).read_bytes(), Path(results_path).read_bytes()
        return float(Evaluator().evaluate(*files, num_threads=os.cpu_count()).stats[0])
    package = import_module(peer.replace("-", "_"))
    truth = package.COCO(truth_path)
    evaluator = package.COCOeval(truth, truth.loadRes(results_path), "bbox")
    evaluator.evaluate()
    evaluator.accumulate()
    evaluator.summarize()
    return float(evaluator.stats[0])


if __name__ == "__main__":
    print(coco_ap(*sys.argv[1:]))
