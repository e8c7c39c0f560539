#!/usr/bin/env python
"""Score an output folder. This is `voceval reval`, under the name that people's scripts call."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parents[1]))  # so that it also runs from a bare checkout
    from vocEval.cli import script

    sys.exit(script(["reval", *sys.argv[1:]]))
