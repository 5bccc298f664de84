"""For a trainer that uses only the anchors which stay inside the image, give or take a border."""

from typing import NamedTuple

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.core.jit import kernel

NO_BORDER = 2.0**30
"""So wide that every anchor stays inside it."""


class Edges(NamedTuple):
    """Where N boxes lie in their images."""

    places: Array
    """(2, 2, N): across and down, the box's centre and the image's side. (0, 2, N) when there is no border."""
    grids: Array
    """(levels, 2): stride and offset."""
    border: float


@kernel
def inside(half: float, side: float, border: float, step: float, offset: float) -> tuple[float, float]:
    """The first and the last cell whose anchor starts at -border or later, and ends before side + border."""
    return max(np.ceil((half - border) / step - offset), 0.0), np.ceil((side + border - half) / step - offset) - 1


@kernel
def distances(away: Array, edges: Edges, level: int, sides: tuple[float, float]) -> tuple[Array, Array]:
    """Across and down, how far each box's centre is from the nearest anchor with these sides that is used.

    `away` is (2, N): the distances to the level's nearest anchor, used or not.
    """
    step, offset, out = edges.grids[level, 0], edges.grids[level, 1], np.empty_like(away)
    for axis in range(2):
        centres, extents = edges.places[axis, 0], edges.places[axis, 1]
        for i in range(len(centres)):
            first, last = inside(sides[axis] / 2, extents[i], edges.border, step, offset)
            beyond = max((first + offset) * step - centres[i], centres[i] - (last + offset) * step)
            out[axis, i] = max(away[axis, i], beyond) if first <= last else NO_BORDER
    return out[0], out[1]
