"""Stage 4 for a head of sizes and ratios: its fit, and trials of what a finer grid would add."""

from dataclasses import replace

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes, Splits
from anchorfit.evaluate.advice import Limit
from anchorfit.evaluate.findings import NOTHING_SAFE, Proposal
from anchorfit.evaluate.levels import ENOUGH_BOXES, STRIDES
from anchorfit.matching.grid_iou import GridIouMatcher
from anchorfit.plan import Plan
from anchorfit.search.shapes import FoundShapes, ShapeSearch
from anchorfit.stages.baseline import Baseline
from anchorfit.stages.cluster import cluster
from anchorfit.stages.problem import Problem

_TRIAL_BOXES = 20_000
_GROWTHS = (2, 4, 8)
"""Of the input's side. The larger ones are tried only where next to no box is matched."""
_WORTH_SAYING = 0.05
"""A gain in recall. Two searches differ by up to a fifth of it."""


def evolve_shapes(problem: Problem, centres: Array) -> Proposal:
    found = fit_shapes(problem, centres)
    return Proposal(
        anchors=found.anchors,
        off=(),
        with_ease=False,
        generations=found.generations,
        curve=found.curve,
        notes=[] if found.safe else [NOTHING_SAFE],
        limit=_limit(problem.baseline.splits, found.anchors, problem.plan),
    )


def fit_shapes(problem: Problem, centres: Array) -> FoundShapes:
    assert problem.form is not None
    return ShapeSearch(problem.form, problem.baseline.guard, problem.plan.task).run(centres)


def _limit(splits: Splits, anchors: Anchors, plan: Plan) -> Limit | None:
    """None unless many boxes are missed for being thin, and would be matched in a larger input."""
    boxes, detector = splits.fitted, plan.detector
    if len(boxes) < ENOUGH_BOXES:
        return None
    if len(boxes) > _TRIAL_BOXES:
        boxes = boxes.take(np.random.default_rng(0).integers(len(boxes), size=_TRIAL_BOXES))

    def trial(boxes: InputBoxes, plan: Plan) -> float:
        problem = Problem(Baseline(Splits(boxes, None, [], splits.names), plan), plan)
        return float(_passed(boxes, fit_shapes(problem, cluster(problem)).anchors, plan).mean())

    matcher = plan.reach.matcher
    assert isinstance(matcher, GridIouMatcher)
    passed, thin = _passed(boxes, anchors, plan), boxes.wh.min(axis=1) < matcher.cells_needed * detector.strides[0]
    if np.mean(thin & ~passed) < _WORTH_SAYING:
        return None
    for growth in _GROWTHS if passed.mean() < 2 * _WORTH_SAYING else _GROWTHS[:1]:
        enlarged = _enlarged(boxes, growth, detector.fixed_input)
        if (larger := trial(enlarged, plan)) >= passed.mean() + _WORTH_SAYING:
            break
    else:
        return None
    halved = tuple(stride // 2 for stride in detector.strides)
    can_be_finer = growth == 2 and not detector.fixed_input and halved[0] >= STRIDES[0]
    return Limit(
        growth=growth,
        img_size=_img_size(plan, growth, max(enlarged.canvas)),
        larger=larger,
        strides=halved,
        finer=trial(boxes, replace(plan, detector=detector.on_strides(halved))) if can_be_finer else None,
    )


def _passed(boxes: InputBoxes, anchors: Anchors, plan: Plan) -> Array:
    return np.logical_or.reduce(plan.reach.matcher.passes(boxes, anchors))


def _img_size(plan: Plan, growth: int, longest: int) -> str:
    """The setting that enlarges every image by `growth`, after which the longest has this side."""
    width, height = (growth * side for side in plan.training.img_size)
    by_one_number = plan.detector.asked_size(height, plan.training.resize)[0]
    return str(height) if longest <= by_one_number <= width else f"[{width},{height}]"


def _enlarged(boxes: InputBoxes, growth: int, as_tiles: bool) -> InputBoxes:
    wh, xy, (width, height) = growth * boxes.wh, growth * boxes.xy, boxes.canvas
    if as_tiles:
        return replace(boxes, wh=np.minimum(wh, boxes.canvas), xy=xy % boxes.canvas)
    return replace(boxes, wh=wh, xy=xy, frame=growth * boxes.frame, canvas=(growth * width, growth * height))
