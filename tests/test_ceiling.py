from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anchorfit import ceiling, fit, score
from anchorfit.search.ceiling import _most_surplus
from support import cloud


def matches_on_a_grid(wh, thr, steps):
    sides = np.geomspace(wh.min(axis=0), wh.max(axis=0), steps)
    sites = np.vstack([np.stack(np.meshgrid(*sides.T), axis=2).reshape(-1, 2), wh])
    q = np.exp(-np.abs(np.log(sites[:, None] / wh)).max(axis=2))
    return q * (q > 1 / thr)


@pytest.mark.parametrize(("k", "steps"), [(1, 300), (2, 16), (3, 6)])
@pytest.mark.parametrize(("seed", "thr"), [(0, 4), (1, 1.5), (2, 2.5)])
def test_against_brute_force(k, steps, seed, thr):
    wh = cloud(14, seed)
    g = matches_on_a_grid(wh, thr, steps)
    best = g[np.array(list(combinations(range(len(g)), k)))].max(axis=1).mean(axis=1).max()
    best = max(best, score(wh, fit(wh, k, thr, min_bpr=0).anchors, thr).fitness)  # the grid is coarse
    assert best <= ceiling(wh, k, thr) <= best + 0.03


@given(st.integers(0, 9999), st.floats(1.2, 8))
def test_branch_and_bound_holds_for_any_prices(seed, thr):
    wh, prices = cloud(30, seed), np.random.default_rng(seed).random(30) ** 2
    boxes = np.vstack([wh.T, 1 / wh.T, np.full(30, 1 / 30), prices])
    most = (matches_on_a_grid(wh, thr, 150) - prices).clip(0).mean(axis=1).max()
    assert most <= _most_surplus(boxes, 1 / thr, 1e-4) <= most + 0.03


@settings(max_examples=25)
@given(st.integers(0, 9999), st.integers(1, 200), st.integers(1, 9), st.floats(1.2, 8), st.booleans())
def test_no_anchors_score_above_it(seed, count, k, thr, whole):
    wh = cloud(count, seed).round(0 if whole else 6)
    tried = [cloud(k, seed + 1), wh[:k]] + [fit(wh, k, thr, seed=s, min_bpr=0).anchors for s in range(3) if count >= k]
    assert max(score(wh, anchors, thr).fitness for anchors in tried) <= ceiling(wh, k, thr) <= 1


def test_it_is_close_to_the_fit():
    wh = cloud(20_000)
    assert 0 <= ceiling(wh) - score(wh, fit(wh).anchors).fitness <= 0.005


def test_it_covers_boxes_too_small_to_fit_on():
    wh = np.vstack([np.full((90, 2), 0.3), cloud(10)])
    assert ceiling(wh, 1) >= score(wh, [[0.3, 0.3]]).fitness >= 0.9
