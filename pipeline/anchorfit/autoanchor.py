"""A drop-in for YOLOv5's `utils.autoanchor`, for torch and OneFlow models alike.

Tensors are only read into lists and written from them, so neither framework is imported here.
"""

import json
import os
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

import anchorfit
from anchorfit.core.anchors import Anchors, pairs_text
from anchorfit.core.boxes import Data, loaded_boxes
from anchorfit.core.errors import InputError
from anchorfit.core.geometry import Array
from anchorfit.core.settings import Settings, settings_from
from anchorfit.core.text import command_line, strides_text

if TYPE_CHECKING:
    from anchorfit.evaluate.findings import Findings
    from anchorfit.plan import Plan

__all__ = ["check_anchor_order", "check_anchors", "kmean_anchors"]

_NOT_FOR_THE_DROP_IN = {
    **dict.fromkeys(("model", "anchors"), "the model is the one that is being trained"),
    **dict.fromkeys(("out", "tracking"), "the drop-in writes and logs nothing"),
    "data": "the dataset is the first argument",
}


def check_anchors(dataset: Any, model: Any, thr: float = 4.0, imgsz: int = 640, **settings: Any) -> None:
    """Give the verdict on the model's anchors, and on `replace` write fitted ones into its head.

    `settings` are those of `anchorfit fit`, and a wrong one raises InputError. As with YOLOv5, data that cannot be
    fitted gets a message and does not stop the training.
    """
    while hasattr(model, "module"):
        model = model.module
    head = model.model[-1] if hasattr(model, "model") else model
    given = {key: _plain(value) for key, value in {"img_size": imgsz, "thr": thr, **settings}.items()}
    plan = _plan(given, model, _read(head), loaded=not isinstance(dataset, str | os.PathLike))
    try:
        findings = _examine(dataset, plan)
    except InputError as error:
        print(f"anchorfit: the anchors stay as they are: {error}")
        _keep_yaml_true(model, head)
        return
    print(f"anchorfit: {findings.verdict.word}: {findings.verdict.reason}")
    for name, found in findings.sets.items():
        slots, scores = found.overall.slots, found.overall.scores
        print(f"anchorfit: {name}: recall {slots.recall:.4f}, fitness {scores.fitness:.3f}, aat {scores.aat:.2f}")
    if findings.ceiling is not None:
        print(f"anchorfit: no {plan.task.k} anchors exceed a fitness of {findings.ceiling + 5e-5:.4f}")
    if findings.verdict.word == "replace":
        fitted = findings.fitted.anchors
        _write(head, np.array(fitted.rows))
        print(f"anchorfit: the model, and so each checkpoint, now has {pairs_text(fitted.wh)}")
    _keep_yaml_true(model, head)
    if findings.advice and findings.tailored:
        options = sys._getframe(1).f_locals.get("opt")  # the calling train.py's command line
        suited = strides_text(findings.advice.strides)
        print(f"anchorfit: these boxes suit {suited}, and this writes such a model as tailored.yaml:")
        print(f"  {_fit_command(options, dataset, model, given)}")


def _plan(given: dict[str, Any], model: Any, anchors: Anchors, loaded: bool) -> "Plan":
    """For the built head. The imports wait until now, so that importing the drop-in stays quick."""
    from anchorfit.detectors.table import load_detector, preset_like
    from anchorfit.plan import make_plan
    from anchorfit.stages.extract import READING_KEYS

    settings = settings_from(given)
    for key in given:
        if key in _NOT_FOR_THE_DROP_IN:
            raise InputError(f"check_anchors takes no {key}=: {_NOT_FOR_THE_DROP_IN[key]}")
        if loaded and key in READING_KEYS and getattr(settings, key) != getattr(Settings, key):
            raise InputError(f"{key}= says how labels are read, so it needs the path of a data.yaml as the dataset")
    if settings.k not in (None, len(anchors)) or tuple(sorted(settings.strides or anchors.strides)) != anchors.strides:
        raise InputError(
            f"the head is built, with {len(anchors)} anchors on {strides_text(anchors.strides)}: "
            "for another k or other strides, train the model file that `anchorfit fit` writes"
        )
    current = anchors if _are_real(anchors) else None
    detector = load_detector(preset_like(model), hyp=settings.hyp)
    return make_plan(settings, replace(detector, levels=anchors.levels, count=len(anchors), k=None, current=current))


def _plain(value: Any) -> Any:
    """A path as text, and an array or a tensor as Python's numbers."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _are_real(anchors: Anchors) -> bool:
    """`anchors: 3` builds a head of 0, 1, 2, ..."""
    return bool(anchors.wh.min() > 0)


def _examine(dataset: Any, plan: "Plan") -> "Findings":
    """As `anchorfit check` does it."""
    from anchorfit.stages.examine import examine

    return examine(_data(dataset, plan.settings), plan)


def _keep_yaml_true(model: Any, head: Any) -> None:
    """A checkpoint stores the model's `yaml`, which an earlier AutoAnchor may have left stale too."""
    if isinstance(getattr(model, "yaml", None), dict) and _are_real(_read(head)):
        pixels = _pixels(head)
        model.yaml["anchors"] = pixels.reshape(len(pixels), -1).round(4).tolist()


