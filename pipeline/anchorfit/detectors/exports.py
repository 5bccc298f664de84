"""Anchors as each framework spells them. A target is one function, and one line in `EXPORTS`."""

from collections.abc import Callable

import numpy as np

from anchorfit.core.geometry import Array, rounded
from anchorfit.detectors.head import numeral, pairs_text

Levels = list[Array]
"""The anchors of each level in pixels, finest stride first."""


def anchors_yaml(levels: Levels, strides: tuple[int, ...]) -> str:
    notes = [f"  # stride {stride}" for stride in strides] if len(levels) == len(strides) else [""]
    rows = [f"  - [{pairs_text(level)}]{note}\n" for level, note in zip(levels, notes, strict=True)]
    return "anchors:\n" + "".join(rows)


def _base_sizes(levels: Levels) -> str:
    rows = (", ".join(f"({numeral(w)}, {numeral(h)})" for w, h in level) for level in levels)
    return "[\n" + "".join(f"    [{row}],\n" for row in rows) + "]"


def mmyolo(levels: Levels, strides: tuple[int, ...]) -> str:
    return (
        "# MMYOLO: finest level first. A loss that takes prior_base_sizes needs them too.\n"
        f"anchors = {_base_sizes(levels)}\n"
        f"model = dict(bbox_head=dict(prior_generator=dict(base_sizes=anchors, strides={list(strides)})))\n"
    )


def mmdetection(levels: Levels, strides: tuple[int, ...]) -> str:
    return (
        "# MMDetection YOLOv3: coarsest level first.\n"
        f"anchors = {_base_sizes(levels[::-1])}\n"
        f"model = dict(bbox_head=dict(anchor_generator=dict(base_sizes=anchors, strides={list(strides[::-1])})))\n"
    )


def paddledetection(levels: Levels, strides: tuple[int, ...]) -> str:
    anchors = np.concatenate(levels)
    whole = rounded(anchors, 0).astype(int).tolist()
    masks = np.arange(len(anchors)).reshape(len(levels), -1)[::-1].tolist()
    note = "# It takes whole pixels only, so these are rounded further than the anchors that were scored.\n"
    return (
        "# PaddleDetection: the first block goes into the model, the second into the reader's batch_transforms.\n"
        f"{note * bool((anchors % 1).any())}"
        f"YOLOv3Head:\n  anchors: {whole}\n  anchor_masks: {masks}\n"
        f"Gt2YoloTarget:\n  anchors: {whole}\n  anchor_masks: {masks}\n"
        f"  downsample_ratios: {list(strides[::-1])}\n"
    )


def keras_yolo3(levels: Levels, strides: tuple[int, ...]) -> str:
    return pairs_text(np.concatenate(levels)) + "\n"


EXPORTS: dict[str, Callable[[Levels, tuple[int, ...]], str]] = {
    "mmyolo.py": mmyolo,
    "mmdetection.py": mmdetection,
    "paddledetection.yml": paddledetection,
    "keras_yolo3.txt": keras_yolo3,
}
