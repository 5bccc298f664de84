"""The rule of an RPN, RetinaNet and SSD: a box goes to the anchors that overlap it enough where they lie on the grid.

An anchor goes to one box only. A box that reaches no anchor is rescued: it gets its best one all the same.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from anchorfit.core.anchors import Anchors, Level
from anchorfit.core.errors import InputError
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.jit import kernel
from anchorfit.matching import grid_claims
from anchorfit.matching.assignment import Assignment
from anchorfit.matching.grid_border import NO_BORDER, Edges, distances
from anchorfit.matching.grid_geometry import SPACINGS, Single, axis, nearest, shifted_iou

_BLOCK = 2**12
_MOST_SLOTS = 2**28


@dataclass(frozen=True)
class Placed:
    """All that decides the best IoU of N boxes, whatever the anchors' sizes. In float32."""

    wh: Array
    """(2, N)"""
    away: Array
    """(levels, 2, N): how far the nearest anchor's centre is from the box's, across and down."""
    edges: Edges


@dataclass(frozen=True, kw_only=True)
class GridIouMatcher:
    foreground: float
    rescue_from: float | None = 0.0
    """The least IoU at which a box is given its best anchor. None for a trainer that never does that."""
    rescue_ties: bool = True
    """Of equally good anchors all are rescued, or else the first."""
    rescue_takes: bool = False
    """A rescued anchor goes to the last box that it is best for, or else to the box that it overlaps most."""
    border: float = NO_BORDER
    """An anchor that reaches farther past the image's edge is not used. Only for anchors that are a stride apart."""
    pad_to: int = 32
    """The input is padded to a multiple of this."""
    spacing: Literal["stride", "whole", "spread"] = "stride"
    """Anchors are a stride apart; or the input's side over its cells, in whole pixels or exactly."""

    @property
    def cells_needed(self) -> float:
        """A square of fewer cells can miss even an anchor of its own size, by lying half a cell off on both axes."""
        return 0.5 / (1 - math.sqrt(2 * min(self.foreground, 0.99) / (1 + self.foreground)))

    def place(self, boxes: InputBoxes, levels: tuple[Level, ...]) -> Placed:
        away = np.empty((len(levels), 2, len(boxes)), np.float32)
        xy, padded = np.ascontiguousarray(boxes.xy.T), np.ascontiguousarray(self._padded(boxes).T)
        _measure(xy, padded, _grids(levels), SPACINGS.index(self.spacing), away)
        places = np.empty((0, 2, len(boxes)))
        if self.border < NO_BORDER:
            places = np.stack([xy, np.ascontiguousarray(boxes.input_wh.round().T)], axis=1)
        return Placed(np.ascontiguousarray(boxes.wh.T, np.float32), away, Edges(places, _grids(levels), self.border))

    def passes(self, boxes: InputBoxes, anchors: Anchors) -> Array:
        sizes, level = anchors.wh[anchors.placed].astype(np.float32), level_numbers(anchors.levels)
        passes = np.empty((len(sizes), len(boxes)), bool)
        for start in range(0, len(boxes), _BLOCK):
            placed = self.place(boxes.take(slice(start, start + _BLOCK)), anchors.levels)
            least = np.float32(self.foreground)
            _compare(placed.wh, placed.away, placed.edges, sizes, level, least, passes, start)
        return passes

    def assign(self, boxes: InputBoxes, anchors: Anchors) -> Assignment:
        """Each image's boxes must lie together."""
        padded, counts = self._padded(boxes), [len(level.mask) for level in anchors.levels]
        cells = np.ceil(padded.max(axis=0, initial=0) / np.array(anchors.strides)[:, None]).prod(axis=1)
        if (slots := int(cells @ counts)) > _MOST_SLOTS:
            raise InputError(f"an input of this size has over {_MOST_SLOTS:,} anchors: lower img_size, or set tile")
        rows, won = grid_claims.claims(
            corners=np.hstack([boxes.xy - boxes.wh / 2, boxes.xy + boxes.wh / 2]).astype(np.float32),
            images=(boxes.image.astype(np.int64), padded, np.ascontiguousarray(boxes.input_wh.round(), float)),
            head=grid_claims.Head(
                halves=(anchors.wh[anchors.placed] / 2).astype(np.float32),
                ends=np.cumsum([0, *counts]),
                grids=_grids(anchors.levels),
                spacing=SPACINGS.index(self.spacing),
                border=self.border,
            ),
            rule=grid_claims.Rule(
                foreground=np.float32(self.foreground),
                rescue_from=np.float32(2 if self.rescue_from is None else self.rescue_from),
                ties=self.rescue_ties,
                takes=self.rescue_takes,
            ),
            slots=slots,
        )
        box, level, column, row, anchor = rows.compress(won, axis=1)
        return Assignment(
            box=box,
            level=level.astype(np.uint8),
            cell=np.stack([column, row], axis=1),
            anchor=anchor.astype(np.uint8),
            outbid=rows[:2].compress(~won, axis=1),
        )

    def _padded(self, boxes: InputBoxes) -> Array:
        """(N, 2): the size of each box's input."""
        return np.ascontiguousarray(np.ceil(boxes.input_wh / self.pad_to - 1e-9) * self.pad_to)


def level_numbers(levels: tuple[Level, ...]) -> Array:
    """For each of `Anchors.placed`, the index of its level."""
    return np.repeat(np.arange(len(levels)), [len(level.mask) for level in levels])


def _grids(levels: tuple[Level, ...]) -> Array:
    return np.array([(level.stride, level.offset) for level in levels], np.float64)


@kernel
def _measure(xy: Array, padded: Array, grids: Array, spacing: int, away: Array) -> None:
    for level in range(len(grids)):
        stride, offset = grids[level, 0], grids[level, 1]
        for side in range(2):
            centres, extents, out = xy[side], padded[side], away[level, side]
            for i in range(len(out)):
                cells, step = axis(extents[i], stride, spacing)
                out[i] = abs((nearest(centres[i], cells, step, offset) + offset) * step - centres[i])


@kernel
def _compare(
    wh: Array, away: Array, edges: Edges, sizes: Array, level: Array, least: Single, passes: Array, start: int
) -> None:
    w, h = wh[0], wh[1]
    for j in range(len(sizes)):
        a, b, dx, dy = sizes[j, 0], sizes[j, 1], away[level[j], 0], away[level[j], 1]
        if len(edges.places):
            dx, dy = distances(away[level[j]], edges, level[j], (a, b))
        out = passes[j, start : start + len(w)]
        for i in range(len(out)):
            out[i] = shifted_iou(w[i], h[i], dx[i], dy[i], a, b) >= least
