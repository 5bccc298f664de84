"""The rule of darknet: a box goes to the anchor of the highest IoU, with centres aligned.

That anchor is sought among all of the cfg's, so a box is not trained when no mask names it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.jit import kernel
from anchorfit.matching.assignment import Assignment
from anchorfit.matching.cells import on_cells

_BLOCK = 256


@dataclass(frozen=True)
class BestIouMatcher:
    iou_thresh: tuple[float, ...]
    """Per level, the IoU above which its other anchors get the box too; 1 for none."""

    def passes(self, boxes: InputBoxes, anchors: Anchors) -> Array:
        above = [least for level, least in zip(anchors.levels, self.iou_thresh, strict=False) for _ in level.mask]
        passes = np.empty((len(above), len(boxes)), bool)
        _compare(np.ascontiguousarray(boxes.wh), anchors.wh, np.array(anchors.placed), np.array(above, float), passes)
        return passes

    def assign(self, boxes: InputBoxes, anchors: Anchors) -> Assignment:
        return on_cells(self.passes(boxes, anchors), boxes, anchors, neighbours=False)


@kernel
def aligned_iou(w: Any, h: Any, a: Any, b: Any) -> Any:
    """Intersection over union of w x h and a x b, with centres aligned."""
    overlap = min(w, a) * min(h, b)
    return overlap / (w * h + a * b - overlap)


@kernel
def _compare(wh: Array, sizes: Array, placed: Array, above: Array, passes: Array) -> None:
    """Of equally good anchors, the first wins."""
    w, h, ious = np.empty(_BLOCK), np.empty(_BLOCK), np.empty((len(sizes), _BLOCK))
    most, best = np.empty(_BLOCK), np.empty(_BLOCK, np.int64)
    for start in range(0, len(wh), _BLOCK):
        part = wh[start : start + _BLOCK]
        for i in range(len(part)):
            w[i], h[i], most[i], best[i] = part[i, 0], part[i, 1], -1, 0
        for j in range(len(sizes)):
            a, b, own = sizes[j, 0], sizes[j, 1], ious[j]
            for i in range(len(part)):
                own[i] = aligned_iou(w[i], h[i], a, b)
                best[i] = j if own[i] > most[i] else best[i]
                most[i] = max(own[i], most[i])
        for row in range(len(placed)):
            j, least, out = placed[row], above[row], passes[row, start : start + _BLOCK]
            own = ious[j]
            for i in range(len(out)):
                out[i] = (best[i] == j) | (own[i] > least)
