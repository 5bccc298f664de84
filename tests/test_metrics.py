from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anchorfit
from anchorfit.core.geometry import resize, rounded
from anchorfit.detectors.head import even_masks
from anchorfit.evaluate.assess import assess
from anchorfit.evaluate.verdict import decide
from support import DEFAULTS, cloud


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


def judged(wh, anchors, cls=None, family="yolov5", thr=4.0, levels=1):
    cls = np.zeros(len(wh), int) if cls is None else cls
    return assess(np.array(wh, float), cls, np.array(anchors, float), even_masks(len(anchors), levels), family, thr)


def test_matches_per_anchor_and_level():
    found = judged([[10, 10], [30, 30], [900, 900]], [[10, 10], [10, 10], [60, 60], [2, 200]], levels=2)
    assert (found.per_anchor, found.per_level) == ([2, 2, 1, 0], [2, 1])
    assert (found.unused, found.duplicates, found.worst, found.unreachable) == ([3], [1], [2], 1)


def test_darknet_gives_a_box_to_one_anchor():
    assert judged([[10, 10], [11, 11], [30, 30]], [[10, 10], [25, 25]], family="darknet").per_anchor == [2, 1]


def test_a_loose_thr_does_not_hide_boxes_beyond_the_decoding():
    found = judged([[50, 50], [2, 2]], [[10, 10]], thr=8)
    assert (found.scores.bpr, found.unreachable, found.at_thr4.bpr) == (1, 1, 0)


def test_bpr_across_the_scale_augmentation():
    assert judged([[3, 3], [30, 30], [32, 32], [10, 10]], [[10, 10]]).scaled_bpr == [0.75, 0.5]


@pytest.mark.parametrize(
    ("current", "min_gain", "word", "reason"),
    [
        ([[200, 200]], 0.25, "replace", "match only 0.0%"),
        ([[20, 20]], 0.25, "replace", "raises fitness by 0.500"),
        ([[20, 20]], None, "keep", "min_gain=null"),
        ([[36, 36]], 0.25, "keep", "+0.100"),
        ([[40, 40], [9, 9]], 0.25, "replace", "has 2 anchors"),
        (None, 0.25, "replace", "no anchors"),
    ],
)
def test_verdict(current, min_gain, word, reason):
    wh = [[40, 40]] * 20
    verdict = decide(current and judged(wh, current), judged(wh, [[40, 40]]), ["a"], 0.98, min_gain)
    assert verdict.word == word
    assert reason in verdict.reason


def test_overall_bpr_does_not_hide_a_lost_class():
    wh, cls = [[40, 40]] * 990 + [[300, 6]] * 10, np.repeat([0, 1], [990, 10])
    current = judged(wh, DEFAULTS, cls)
    assert (current.scores.bpr, current.classes[1].scores.bpr) == (0.99, 0)
    verdict = decide(current, judged(wh, anchorfit.fit(wh).anchors, cls), ["cell", "wire"], 0.98, None)
    assert verdict.word == "replace"
    assert "'wire'" in verdict.reason


@pytest.mark.parametrize(
    ("large", "fitted", "options", "word"),
    [
        (5, [[10, 10], [999, 999]], {}, "replace"),
        (5, [[10, 10], [11, 11]], {}, "replace"),
        (5, [[10, 10], [90, 90]], {}, "keep"),
        (30, [[10, 10], [999, 999]], {}, "keep"),
        (0, [[10, 10], [999, 999]], {}, "keep"),
        (5, [[10, 10], [999, 999]], {"min_gain": None}, "keep"),
        (5, [[10, 10], [999, 999]], {"family": "darknet"}, "keep"),
        (5, [[7, 7], [999, 999]], {}, "keep"),
    ],
    ids=["switched off", "fed", "still starved", "well fed", "already off", "null", "darknet", "a class is lost"],
)
def test_a_starved_level_is_worth_new_anchors(large, fitted, options, word):
    counts = [1000 - 10 * large, 10 * large]
    wh, cls = np.repeat([[10, 10], [30, 30]], counts, axis=0), np.repeat([0, 1], counts)
    sets = (judged(wh, one, cls, options.get("family", "yolov5"), levels=2) for one in ([[10, 10], [60, 60]], fitted))
    verdict = decide(*sets, ["a", "b"], 0.98, options.get("min_gain", 0.25))
    assert verdict.word == word
    assert ("level 2 of 2 only 5.0%" in verdict.reason) == (word == "replace")
