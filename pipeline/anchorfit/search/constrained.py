"""The search under its constraints: keep what is within reach, and leave no class out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import MIN_SIDE, Array, by_area, rounded
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.search.guard import Guard
from anchorfit.search.layouts import Layout
from anchorfit.search.search import Search
from anchorfit.search.selection import Evolved

CLASS_BOXES = 10
"""With fewer boxes, a class that is mostly unmatched may be a few wrong labels."""


@dataclass(frozen=True)
class Floor:
    aim: float
    """The bpr that comes before the objective."""
    least: float
    """The bpr below which the next layout is tried."""


@dataclass(frozen=True)
class Found:
    anchors: Anchors
    layout: Layout
    run: Evolved
    pins: int
    """How many anchors were set aside for boxes that the objective would give up."""
    safe: bool
    """Whether the guard's limits hold."""
    recall: float
    """Of all boxes of the fitted split, also those that are too small to fit on."""


def is_left_out(boxes: int, reached: int) -> bool:
    """Whether a class of so many boxes is mostly out of reach."""
    return boxes >= CLASS_BOXES and 2 * reached < boxes


def search_layouts(
    search: Search, layouts: Sequence[Layout], guard: Guard | None, floor: Floor | None, start: Array | None = None
) -> Found:
    """The first layout that is safe and reaches the floor, or else the one that comes nearest.

    `start` is the clustering for the first layout, when that has been done.
    """
    tried: list[Found] = []
    for layout in layouts:
        found = _with_pins(search, layout, guard, floor.aim if floor else None, None if tried else start)
        if len(layout.kept) and found.anchors.run_backwards:
            found = replace(found, safe=False)
        if found.safe and (floor is None or found.recall >= floor.least):
            return found
        tried.append(found)
    return max(tried, key=lambda found: (found.safe, found.recall))


def _with_pins(search: Search, layout: Layout, guard: Guard | None, aim: float | None, start: Array | None) -> Found:
    """While the result breaks a constraint, pin one more anchor where it mends that, and refit the rest."""
    pins: list[Array] = []
    attempts = []
    while True:
        centres = search.centres(layout.count - len(pins)) if pins or start is None else start
        run = search.evolve(centres, np.vstack([layout.kept, *pins]), aim)
        anchors = layout.arrange(by_area(rounded(np.vstack([run.anchors, *pins]), search.task.decimals)))
        if guard is None:
            return Found(anchors, layout, run, pins=0, safe=True, recall=run.bpr)
        breaches = guard.breaches(guard.lost(anchors))
        missed, left_out = _out_of_reach(guard, anchors)
        recall = 1 - len(missed) / len(guard.splits.fitted)
        rank = (not breaches, -len(left_out), min(recall, aim or 0), run.value)
        attempts.append((rank, Found(anchors, layout, run, len(pins), safe=not breaches, recall=recall)))
        groups = [*left_out, missed] if recall < (aim or 0) else left_out
        pin = guard.remedy(breaches) if breaches else _amid(groups, guard, anchors, search.task.decimals)
        if pin is None or len(pins) >= layout.most_pins or any((pin == earlier).all() for earlier in pins):
            return max(attempts, key=lambda attempt: attempt[0])[1]
        pins.append(pin)


def _out_of_reach(guard: Guard, anchors: Anchors) -> tuple[InputBoxes, list[InputBoxes]]:
    """The boxes that no anchor reaches; and those of each class of which they are most, largest class first."""
    boxes = guard.splits.fitted
    missed = boxes.take(np.flatnonzero(~guard.reach.by_any(boxes, anchors)))
    counts = np.bincount(boxes.cls)
    reached = counts - np.bincount(missed.cls, minlength=len(counts))
    left_out = [cls for cls in np.unique(missed.cls).tolist() if is_left_out(counts[cls], reached[cls])]
    by_size = sorted(left_out, key=lambda cls: (-counts[cls], guard.splits.names[cls]))
    return missed, [missed.take(np.flatnonzero(missed.cls == cls)) for cls in by_size]


def _amid(groups: list[InputBoxes], guard: Guard, anchors: Anchors, decimals: int) -> Array | None:
    """The median size of the first group that an anchor of that size would mostly reach."""
    for group in filter(len, groups):
        size = np.maximum(np.median(group.wh, axis=0), MIN_SIDE).round(decimals)
        if 2 * np.count_nonzero(guard.reach.by_any(group, Anchors.in_rows(size, anchors.strides[:1]))) > len(group):
            return size
    return None
