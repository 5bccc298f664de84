"""The two evolutions. Each yields, per generation, new anchors or None when the parent stays.

Neither knows how many generations will be taken, so a longer run extends a shorter one.
`fixed` are anchors that serve boxes too, but do not move.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from anchorfit.core.geometry import MIN_SIDE, Array
from anchorfit.search.bins import Histogram, draw
from anchorfit.search.kernels import Goal, add_anchor, climb, place_first, total

Generations = Iterator[Array | None]

_BATCH = 256
_MOST_MOVES = 390
_PICKS = 4
_COARSE_STEPS = ((0.12, 0.006), (0.05, 0.0015), (0.02, 0.0))
"""Step sizes, each with how far behind its parent a child may be after it and still go on."""
_FINE_STEPS = (0.02, 0.008, 0.003, 0.001)
_MUTATIONS = 600


def classic(histogram: Histogram, start: Array, fixed: Array, goal: Goal, rng: np.random.Generator) -> Generations:
    """YOLOv5's rule: scale by clip(1 + 0.1 r m z, 0.3, 3), and keep the child if it is fitter."""
    return _mutations(histogram.bins(12_000), start, fixed, goal, rng)


def _mutations(bins: Array, start: Array, fixed: Array, goal: Goal, rng: np.random.Generator) -> Generations:
    table = _scratch(bins, len(start), fixed, goal)
    parent = start.astype(np.float32)
    value = total(bins, parent, goal, table)
    while True:
        shape = (_BATCH, *parent.shape)
        change = rng.random((_BATCH, 1, 1)) * (rng.random(shape) < 0.9) * rng.standard_normal(shape)
        change = change[change.any(axis=(1, 2))]
        for factors in np.clip(1 + 0.1 * change, 0.3, 3).astype(np.float32):
            child = np.maximum(parent * factors, np.float32(MIN_SIDE))
            tried = total(bins, child, goal, table)
            if tried > value:
                parent, value = child, tried
                yield child
            else:
                yield None


def memetic(histogram: Histogram, start: Array, fixed: Array, goal: Goal, rng: np.random.Generator) -> Generations:
    """Move one anchor to a random box and refine them all, until that stops paying; then polish."""
    k = len(start)
    # More boxes make every other step of a run slower, so they can afford a more thorough search.
    # So can few anchors, and they need it: many boxes then lie at the edge of an anchor's reach.
    few = max(1.0, 6 / k)
    bins = histogram.bins(int(few * max(min(1100 + len(histogram) // 12, 3000), 60 * k)))
    patience = few * k * min(8 + len(histogram) // 10_000, 16)
    table = _scratch(bins, len(start), fixed, goal)
    picks = draw(bins, rng.random((_MOST_MOVES, _PICKS)))
    parent, value, idle = start.astype(np.float32), -1.0, 0
    for generation in range(_MOST_MOVES):
        child = parent.copy()
        if generation:
            child[generation % k] = child[0]
            place_first(bins, child, picks[generation], goal, table)
        for step, slack in _COARSE_STEPS:
            tried = climb(bins, child, goal, step, 1e-3, False, table)
            if tried <= value - slack:
                break
        idle = 0 if tried > value + 1e-4 else idle + 1
        if tried > value:
            parent, value = child, tried
            yield child
        else:
            yield None
        if idle >= patience:
            break
    bins = histogram.finest(int(few * 20_000))
    table = _scratch(bins, len(start), fixed, goal)
    if k <= 3:  # sizes in whole pixels put steps into the fitness, which random mutations cross best
        for mutant in islice(_mutations(bins, parent, fixed, goal, rng), _MUTATIONS):
            parent = parent if mutant is None else mutant
            yield mutant
    for step in _FINE_STEPS:
        parent = parent.copy()
        climb(bins, parent, goal, step, 1e-5, True, table)
        yield parent


def _scratch(bins: Array, count: int, fixed: Array, goal: Goal) -> Array:
    """The kernels' table, whose last row is what each bin is worth under the fixed anchors."""
    table = np.zeros((count, bins.shape[1]), np.float32)
    for a, b in fixed.astype(np.float32):
        add_anchor(bins, a, b, goal, table[-1].copy(), table[-1])
    return table


EVOLUTIONS = {"memetic": memetic, "classic": classic}
