"""What cluster and evolve work on: the search, and the layouts of the head to try in turn."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import MIN_SIDE, check_enough
from anchorfit.evaluate.levels import ENOUGH_BOXES, SMALL_OBJECTS
from anchorfit.plan import Plan
from anchorfit.search.constrained import CLASS_BOXES, Floor
from anchorfit.search.layouts import Layout, all_free, by_level, for_a_new_head, out_of_reach
from anchorfit.search.search import MAX_K, Search
from anchorfit.stages.baseline import Baseline

_MISSED_SHARE = 0.005
"""Of the boxes, that objective=levels may leave unmatched: YOLOv5's stock anchors leave as many of COCO's."""
_MORE_PER_LEVEL = 3
"""A tailored head gets up to so many more anchors on a level, where it cannot reach the boxes with fewer."""
_CENTRES = 9
"""The clusters from which a search for sizes and ratios starts."""


class Problem:
    def __init__(self, baseline: Baseline, plan: Plan) -> None:
        self.baseline, self.plan = baseline, plan
        self.form, task = plan.detector.form(), plan.task
        if self.form:
            task = replace(task, k=min(_CENTRES, len(baseline.histogram)))
        check_enough(baseline.splits.fitted.wh, len(baseline.histogram), task.k, task.img_size)
        self.search = Search(baseline.histogram, task)

    @cached_property
    def floor(self) -> Floor:
        """For objective=levels. It is above `min_bpr`, and leaves out boxes that are too thin for any anchor."""
        wh, task = self.baseline.splits.fitted.wh, self.plan.task
        possible = float(np.mean(np.minimum(wh[:, 0], wh[:, 1]) * task.thr > MIN_SIDE))
        least = min(task.min_bpr + 0.5 / len(wh), 1)
        aim = max(least, 1 - max(_MISSED_SHARE, (CLASS_BOXES - 0.5) / len(wh)))
        return Floor(aim=aim * possible, least=min(least, aim * possible))

    def layouts(self) -> list[Layout]:
        """For the model as it is."""
        detector, task = self.plan.detector, self.plan.task
        arrange, strides = partial(detector.arrange, k=task.k), detector.strides
        if task.objective != "levels":
            return [all_free(detector.usable(task.k), arrange)]
        needs, busy = self.baseline.thickness.needs(), self._busy(strides)
        layout = partial(by_level, strides, task.k // len(strides), self.baseline.reference, arrange)
        layouts = [layout(busy), layout(strides)] if busy != strides else [layout(strides)]
        off = tuple(stride for stride in strides if stride > max(needs.coarsest, busy[-1], SMALL_OBJECTS))
        if off and needs.small_objects and len(self.baseline.splits.fitted) >= ENOUGH_BOXES:
            layouts.insert(0, layout(busy, off, out_of_reach(self.baseline.splits, task.thr)))
        return [one for one in layouts if one.count >= (self.search.distinct or 0)]

    def tailored_layouts(self, strides: tuple[int, ...]) -> list[Layout]:
        """For a head with other levels."""
        least = len(self.plan.detector.levels[0].mask)
        arrange, busy = partial(Anchors.in_rows, strides=strides), self._busy(strides)
        counts = range(least, least + _MORE_PER_LEVEL + 1)
        layouts = (by_level(strides, each, self.baseline.reference, arrange, busy) for each in counts)
        return [for_a_new_head(layout) for layout in layouts if layout.count <= MAX_K]

    @property
    def loosely(self) -> bool:
        """Whether to fit as YOLOv5 does. A closer fit gave the coarse levels smaller anchors, and trained worse."""
        return self.plan.task.objective == "levels" and self.baseline.thickness.needs().for_classes

    @property
    def model_search(self) -> Search:
        if self.loosely:
            return Search(self.baseline.histogram, replace(self.plan.task, evolve="classic"))
        return self.search

    @property
    def tailored_search(self) -> Search:
        return Search(self.baseline.histogram, replace(self.plan.task, objective="levels"))

    def _busy(self, strides: tuple[int, ...]) -> tuple[int, ...]:
        """The levels that have work, or else the nearest."""
        finest, coarsest = self.baseline.thickness.needs().busy
        coarsest = max(coarsest, strides[0])
        return tuple(stride for stride in strides if min(finest, strides[-1]) <= stride <= coarsest) or strides
