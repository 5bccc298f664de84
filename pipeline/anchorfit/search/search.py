"""One search for free sizes, for every clustering, evolution and objective."""

import numpy as np

from anchorfit.core.errors import InputError
from anchorfit.core.geometry import MAX_SIDE, MIN_SIDE, Array, by_area
from anchorfit.search.bins import Histogram
from anchorfit.search.kmeans import kmeans
from anchorfit.search.selection import Evolved, evolve
from anchorfit.search.task import Task

MAX_K = 256
NO_ANCHORS = np.empty((0, 2))


class Search:
    """`centres`, then `evolve`, on fittable boxes. A new Search on the same boxes can do either."""

    def __init__(self, histogram: Histogram, task: Task) -> None:
        if task.k > MAX_K:
            raise InputError(f"k={task.k} is over the limit of {MAX_K} anchors")
        if histogram.longest > MAX_SIDE:
            raise InputError(f"a box side of {histogram.longest:g} px is over the limit of {MAX_SIDE:.0f} px")
        self.task, self._histogram = task, histogram
        self._sizes = histogram.distinct_sizes if histogram.occupied <= task.k else None

    def centres(self, count: int) -> Array:
        """Of `count` clusters, ascending by area."""
        if self._sizes is not None and len(self._sizes) <= count:
            return by_area(self._sizes[np.arange(count) % len(self._sizes)])
        task = self.task
        return by_area(np.maximum(kmeans(self._histogram, count, task.cluster, task.seed, task.img_size), MIN_SIDE))

    def evolve(self, start: Array, fixed: Array = NO_ANCHORS, least_bpr: float | None = None) -> Evolved:
        """`fixed` anchors serve boxes too, but do not move. Reaching `least_bpr` comes before the objective."""
        if self._sizes is not None and len(self._sizes) <= len(start):
            return Evolved(start, 0, [(0, 1.0)], 1.0)
        return evolve(self._histogram, start, fixed, self.task, least_bpr)

    @property
    def distinct(self) -> int | None:
        """How many different sizes the boxes have, when that is under k."""
        return len(self._sizes) if self._sizes is not None and len(self._sizes) < self.task.k else None
