"""Anchors that were pasted in grid cells, as a built YOLOv5 head holds them, where pixels belong."""

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import MIN_SIDE

_MOST_CELLS = 40


def in_pixels(anchors: Anchors) -> tuple[Anchors, bool]:
    """The anchors in pixels, and whether they were given in cells.

    Cells are small and fractional. Either one is under 2, or they are whole pixels divided by strides, which takes
    three decimals or more (19 / 8 = 2.375). Fitted anchors have neither, so they are never mistaken for cells.
    """
    given = anchors.wh
    strides = np.full((len(given), 1), anchors.strides[0])
    for level in anchors.levels:
        strides[list(level.mask)] = level.stride
    pixels = given * strides
    divided = np.abs(pixels - pixels.round()).max() < 0.002 and not np.allclose(given, given.round(2), rtol=0)
    cells = bool(given.max() < _MOST_CELLS and (given % 1).any() and (given.min() < MIN_SIDE or divided))
    return (Anchors.of(pixels, anchors.levels), True) if cells else (anchors, False)
