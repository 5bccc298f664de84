"""Run an evolution on the bins, and keep only what is better on the boxes themselves."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from anchorfit.core.geometry import MIN_SIDE, Array, rounded
from anchorfit.search.bins import Histogram
from anchorfit.search.evolution import EVOLUTIONS
from anchorfit.search.kernels import goal_for, tally
from anchorfit.search.task import Task

_BONUSES = (0.0, 0.15, 0.5, 1.5, 8.0)
"""What a matched box is worth on top, in each new attempt after the floor on bpr blocked a gain."""


@dataclass
class Evolved:
    """The best anchors, the generations run, and (generation, objective) at each improvement."""

    anchors: Array
    generations: int
    curve: list[tuple[int, float]]
    bpr: float

    @property
    def value(self) -> float:
        """The objective at the end."""
        return self.curve[-1][1]


def evolve(histogram: Histogram, start: Array, fixed: Array, task: Task, least_bpr: float | None) -> Evolved:
    """Judging rounded anchors on real boxes is what makes a larger `gen` never give a worse result.

    Memetic keeps the bpr that it starts with, and `min_bpr` once it has reached that. Reaching
    `least_bpr`, if there is one, comes before the objective.
    """
    by_iou = task.objective == "iou"
    # Beyond the range of the boxes' sides an anchor only loses, though often by nothing.
    low = np.maximum(histogram.columns.min(axis=1), MIN_SIDE)
    high = np.maximum(histogram.columns.max(axis=1), MIN_SIDE)

    def judge(sets: list[Array]) -> list[tuple[Array, float, float]]:
        written = [rounded(a, task.decimals) for a in np.clip(np.array(sets, np.float64), low, high)]
        scores = tally(
            histogram.columns,
            np.array([np.vstack([a, fixed]) for a in written], np.float32),
            goal_for(task.thr, by_iou),
        )
        return [(a, value, bpr) for a, (value, bpr) in zip(written, scores.tolist(), strict=True)]

    [(anchors, best, best_bpr)] = judge([start])
    result = Evolved(anchors, 0, [(0, best)], best_bpr)
    wanted = least_bpr or (task.min_bpr if task.evolve == "memetic" else 0)
    floor = least_bpr or min(wanted, best_bpr)
    rng = np.random.default_rng([task.seed, 1])
    for bonus in _BONUSES:
        run = EVOLUTIONS[task.evolve](histogram, result.anchors, fixed, goal_for(task.thr, by_iou, bonus), rng)
        children: dict[int, Array] = {}
        for child in islice(run, task.gen - result.generations):
            result.generations += 1
            if child is not None:
                children[result.generations] = child
        if not children:
            break
        blocked = False
        for generation, (anchors, value, bpr) in zip(children, judge([*children.values()]), strict=True):
            if (min(bpr, floor), value) > (min(result.bpr, floor), best):
                result.anchors, result.bpr, best, blocked = anchors, bpr, value, False
                result.curve.append((generation, value))
                floor = wanted if bpr >= wanted else floor
            elif value > best:
                blocked = True
        if not blocked and result.bpr >= floor:
            break
    return result
