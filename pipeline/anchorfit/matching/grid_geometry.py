"""Where the anchors of a level lie, along one side of the input, and how they overlap a box."""

from typing import Any

import numpy as np

from anchorfit.core.jit import kernel

Single = Any
"""A float32, which a kernel keeps one only as long as it meets no Python float."""
SPACINGS = ("stride", "whole", "spread")
_STRIDE, _WHOLE = 0, 1


@kernel
def axis(side: float, stride: float, spacing: int) -> tuple[float, float]:
    """The number of cells, and their distance. In whole pixels, 800 px at stride 64 have 13 cells 61 px apart."""
    cells = np.ceil(side / stride)
    if spacing == _STRIDE:
        return cells, stride
    return cells, np.floor(side / cells) if spacing == _WHOLE else side / cells


@kernel
def nearest(position: float, cells: float, step: float, offset: float) -> float:
    """The index of the cell whose anchors are nearest."""
    return min(max(np.floor(position / step - offset + 0.5), 0.0), cells - 1)


@kernel
def shifted_iou(w: Single, h: Single, dx: Single, dy: Single, a: Single, b: Single) -> Single:
    """Of a box w x h and an anchor a x b, whose centres are dx and dy apart."""
    half, zero = np.float32(0.5), np.float32(0)
    across = max(min(min(w, a), (w + a) * half - dx), zero)
    down = max(min(min(h, b), (h + b) * half - dy), zero)
    return across * down / (w * h + a * b - across * down)
