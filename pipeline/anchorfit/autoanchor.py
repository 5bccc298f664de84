"""A drop-in for YOLOv5's `utils.autoanchor`, for torch and OneFlow models alike.

Tensors are only read into lists and written from them, so neither framework is imported here.
"""

import os
from typing import Any

import numpy as np

from anchorfit.api import fit
from anchorfit.core.errors import InputError
from anchorfit.core.geometry import Array, resize, rounded
from anchorfit.core.settings import Settings
from anchorfit.detectors.head import FAMILIES, even_masks, is_reversed, pairs_text
from anchorfit.evaluate.assess import Assessment, assess
from anchorfit.evaluate.metrics import score
from anchorfit.evaluate.verdict import decide

__all__ = ["check_anchor_order", "check_anchors", "kmean_anchors"]


def check_anchors(dataset: Any, model: Any, thr: float = 4.0, imgsz: int = 640) -> None:
    """Give the verdict on the model's anchors, and on `replace` write fitted ones into its head.

    As with YOLOv5, data that cannot be fitted gets a message and does not stop the training.
    """
    while hasattr(model, "module"):
        model = model.module
    head = model.model[-1] if hasattr(model, "model") else model
    levels, strides = _read(head)
    current = levels.reshape(-1, 2)
    try:
        wh, cls, image = _boxes(dataset, imgsz)
        objective = FAMILIES["yolov5"][1]
        fitted = fit(wh, len(current), thr, objective=objective, strides=strides, img_size=imgsz).anchors
    except InputError as error:
        print(f"anchorfit: the anchors stay as they are: {error}")
        return
    fitted = rounded(fitted, 2)
    jittered = wh * np.random.default_rng(Settings.seed).uniform(0.9, 1.1, image.max() + 1)[image, None]

    def judged(anchors: Array) -> Assessment:
        return assess(jittered, cls, anchors, even_masks(len(anchors), len(strides)), "yolov5", thr)

    before, after = judged(current), judged(fitted)
    names = [str(index) for index in range(cls.max() + 1)]
    verdict = decide(before, after, names, Settings.min_bpr, Settings.min_gain)
    print(f"anchorfit: {verdict.word}: {verdict.reason}")
    for name, scores in (("current", before.scores), ("fitted", after.scores)):
        print(f"anchorfit: {name}: fitness {scores.fitness:.3f}, bpr {scores.bpr:.4f}, aat {scores.aat:.2f}")
    if verdict.word == "replace":
        _write(head, fitted.reshape(levels.shape))
        print(f"anchorfit: the model now has {pairs_text(fitted)}; put these into its YAML to keep them")


def kmean_anchors(
    dataset: Any = "./data/coco128.yaml",
    n: int = 9,
    img_size: int = 640,
    thr: float = 4.0,
    gen: int = 1000,
    verbose: bool = True,
) -> Array:
    """`n` anchors in pixels, float32 and ascending by area, for a data.yaml or a loaded dataset."""
    wh, _, _ = _boxes(dataset, img_size)
    anchors = fit(wh, n, thr, gen, img_size=img_size).anchors
    if verbose:
        scores = score(wh, anchors, thr)
        print(
            f"anchorfit: {len(wh):,} boxes, thr={thr:g}: fitness {scores.fitness:.4f}, "
            f"bpr {scores.bpr:.4f}, aat {scores.aat:.2f}: {pairs_text(anchors.round(2))}"
        )
    return anchors.astype(np.float32)


def check_anchor_order(m: Any) -> None:
    """Reverse the levels of a built `Detect` head if, in pixels, they run against its strides."""
    levels, _ = _read(m)
    if is_reversed(levels):
        print("anchorfit: reversing the order of the anchors")
        _write(m, levels[::-1])


def _boxes(dataset: Any, img_size: int) -> tuple[Array, Array, Array]:
    """Sizes in input pixels, classes and image numbers of the valid boxes."""
    if isinstance(dataset, str | os.PathLike):
        from anchorfit.readers.source import read

        boxes = read(dataset)
        return boxes.resized(img_size), boxes.cls, boxes.image
    labels = [np.asarray(rows, np.float64)[:, :5] if len(rows) else np.empty((0, 5)) for rows in dataset.labels]
    rows = np.concatenate([np.empty((0, 5)), *labels])
    image = np.repeat(np.arange(len(labels)), [len(own) for own in labels])
    shapes = np.asarray(dataset.shapes, np.float64).reshape(-1, 2)[image]
    wh = resize(rows[:, 3:] * shapes, shapes, img_size, "letterbox")
    valid = ((wh > 0) & np.isfinite(wh)).all(axis=1)
    if not valid.any():
        raise InputError(f"the dataset's {len(labels)} images have no valid boxes")
    return wh[valid], rows[valid, 0].clip(0).astype(int), image[valid]


def _values(tensor: Any) -> Array:
    return np.array(tensor.tolist() if hasattr(tensor, "tolist") else tensor, np.float64)


def _read(head: Any) -> tuple[Array, list[int]]:
    """(levels, per level, 2) in pixels, and the strides, both finest first."""
    strides = _values(head.stride)
    order = np.argsort(strides, kind="stable")
    return (_values(head.anchors) * strides[:, None, None])[order], [round(s) for s in strides[order]]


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
