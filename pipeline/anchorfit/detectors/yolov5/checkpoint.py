"""A checkpoint of YOLOv5 or YOLOv7: the pickled model, and often its EMA, its optimizer and the run's options."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from anchorfit.core.errors import FileError
from anchorfit.core.geometry import MAX_SIDE, Array
from anchorfit.detectors import torch_file
from anchorfit.detectors.detector import NO_ANCHORS
from anchorfit.detectors.inert_pickle import Call
from anchorfit.detectors.torch_file import TorchFile
from anchorfit.detectors.yolov5 import model_file, tailor
from anchorfit.detectors.yolov5.built_head import BuiltHead, built_head
from anchorfit.detectors.yolov5.layers import layers_of
from anchorfit.detectors.yolov5.presets import V7_FIELD

_CONFIG_DEPTH, _CONFIG_SIZE = 8, 100_000
"""The size counts values, and the characters of text."""
_HALF_PRECISION = 2e-3


@dataclass(frozen=True)
class Checkpoint:
    head: BuiltHead
    config: dict[str, Any]
    """The model's `yaml`, whose anchors may be stale. Empty when it has none that is plain data."""
    classes: int | None
    side: int | None
    """The training size."""
    anchor_t: float | None
    v7: bool
    """Whether the model is known to be YOLOv7's, whatever its layers."""
    stripped: bool
    notes: tuple[str, ...]

    def model_file(self) -> bytes | None:
        """The architecture, with the anchors that the head really has. None when `config` is not this head's."""
        config, head = self.config, self.head
        if not (layers_of(config) and all(isinstance(config.get(part), list) for part in ("backbone", "head"))):
            return None
        source = tailor.as_text(config, head.anchors, head.strides).encode()
        try:
            return source if model_file.read("", source, list(head.strides)).strides == head.strides else None
        except FileError:
            return None


def read(path: str) -> Checkpoint:
    """The EMA comes first, as it does for detect.py, export.py and the stripping of the optimizer."""
    with torch_file.opened(path) as file:
        saved = file.content if isinstance(file.content, dict) else {"model": file.content}
        ema, last = _module(saved.get("ema")), _module(saved.get("model"))
        model = ema or last
        if not model:
            raise FileError(path, "holds no whole model, as YOLOv5 and YOLOv7 save it: give your model YAML instead")
        found = _pixels_and_strides(file, model)
        if found is None:
            anchor_free = "reg_max" in _head(model)
            raise FileError(path, NO_ANCHORS if anchor_free else "is not a YOLOv5 or YOLOv7 detector")
        head = built_head(path, *found)
        notes = _disagreements(file, found[0], model, last)
    options, classes, epoch = _fields(saved.get("opt")), _head(model).get("nc"), saved.get("epoch")
    anchor_t = _fields(model.get("hyp") or last.get("hyp") or options.get("hyp")).get("anchor_t")
    midway = type(epoch) is int and epoch >= 0
    return Checkpoint(
        head=head,
        config=_plain_config(model.get("yaml")),
        classes=classes if type(classes) is int and 0 < classes < MAX_SIDE else None,
        side=_side(options.get("imgsz"), head.strides),
        anchor_t=float(anchor_t) if isinstance(anchor_t, int | float) and 1 < anchor_t < MAX_SIDE else None,
        v7=V7_FIELD in model,
        stripped=not (midway or ema or saved.get("optimizer") is not None),
        notes=notes,
    )


def _fields(value: Any) -> dict[str, Any]:
    """Of an object or a dict."""
    fields = value.state if isinstance(value, Call) else value
    return fields if isinstance(fields, dict) else {}


def _module(value: Any) -> dict[str, Any]:
    """The fields of a torch module, out of any DataParallel."""
    fields = _fields(value)
    if "_modules" not in fields:
        return {}
    return _fields(_fields(fields["_modules"]).get("module")) or fields


def _head(model: dict[str, Any]) -> dict[str, Any]:
    layers = _fields(_fields(_fields(model.get("_modules")).get("model")).get("_modules"))
    return _fields(next(reversed(layers.values()), None))


def _tensor(file: TorchFile, module: dict[str, Any], name: str) -> Array | None:
    homes = (_fields(module.get("_buffers")), _fields(module.get("_parameters")), module)
    return next((file.small_tensor(home[name]) for home in homes if name in home), None)


def _pixels_and_strides(file: TorchFile, model: dict[str, Any]) -> tuple[Array, Array] | None:
    head = _head(model)
    cells, strides = _tensor(file, head, "anchors"), _tensor(file, head if "stride" in head else model, "stride")
    if cells is None or strides is None or cells.shape[2:] != (2,) or strides.shape != cells.shape[:1]:
        return None
    with np.errstate(all="ignore"):
        return cells * strides[:, None, None], strides


def _disagreements(file: TorchFile, pixels: Array, model: dict[str, Any], last: dict[str, Any]) -> tuple[str, ...]:
    def differs(other: Array | None) -> bool:
        if other is None or other.size != pixels.size:
            return False
        return not np.allclose(other.ravel(), pixels.ravel(), rtol=_HALF_PRECISION)

    said = []
    if (trained := _pixels_and_strides(file, last)) and differs(trained[0]):
        said.append(
            "the checkpoint's EMA has other anchors than the model that was being trained; "
            "the EMA's are the current ones, since detect.py and export.py use them"
        )
    if differs(_tensor(file, _head(model), "anchor_grid")):
        said.append(
            "the checkpoint's `anchor_grid`, which YOLOv7 decodes with, differs from the `anchors` that its loss "
            "used; those of the loss are the current ones"
        )
    return tuple(said)


def _side(imgsz: Any, strides: tuple[int, ...]) -> int | None:
    """The options hold what was asked for, which the trainer rounds up to two or more of its coarsest cells."""
    if not (type(imgsz) is int and 0 < imgsz < MAX_SIDE / 2):
        return None
    cell = max(*strides, 32)
    return cell * max(math.ceil(imgsz / cell), 2)


def _plain_config(config: Any) -> dict[str, Any]:
    """A copy that shares nothing, since a pickle's lists can hold themselves, or each other a million times over."""
    size = 0

    def plain(value: Any, depth: int) -> Any:
        nonlocal size
        size += 1 + len(value) if isinstance(value, str) else 1
        if size > _CONFIG_SIZE or depth > _CONFIG_DEPTH:
            raise ValueError
        if isinstance(value, dict):
            return {plain(key, depth): plain(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [plain(item, depth + 1) for item in value]
        if value is None or isinstance(value, str | float) or (isinstance(value, int) and abs(value) < 2**63):
            return value
        raise ValueError

    try:
        return plain(config, 0) if isinstance(config, dict) else {}
    except ValueError:
        return {}
