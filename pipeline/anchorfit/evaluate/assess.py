"""One set of anchors, as the trainer will meet it."""

from dataclasses import dataclass

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.detectors.head import Masks
from anchorfit.evaluate.metrics import NUMPY, Backend, Matches, Scores, match

SCALES = (0.5, 1.5)
"""The ends of YOLOv5's default scale augmentation."""
MOST_LISTED = 10_000
_DECODING_REACH = 4
_STARVED = (0.005, 0.1)


@dataclass(frozen=True)
class ClassScores:
    cls: int
    boxes: int
    scores: Scores


@dataclass(frozen=True)
class Assessment:
    anchors: list[list[float]]
    scores: Scores
    at_thr4: Scores
    classes: list[ClassScores]
    per_anchor: list[int]
    """The boxes that the trainer gives to each anchor."""
    per_level: list[int]
    """The boxes that it gives to at least one anchor of each level."""
    starved: list[int]
    """The coarser levels that get a few of the boxes, where the loss weighs every level alike."""
    unused: list[int]
    duplicates: list[int]
    unmatched: int
    worst: list[int]
    """Unmatched boxes, worst first, up to MOST_LISTED."""
    unreachable: int
    scaled_bpr: list[float]
    """bpr with all boxes scaled by each of SCALES."""
    held_out: Scores | None

    @property
    def sizes(self) -> Array:
        return np.array(self.anchors)


def assess(
    wh: Array,
    cls: Array,
    anchors: Array,
    masks: Masks | None,
    family: str,
    thr: float,
    held_out: Array | None = None,
    backend: Backend = NUMPY,
) -> Assessment:
    def scores(boxes: Array, sizes: Array, threshold: float = thr) -> Scores:
        return match(boxes, sizes, threshold, backend).scores()

    matches = match(wh, anchors, thr, backend)
    given = matches.hits if family == "yolov5" else _best_by_iou(wh, anchors, matches, backend)
    per_anchor = [int(np.count_nonzero(row)) for row in given]
    on_a_level = {index for mask in masks for index in mask} if masks else set(range(len(anchors)))
    unmatched = np.flatnonzero(~matches.matched)
    per_level = [int(np.count_nonzero(given[list(mask)].any(axis=0))) for mask in masks or ()]
    least, most = (share * len(wh) for share in _STARVED)
    sizes = anchors.tolist()
    overall = matches.scores()
    return Assessment(
        anchors=sizes,
        scores=overall,
        at_thr4=overall if thr == 4 else scores(wh, anchors, 4),
        classes=class_scores(matches, cls),
        per_anchor=per_anchor,
        per_level=per_level,
        starved=[i for i, count in enumerate(per_level) if i and family == "yolov5" and least <= count < most],
        unused=[i for i, count in enumerate(per_anchor) if not count or i not in on_a_level],
        duplicates=[i for i, size in enumerate(sizes) if size in sizes[:i]],
        unmatched=len(unmatched),
        worst=unmatched[np.argsort(matches.best[unmatched], kind="stable")[:MOST_LISTED]].tolist(),
        unreachable=_unreachable(wh, anchors, matches) if family == "yolov5" else 0,
        scaled_bpr=[scores(wh, anchors / scale).bpr for scale in SCALES],
        held_out=None if held_out is None else scores(held_out, anchors),
    )


def class_scores(matches: Matches, cls: Array) -> list[ClassScores]:
    """For the classes that have boxes."""
    cls = cls.astype(np.intp)
    counts = np.bincount(cls)
    present = np.flatnonzero(counts)
    per_box = matches.best * matches.matched, matches.matched, matches.hits.sum(0, np.int16), matches.iou
    means = np.array([np.bincount(cls, values)[present] / counts[present] for values in per_box])
    return [
        ClassScores(index, int(counts[index]), Scores(*row))
        for index, row in zip(present.tolist(), means.T.tolist(), strict=True)
    ]


def _best_by_iou(wh: Array, anchors: Array, matches: Matches, backend: Backend) -> Array:
    """darknet gives a box to the first anchor of the highest IoU."""
    given = np.zeros_like(matches.hits)
    free = np.ones(len(wh), bool)
    for row, anchor in zip(given, anchors, strict=True):
        row[:] = free & (match(wh, anchor[None], matches.thr, backend).iou >= matches.iou - 1e-12)
        free &= ~row
    return given


def _unreachable(wh: Array, anchors: Array, matches: Matches) -> int:
    """Boxes over 4 times all the anchors that they match; unmatched ones, over 4 times every anchor."""
    doubtful = np.flatnonzero(matches.best <= max(1 / _DECODING_REACH, 1 / matches.thr))
    reached = np.zeros(len(doubtful), bool)
    for hits, (a, b) in zip(matches.hits, anchors * _DECODING_REACH, strict=True):
        usable = hits[doubtful] | (matches.best[doubtful] <= 1 / matches.thr)
        reached |= usable & (wh[doubtful, 0] <= a) & (wh[doubtful, 1] <= b)
    return int(np.count_nonzero(~reached))
