"""The constraint of the search: what the current anchors reach stays within reach."""

from functools import cached_property

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes, Splits
from anchorfit.matching.reach import Reach

_ONE_IN = (1000, 20, 20)
"""At most one box in so many may be lost: of all, of each class, and of each octave of the long side."""
_OCTAVES = 64


class Guard:
    """The limits hold in each split, and in all together. One box may always be lost, since labels have errors."""

    def __init__(self, splits: Splits, current: Anchors, reach: Reach) -> None:
        self.splits, self.current, self.reach = splits, current, reach
        self.held = [reach.by_any(boxes, current) for boxes in splits.all]

    def lost(self, anchors: Anchors) -> list[InputBoxes]:
        """Per split, the boxes that the current anchors reach, and these do not."""
        pairs = zip(self.splits.all, self.held, strict=True)
        return [boxes.take(np.flatnonzero(held & ~self.reach.by_any(boxes, anchors))) for boxes, held in pairs]

    def breaches(self, lost: list[InputBoxes]) -> list[InputBoxes]:
        """Those of the `lost` boxes whose group loses too many; an empty list when the constraint holds."""
        if sum(map(len, lost)) <= 1:
            return []
        groups = [self._groups(boxes.wh, boxes.cls) for boxes in lost]
        over = []
        for kind, one_in in enumerate(_ONE_IN):
            held = self._sizes[kind]
            counts = np.array([np.bincount(own[kind], minlength=held.shape[1]) for own in groups])
            together = counts.sum(axis=0) > np.maximum(held.sum(axis=0) // one_in, 1)
            over.append((counts > np.maximum(held // one_in, 1)) | together)
        found = []
        for split, (boxes, own) in enumerate(zip(lost, groups, strict=True)):
            breached = np.any([too_many[split, group] for too_many, group in zip(over, own, strict=True)], axis=0)
            if breached.any():
                found.append(boxes.take(np.flatnonzero(breached)))
        return found

    def remedy(self, breaches: list[InputBoxes]) -> Array:
        """The current anchor that reaches most of these boxes; of equals, the finest."""
        reached = sum(self.reach.by_anchor(boxes, self.current).sum(axis=1) for boxes in breaches)
        return self.current.wh[self.current.placed[int(np.argmax(reached))]]

    @cached_property
    def _sizes(self) -> list[Array]:
        """For each kind of group, (splits, groups): the boxes that the current anchors reach."""
        groups = [self._groups(boxes.wh, boxes.cls) for boxes in self.splits.all]
        return [
            np.array(
                [np.bincount(own[kind][held], minlength=count) for own, held in zip(groups, self.held, strict=True)]
            )
            for kind, count in enumerate((1, len(self.splits.names), _OCTAVES))
        ]

    @staticmethod
    def _groups(wh: Array, cls: Array) -> tuple[Array, Array, Array]:
        _, exponent = np.frexp(np.maximum(wh[:, 0], wh[:, 1]))
        return np.zeros(len(wh), np.intp), cls, (exponent + _OCTAVES // 2).clip(0, _OCTAVES - 1)
