"""The rule of YOLOv5: a box goes to every anchor whose sides are both within a factor of its own.

YOLOv7 starts from the same slots, and keeps those whose predictions are best at the time.
"""

from dataclasses import dataclass

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.jit import kernel
from anchorfit.matching.assignment import Assignment
from anchorfit.matching.cells import on_cells

_BLOCK = 1024


@dataclass(frozen=True)
class RatioMatcher:
    thr: float
    """YOLOv5's `anchor_t`."""

    def passes(self, boxes: InputBoxes, anchors: Anchors) -> Array:
        return within_ratio(boxes.wh, anchors.wh[anchors.placed], self.thr)

    def assign(self, boxes: InputBoxes, anchors: Anchors) -> Assignment:
        return on_cells(self.passes(boxes, anchors), boxes, anchors, neighbours=True)


def within_ratio(wh: Array, sizes: Array, thr: float) -> Array:
    """(k, N): whether min(w/a, a/w, h/b, b/h) > 1/thr."""
    passes = np.empty((len(sizes), len(wh)), bool)
    _compare(np.ascontiguousarray(wh), np.ascontiguousarray(sizes), 1 / thr, passes)
    return passes


@kernel
def _compare(wh: Array, sizes: Array, cut: float, passes: Array) -> None:
    w, h = np.empty(_BLOCK), np.empty(_BLOCK)
    for start in range(0, len(wh), _BLOCK):
        part = wh[start : start + _BLOCK]
        for i in range(len(part)):
            w[i], h[i] = part[i, 0], part[i, 1]
        for j in range(len(sizes)):
            a, b, out = sizes[j, 0], sizes[j, 1], passes[j, start : start + _BLOCK]
            for i in range(len(out)):
                out[i] = min(min(w[i], a) / max(w[i], a), min(h[i], b) / max(h[i], b)) > cut
