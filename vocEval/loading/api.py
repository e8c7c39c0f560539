"""The public loading functions."""

from vocEval.formats.detections import load_detections as load_detections
from vocEval.formats.truth import load_ground_truth as load_ground_truth
