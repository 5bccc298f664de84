"""Kernels that say what anchors are worth, and move them uphill.

Sums are taken in integers: they vectorise, and do not depend on the order of the boxes.
"""

from typing import Any, NamedTuple

import numpy as np

from anchorfit.core.geometry import MIN_SIDE, Array
from anchorfit.core.jit import kernel
from anchorfit.matching.best_iou import aligned_iou
from anchorfit.search.bins import PER_H, PER_W, TOTAL_WEIGHT, WEIGHT, H, W

_ZERO, _ONE = np.float32(0), np.float32(1)
_BLOCK = 1024
_UNIT = np.float32(2**20)
# The ratio match has its ridges on the diagonals of the log plane, and IoU on the axes.
_MOVES = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1], [1, 0], [-1, 0], [0, 1], [0, -1]])


class Goal(NamedTuple):
    """A box is worth its best match above `cut`, or its best IoU, plus `bonus` if it is matched."""

    cut: np.float32
    bonus: np.float32
    by_iou: bool


def goal_for(thr: float, by_iou: bool, bonus: float = 0.0) -> Goal:
    # A ratio of exactly thr is no match, and float32 must not round it into one.
    return Goal(np.float32((1 + 1e-6) / thr), np.float32(bonus), by_iou)


@kernel
def ratio(w: Any, h: Any, per_w: Any, per_h: Any, a: Any, b: Any) -> Any:
    """q = min(w/a, a/w, h/b, b/h), where per_w = 1/w and per_h = 1/h."""
    return min(min(w * (_ONE / a), a * per_w), min(h * (_ONE / b), b * per_h))


@kernel
def _worth(bins: Array, i: int, a: Any, b: Any, goal: Goal) -> Any:
    q = ratio(bins[W, i], bins[H, i], bins[PER_W, i], bins[PER_H, i], a, b)
    if goal.by_iou:
        return aligned_iou(bins[W, i], bins[H, i], a, b) + (goal.bonus if q > goal.cut else _ZERO)
    return q + goal.bonus if q > goal.cut else _ZERO


@kernel
def add_anchor(bins: Array, a: Any, b: Any, goal: Goal, held: Array, out: Array) -> None:
    """What each bin is worth once the anchor a x b joins anchors under which it is worth `held`."""
    for i in range(len(held)):
        out[i] = max(held[i], _worth(bins, i, a, b, goal))


@kernel
def _total_with(bins: Array, a: Any, b: Any, goal: Goal, held: Array) -> float:
    """The mean worth once the anchor a x b joins anchors under which bins are worth `held`."""
    total = np.int32(0)
    for i in range(len(held)):
        total = np.int32(total + np.int32(bins[WEIGHT, i] * max(held[i], _worth(bins, i, a, b, goal))))
    return float(total / TOTAL_WEIGHT)


@kernel
def _later(bins: Array, anchors: Array, goal: Goal, table: Array) -> None:
    """Row j of `table` (k, n): what each bin is worth under the anchors after j."""
    for j in range(len(anchors) - 1, 0, -1):
        add_anchor(bins, anchors[j, 0], anchors[j, 1], goal, table[j], table[j - 1])


@kernel
def total(bins: Array, anchors: Array, goal: Goal, table: Array) -> float:
    """The mean worth of the bins. `table` is (k, n) scratch space, whose last row is their worth without `anchors`."""
    _later(bins, anchors, goal, table)
    return _total_with(bins, anchors[0, 0], anchors[0, 1], goal, table[0])


@kernel
def place_first(bins: Array, anchors: Array, picks: Array, goal: Goal, table: Array) -> None:
    """Put anchor 0 on whichever of the bins `picks` adds most to the other anchors."""
    _later(bins, anchors, goal, table)
    most = -1.0
    for i in picks:
        a, b = max(bins[W, i], np.float32(MIN_SIDE)), max(bins[H, i], np.float32(MIN_SIDE))
        value = _total_with(bins, a, b, goal, table[0])
        if value > most:
            most, anchors[0, 0], anchors[0, 1] = value, a, b


@kernel
def climb(bins: Array, anchors: Array, goal: Goal, step: float, enough: float, wide: bool, table: Array) -> float:
    """Pattern search in place: scale one anchor at a time by 1 + `step`, while that pays.

    Only the moved anchor is rescored. Stops once a sweep gains less than `enough`, and returns the
    mean worth. `wide` tries all eight directions, not only the four along the goal's ridges.
    """
    n = bins.shape[1]
    others, earlier = np.empty(n, np.float32), np.empty((2, n), np.float32)
    first = 4 if goal.by_iou and not wide else 0
    factors = (np.float32(1 / (1 + step)), _ONE, np.float32(1 + step))
    value, gain = 0.0, 1.0
    while gain > enough:
        _later(bins, anchors, goal, table)
        gain = 0.0
        for i in range(n):
            earlier[0, i] = 0
        for j in range(len(anchors)):
            before, after = earlier[j % 2], table[j]
            for i in range(n):
                others[i] = max(before[i], after[i])
            a, b = anchors[j, 0], anchors[j, 1]
            if j == 0:
                value = _total_with(bins, a, b, goal, others)
            move, moved = first, False
            while move < (8 if wide else first + 4):
                new_a = max(a * factors[_MOVES[move, 0] + 1], np.float32(MIN_SIDE))
                new_b = max(b * factors[_MOVES[move, 1] + 1], np.float32(MIN_SIDE))
                tried = _total_with(bins, new_a, new_b, goal, others)
                if tried > value:
                    gain += tried - value
                    a, b, value, moved = new_a, new_b, tried, True
                else:  # after a gain, the opposite move is known to lose
                    move, moved = move + (2 - move % 2 if moved else 1), False
            anchors[j, 0], anchors[j, 1] = a, b
            add_anchor(bins, a, b, goal, before, earlier[1 - j % 2])
    return value


@kernel
def tally(columns: Array, sets: Array, goal: Goal) -> Array:
    """For each set of anchors (S, k, 2): fitness (or mean IoU) and bpr on the boxes themselves."""
    count = columns.shape[1]
    sums = np.zeros((len(sets), 2))
    per_w, per_h = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    best, best_iou = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    for start in range(0, count, _BLOCK):
        w, h = columns[0, start : start + _BLOCK], columns[1, start : start + _BLOCK]
        for i in range(len(w)):
            per_w[i], per_h[i] = _ONE / w[i], _ONE / h[i]
        for s in range(len(sets)):
            for i in range(len(w)):
                best[i], best_iou[i] = 0, 0
            for j in range(sets.shape[1]):
                a, b = sets[s, j, 0], sets[s, j, 1]
                for i in range(len(w)):
                    best[i] = max(best[i], ratio(w[i], h[i], per_w[i], per_h[i], a, b))
                if goal.by_iou:
                    for i in range(len(w)):
                        best_iou[i] = max(best_iou[i], aligned_iou(w[i], h[i], a, b))
            worth, matched = np.int32(0), np.int32(0)
            for i in range(len(w)):
                hit = best[i] > goal.cut
                value = best_iou[i] if goal.by_iou else (best[i] if hit else _ZERO)
                worth = np.int32(worth + np.int32(value * _UNIT))
                matched = np.int32(matched + np.int32(hit))
            sums[s, 0] += worth / np.float64(_UNIT)
            sums[s, 1] += matched
    for s in range(len(sets)):
        sums[s, 0] /= count
        sums[s, 1] /= count
    return sums
