"""IoU on the grid, against every anchor and box. tests/test_torchvision.py compares with the real matchers."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anchorfit.core.anchors import Anchors, Level
from anchorfit.core.errors import InputError
from anchorfit.core.geometry import resize
from anchorfit.evaluate.slots import slots_of
from anchorfit.matching.grid_iou import GridIouMatcher
from support import rows_of, splits_of

ONE = Anchors.of([[32, 32]], [Level(16, (0,), 0.0)])
HEAD = Anchors.of([[12, 12], [20, 8], [6, 18], [40, 40], [70, 30]], [Level(8, (0, 1, 2), 0.0), Level(32, (3, 4), 0.5)])


def placed(*boxes, canvas=(96, 64)):
    """Of one image. A box is a centre and a size."""
    xy, wh = np.array(boxes, float).reshape(-1, 2, 2).transpose(1, 0, 2)
    return replace(splits_of(wh, per_image=len(wh)).fitted, xy=xy, canvas=canvas)


def by_brute_force(boxes, anchors, rule):
    slots, corners = [], []
    for number, (level, sizes) in enumerate(zip(anchors.levels, anchors.rows, strict=True)):
        columns, rows = -(-np.array(boxes.canvas) // level.stride)
        for row, column, anchor in np.ndindex(rows, columns, len(sizes)):
            centre = (np.array([column, row]) + level.offset) * level.stride
            slots.append((number, column, row, anchor))
            corners.append([*(centre - sizes[anchor] / 2), *(centre + sizes[anchor] / 2)])
    a, b = np.float32(corners)[None], np.float32(np.hstack([boxes.xy - boxes.wh / 2, boxes.xy + boxes.wh / 2]))[:, None]
    overlap = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(axis=2)
    iou = overlap / (sum((each[..., 2:] - each[..., :2]).prod(axis=2) for each in (b, a)) - overlap)
    owner = np.where(iou.max(axis=0) >= np.float32(rule.foreground), iou.argmax(axis=0), -1)
    for box, own in enumerate(iou):
        if rule.rescue_from is not None and own.max() >= rule.rescue_from:
            best = np.flatnonzero(own == own.max())[: None if rule.rescue_ties else 1]
            owner[best] = box if rule.rescue_takes else iou.argmax(axis=0)[best]
    return sorted((box, *slot) for box, slot in zip(owner.tolist(), slots, strict=True) if box >= 0), iou.max(axis=1)


@given(st.integers(0, 9999), st.sampled_from([None, 0, 0.3]), st.booleans(), st.booleans(), st.sampled_from([0.5, 0.7]))
def test_the_rows_are_those_of_all_pairs(seed, rescue_from, ties, takes, foreground):
    rng = np.random.default_rng(seed)
    wh = np.exp(rng.uniform(0.7, 4, (rng.integers(1, 40), 2)))
    low = rng.random(wh.shape) * ([96, 64] - wh)
    wh, low = (wh, low) if seed % 2 else (wh.round(), low.round())
    boxes = placed(*zip(low + wh / 2, wh, strict=True))
    rule = GridIouMatcher(foreground=foreground, rescue_from=rescue_from, rescue_ties=ties, rescue_takes=takes)
    rows, best = by_brute_force(boxes, HEAD, rule)
    assert rows_of(rule.assign(boxes, HEAD)) == rows
    clear = np.abs(best - foreground) > 1e-5
    assert (rule.passes(boxes, HEAD).any(axis=0) == (best >= foreground))[clear].all()


def test_a_box_of_the_anchors_size_misses_between_cells():
    rule = GridIouMatcher(foreground=0.5)
    between = slots_of(placed(((40, 24), (32, 32))), ONE, rule).scores()  # 24 * 24 / (2048 - 576) = 0.39
    assert (between.recall, between.positives) == (0, 4)
    assert slots_of(placed(((32, 32), (32, 32))), ONE, rule).scores().recall == 1


def test_a_box_whose_anchor_goes_to_another_is_contested():
    scores = slots_of(placed(((32, 32), (30, 30)), ((32, 32), (32, 32))), ONE, GridIouMatcher(foreground=0.7)).scores()
    assert (scores.recall, scores.positives, scores.contested) == (1, 0.5, 0.5)


def test_a_box_may_have_thousands_of_slots():
    fine = Anchors.of([[400, 400]], [Level(4, (0,), 0.0)])
    boxes, rule = placed(((320, 320), (400, 400)), canvas=(640, 640)), GridIouMatcher(foreground=0.5)
    assert rows_of(rule.assign(boxes, fine)) == by_brute_force(boxes, fine, rule)[0]


def test_a_huge_input_is_refused():
    with pytest.raises(InputError, match="lower img_size"):
        GridIouMatcher(foreground=0.5).assign(placed(((9, 9), (8, 8)), canvas=(2**19, 2**19)), HEAD)


@pytest.mark.parametrize(
    ("image", "mode", "resized"),
    [
        ((500, 375), "short_side", (1067, 800)),
        ((500, 375), "short_side_floor", (1066, 800)),
        ((100, 1000), "short_side", (133, 1333)),
    ],
)
def test_the_short_side_is_scaled_unless_the_long_one_would_pass_its_limit(image, mode, resized):
    assert resize(np.array([image]), np.array([image]), (1333, 800), mode)[0] == pytest.approx(resized)
