"""The PASCAL VOC challenge's rule as published, which every default of `Protocol` describes."""

from vocEval.core.protocol import Protocol

PROTOCOL = Protocol("voc")
