"""py-faster-rcnn's `voc_eval.py`, which Detectron2, darknet and YOLOX copied."""

from vocEval.core.protocol import ARANGE_LEVELS, Protocol

PROTOCOL = Protocol("py-faster-rcnn", strict=True, recall_levels=ARANGE_LEVELS)
