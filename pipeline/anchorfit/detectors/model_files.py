"""`model=` to a Head, and fitted anchors to a patched copy of the model file."""

import os
import re
from dataclasses import replace

import numpy as np

from anchorfit.core.errors import FileError, InputError
from anchorfit.core.files import SMALL_FILE, read_bytes
from anchorfit.core.geometry import Array
from anchorfit.detectors import darknet_cfg, yolo_yaml
from anchorfit.detectors.head import Head, even_masks
from anchorfit.detectors.presets import PRESETS, preset

KINDS = {
    ".yaml": (yolo_yaml.read, yolo_yaml.patch),
    ".yml": (yolo_yaml.read, yolo_yaml.patch),
    ".cfg": (darknet_cfg.read, darknet_cfg.patch),
}


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def load_head(model: str, strides: list[int] | None = None, home: str = "") -> Head:
    """A preset by its name, or a model file by its path from `home`."""
    if head := preset(model):
        if not strides or tuple(sorted(strides)) == head.strides:
            return head
        count = len(head.masks[0]) * len(strides)  # another head, to which the stock anchors do not belong
        masks = even_masks(count, len(strides)) or ()
        return replace(head, strides=tuple(sorted(strides)), masks=masks, count=count, anchors=None)
    path = os.path.join(home, os.path.expanduser(model))
    if not os.path.isfile(path):
        if re.fullmatch(r"yolo(v5[nsmlx]?6?u|v?(8|9|1\d|2\d)|x)[\w-]*", model.lower()):
            raise InputError(f"model={model} {yolo_yaml.NO_ANCHORS}")
        raise InputError(f"model={model} is neither a file nor a preset: the presets are {', '.join(PRESETS)}")
    if _suffix(path) not in KINDS:
        raise FileError(path, f"give the model's config ({', '.join(KINDS)}); weights are never opened")
    return KINDS[_suffix(path)][0](path, read_bytes(path, SMALL_FILE), strides)


def patched(head: Head, anchors: Array, strides: list[int] | None) -> bytes:
    """The model file with `anchors`, which is read back to prove that it holds them."""
    read, patch = KINDS[_suffix(head.name)]
    source = patch(head, anchors, strides)
    found = read(head.name, source, strides)
    written = np.array(found.anchors or ())
    if found.masks != head.masks_for(len(anchors)) or not (found.in_cells or np.allclose(written, anchors)):
        raise FileError(head.name, "cannot be patched safely: write its anchors as plain lists of numbers")
    return source
