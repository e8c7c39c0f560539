"""The DOTA devkit: py-faster-rcnn's rule, with 11-point AP in every year. The tables say if boxes are rotated."""

from vocEval.core.protocols import py_faster_rcnn

PROTOCOL = py_faster_rcnn.PROTOCOL._replace(name="dota", metric="11point")
