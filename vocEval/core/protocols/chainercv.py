"""ChainerCV's `eval_detection_voc`, and mmdetection's VOC metric."""

from vocEval.core.protocol import ARANGE_LEVELS, Protocol

PROTOCOL = Protocol("chainercv", recall_levels=ARANGE_LEVELS)
