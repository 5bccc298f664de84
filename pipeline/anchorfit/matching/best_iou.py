"""The rule of darknet: a box goes to the anchor of the highest IoU, with centres aligned.

That anchor is sought among all of the cfg's, so a box is not trained when no mask names it.
"""

from dataclasses import dataclass

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.jit import kernel
from anchorfit.matching.assignment import Assignment
from anchorfit.matching.cells import on_cells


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
def _compare(wh: Array, sizes: Array, placed: Array, above: Array, passes: Array) -> None:
    """Of equally good anchors, the first wins."""
    ious = np.empty(len(sizes))
    for i in range(len(wh)):
        w, h, best = wh[i, 0], wh[i, 1], 0
        for j in range(len(sizes)):
            overlap = min(w, sizes[j, 0]) * min(h, sizes[j, 1])
            ious[j] = overlap / (w * h + sizes[j, 0] * sizes[j, 1] - overlap)
            best = j if ious[j] > ious[best] else best
        for row in range(len(placed)):
            passes[row, i] = (placed[row] == best) | (ious[placed[row]] > above[row])
