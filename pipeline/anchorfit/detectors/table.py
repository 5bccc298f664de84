"""The families of detectors, and `model=` to a Detector."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from anchorfit.core.anchors import Anchors
from anchorfit.core.errors import FileError, InputError
from anchorfit.core.files import SMALL_FILE, read_bytes
from anchorfit.detectors.detector import NO_ANCHORS, Detector

_ANCHOR_FREE = re.compile(r"yolo(v5[nsmlx]?6?u|v?(8|9|1\d|2\d)|x)[\w-]*")


def families() -> Iterator[type[Detector]]:
    """Each is imported when it is reached, since all together take a twentieth of a short command."""
    from anchorfit.detectors.yolov5.detector import Yolov5

    yield Yolov5
    from anchorfit.detectors.darknet.detector import Darknet

    yield Darknet
    from anchorfit.detectors.detectron2.detector import Detectron2
    from anchorfit.detectors.mmdetection.detector import Mmdetection
    from anchorfit.detectors.torchvision.detector import Torchvision
    from anchorfit.detectors.torchvision.ssd import TorchvisionSsd

    yield from (Torchvision, TorchvisionSsd, Detectron2, Mmdetection)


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
    from anchorfit.detectors.torchvision import live

    detector = live.read(model)
    return detector, partial(live.write, model, detector)


def preset_like(model: Any) -> str:
    """The preset whose trainer a built YOLO belongs to."""
    from anchorfit.detectors.yolov5.presets import V7_FIELD

    return "yolov7" if hasattr(model, V7_FIELD) else "yolov5"


def _named(model: str, strides: list[int] | None, home: str) -> Detector:
    path = os.path.join(home, os.path.expanduser(model))
    is_file, unrecognised = os.path.isfile(path), []
    for family in families():
        if preset := family.preset(model.lower()):
            asked = tuple(sorted(strides or preset.strides))
            return preset if asked == preset.strides else preset.on_strides(asked)
        if is_file and path.lower().endswith(family.suffixes):
            if family.recognises(source := read_bytes(path, SMALL_FILE)):
                return family.read(path, source, strides)
            unrecognised.append(partial(family.read, path, source, strides))
        for suffix, read_trained in family.trained_readers().items():
            if is_file and path.lower().endswith(suffix):
                return _checked(read_trained(path), strides)
    if unrecognised:
        return unrecognised[0]()  # which says what the file lacks
    raise _unknown_file(path) if is_file else _unknown_name(model)


def _unknown_name(model: str) -> InputError:
    if _ANCHOR_FREE.fullmatch(model.lower()):
        return InputError(f"model={model} {NO_ANCHORS}")
    presets = ", ".join(sorted(name for family in families() for name in family.presets))
    return InputError(f"model={model} is neither a file nor a preset: the presets are {presets}")


def _unknown_file(path: str) -> FileError:
    configs = ", ".join(dict.fromkeys(suffix for family in families() for suffix in family.suffixes))
    trained = ", ".join(suffix for family in families() for suffix in family.trained_readers())
    return FileError(path, f"is not a kind of model that is read: give its config ({configs}), or {trained}")


def _checked(trained: Detector, strides: list[int] | None) -> Detector:
    if strides and tuple(sorted(strides)) != trained.strides:
        raise FileError(trained.path, f"has the strides {trained.strides}, not strides={strides}: drop that key")
    return trained
