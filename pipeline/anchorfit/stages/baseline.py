"""All that no setting of the search changes: the boxes in the input, and what the current anchors make of them."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import fittable
from anchorfit.core.input_boxes import InputBoxes, Splits
from anchorfit.evaluate.advice import Advice, advise
from anchorfit.evaluate.assess import Assessment, assess
from anchorfit.evaluate.levels import ENOUGH_BOXES, Thickness
from anchorfit.evaluate.metrics import backend_named
from anchorfit.plan import Plan
from anchorfit.search.bins import Histogram
from anchorfit.search.guard import Guard
from anchorfit.search.layouts import usual_anchors

_AUGMENTED_BOXES = 20_000


class Baseline:
    """Each part is worked out when it is first needed. The stages share it, and so do the jobs of a sweep."""

    def __init__(self, splits: Splits, plan: Plan) -> None:
        self.splits = splits
        self._detector, self._training, self._reach = plan.detector, plan.training, plan.reach
        self._backend = plan.settings.backend
        self._scoring: Future[Assessment | None] | None = None

    @cached_property
    def histogram(self) -> Histogram:
        return Histogram(fittable(self.splits.fitted.wh, 1, self._training.img_size))

    @cached_property
    def thickness(self) -> Thickness:
        return Thickness(self.splits, self._detector.scales)

    @cached_property
    def advice(self) -> Advice | None:
        """None when the boxes are too few for any."""
        if len(self.splits.fitted) < ENOUGH_BOXES:
            return None
        return advise(self.splits, self.thickness, self._detector.strides, max(self._training.img_size))

    @cached_property
    def reference(self) -> Anchors:
        """The anchors whose reach is to be kept."""
        detector = self._detector
        return detector.current or usual_anchors(detector.strides, len(detector.levels[0].mask))

    @cached_property
    def guard(self) -> Guard:
        return Guard(self.splits, self.reference, self._reach)

    def start_scoring(self) -> Future[Assessment | None]:
        """The current anchors are scored on another core, while the caller searches, and scores the fitted ones."""
        if self._scoring is None:
            current, pool = self._detector.current, ThreadPoolExecutor(1)
            self._scoring = pool.submit(lambda: self.assess(current) if current else None)
            pool.shutdown(wait=False)
        return self._scoring

    def assess(self, anchors: Anchors) -> Assessment:
        backend = backend_named(self._backend)
        return assess(self.splits, self._augmented, anchors, self._reach, self._training.thr, backend)

    @cached_property
    def _augmented(self) -> InputBoxes:
        rng = np.random.default_rng(0)
        return self._detector.augment(self.splits.fitted.sample(_AUGMENTED_BOXES, rng), rng)
