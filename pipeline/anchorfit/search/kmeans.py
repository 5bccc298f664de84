"""Weighted k-means on binned boxes: whitened (YOLOv5), by IoU (YOLOv2) or normalized (OpenCV)."""

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.core.jit import kernel
from anchorfit.matching.best_iou import aligned_iou
from anchorfit.search.bins import TOTAL_WEIGHT, WEIGHT, Histogram, draw

_RESTARTS = {"whiten": 30, "iou": 30, "normalized": 300}
_MOST_STEPS = 300
_SETTLED = 1e-4


def kmeans(histogram: Histogram, k: int, method: str, seed: int, input_wh: tuple[int, int]) -> Array:
    """k centres, (k, 2). Restarts run on coarse bins, and the best are finished on finer ones."""
    coarse, fine = (
        histogram.bins(max(min(450 + len(histogram) // 20, 1000), 40 * k)),
        histogram.bins(max(6000, 200 * k)),
    )
    scale = np.ones(2)
    if method == "whiten":
        shares = fine[WEIGHT].astype(np.float64) / TOTAL_WEIGHT
        mean = (fine[:2] * shares).sum(axis=1, keepdims=True)
        scale = np.sqrt(((fine[:2] - mean) ** 2 * shares).sum(axis=1))
        scale[scale < 1e-6 * mean[:, 0]] = 1
    elif method == "normalized":
        scale = np.array(input_wh, np.float64)

    def settle(bins: Array, starts: Array, downhill: bool) -> Array:
        """Run each start to its end, and return them best first."""
        points = (bins[:2] / scale[:, None]).astype(np.float32)
        costs = [_lloyd(points, bins[WEIGHT], s, method == "iou", method == "normalized", downhill) for s in starts]
        return starts[np.argsort(costs, kind="stable")]

    picks = draw(coarse, np.random.default_rng([seed, 0]).random((_RESTARTS[method], k)))
    starts = (coarse[:2].T[picks] / scale).astype(np.float32, order="C")
    return np.asarray(settle(fine, settle(coarse, starts, False)[:3], method == "whiten")[0] * scale)


@kernel
def _lloyd(points: Array, weights: Array, centres: Array, by_iou: bool, squared: bool, downhill: bool) -> float:
    """Lloyd's steps in place. Returns the weighted sum of distances, or of their squares.

    Means minimise only the squares, so the sum may level off and then rise. Like SciPy's, a run ends
    where it levels off; `downhill` keeps a run that is resumed from there from climbing on.
    """
    n, k = points.shape[1], len(centres)
    x, y = points[0], points[1]
    nearest, owner = np.empty(n, np.float32), np.empty(n, np.int32)
    previous, cost = 0.0, 0.0
    for step in range(_MOST_STEPS):
        for i in range(n):
            nearest[i], owner[i] = 1e30, 0
        for j in range(k):
            a, b, label = centres[j, 0], centres[j, 1], np.int32(j)
            for i in range(n):
                if by_iou:
                    distance = np.float32(1) - aligned_iou(x[i], y[i], a, b)
                else:
                    distance = (x[i] - a) * (x[i] - a) + (y[i] - b) * (y[i] - b)
                owner[i] = label if distance < nearest[i] else owner[i]
                nearest[i] = min(distance, nearest[i])
        if not (by_iou or squared):
            for i in range(n):
                nearest[i] = np.sqrt(nearest[i])
        sums, cost = np.zeros((k, 3)), 0.0
        for i in range(n):
            weight, row = np.float64(weights[i]), np.uint32(owner[i])
            cost += weight * nearest[i]
            sums[row, 0] += weight * x[i]
            sums[row, 1] += weight * y[i]
            sums[row, 2] += weight
        if step and (previous - cost if downhill else abs(previous - cost)) <= _SETTLED * cost:
            break
        previous = cost
        for j in range(k):
            if sums[j, 2] > 0:
                centres[j, 0], centres[j, 1] = sums[j, 0] / sums[j, 2], sums[j, 1] / sums[j, 2]
            else:  # an empty cluster starts again at the bin that costs most
                worst = 0
                for i in range(n):
                    if weights[i] * nearest[i] > weights[worst] * nearest[worst]:
                        worst = i
                centres[j, 0], centres[j, 1], nearest[worst] = x[worst], y[worst], 0
    return cost
