"""The verdict, and the promise that nothing within reach is lost."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model_texts import MODEL_YAML
from support import DEFAULTS, SHARED, cloud, findings_for, needs_shared, put, splits_of, written

seeds = st.integers(0, 10_000)


def mix(seed):
    """Many tiny objects, and a few rare classes of any size and shape, some of them in validation only."""
    rng = np.random.default_rng(seed)
    if seed % 3 == 0:  # no large class, but a long tail of odd shapes
        wh = cloud(2000, seed, rng.uniform(1.2, 3), rng.uniform(0.2, 1)) * np.exp(
            rng.normal(0, rng.random() / 2, (2000, 2))
        )
        return splits_of(wh.clip(0.3, 640), rng.integers(0, 1 + seed % 2, 2000))
    parts = [(cloud(rng.integers(150, 3000), seed, rng.uniform(1.5, 3.2), rng.uniform(0.2, 0.7)), 0)]
    for cls in range(1, rng.integers(2, 6)):
        shape = np.exp(rng.normal(0, 0.5)) ** np.array([1, -1])
        wh = cloud(rng.integers(2, 40), seed + cls, rng.uniform(3, 6), rng.uniform(0.05, 0.5)) * shape
        parts.append((wh.clip(1, 640), cls if rng.random() < 0.7 else 0))
    wh, cls = np.vstack([wh for wh, _ in parts]), np.concatenate([[cls] * len(wh) for wh, cls in parts])
    val = rng.random(len(wh)) < np.where(cls == 1, rng.choice([0.2, 1]), 0.2)
    order = rng.permutation(len(wh)) if seed % 2 else np.arange(len(wh))
    train, val = order[~val[order]], order[val[order]]
    return splits_of(wh[train], cls[train], val=(wh[val], cls[val]))


def by_ratio(wh, anchors):
    return (np.maximum(wh[:, None] / anchors.wh, anchors.wh / wh[:, None]).max(axis=2) < 4).any(axis=1)


def in_a_mask(wh, anchors):
    overlap = np.minimum(wh[:, None], anchors.wh).prod(axis=2)
    return np.isin((overlap / (wh.prod(axis=1)[:, None] + anchors.wh.prod(axis=1) - overlap)).argmax(1), anchors.placed)


def assert_nothing_lost(splits, current, fitted, matches=by_ratio):
    wh, cls = np.vstack([boxes.wh for boxes in splits.all]), np.concatenate([boxes.cls for boxes in splits.all])
    held = matches(wh, current)
    lost = held & ~matches(wh, fitted)
    for groups, one_in in ((0 * cls, 1000), (cls, 20), (np.floor(np.log2(wh.max(axis=1))), 20)):
        sizes = Counter(groups[held])
        assert all(count <= max(1, sizes[group] / one_in) for group, count in Counter(groups[lost]).items())
    return lost.sum()


@given(seeds, st.sampled_from(["yolov5", "yolov7", "yolov5-p6", "yolov4-tiny"]), st.sampled_from([0, 1000]))
def test_nothing_within_reach_is_lost(seed, model, gen):
    splits = mix(seed)
    found = findings_for(splits, model=model, gen=gen, seed=seed)
    matches = in_a_mask if model == "yolov4-tiny" else by_ratio
    assert assert_nothing_lost(splits, found.current.anchors, found.fitted.anchors, matches) == found.lost
    if found.tailored and found.tailored.assessment:
        assert_nothing_lost(splits, found.current.anchors, found.tailored.assessment.anchors)


@given(seeds, seeds, st.sampled_from(["yolov5", "yolov5-p2", "yolov5-p6", "yolov4-tiny", "yolov3"]))
def test_fitted_anchors_are_kept_whatever_the_seed(seed, other_seed, model):
    splits = mix(seed)
    found = findings_for(splits, model=model, seed=seed)
    assert findings_for(splits, found.fitted.anchors, model=model, seed=other_seed).verdict.word == "keep"
    if found.tailored and found.tailored.assessment:
        again = findings_for(splits, found.tailored.assessment.anchors, model=model, seed=other_seed, img_size=640)
        assert (again.verdict.word, again.tailored) == ("keep", None)


def crowds_and_close_ups(side=200):
    return np.vstack([cloud(4000, centre=1.6, spread=0.4), cloud(12, 1, np.log(side), 0.1)]), [0] * 4000 + [1] * 12


def test_a_level_that_a_class_depends_on_keeps_its_anchors():
    found = findings_for(splits_of(*crowds_and_close_ups()))
    assert (found.fitted.anchors.wh[3:] == DEFAULTS[3:]).all()
    assert (found.verdict.word, found.lost, found.tailored) == ("replace", 0, None)


def test_objective_ratio_may_lose_a_class_but_is_then_not_advised():
    wh = np.vstack([cloud(40_000, centre=1.6, spread=0.4), cloud(12, 1, 5.3, 0.1)])
    found = findings_for(splits_of(wh, [0] * 40_000 + [1] * 12), objective="ratio")
    assert found.current.overall.slots.recall < 0.98 < found.fitted.overall.slots.recall
    assert (found.verdict.word, found.fitted.classes[1].reached) == ("keep", 0)
    assert "the fitted anchors lose" in found.verdict.reason


FAR = np.arange(200.0, 218).reshape(9, 2)
NEAR = FAR / 10


@pytest.mark.parametrize(
    ("count", "current", "settings", "word", "reason"),
    [
        (200, FAR, {}, "replace", "match only 0.0%"),
        (200, NEAR, {}, "replace", "raises fitness by 0.4"),
        (200, NEAR, {"min_gain": None}, "keep", "min_gain=null"),
        (200, 1.8 * NEAR, {}, "keep", "under min_gain=0.25"),
        (200, 1.8 * NEAR, {"k": 6}, "keep", "under min_gain=0.25"),
        (13, NEAR, {}, "keep", "13 boxes are too few"),
        (13, FAR, {}, "replace", "match only 0.0%"),
        (200, None, {"model": "yolov5-p2"}, "replace", "no anchors"),
    ],
)
def test_verdict(count, current, settings, word, reason):
    verdict = findings_for(splits_of([[40, 40]] * count), current, objective="ratio", **settings).verdict
    assert verdict.word == word
    assert reason in verdict.reason


def test_a_gain_that_validation_does_not_share_is_no_reason():
    verdict = findings_for(splits_of([[40, 40]] * 200, val=([[20, 20]] * 50,)), NEAR, objective="ratio").verdict
    assert (verdict.word, "worse on the validation split" in verdict.reason) == ("keep", True)


def test_overall_recall_does_not_hide_a_lost_class():
    found = findings_for(splits_of([[40, 40]] * 990 + [[300, 6]] * 10, [0] * 990 + [1] * 10), min_gain=None)
    assert (found.current.overall.slots.recall, found.current.classes[1].slots.recall) == (0.99, 0)
    assert (found.verdict.word, "'c1'" in found.verdict.reason) == ("replace", True)


def test_a_rare_class_that_no_anchor_matches_gets_one():
    wh = np.vstack([cloud(20_000, centre=4.3), [[300, 4]] * 10])
    assert findings_for(splits_of(wh, [0] * 20_000 + [1] * 10)).fitted.classes[1].slots.recall == 1


@pytest.mark.parametrize(
    ("settings", "word"), [({}, "replace"), ({"min_gain": None}, "keep"), ({"model": "yolov3", "min_gain": 1}, "keep")]
)
def test_levels_that_are_too_coarse_are_worth_new_anchors(settings, word):
    verdict = findings_for(splits_of(cloud(1000, centre=2.9, spread=0.15)), **settings).verdict
    assert (verdict.word, "too coarse" in verdict.reason) == (word, word == "replace")


@needs_shared
@pytest.mark.parametrize(
    "words",
    ["lost-classes", "lost-in-search", "val-larger", "val-larger-yolo", "fit-on-test split=test", "all-huge"],
)
def test_synthetic_sets_that_tempt_the_search(cli, words):
    name, *keys = words.split()
    put("m.yaml", MODEL_YAML)
    cli("fit", SHARED / "wild/made" / name, "model=m.yaml", "out=out", *keys)
    assert written()[1]["lost"] == 0
    assert cli("check", SHARED / "wild/made" / name, "model=out/m.yaml", "seed=2", *keys)[0] == 0


@needs_shared
def test_thirteen_real_boxes_are_too_few(cli):
    assert cli("check", SHARED / "labels/yolo_coco8", "img_size=896")[0] == 0
