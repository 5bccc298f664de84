"""objective=levels: which boxes each level of a head is fitted on."""

import numpy as np

from anchorfit.sizes import Array

_LEAST_SHARE, _LEAST_BOXES = 0.0, 30


def boxes_for(wh: Array, strides: tuple[int, ...], per_level: int) -> list[Array | None]:
    """Per level, the boxes whose short side suits its stride, or None where they are too few."""
    short = np.minimum(wh[:, 0], wh[:, 1])
    chosen: list[Array | None] = []
    for stride in strides:
        low = 0 if stride == strides[0] else stride
        high = np.inf if stride == strides[-1] else 6 * stride
        keep = (short >= low) & (short < high)
        enough = np.count_nonzero(keep) >= max(min(_LEAST_BOXES, len(wh) / 4), per_level)
        chosen.append(wh.compress(keep, axis=0) if enough else None)
    return chosen


def resting(stride: int, count: int) -> Array:
    """Anchors for a level that has no boxes: near-squares of 2 to 6 cells, as in stock models."""
    return np.geomspace(2 * stride, 6 * stride, count)[:, None] * np.ones(2)
