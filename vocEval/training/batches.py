"""`on_host` has moved to `core.tensors`."""

from vocEval.core.tensors import on_host as on_host
