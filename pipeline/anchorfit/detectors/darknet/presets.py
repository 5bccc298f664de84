"""darknet's stock cfgs."""

from anchorfit.core.anchors import Anchors, Level
from anchorfit.detectors.darknet.cfg import Cfg, Rules

_V2_VOC = (1.3221, 1.73145, 3.19275, 4.00944, 5.05587, 8.09892, 9.47112, 4.84053, 11.2364, 10.0071)
_V3 = (10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326)
_V4 = (12, 16, 19, 36, 40, 28, 36, 75, 76, 55, 72, 146, 142, 110, 192, 243, 459, 401)
_TINY = (10, 14, 23, 27, 37, 58, 81, 82, 135, 169, 344, 319)
_RESCALED = Rules(jitter=0.3, random=1)


def _stock(anchors: Anchors, side: int, rules: Rules, region: bool = False) -> Cfg:
    return Cfg(anchors=anchors, region=region, size=(side, side), letter_box=False, classes=80, rules=rules)


PRESETS = {
    "yolov2-voc": _stock(Anchors.in_rows(_V2_VOC, [32]), 416, _RESCALED, region=True),
    "yolov3": _stock(Anchors.in_rows(_V3, [8, 16, 32]), 416, _RESCALED),
    "yolov3-tiny": _stock(Anchors.in_rows(_TINY, [16, 32]), 416, _RESCALED),
    "yolov4": _stock(Anchors.in_rows(_V4, [8, 16, 32]), 608, Rules(iou_thresh=(0.213,), jitter=0.3, random=1)),
    "yolov4-tiny": _stock(
        Anchors.of(_TINY, [Level(16, (1, 2, 3)), Level(32, (3, 4, 5))]), 416, Rules(jitter=0.3, resize=1.5)
    ),
}
