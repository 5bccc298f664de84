"""What every matcher returns, and what it must be able to do."""

from dataclasses import dataclass
from typing import Protocol

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes


@dataclass(frozen=True)
class Assignment:
    """One row for each (level, cell, anchor) slot that a box is given, with each image's rows together."""

    box: Array
    level: Array
    cell: Array
    """(rows, 2): the column and the row in the level's grid."""
    anchor: Array
    """The anchor's place in the level's mask."""
    outbid: Array | None = None
    """(2, n): the box and the level of each slot that a box would have had, where a slot goes to one box only."""

    def __len__(self) -> int:
        return len(self.box)


class Matcher(Protocol):
    """One trainer's rule."""

    def passes(self, boxes: InputBoxes, anchors: Anchors) -> Array:
        """(anchors.placed, N): whether each box passes the trainer's own test with each anchor of each level."""

    def assign(self, boxes: InputBoxes, anchors: Anchors) -> Assignment:
        """The slots that the trainer gives to the boxes."""
