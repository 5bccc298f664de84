"""What the detectors share that list their anchors, each with a width and a height of its own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from anchorfit.core.anchors import Anchors, even_levels, pairs_text
from anchorfit.core.errors import InputError
from anchorfit.core.text import counted, strides_text
from anchorfit.detectors.detector import Detector
from anchorfit.detectors.grid_cells import in_pixels

_IN_CELLS = "anchors= is in grid cells, as a built head holds anchors, so they are taken times their strides"


@dataclass(frozen=True, kw_only=True)
class FreeSizes(Detector):
    objectives = ("ratio", "levels", "iou")
    units = "sizes are input pixels"

    def on_strides(self, strides: tuple[int, ...]) -> Detector:
        """That is another head, to which the stock anchors do not belong."""
        count = len(self.levels[0].mask) * len(strides)
        return replace(self, levels=even_levels(count, strides), count=count, current=None)

    def with_anchors(self, given: Any) -> Detector:
        """`given` is flat, in pairs, or in a row for each level. A list that starts on the coarsest level is turned."""
        if isinstance(given, dict):
            raise InputError(f"for {self.name}, give anchors= as widths and heights: [10,13,16,30,...]")
        sizes = np.array(given, float)
        count, strides = sizes.size // 2, self.strides
        in_rows = sizes.ndim > 1 and sizes[0].size > 2 and len(sizes) > 1
        if not self.takes(count) or (in_rows and len(sizes) != len(strides)):
            has = counted(len(sizes), "row") if in_rows else counted(count, "pair")
            raise InputError(
                f"anchors= has {has}, and {self.name} has the {strides_text(strides)}: "
                "give equally many for each, or another model="
            )
        keeps_masks = count == self.count and not in_rows
        anchors = Anchors.of(sizes, self.levels if keeps_masks else even_levels(count, strides))
        anchors, in_cells = in_pixels(anchors)
        if anchors.run_backwards and anchors.levels == even_levels(count, strides):
            anchors = Anchors.in_rows(np.array(anchors.rows[::-1]), strides)
        noted = replace(self, oddities=(*self.oddities, _IN_CELLS)) if in_cells else self
        if anchors == self.current and not self.in_cells:
            return noted
        return replace(noted, levels=anchors.levels, count=count, current=anchors, in_cells=False, overridden=True)

    def takes(self, k: int) -> bool:
        return k == self.count or k % len(self.levels) == 0

    def rows_text(self, anchors: Anchors) -> list[str]:
        return [pairs_text(row) for row in anchors.rows]

    def anchors_yaml(self, anchors: Anchors) -> str:
        notes = [f"  # stride {stride}" for stride in anchors.strides] if self.takes(len(anchors)) else [""]
        rows = [f"  - [{pairs_text(row)}]{note}\n" for row, note in zip(anchors.rows, notes, strict=True)]
        return "anchors:\n" + "".join(rows)
