"""The families of detectors, and `model=` to a Detector."""

import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from anchorfit.core.anchors import Anchors
from anchorfit.core.errors import FileError, InputError
from anchorfit.core.files import SMALL_FILE, read_bytes
from anchorfit.detectors.darknet.detector import Darknet
from anchorfit.detectors.detector import Detector
from anchorfit.detectors.detectron2.detector import Detectron2
from anchorfit.detectors.mmdetection.detector import Mmdetection
from anchorfit.detectors.torchvision import live
from anchorfit.detectors.torchvision.detector import Torchvision
from anchorfit.detectors.torchvision.ssd import TorchvisionSsd
from anchorfit.detectors.yolov5.detector import Yolov5
from anchorfit.detectors.yolov5.model_file import NO_ANCHORS

FAMILIES: tuple[type[Detector], ...] = (Detectron2, Yolov5, Darknet, Torchvision, TorchvisionSsd, Mmdetection)
"""Detectron2 is first, since it recognises its own among the files that end as YOLOv5's and MMDetection's do."""
_ANCHOR_FREE = re.compile(r"yolo(v5[nsmlx]?6?u|v?(8|9|1\d|2\d)|x)[\w-]*")


def load_detector(
    model: str,
    strides: list[int] | None = None,
    home: str = "",
    *,
    hyp: str | None = None,
    anchors: Any = None,
) -> Detector:
    """The detector that these settings describe. Their paths start from `home`."""
    detector = _named(model, strides, home)
    if hyp:
        detector = detector.with_hyp(os.path.join(home, os.path.expanduser(hyp)))
    return detector.with_anchors(anchors) if anchors else detector


def built_detector(model: Any) -> tuple[Detector, Callable[[Anchors], None]]:
    """A model in memory, and what gives it other anchors."""
    detector = live.read(model)
    return detector, partial(live.write, model, detector)


def _named(model: str, strides: list[int] | None, home: str) -> Detector:
    for family in FAMILIES:
        if preset := family.preset(model.lower()):
            asked = tuple(sorted(strides or preset.strides))
            return preset if asked == preset.strides else preset.on_strides(asked)
    path = os.path.join(home, os.path.expanduser(model))
    if not os.path.isfile(path):
        if _ANCHOR_FREE.fullmatch(model.lower()):
            raise InputError(f"model={model} {NO_ANCHORS}")
        presets = ", ".join(sorted(name for family in FAMILIES for name in family.presets))
        raise InputError(f"model={model} is neither a file nor a preset: the presets are {presets}")
    for family in FAMILIES:
        if path.lower().endswith(family.suffixes) and family.recognises(source := read_bytes(path, SMALL_FILE)):
            return family.read(path, source, strides)
        for suffix, read_trained in family.trained_readers().items():
            if path.lower().endswith(suffix):
                return _checked(read_trained(path), strides)
    configs = ", ".join(dict.fromkeys(suffix for family in FAMILIES for suffix in family.suffixes))
    trained = ", ".join(suffix for family in FAMILIES for suffix in family.trained_readers())
    raise FileError(path, f"is not a kind of model that is read: give its config ({configs}), or {trained}")


def _checked(trained: Detector, strides: list[int] | None) -> Detector:
    if strides and tuple(sorted(strides)) != trained.strides:
        raise FileError(trained.path, f"has the strides {trained.strides}, not strides={strides}: drop that key")
    return trained
