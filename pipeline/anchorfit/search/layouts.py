"""The ways to lay a head out: which of its anchors are searched for, and what its other levels get."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array, by_area
from anchorfit.core.input_boxes import Splits
from anchorfit.search.search import NO_ANCHORS

_USUAL_CELLS = (2, 5)
"""The sides of a level's anchors in a stock YOLO, in cells."""
_SUITABLE_CELLS = (1, 16)
"""Anchors outside this range were made for another level, or to switch this one off."""
_OFF_AT_SCALE = 2
"""No trainer's default augmentation makes a box larger than this."""


@dataclass(frozen=True)
class Layout:
    count: int
    """How many sizes are searched for."""
    kept: Array
    """(n, 2): anchors that stay as they are, and serve boxes too."""
    most_pins: int
    """How many of the `count` may be taken from the current anchors, to keep boxes within reach."""
    arrange: Callable[[Array], Anchors]
    """From `count` sizes, ascending by area, to the whole head."""
    fitted: tuple[int, ...] = ()
    off: tuple[int, ...] = ()
    """The strides whose anchors are searched for, and those that are switched off, where levels differ."""


def all_free(count: int, arrange: Callable[[Array], Anchors]) -> Layout:
    return Layout(count=count, kept=NO_ANCHORS, most_pins=count - 1, arrange=arrange)


def by_level(
    strides: tuple[int, ...],
    each: int,
    reference: Anchors,
    arrange: Callable[[Array], Anchors],
    fitted: tuple[int, ...],
    off: tuple[int, ...] = (),
    off_side: float = 0,
) -> Layout:
    """`each` anchors on a level. A level that is neither fitted nor off keeps those of `reference`.

    The anchors of a level that is off are squares from `off_side` up. `arrange` takes all levels' sizes in turn.
    """
    kept = {stride: _row(reference, stride, each) for stride in strides if stride not in fitted + off}

    def whole_head(sizes: Array) -> Anchors:
        rows = kept | dict(zip(fitted, np.split(sizes, len(fitted)), strict=True))
        side = np.floor(max(off_side, *(np.sqrt(row.prod(axis=1).max()) for row in rows.values()))) + 1
        for place, stride in enumerate(off):
            rows[stride] = np.repeat(side + place * each + np.arange(each), 2).reshape(each, 2)
        return arrange(np.concatenate([rows[stride] for stride in strides]))

    count = each * len(fitted)
    fixed = np.concatenate([NO_ANCHORS, *kept.values()])
    return Layout(count=count, kept=fixed, most_pins=count - 1, arrange=whole_head, fitted=fitted, off=off)


def for_a_new_head(layout: Layout) -> Layout:
    """Thin anchors go to fine levels however long they are; and few are pinned, since a new head can have more."""

    def by_thickness(sizes: Array) -> Anchors:
        rows = np.split(sizes[np.argsort(sizes.min(axis=1), kind="stable")], len(layout.fitted))
        anchors = layout.arrange(np.concatenate([by_area(row) for row in rows]))
        return layout.arrange(sizes) if anchors.run_backwards else anchors

    return replace(layout, most_pins=layout.count // 3, arrange=by_thickness)


def out_of_reach(splits: Splits, thr: float) -> float:
    """The side of a square that no box matches, however it is augmented.

    Stock anchors would not do to switch a level off: one that gets a box now and then harms the whole training.
    """
    thickest = max(float(np.minimum(boxes.wh[:, 0], boxes.wh[:, 1]).max()) for boxes in splits.all)
    return _OFF_AT_SCALE * max(thr, 4) * thickest


def usual_anchors(strides: tuple[int, ...], each: int) -> Anchors:
    """What stands in for the current anchors of a model that has none."""
    sides = np.outer(strides, np.geomspace(*_USUAL_CELLS, each)).round()
    return Anchors.in_rows(np.repeat(sides, 2), strides)


def _row(reference: Anchors, stride: int, each: int) -> Array:
    """A level's anchors if they are of a size for it; for another number, as many steps from its first to its last."""
    row = dict(zip(reference.strides, reference.rows, strict=True)).get(stride)
    least, most = _SUITABLE_CELLS
    if row is None or not least <= np.sqrt(row.prod(axis=1)).mean() / stride <= most:
        return usual_anchors((stride,), each).wh
    if len(row) == each:
        return row
    steps, places = np.linspace(0, len(row) - 1, each), np.arange(len(row))
    return np.exp([np.interp(steps, places, np.log(side)) for side in row.T]).T.round(2)
