"""The matchers, and the scores of an assignment. tests/test_peers.py compares with the real YOLOv5."""

from collections import Counter
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anchorfit
from anchorfit.core.anchors import Anchors, Level
from anchorfit.core.input_boxes import in_input
from anchorfit.evaluate.slots import slots_of
from anchorfit.matching.best_iou import BestIouMatcher
from anchorfit.matching.ratio import RatioMatcher
from label_files import write_coco
from support import DEFAULTS, cloud, rows_of, splits_of

STOCK = Anchors.in_rows(DEFAULTS, (8, 16, 32))
seeds = st.integers(0, 10_000)


def at(*centres, wh=(10, 10)):
    return replace(splits_of([wh] * len(centres)).fitted, xy=np.array(centres, float))


@pytest.mark.parametrize(
    ("centre", "cells"),
    [
        ((17, 23), {(2, 2), (1, 2), (2, 3)}),
        ((20, 20), {(2, 2)}),
        ((16, 20), {(2, 2), (1, 2)}),
        ((1, 639), {(0, 79)}),
        ((640, 7), {(79, 0), (79, 1)}),
    ],
)
def test_yolov5_adds_the_nearer_neighbour_on_each_axis(centre, cells):
    found = RatioMatcher(4).assign(at(centre), Anchors.in_rows([[10, 10], [40, 40]], [8]))
    assert rows_of(found) == sorted((0, 0, *cell, 0) for cell in cells)


def test_hand_computed_slot_scores():
    """The first two boxes share all three slots, and the third one of its two. The last has none."""
    boxes = replace(at((17, 23), (18, 22), (12, 17), (99, 99)), wh=np.array([[10.0, 10]] * 3 + [[90, 90]]))
    assert astuple(slots_of(boxes, Anchors.in_rows([10, 10], [8]), RatioMatcher(4)).scores()) == (0.75, 2, 0.5)


@given(seeds, st.sampled_from([1, 1, 0.213]))
def test_darknet_agrees_with_a_plain_loop(seed, iou_thresh):
    boxes = splits_of(cloud(200, seed).round(), seed=seed).fitted
    anchors = Anchors.of(cloud(6, seed + 1).round()[[0, 1, 2, 3, 4, 3]], [Level(16, (1, 2, 3)), Level(32, (3, 5))])
    expected = []
    for box, (wh, xy) in enumerate(zip(boxes.wh, boxes.xy, strict=True)):
        overlaps = np.minimum(wh, anchors.wh).prod(axis=1)
        ious = overlaps / (wh.prod() + anchors.wh.prod(axis=1) - overlaps)
        for number, level in enumerate(anchors.levels):
            taken = (place for place, i in enumerate(level.mask) if i == ious.argmax() or ious[i] > iou_thresh)
            expected += [(box, number, *(xy // level.stride), place) for place in taken]
    assert rows_of(BestIouMatcher((iou_thresh, iou_thresh)).assign(boxes, anchors)) == expected


@given(seeds, st.sampled_from([3, 500, 20_000]), st.booleans())
def test_slot_scores_agree_with_counting_rows(seed, per_image, shuffled):
    boxes = splits_of(cloud(9000 if seed % 10 == 0 else 600, seed, 2.5), per_image=per_image, seed=seed).fitted
    boxes = replace(boxes, xy=boxes.xy / 4)
    boxes = boxes.take(np.random.default_rng(seed).permutation(len(boxes))) if shuffled else boxes
    rows = [(box, (boxes.image[box], *slot)) for box, *slot in rows_of(RatioMatcher(4).assign(boxes, STOCK))]
    takers = Counter(slot for _, slot in rows)
    given_some, alone = {box for box, _ in rows}, {box for box, slot in rows if takers[slot] == 1}
    expected = np.array([len(given_some), len(rows), len(given_some - alone)]) / len(boxes)
    scores = slots_of(boxes, STOCK, RatioMatcher(4)).scores()
    assert astuple(scores) == pytest.approx(expected)
    assert scores.recall == anchorfit.score(boxes.wh, DEFAULTS).bpr


@pytest.mark.parametrize(
    ("mode", "tile", "centres", "images"),
    [
        ("letterbox", None, [[16, 168], [336, 168]], 1),
        ("stretch", None, [[16, 16], [336, 16]], 1),
        ("none", None, [[32, 16], [672, 16]], 1),
        ("letterbox", 640, [[32, 16], [32, 16]], 2),
    ],
)
def test_where_boxes_lie_in_the_input(mode, tile, centres, images):
    write_coco("d", [((1280, 640), [("a", 22, 6, 42, 26), ("a", 662, 6, 682, 26)])])
    placed = in_input(anchorfit.read("d"), 640, mode, tile)
    assert (placed.xy.tolist(), len(set(placed.image))) == (centres, images)
