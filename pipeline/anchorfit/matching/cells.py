"""The cells of a YOLO: a box goes to the one that holds its centre, and in YOLOv5 to two neighbours too."""

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.jit import kernel
from anchorfit.matching.assignment import Assignment


def on_cells(passes: Array, boxes: InputBoxes, anchors: Anchors, neighbours: bool) -> Assignment:
    """The rows for the pairs of an anchor and a box that `passes` marks."""
    most = int(np.count_nonzero(passes)) * (3 if neighbours else 1)
    box, cell = np.empty(most, np.int32), np.empty((most, 2), np.int32)
    level, anchor = np.empty(most, np.uint8), np.empty(most, np.uint8)
    ends = np.cumsum([0, *(len(one.mask) for one in anchors.levels)])
    strides = np.array(anchors.strides, np.float64)
    shifts = np.array([0.5 - one.offset for one in anchors.levels])
    grids = np.ceil(np.array(boxes.canvas) / strides[:, None])
    xy = np.ascontiguousarray(boxes.xy)
    count = _fill(passes, xy, (ends, strides, shifts, grids), neighbours, (box, level, cell, anchor))
    return Assignment(box=box[:count], level=level[:count], cell=cell[:count], anchor=anchor[:count])


@kernel
def _along(position: float, cells: float) -> tuple[int, int]:
    """On one axis: the cell of a centre, and the nearer neighbour, or the same cell if there is none."""
    own = min(int(position), int(cells) - 1)
    within = position - own
    return own, own + int((within > 0.5) & (cells - position > 1)) - int((within < 0.5) & (position > 1))


@kernel
def _fill(passes: Array, xy: Array, levels: tuple[Array, ...], neighbours: bool, rows: tuple[Array, ...]) -> int:
    ends, strides, shifts, grids = levels
    box, level, cell, anchor = rows
    count = np.uint64(0)
    for i in range(len(xy)):
        for number in range(len(strides)):
            column, beside = _along(xy[i, 0] / strides[number] + shifts[number], grids[number, 0])
            row, above = _along(xy[i, 1] / strides[number] + shifts[number], grids[number, 1])
            for placed in range(ends[number], ends[number + 1]):
                if not passes[placed, i]:
                    continue
                own = (column, row, True)
                for x, y, wanted in (own, (beside, row, beside != column), (column, above, above != row)):
                    box[count], level[count], anchor[count] = i, number, placed - ends[number]
                    cell[count, 0], cell[count, 1] = x, y
                    count += np.uint64(wanted)
                    if not neighbours:
                        break
    return int(count)
