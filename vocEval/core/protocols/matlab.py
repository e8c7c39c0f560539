"""The official devkit as MATLAB runs it."""

from vocEval.core.protocol import Protocol

# MATLAB builds 0:0.1:1 from both ends towards the middle.
PROTOCOL = Protocol("matlab", recall_levels=tuple(k * 0.1 if k <= 5 else 1 - (10 - k) * 0.1 for k in range(11)))
