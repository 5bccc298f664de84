"""Stock models, by name."""

import re

from anchorfit.detectors.head import FAMILIES, Head, as_anchors, even_masks

_V3 = "10,13 16,30 33,23 30,61 62,45 59,119 116,90 156,198 373,326"
_TINY = "10,14 23,27 37,58 81,82 135,169 344,319"
_V4 = "12,16 19,36 40,28 36,75 76,55 72,146 142,110 192,243 459,401"
_P6 = "19,27 44,40 38,94 96,68 86,152 180,137 140,301 303,264 238,542 436,615 739,380 925,792"
_V2_VOC = "42.3072,55.4064 102.168,128.30208 161.78784,259.16544 303.07584,154.89696 359.5648,320.2272"

PRESETS = {
    # name: (family, strides, input size, anchors in pixels)
    "yolov5": ("yolov5", (8, 16, 32), 640, _V3),
    "one-yolov5": ("yolov5", (8, 16, 32), 640, _V3),
    "yolov5-p2": ("yolov5", (4, 8, 16, 32), 640, ""),
    "yolov5-p6": ("yolov5", (8, 16, 32, 64), 1280, _P6),
    "yolov7": ("yolov5", (8, 16, 32), 640, _V4),
    "yolov7-tiny": ("yolov5", (8, 16, 32), 640, _V3),
    "yolov2-voc": ("region", (32,), 416, _V2_VOC),
    "yolov3": ("darknet", (8, 16, 32), 416, _V3),
    "yolov3-tiny": ("darknet", (16, 32), 416, _TINY),
    "yolov4": ("darknet", (8, 16, 32), 608, _V4),
    "yolov4-tiny": ("darknet", (16, 32), 416, _TINY),
}


def preset(name: str) -> Head | None:
    """The sizes of YOLOv5, yolov5n to yolov5x6, share their anchors."""
    key = re.sub(r"^yolov5[nsmlx](6?)$", lambda size: "yolov5" + "-p6" * len(size[1]), name.lower())
    if key not in PRESETS:
        return None
    family, strides, size, text = PRESETS[key]
    anchors = as_anchors([float(value) for value in text.replace(",", " ").split()]) or None
    count = len(anchors) if anchors else 3 * len(strides)
    masks = even_masks(count, len(strides)) or ()
    return Head(key, family, strides, masks, count, anchors, (size, size), FAMILIES[family][0])
