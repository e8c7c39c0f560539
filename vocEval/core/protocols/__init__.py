"""One file a protocol. Each defines `PROTOCOL`, and is imported when it is asked for."""

PROTOCOLS = ("voc", "matlab", "py-faster-rcnn", "chainercv", "dota", "coco", "ultralytics")

# The AP formulas, each with its name as written in a sentence.
METRICS = {"11point": "11-point", "area": "area", "101point": "101-point", "trapezoid": "101-point trapezoid"}
