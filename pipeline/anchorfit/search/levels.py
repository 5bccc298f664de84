"""objective=levels: which boxes each level of a head is fitted on. docs/training.md has the evidence."""

import numpy as np

from anchorfit.metrics import match
from anchorfit.settings import Settings
from anchorfit.sizes import Array

_CELLS = 4
_LEAST_SHARE = 0.02
_LEAST_MISSED = 10


def too_fine(wh: Array, strides: tuple[int, ...]) -> bool:
    """Whether cutting the boxes into equal groups gives a coarse level boxes under half a cell thick.

    If not, all levels can learn their group, and that trains better than leaving some of them idle.
    """
    short = np.minimum(wh[:, 0], wh[:, 1])
    return any(
        np.count_nonzero(short < stride / 2) > len(wh) * (level + 0.5) / len(strides)
        for level, stride in enumerate(strides)
        if level
    )


def shared_out(wh: Array, strides: tuple[int, ...], count: int) -> list[tuple[Array, bool]]:
    """Per level: its boxes and True, or, when it has hardly any, `count` stock-like anchors and False.

    A level's band ends at four of its cells, and starts where the finer level's ends: under 32 px,
    32 to 64 px and over 64 px for strides 8, 16 and 32. A box belongs to every level whose band lies
    between its two sides, so a 200x10 box to all three.
    """
    short, long = np.minimum(wh[:, 0], wh[:, 1]), np.maximum(wh[:, 0], wh[:, 1])
    edges = [0, *(_CELLS * stride for stride in strides[:-1]), np.inf]
    levels = []
    for level, stride in enumerate(strides):
        own = wh.compress((long >= edges[level]) & (short < edges[level + 1]), axis=0)
        # Anchors fitted to a few boxes at the edge of a band would draw in the other levels' boxes.
        least, most = (3.5, 8.0) if level else (1.5, 3.5)
        resting = stride * np.geomspace(least, most, count)[:, None] * np.ones(2)
        wanted = len(own) >= _LEAST_SHARE * len(wh) or (
            len(own) >= _LEAST_MISSED and match(own, resting, Settings.thr).scores().bpr < 0.5
        )
        levels.append((own if wanted else resting, wanted))
    return levels
