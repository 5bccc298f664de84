"""A proven upper bound on the fitness of any k anchors.

With g the thresholded match, a box's best g is at most price + sum over anchors of (g - price)+,
for any price >= 0. So fitness <= mean(price) + k * max over one anchor of mean((g - price)+).
Prices are tuned on bins, where an error only loosens the bound. The maximum is then bounded on the
boxes themselves, by branch and bound over squares of the log plane.
"""

import numpy as np

from anchorfit.core.geometry import MIN_SIDE, Array
from anchorfit.core.jit import summing_kernel
from anchorfit.search.bins import PER_H, PER_W, TOTAL_WEIGHT, WEIGHT, H, Histogram, W
from anchorfit.search.kernels import ratio
from anchorfit.search.search import Search
from anchorfit.search.task import Task

_BINS, _SITES, _ROUNDS = 4000, 3000, 700
_PRICE = WEIGHT + 1
"""The row that a table of boxes has on top of those of a table of bins."""
_TOLERANCE = 3e-4
_ROUNDING = 1e-9
_QUARTERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])


def fitness_ceiling(wh: Array, k: int, thr: float) -> float:
    """A fitness that no `k` anchors can exceed on these boxes."""
    if len(wh) <= k:
        return 1.0
    task = Task(k=k, thr=thr, gen=1000, seed=0, objective="ratio", cluster="whiten", evolve="memetic", min_bpr=0)
    search = Search(Histogram(wh.clip(MIN_SIDE)), task)
    return _upper_bound(wh, search.evolve(search.centres(k)).anchors, thr)


def _upper_bound(wh: Array, anchors: Array, thr: float) -> float:
    """The bound for len(anchors) anchors. Good `anchors` only give the prices a head start."""
    k, histogram = len(anchors), Histogram(wh)
    bins = histogram.bins(_BINS)
    bin_prices = _tune(bins, histogram.bins(_SITES), anchors, np.float32(1 / thr))
    sizes, counts = np.unique(np.ascontiguousarray(wh).view(np.complex128), return_counts=True)
    w, h, shares = sizes.real.copy(), sizes.imag.copy(), counts / len(wh)
    prices = bin_prices[_nearest(w.astype(np.float32), h.astype(np.float32), bins)]
    boxes = np.stack([w, h, 1 / w, 1 / h, shares, prices])
    bound = shares @ boxes[_PRICE] + k * _most_surplus(boxes, 1 / thr, _TOLERANCE / k)
    return min(1.0, float(bound) + _ROUNDING)


def _tune(bins: Array, sites: Array, anchors: Array, cut: np.float32) -> Array:
    """Descend on the bound with its maximum smoothed: a bin that the best sites overuse costs more."""
    k = len(anchors)
    sites = np.concatenate([sites[:2, sites[WEIGHT] > 0].T, anchors]).astype(np.float32)
    sides = anchors.astype(np.float32)[:, :, None]
    best = np.minimum(bins[:2] / sides, sides / bins[:2]).min(axis=1).max(axis=0)
    prices = (0.9 * best * (best > cut)).astype(np.float32)
    drift = np.zeros_like(prices)
    least, kept = np.inf, prices
    for progress in np.linspace(0, 1, _ROUNDS):
        surplus = k * _surplus(bins, prices, sites, cut) / TOTAL_WEIGHT
        bound = bins[WEIGHT] @ prices / TOTAL_WEIGHT + surplus.max()
        if bound < least:
            least, kept = bound, prices
        odds = np.exp((surplus - surplus.max()) / (0.02 * 0.025**progress))
        near = odds > 1e-3
        use = _use(bins, prices, sites[near], (k * odds[near] / odds.sum()).astype(np.float32), cut)
        drift = 0.6 * drift + np.clip(use - 1, -1, 1)
        prices = np.clip(prices + 0.02 * 0.02**progress * drift, 0, 1).astype(np.float32)
    return kept


@summing_kernel
def _surplus(bins: Array, prices: Array, sites: Array, cut: np.float32) -> Array:
    """Per site, the weighted sum of (g - price)+."""
    sums, zero = np.zeros(len(sites)), np.float32(0)
    for s in range(len(sites)):
        a, b, total = sites[s, 0], sites[s, 1], zero
        for i in range(len(prices)):
            q = ratio(bins[W, i], bins[H, i], bins[PER_W, i], bins[PER_H, i], a, b)
            total += bins[WEIGHT, i] * max((q if q > cut else zero) - prices[i], zero)
        sums[s] = total
    return sums


