"""The stock models of YOLOv5, one-yolov5 and YOLOv7."""

import re
from typing import NamedTuple

_P5 = (10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326)
_P6 = (19, 27, 44, 40, 38, 94, 96, 68, 86, 152, 180, 137, 140, 301, 303, 264, 238, 542, 436, 615, 739, 380, 925, 792)
_V7 = (12, 16, 19, 36, 40, 28, 36, 75, 76, 55, 72, 146, 142, 110, 192, 243, 459, 401)

V7_FIELD = "traced"
"""Of a built model, by which YOLOv7's are told from YOLOv5's."""


class Preset(NamedTuple):
    strides: tuple[int, ...]
    anchors: tuple[int, ...]
    """Empty for a model that has only placeholders, three to a level."""
    file: str
    """Where the model file lies in the trainer's folder."""
    weights: str


PRESETS = {
    "yolov5": Preset((8, 16, 32), _P5, "models/yolov5s.yaml", "yolov5s.pt"),
    "one-yolov5": Preset((8, 16, 32), _P5, "models/yolov5s.yaml", ""),
    "yolov5-p2": Preset((4, 8, 16, 32), (), "models/hub/yolov5-p2.yaml", "yolov5l.pt"),
    "yolov5-p6": Preset((8, 16, 32, 64), _P6, "models/hub/yolov5s6.yaml", "yolov5s6.pt"),
    "yolov7": Preset((8, 16, 32), _V7, "cfg/training/yolov7.yaml", "yolov7.pt"),
    "yolov7-tiny": Preset((8, 16, 32), _P5, "cfg/training/yolov7-tiny.yaml", "yolov7-tiny.pt"),
}


def preset_named(name: str) -> Preset | None:
    """The sizes of YOLOv5, yolov5n to yolov5x6, share their anchors."""
    if re.fullmatch("yolov5[nsmlx]", name):
        return PRESETS["yolov5"]._replace(file=f"models/{name}.yaml", weights=f"{name}.pt")
    if re.fullmatch("yolov5[nsmlx]6", name):
        return PRESETS["yolov5-p6"]._replace(file=f"models/hub/{name}.yaml", weights=f"{name}.pt")
    return PRESETS.get(name)
