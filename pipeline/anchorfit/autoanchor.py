"""A drop-in for YOLOv5's `utils.autoanchor`, for torch and OneFlow models alike.

Tensors are only read into lists and written from them, so neither framework is imported here.
"""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

import anchorfit
from anchorfit.core.anchors import Anchors, pairs_text
from anchorfit.core.boxes import Boxes, Data
from anchorfit.core.errors import InputError
from anchorfit.core.geometry import Array
from anchorfit.core.settings import Settings
from anchorfit.core.text import strides_text

if TYPE_CHECKING:
    from anchorfit.evaluate.findings import Findings

__all__ = ["check_anchor_order", "check_anchors", "kmean_anchors"]


def check_anchors(dataset: Any, model: Any, thr: float = 4.0, imgsz: int = 640) -> None:
    """Give the verdict on the model's anchors, and on `replace` write fitted ones into its head.

    As with YOLOv5, data that cannot be fitted gets a message and does not stop the training.
    """
    while hasattr(model, "module"):
        model = model.module
    head = model.model[-1] if hasattr(model, "model") else model
    try:
        findings = _examine(dataset, _read(head), Settings(thr=thr, img_size=imgsz))
    except InputError as error:
        print(f"anchorfit: the anchors stay as they are: {error}")
        return
    print(f"anchorfit: {findings.verdict.word}: {findings.verdict.reason}")
    for name, found in findings.sets.items():
        slots, scores = found.overall.slots, found.overall.scores
        print(f"anchorfit: {name}: recall {slots.recall:.4f}, fitness {scores.fitness:.3f}, aat {scores.aat:.2f}")
    if findings.verdict.word == "replace":
        fitted = findings.fitted.anchors
        _write(head, np.array(fitted.rows))
        print(f"anchorfit: the model now has {pairs_text(fitted.wh)}; put these into its YAML to keep them")
    if findings.advice and findings.tailored:
        suited = strides_text(findings.advice.strides)
        print(f"anchorfit: these boxes suit {suited}; `anchorfit fit` with model=YOUR.yaml writes such a model")


def _examine(dataset: Any, anchors: Anchors, settings: Settings) -> "Findings":
    """As `anchorfit check` does it. These imports wait until now, so that importing the drop-in stays quick."""
    from anchorfit.detectors.table import load_detector
    from anchorfit.plan import make_plan
    from anchorfit.stages.examine import examine
    from anchorfit.stages.filter import filter_boxes

    current = anchors if anchors.wh.min() > 0 else None  # `anchors: 3` builds a head of 0, 1, 2, ...
    detector = replace(load_detector(settings.model), levels=anchors.levels, count=len(anchors), current=current)
    plan = make_plan(settings, detector)
    return examine(filter_boxes(_data(dataset), plan), plan)


def kmean_anchors(
    dataset: Any = "./data/coco128.yaml",
    n: int = 9,
    img_size: int = 640,
    thr: float = 4.0,
    gen: int = 1000,
    verbose: bool = True,
) -> Array:
    """`n` anchors in pixels, float32 and ascending by area, for a data.yaml or a loaded dataset."""
    wh = _data(dataset).boxes.resized(img_size)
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


def _data(dataset: Any) -> Data:
    """From the path of a data.yaml, or from a loaded dataset's `labels` and `shapes`."""
    if isinstance(dataset, str | os.PathLike):
        from anchorfit.stages.extract import extract, opened

        settings = Settings(data=os.fspath(dataset))
        with opened(settings) as source:
            return extract(source, settings)
    labels = [np.asarray(rows, np.float64)[:, :5] if len(rows) else np.empty((0, 5)) for rows in dataset.labels]
    rows = np.concatenate([np.empty((0, 5)), *labels])
    valid = np.flatnonzero((rows[:, 3:] > 0).all(axis=1) & np.isfinite(rows).all(axis=1))
    if not len(valid):
        raise InputError(f"the dataset's {len(labels)} images have no valid boxes")
    image = np.repeat(np.arange(len(labels)), [len(own) for own in labels])[valid]
    image_wh = np.asarray(dataset.shapes, np.float64).reshape(-1, 2)[image]
    cls, centres, sizes = np.split(rows[valid], [1, 3], axis=1)
    cls = cls.ravel().clip(0).astype(int)
    boxes = Boxes(
        wh=sizes * image_wh,
        xy=centres.clip(0, 1) * image_wh,
        image_wh=image_wh,
        cls=cls,
        image=image,
        file=np.zeros_like(image),
        place=valid,
        names=[str(index) for index in range(cls.max() + 1)],
        files=[""],
        places=[],
        rejected=[],
        format="yolo",
        split="train",
        images=len(labels),
        image_files=[""] * len(labels),
    )
    return Data(boxes, held_out=None, fingerprint="")


def _values(tensor: Any) -> Array:
    return np.array(tensor.tolist() if hasattr(tensor, "tolist") else tensor, np.float64)


def _read(head: Any) -> Anchors:
    strides = _values(head.stride)
    order = np.argsort(strides, kind="stable")
    return Anchors.in_rows((_values(head.anchors) * strides[:, None, None])[order], [round(s) for s in strides[order]])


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
