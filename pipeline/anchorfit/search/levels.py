"""objective=levels: which levels of a head get boxes. docs/training.md has the evidence."""

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.core.settings import Settings

_CELLS = 2
_LEAST_SHARE = 0.1
_LOST_SHARE, _LOST_BOXES = 0.005, 9
_LARGEST_SCALE = 2


def levels_wanted(wh: Array, strides: tuple[int, ...]) -> int:
    """The finest level, and each coarser one on which a tenth of the boxes are two cells thick."""
    short = np.minimum(wh[:, 0], wh[:, 1])
    return 1 + sum(int(np.count_nonzero(short >= _CELLS * s) >= _LEAST_SHARE * len(wh)) for s in strides[1:])


def bpr_to_switch_off(boxes: int, min_bpr: float) -> float:
    """What the other levels must match. It is above `min_bpr`, so that few large or odd boxes pay for it."""
    return max(min_bpr, 1 - max(_LOST_SHARE, (_LOST_BOXES + 0.5) / boxes))


def out_of_reach(wh: Array, anchors: Array, count: int, thr: float) -> Array:
    """`count` squares larger than `anchors`, which no box matches even at twice its size.

    Stock anchors would not do: a level that gets a box now and then harms the whole training.
    """
    thickest = np.minimum(wh[:, 0], wh[:, 1]).max()
    side = max(_LARGEST_SCALE * max(thr, Settings.thr) * thickest, np.sqrt(anchors.prod(axis=1).max()))
    return (np.floor(side) + 1 + np.arange(count))[:, None] * np.ones(2)
