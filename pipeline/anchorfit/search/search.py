"""One search for every clustering, evolution and objective."""

from dataclasses import dataclass

import numpy as np

from anchorfit.errors import InputError
from anchorfit.search.cells import Grid
from anchorfit.search.kmeans import kmeans
from anchorfit.search.levels import shared_out, too_fine
from anchorfit.search.selection import Evolved, evolve
from anchorfit.search.task import Fit, Task
from anchorfit.search.worth import goal_for, tally
from anchorfit.sizes import MAX_SIDE, MIN_SIDE, Array, by_area, rounded

MAX_K = 256


@dataclass(frozen=True)
class _Part:
    """Boxes that have `k` anchors to themselves; `fixed` holds them when there is nothing to search."""

    k: int
    grid: Grid | None
    fixed: Array | None


class Search:
    """`cluster`, then `evolve`, on fittable boxes. A new Search on the same boxes can do either."""

    def __init__(self, wh: Array, task: Task) -> None:
        if task.k > MAX_K:
            raise InputError(f"k={task.k} is over the limit of {MAX_K} anchors")
        if wh.max() > MAX_SIDE:
            raise InputError(f"a box side of {wh.max():g} px is over the limit of {MAX_SIDE:.0f} px")
        self._task = task
        self._idle = np.full((task.idle, 2), MIN_SIDE)
        self._whole = _part(wh, task.k - task.idle)
        self._parts = [self._whole]
        if task.objective == "levels" and too_fine(wh, task.strides):
            count = task.k // len(task.strides)
            self._parts = [
                _part(sizes, count) if are_boxes else _Part(count, None, sizes)
                for sizes, are_boxes in shared_out(wh, task.strides, count)
            ]

    def cluster(self) -> Array:
        """(k, 2) centres, level by level."""
        return np.concatenate([self._idle, *map(self._centres, self._parts)])

    def evolve(self, start: Array) -> Fit:
        task, per_level = self._task, self._task.objective == "levels"
        runs = [
            self._evolve(part, anchors, insist=per_level)
            for part, anchors in zip(self._parts, np.split(start[task.idle :], len(self._parts)), strict=True)
        ]
        notes = []
        if len(runs) > 1:
            runs = [self._join(runs, start)]
            notes = ["the boxes are thin for the coarse grids, so each level has its own fit, at a cost in fitness"]
            if task.gen and runs[0].bpr < task.min_bpr:
                together = self._evolve(self._whole, self._centres(self._whole), insist=True)
                if together.bpr > runs[0].bpr:
                    runs = [together]
                    notes = ["levels fitted apart miss min_bpr, so they were fitted together"]
        [run] = runs
        distinct = task.k if self._whole.fixed is None else len(np.unique(self._whole.fixed, axis=0))
        if distinct < self._whole.k:
            sizes = f"{distinct} distinct size{'s' * (distinct > 1)}"
            notes.append(f"the boxes have only {sizes}, so k={distinct} would do")
        return Fit(np.concatenate([self._idle, run.anchors]), run.generations, tuple(run.curve), tuple(notes))

    def _centres(self, part: _Part) -> Array:
        if part.fixed is not None:
            return part.fixed
        assert part.grid is not None
        task = self._task
        centres = kmeans(part.grid, part.k, task.cluster, task.seed, task.img_size)
        return by_area(np.maximum(centres, MIN_SIDE))

    def _evolve(self, part: _Part, start: Array, insist: bool) -> Evolved:
        if part.fixed is not None:
            return Evolved(start, 0, [(0, 1.0)], 1.0)
        assert part.grid is not None
        run = evolve(part.grid, start, self._task, insist)
        run.anchors = by_area(run.anchors)
        return run

    def _join(self, runs: list[Evolved], start: Array) -> Evolved:
        """The levels as one set, scored on all boxes before and after their evolutions."""
        assert self._whole.grid is not None
        task = self._task
        levels = [run.anchors for run in runs]
        # YOLOv5 reverses the levels of a head whose last has a smaller mean area than its first.
        shortfall = levels[0].prod(axis=1).mean() / levels[-1].prod(axis=1).mean()
        if shortfall > 1:
            levels[-1] = levels[-1] * np.sqrt(1.05 * shortfall)
        sets = [rounded(anchors, task.decimals) for anchors in (start, np.concatenate(levels))]
        scores = tally(self._whole.grid.columns, np.array(sets, np.float32), goal_for(task.thr, False))
        (before, _), (after, bpr) = scores.tolist()
        generations = max(run.generations for run in runs)
        return Evolved(sets[1], generations, list({0: before, generations: after}.items()), bpr)


def _part(wh: Array, k: int) -> _Part:
    grid = Grid(wh)
    if grid.occupied <= k:
        sizes = np.unique(np.ascontiguousarray(wh).view(np.complex128))
        exact = np.stack([sizes.real, sizes.imag], axis=1)
        if len(exact) <= k and exact.min() >= MIN_SIDE:
            return _Part(k, grid, by_area(exact[np.arange(k) % len(exact)]))
    return _Part(k, grid, None)