@summing_kernel
def _use(bins: Array, prices: Array, sites: Array, amounts: Array, cut: np.float32) -> Array:
    """Per bin, the total amount of the sites whose match beats its price."""
    use = np.zeros(len(prices), np.float32)
    for s in range(len(sites)):
        a, b, amount = sites[s, 0], sites[s, 1], amounts[s]
        for i in range(len(prices)):
            q = ratio(bins[W, i], bins[H, i], bins[PER_W, i], bins[PER_H, i], a, b)
            use[i] += amount if q > max(prices[i], cut) else np.float32(0)
    return use


@summing_kernel
def _nearest(w: Array, h: Array, bins: Array) -> Array:
    """Per box, the bin that matches it best."""
    owner = np.zeros(len(w), np.int32)
    for start in range(0, len(w), 1024):
        x, y, found = w[start : start + 1024], h[start : start + 1024], owner[start : start + 1024]
        best, per_x, per_y = np.zeros_like(x), np.float32(1) / x, np.float32(1) / y
        for c in range(bins.shape[1]):
            a, b, label = bins[W, c], bins[H, c], np.int32(c)
            for i in range(len(x)):
                q = ratio(x[i], y[i], per_x[i], per_y[i], a, b)
                found[i] = label if q > best[i] else found[i]
                best[i] = max(q, best[i])
    return owner


def _most_surplus(boxes: Array, cut: float, tolerance: float) -> float:
    """At least the largest mean((g - price)+) of any one anchor, and at most `tolerance` more.

    Moving an anchor into the range of the boxes' sides worsens no match, so that range is enough.
    """
    logs = np.log(boxes[:2])
    low, high = logs.min(axis=1), logs.max(axis=1)
    pending = [((low + high) / 2, float((high - low).max()) / 2 + _ROUNDING, boxes, np.inf)]
    reached = bound = 0.0
    while pending:
        centre, radius, near, above = pending.pop()
        if above <= reached + tolerance or radius < 1e-6:
            bound = max(bound, above)
            continue
        if radius > 0.02:  # further down, dropping the boxes out of reach costs more than it saves
            q = np.minimum(near[:2] / np.exp(centre)[:, None], near[PER_W:WEIGHT] * np.exp(centre)[:, None])
            reach = q.min(axis=0) * np.exp(radius + _ROUNDING)
            near = near.compress(reach > np.maximum(near[_PRICE], cut), axis=1)
        centres = centre + _QUARTERS * (radius / 2)
        found = _squares(near, np.exp(centres), np.exp(radius / 2 + _ROUNDING), cut)
        reached = max(reached, found[:, 0].max())
        pending += [(centres[i], radius / 2, near, found[i, 1]) for i in found[:, 1].argsort()]
    return float(bound)


@summing_kernel
def _squares(boxes: Array, centres: Array, grow: float, cut: float) -> Array:
    """Per square: the surplus at its centre, and a bound on the surplus anywhere in it.

    q is the least of four ratios, so it is at most the one that is least at the centre. With that
    ratio in its place the surplus is convex and splits by axis, so the bound is at a corner.
    """
    found, shrink = np.zeros((len(centres), 2)), 1 / grow
    for s in range(len(centres)):
        a, b = centres[s, 0], centres[s, 1]
        per_a, per_b = 1 / a, 1 / b
        middle = left = right = low = high = 0.0
        for i in range(boxes.shape[1]):
            wider, narrower = boxes[W, i] * per_a, boxes[PER_W, i] * a
            taller, flatter = boxes[H, i] * per_b, boxes[PER_H, i] * b
            across, down = min(wider, narrower), min(taller, flatter)
            q, price = min(across, down), boxes[_PRICE, i]
            share = boxes[WEIGHT, i] if q * grow > cut else 0.0
            middle += (share if q > cut else 0.0) * max(q - price, 0.0)
            toward, away = share * max(q * grow - price, 0.0), share * max(q * shrink - price, 0.0)
            rising = (narrower < wider) if across < down else (flatter < taller)
            up, back = (toward, away) if rising else (away, toward)
            right += up if across < down else 0.0
            left += back if across < down else 0.0
            high += 0.0 if across < down else up
            low += 0.0 if across < down else back
        found[s, 0], found[s, 1] = middle, max(left, right) + max(low, high)
    return found
