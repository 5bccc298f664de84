"""One search for every clustering, evolution and objective."""

from dataclasses import replace

import numpy as np

from anchorfit.core.errors import InputError
from anchorfit.core.geometry import MAX_SIDE, MIN_SIDE, Array, by_area
from anchorfit.search.bins import Grid
from anchorfit.search.kmeans import kmeans
from anchorfit.search.levels import bpr_to_switch_off, levels_wanted, out_of_reach
from anchorfit.search.selection import Evolved, evolve
from anchorfit.search.task import Fit, Task

MAX_K = 256
_TRIAL_GENERATIONS = 40


class Search:
    """`cluster`, then `evolve`, on fittable boxes. A new Search on the same boxes can do either."""

    def __init__(self, wh: Array, task: Task) -> None:
        if task.k > MAX_K:
            raise InputError(f"k={task.k} is over the limit of {MAX_K} anchors")
        if wh.max() > MAX_SIDE:
            raise InputError(f"a box side of {wh.max():g} px is over the limit of {MAX_SIDE:.0f} px")
        self._wh, self._task, self._grid = wh, task, Grid(wh)
        self._sizes = _distinct_sizes(wh) if self._grid.occupied <= task.k else None
        self._most = task.k - task.idle

    def cluster(self) -> Array:
        """The centres of the anchors that are to get boxes, ascending by area."""
        task, count = self._task, self._most
        if task.objective == "levels":
            count = task.per_level * levels_wanted(self._wh, task.strides)
            while self._is_exact(self._most) and not self._is_exact(count):
                count += task.per_level
        return self._centres(count)

    def evolve(self, start: Array) -> Fit:
        task = self._task
        # A short trial of its own decides, so that the levels in use depend on neither `gen` nor `evolve`.
        trial = replace(task, gen=_TRIAL_GENERATIONS, evolve="memetic")
        enough = bpr_to_switch_off(len(self._wh), task.min_bpr)
        while len(start) < self._most and self._evolve(start, trial).bpr < enough:
            start = self._centres(len(start) + task.per_level)
        run, used = self._evolve(start, task), len(start)
        anchors, notes = [np.full((task.idle, 2), MIN_SIDE), by_area(run.anchors)], []
        if spare := self._most - used:
            anchors.append(out_of_reach(self._wh, run.anchors, spare, task.thr))
            notes.append(
                f"the boxes are too thin for stride {task.strides[used // task.per_level]} and up, so the "
                f"last {spare} fitted anchors are out of reach on purpose; objective=ratio would use all levels"
            )
        if self._is_exact(used) and (distinct := len(np.unique(run.anchors, axis=0))) < self._most:
            sizes = f"{distinct} distinct size{'s' * (distinct > 1)}"
            notes.append(f"the boxes have only {sizes}, so k={distinct} would do")
        return Fit(np.concatenate(anchors), run.generations, tuple(run.curve), tuple(notes))

    def _is_exact(self, count: int) -> bool:
        return self._sizes is not None and len(self._sizes) <= count

    def _centres(self, count: int) -> Array:
        if self._sizes is not None and self._is_exact(count):
            return by_area(self._sizes[np.arange(count) % len(self._sizes)])
        task = self._task
        return by_area(np.maximum(kmeans(self._grid, count, task.cluster, task.seed, task.img_size), MIN_SIDE))

    def _evolve(self, start: Array, task: Task) -> Evolved:
        if self._is_exact(len(start)):
            return Evolved(start, 0, [(0, 1.0)], 1.0)
        return evolve(self._grid, start, task)


def _distinct_sizes(wh: Array) -> Array | None:
    """None when one of them is too small for an anchor."""
    sizes = np.unique(np.ascontiguousarray(wh).view(np.complex128))
    return np.stack([sizes.real, sizes.imag], axis=1) if wh.min() >= MIN_SIDE else None
