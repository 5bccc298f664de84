from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anchorfit
from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import resize, rounded
from anchorfit.evaluate.assess import assess
from anchorfit.matching.best_iou import BestIouMatcher
from anchorfit.matching.ratio import RatioMatcher
from anchorfit.matching.reach import Reach
from support import cloud, splits_of


def test_hand_computed_scores():
    scores = anchorfit.score([[10, 10], [40, 10], [500, 500]], [[20, 10], [10, 20]])
    assert astuple(scores) == pytest.approx((1 / 3, 2 / 3, 1, (1 + 200 / 250_000) / 3))


@pytest.mark.parametrize("thr", [3, 4, 5, 7])
def test_a_ratio_of_exactly_thr_is_no_match(thr):
    assert anchorfit.score([[10 * thr, 10]], [[10, 10]], thr).bpr == 0


@given(st.integers(0, 999), st.floats(1.1, 9))
def test_scores_agree_with_the_formulas(seed, thr):
    wh, anchors = cloud(5000, seed), cloud(4, seed + 1)
    q = np.exp(-np.abs(np.log(wh[:, None] / anchors)).max(axis=2))
    overlap = np.minimum(wh[:, None], anchors).prod(axis=2)
    iou = overlap / (wh.prod(axis=1)[:, None] + anchors.prod(axis=1) - overlap)
    best = q.max(axis=1)
    expected = (
        (best * (best > 1 / thr)).mean(),
        (best > 1 / thr).mean(),
        (q > 1 / thr).sum(1).mean(),
        iou.max(1).mean(),
    )
    assert astuple(anchorfit.score(wh, anchors, thr)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("box", "image", "size", "mode", "tile", "expected"),
    [
        ((192, 192), (1920, 1080), 640, "letterbox", None, (64, 64)),
        ((192, 192), (1920, 1080), 640, "stretch", None, (64, 113.78)),
        ((192, 192), (1920, 1080), 640, "none", None, (192, 192)),
        ((100, 100), (1080, 1920), [640, 384], "letterbox", None, (20, 20)),
        ((20, 20), (3000, 3000), 640, "letterbox", 640, (20, 20)),
        ((2000, 20), (3000, 3000), 640, "letterbox", 1280, (640, 10)),
    ],
)
def test_geometry(box, image, size, mode, tile, expected):
    result = resize(np.array([box], float), np.array([image], float), size, mode, tile)
    assert result[0] == pytest.approx(expected, abs=0.01)


def test_integer_rounding_keeps_anchors_distinct():
    assert rounded(np.array([[2.4, 3.4], [2.1, 2.6]]), 0).tolist() == [[2, 4], [2, 3]]


def judged(wh, anchors, strides=(8,), matcher=None, thr=4.0):
    splits, reach = splits_of(wh, per_image=1), Reach(matcher or RatioMatcher(thr), 4)
    return assess(splits, splits.fitted, Anchors.in_rows(anchors, strides), reach, thr)


def test_matches_per_anchor_and_level():
    found = judged([[10, 10], [30, 30], [900, 900]], [[10, 10], [10, 10], [60, 60], [2, 200]], (8, 16))
    assert [(level.boxes, level.per_anchor) for level in found.levels] == [(2, [2, 2]), (1, [1, 0])]
    assert (found.unused, found.worst, found.unreachable) == ([3], [2], 1)


def test_darknet_gives_a_box_to_one_anchor():
    found = judged([[10, 10], [11, 11], [30, 30]], [[10, 10], [25, 25]], matcher=BestIouMatcher((1,)))
    assert (found.levels[0].per_anchor, found.overall.slots.positives) == ([2, 1], 1)


def test_a_loose_thr_does_not_hide_boxes_beyond_the_decoding():
    found = judged([[50, 50], [2, 2]], [[10, 10]], thr=8)
    assert (found.overall.scores.bpr, found.overall.reached, found.unreachable, found.bpr_thr4) == (1, 1, 1, 0)


def test_bpr_across_the_scale_augmentation():
    assert judged([[3, 3], [30, 30], [32, 32], [10, 10]], [[10, 10]]).scaled_bpr == [0.75, 0.5]
