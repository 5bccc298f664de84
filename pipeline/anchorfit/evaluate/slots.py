"""Scores of an assignment: how many slots each box gets, and whether it has one to itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.jit import kernel
from anchorfit.evaluate.metrics import mean
from anchorfit.matching.assignment import Matcher

_BLOCK = 2**13
"""Boxes at a time, so that their rows stay in the processor's cache, and memory does not grow with the rows."""
_LEAST_TABLE = 2**12
"""Far more than most images' rows, since it is collisions that take the time."""


@dataclass(frozen=True)
class SlotScores:
    """Means over the boxes; docs/method.md has the definitions."""

    recall: float
    positives: float
    contested: float


@dataclass(frozen=True)
class Slots:
    """What the trainer gives to each of N boxes."""

    passes: Array
    """(anchors.placed, N)"""
    given: Array
    """(levels, N): the number of slots."""
    alone: Array
    """(levels, N): whether one of those is no other box's."""
    wanted: Array
    """(levels, N): whether it has a slot, or would have one but for other boxes."""

    @cached_property
    def per_box(self) -> tuple[Array, Array, Array]:
        """Each box's part of recall, positives and contested. A box that wants no slot is not contested."""
        positives = self.given.sum(axis=0, dtype=np.int32)
        return np.logical_or.reduce(self.passes), positives, np.logical_or.reduce(self.wanted) & ~self.alone.any(axis=0)

    def scores(self) -> SlotScores:
        return SlotScores(*map(mean, self.per_box))

    def levels(self, anchors: Anchors) -> list["Slots"]:
        """As if each level were the only one."""
        ends = np.cumsum([len(level.mask) for level in anchors.levels])[:-1]
        parts = zip(np.split(self.passes, ends), self.given, self.alone, self.wanted, strict=True)
        return [Slots(passes, given[None], alone[None], wanted[None]) for passes, given, alone, wanted in parts]


def slots_of(boxes: InputBoxes, anchors: Anchors, matcher: Matcher) -> Slots:
    given = np.empty((len(anchors.levels), len(boxes)), np.int32)
    alone, wanted = np.empty(given.shape, bool), np.empty(given.shape, bool)
    for rows in boxes.blocks(_BLOCK):
        block = boxes.take(rows)
        found = matcher.assign(block, anchors)
        columns = (found.box, found.level, found.cell, found.anchor)
        counts, alone[:, rows] = _share_out(columns, block.image.astype(np.int64), len(anchors.levels))
        claimed = counts > 0
        if found.outbid is not None:
            claimed[found.outbid[1], found.outbid[0]] = True
        given[:, rows], wanted[:, rows] = counts, claimed
    return Slots(matcher.passes(boxes, anchors), given, alone, wanted)


@kernel
def _share_out(rows: tuple[Array, ...], image: Array, levels: int) -> tuple[Array, Array]:
    """Count the boxes of each slot in a hash table per image, and then look at each box's slots.

    Indexes are unsigned, which spares Numba's test for negative ones.
    """
    box, level, cell, anchor = rows
    given, alone = np.zeros((levels, len(image)), np.int32), np.zeros((levels, len(image)), np.bool_)
    keys, takers = np.empty(0, np.int64), np.empty(0, np.int32)
    found = np.empty(len(box), np.uint32)
    start = 0
    while start < len(box):
        end, own = start + 1, image[box[start]]
        while end < len(box) and image[np.uint32(box[np.uint64(end)])] == own:
            end += 1
        size = max(len(keys), _LEAST_TABLE)
        while size < 4 * (end - start):
            size *= 2
        if size > len(keys):
            keys, takers = np.empty(size, np.int64), np.zeros(size, np.int32)
        for row in range(np.uint64(start), np.uint64(end)):
            key = ((np.int64(cell[row, 1]) << 22 | cell[row, 0]) << 8 | level[row]) << 8 | anchor[row]
            at = np.uint32(((key ^ key >> 29) * 0x61C8864680B583EB >> 32) & (size - 1))
            while (takers[at] > 0) & (keys[at] != key):
                at = np.uint32((at + 1) & (size - 1))
            keys[at], found[row] = key, at
            takers[at] += 1
        for row in range(np.uint64(start), np.uint64(end)):
            given[level[row], np.uint32(box[row])] += 1
            alone[level[row], np.uint32(box[row])] |= takers[found[row]] == 1
            takers[found[row]] = 0  # for the next image; to the slot's later takers, 0 is not 1 either
        start = end
    return given, alone