def _fit_command(options: Any, dataset: Any, model: Any, given: dict[str, Any]) -> str:
    """From the trainer's options where there are any, and else from what the dataset and the model know."""

    def first_found(*candidates: Any) -> str | None:
        paths = (path for path in map(_plain, candidates) if isinstance(path, str) and os.path.exists(path))
        return next(map(os.path.abspath, paths), None)

    data = first_found(dataset, getattr(options, "data", None), getattr(dataset, "path", None))
    cfg, weights = getattr(options, "cfg", None), getattr(options, "weights", None)
    file = first_found(cfg or weights, getattr(model, "yaml_file", None))
    values = {"model": file or "YOUR_MODEL.yaml", **given}
    if "hyp" in given:
        values["hyp"] = first_found(given["hyp"])
    spelled = {
        key: value if isinstance(value, str) else json.dumps(value, default=_plain) for key, value in values.items()
    }
    return command_line(["anchorfit", "fit", data or "YOUR_DATA", *(f"{key}={text}" for key, text in spelled.items())])


def kmean_anchors(
    dataset: Any = "./data/coco128.yaml",
    n: int = 9,
    img_size: int = 640,
    thr: float = 4.0,
    gen: int = 1000,
    verbose: bool = True,
) -> Array:
    """`n` anchors in pixels, float32 and ascending by area, for a data.yaml or a loaded dataset."""
    wh = _data(dataset, Settings()).boxes.resized(img_size)
    anchors = anchorfit.fit(wh, n, thr, gen, img_size=img_size).anchors
    if verbose:
        scores = anchorfit.score(wh, anchors, thr)
        print(
            f"anchorfit: {len(wh):,} boxes, thr={thr:g}: fitness {scores.fitness:.4f}, "
            f"bpr {scores.bpr:.4f}, aat {scores.aat:.2f}: {pairs_text(anchors.round(2))}"
        )
    return anchors.astype(np.float32)


def check_anchor_order(m: Any) -> None:
    """Reverse the levels of a built `Detect` head if, in pixels, they run against its strides."""
    anchors = _read(m)
    if anchors.run_backwards:
        print("anchorfit: reversing the order of the anchors")
        _write(m, np.array(anchors.rows[::-1]))


def _data(dataset: Any, settings: Settings) -> Data:
    """From the path of a data.yaml, or from a loaded dataset's `labels` and `shapes`."""
    if isinstance(dataset, str | os.PathLike):
        from anchorfit.stages.extract import read_data

        return read_data(replace(settings, data=os.fspath(dataset)))
    labels = [np.asarray(rows, np.float64)[:, :5] if len(rows) else np.empty((0, 5)) for rows in dataset.labels]
    rows = np.concatenate([np.empty((0, 5)), *labels])
    valid = np.flatnonzero((rows[:, 3:] > 0).all(axis=1) & np.isfinite(rows).all(axis=1))
    if not len(valid):
        raise InputError(f"the dataset's {len(labels)} images have no valid boxes")
    image = np.repeat(np.arange(len(labels)), [len(own) for own in labels])[valid]
    image_wh = np.asarray(dataset.shapes, np.float64).reshape(-1, 2)[image]
    cls, centres, sizes = np.split(rows[valid], [1, 3], axis=1)
    cls = cls.ravel().clip(0).astype(int)
    names = [str(index) for index in range(cls.max() + 1)]
    xy = centres.clip(0, 1) * image_wh
    boxes = loaded_boxes(wh=sizes * image_wh, xy=xy, image_wh=image_wh, cls=cls, image=image, names=names)
    return Data(boxes, held_out=None, fingerprint="")


def _values(tensor: Any) -> Array:
    return np.array(_plain(tensor), np.float64)


def _pixels(head: Any) -> Array:
    """(levels, anchors on each, 2), in the head's own order."""
    return _values(head.anchors) * _values(head.stride)[:, None, None]


def _read(head: Any) -> Anchors:
    strides = _values(head.stride)
    order = np.argsort(strides, kind="stable")
    return Anchors.in_rows(_pixels(head)[order], [round(s) for s in strides[order]])


def _write(head: Any, levels: Array) -> None:
    """`anchors` is in grid cells. YOLOv7's `anchor_grid` is in pixels, and YOLOv5's is a cache."""
    strides = _values(head.stride)
    pixels = levels[np.argsort(np.argsort(strides, kind="stable"))]

    def assign(tensor: Any, values: Array) -> None:
        tensor.data.copy_(tensor.new_tensor(values.reshape(tuple(tensor.shape)).tolist()))

    assign(head.anchors, pixels / strides[:, None, None])
    grid = getattr(head, "anchor_grid", None)
    if isinstance(grid, list):
        head.grid = [head.anchors.new_zeros(1) for _ in grid]
    elif grid is not None:
        assign(grid, pixels)
