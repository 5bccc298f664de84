"""A box is within an anchor's reach when the trainer gives it to that anchor, and the head can predict its size."""

import math
from dataclasses import dataclass

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.jit import kernel
from anchorfit.matching.assignment import Matcher

WITHIN_REACH = 0.3
"""On the grid: the IoU below which an anchor is background to every trainer."""
_BLOCK = 1024


@dataclass(frozen=True)
class Reach:
    matcher: Matcher
    largest_scale: float
    """How many times its anchor a predicted side can be."""
    lenient: Matcher | None = None
    """The test for reach, where the trainer also learns from boxes that fail its own."""

    def by_anchor(self, boxes: InputBoxes, anchors: Anchors) -> Array:
        """(anchors.placed, N)"""
        return self.predictable(boxes, anchors, (self.lenient or self.matcher).passes(boxes, anchors))

    def by_any(self, boxes: InputBoxes, anchors: Anchors) -> Array:
        """(N,)"""
        return np.logical_or.reduce(self.by_anchor(boxes, anchors))

    def predictable(self, boxes: InputBoxes, anchors: Anchors, pairs: Array) -> Array:
        """Those of the `pairs` (anchors.placed, N) in which the box is not too large for the anchor."""
        if self.largest_scale == math.inf:
            return pairs
        return _no_larger(np.ascontiguousarray(boxes.wh), anchors.wh[anchors.placed] * self.largest_scale, pairs)


@kernel
def _no_larger(wh: Array, limits: Array, pairs: Array) -> Array:
    kept, w, h = np.empty_like(pairs), np.empty(_BLOCK), np.empty(_BLOCK)
    for start in range(0, len(wh), _BLOCK):
        end = min(start + _BLOCK, len(wh))
        for i in range(end - start):
            w[i], h[i] = wh[start + i, 0], wh[start + i, 1]
        for j in range(len(limits)):
            a, b, given, out = limits[j, 0], limits[j, 1], pairs[j, start:end], kept[j, start:end]
            for i in range(len(out)):
                out[i] = given[i] & (w[i] <= a) & (h[i] <= b)
    return kept
