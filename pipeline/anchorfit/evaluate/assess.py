"""One set of anchors, as the trainer will meet it."""

from dataclasses import dataclass

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes, Splits
from anchorfit.evaluate.metrics import NUMPY, Backend, Matches, Scores, match, mean
from anchorfit.evaluate.slots import Slots, SlotScores, slots_of
from anchorfit.matching.ratio import within_ratio
from anchorfit.matching.reach import Reach

SCALES = (0.5, 1.5)
"""Of `bpr_scale_50` and `bpr_scale_150`."""
MOST_LISTED = 10_000


@dataclass(frozen=True)
class Figures:
    """Of a split, or of one class."""

    boxes: int
    scores: Scores
    slots: SlotScores
    reached: int
    """The boxes that are within reach."""

    @property
    def within_reach(self) -> float:
        return self.reached / self.boxes

    def score(self, name: str) -> float:
        return (vars(self.scores) | vars(self.slots))[name]


@dataclass(frozen=True)
class LevelFigures:
    boxes: int
    """How many the trainer gives to the level."""
    slots: SlotScores
    """As if it were the only level, over all boxes."""
    per_anchor: list[int]


@dataclass(frozen=True)
class Listed:
    """Some of a split's boxes."""

    count: int
    worst: list[int]
    """Their indexes, worst first, up to MOST_LISTED."""


@dataclass(frozen=True)
class Assessment:
    anchors: Anchors
    overall: Figures
    held_out: Figures | None
    classes: dict[int, Figures]
    levels: list[LevelFigures]
    augmented: SlotScores | None
    """None when the augmentation leaves no box."""
    fitness_thr4: float
    bpr_thr4: float
    scaled_bpr: list[float]
    """bpr with all boxes scaled by each of SCALES."""
    unmatched: int
    unreachable: int
    listed: list[dict[str, Listed]]
    """The "unmatched" and the "contested" boxes of the fitted split, and then of the validation split."""

    @property
    def worst(self) -> list[int]:
        """The unmatched boxes of the fitted split."""
        return self.listed[0]["unmatched"].worst

    @property
    def strides_in_use(self) -> tuple[int, ...]:
        return tuple(stride for stride, level in zip(self.anchors.strides, self.levels, strict=True) if level.boxes)

    @property
    def unused(self) -> list[int]:
        """The anchors that get no box, or are on no level."""
        counts = (count for level in self.levels for count in level.per_anchor)
        used = {index for index, count in zip(self.anchors.placed, counts, strict=True) if count}
        return [index for index in range(len(self.anchors)) if index not in used]


def assess(
    splits: Splits, augmented: InputBoxes, anchors: Anchors, reach: Reach, thr: float, backend: Backend = NUMPY
) -> Assessment:
    """`augmented` is a sample of the fitted split, after the trainer's augmentation."""
    boxes, sizes = splits.fitted, anchors.wh

    def measured(split: InputBoxes) -> tuple[Matches, Slots, Array]:
        slots = slots_of(split, anchors, reach.matcher)
        by_anchor = (
            reach.by_anchor(split, anchors) if reach.lenient else reach.predictable(split, anchors, slots.passes)
        )
        reached = np.logical_or.reduce(by_anchor)
        return match(split.wh, sizes, thr, backend), slots, reached

    matches, slots, reached = measured(boxes)
    overall = _figures(matches, slots, reached)
    passed = slots.passes.any(axis=0)
    unmatched = np.flatnonzero(~passed)
    small_enough = reach.predictable(
        boxes.take(unmatched), anchors, np.ones_like(slots.passes[:, unmatched], order="C")
    )
    held_out, listed = None, [_listed(boxes, matches, slots)]
    if splits.held_out:
        val_matches, val_slots, val_reached = measured(splits.held_out)
        held_out = _figures(val_matches, val_slots, val_reached)
        listed.append(_listed(splits.held_out, val_matches, val_slots))
    fitness_thr4, bpr_thr4 = map(mean, matches.at(4))
    return Assessment(
        anchors=anchors,
        overall=overall,
        held_out=held_out,
        classes=_by_class(boxes.cls, matches, slots, reached),
        levels=[_level_figures(level) for level in slots.levels(anchors)],
        augmented=slots_of(augmented, anchors, reach.matcher).scores() if len(augmented) else None,
        fitness_thr4=fitness_thr4,
        bpr_thr4=bpr_thr4,
        scaled_bpr=[mean(np.logical_or.reduce(within_ratio(boxes.wh, sizes / scale, thr))) for scale in SCALES],
        unmatched=len(unmatched),
        listed=listed,
        unreachable=int(np.count_nonzero(passed & ~reached) + np.count_nonzero(~small_enough.any(axis=0))),
    )


def _listed(boxes: InputBoxes, matches: Matches, slots: Slots) -> dict[str, Listed]:
    """The worst unmatched box is the least like any anchor, and the worst contested one is the thinnest."""

    def ascending(indexes: Array, values: Array) -> Listed:
        return Listed(len(indexes), indexes[np.argsort(values, kind="stable")[:MOST_LISTED]].tolist())

    passed, _, crowded = slots.per_box
    unmatched, contested = np.flatnonzero(~passed), np.flatnonzero(crowded)
    return {
        "unmatched": ascending(unmatched, matches.best[unmatched]),
        "contested": ascending(contested, boxes.wh[contested].min(axis=1)),
    }


def _figures(matches: Matches, slots: Slots, reached: Array) -> Figures:
    return Figures(len(reached), matches.scores(), slots.scores(), int(np.count_nonzero(reached)))


def _level_figures(level: Slots) -> LevelFigures:
    per_anchor = [int(np.count_nonzero(row)) for row in level.passes]
    return LevelFigures(int(np.count_nonzero(level.passes.any(axis=0))), level.scores(), per_anchor)


def _by_class(cls: Array, matches: Matches, slots: Slots, reached: Array) -> dict[int, Figures]:
    """For the classes that have boxes."""
    counts = np.bincount(cls)
    present = np.flatnonzero(counts)

    def means(columns: tuple[Array, ...]) -> list[list[float]]:
        return np.array([np.bincount(cls, values)[present] / counts[present] for values in columns]).T.tolist()

    rows = zip(present.tolist(), means(matches.per_box), means(slots.per_box), strict=True)
    within_reach = np.bincount(cls[reached], minlength=len(counts))
    return {
        index: Figures(int(counts[index]), Scores(*scores), SlotScores(*slot_scores), int(within_reach[index]))
        for index, scores, slot_scores in rows
    }
