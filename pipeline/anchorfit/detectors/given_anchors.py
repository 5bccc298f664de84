"""`anchors=[...]`: the current anchors, given outright."""

from dataclasses import replace
from typing import Any

import numpy as np

from anchorfit.core.anchors import Anchors, even_levels
from anchorfit.core.errors import InputError
from anchorfit.core.text import counted, strides_text
from anchorfit.detectors.detector import Detector
from anchorfit.detectors.grid_cells import in_pixels


def with_pairs(detector: Detector, given: Any) -> Detector:
    """`given` is flat, in pairs, or in a row for each level. A list that starts on the coarsest level is turned."""
    if isinstance(given, dict):
        raise InputError(f"for {detector.name}, give anchors= as widths and heights: [10,13,16,30,...]")
    sizes = np.array(given, float)
    count, strides = sizes.size // 2, detector.strides
    in_rows = sizes.ndim > 1 and sizes[0].size > 2 and len(sizes) > 1
    if not detector.takes(count) or (in_rows and len(sizes) != len(strides)):
        has = counted(len(sizes), "row") if in_rows else counted(count, "pair")
        raise InputError(
            f"anchors= has {has}, and {detector.name} has the {strides_text(strides)}: "
            "give equally many for each, or another model="
        )
    keeps_masks = count == detector.count and not in_rows
    anchors = Anchors.of(sizes, detector.levels if keeps_masks else even_levels(count, strides))
    anchors, in_cells = in_pixels(anchors)
    if anchors.run_backwards and anchors.levels == even_levels(count, strides):
        anchors = Anchors.in_rows(np.array(anchors.rows[::-1]), strides)
    if in_cells:
        note = "anchors= is in grid cells, as a built head holds anchors, so they are taken times their strides"
        detector = replace(detector, oddities=(*detector.oddities, note))
    if anchors == detector.current and not detector.in_cells:
        return detector
    return replace(detector, levels=anchors.levels, count=count, current=anchors, in_cells=False, overridden=True)
