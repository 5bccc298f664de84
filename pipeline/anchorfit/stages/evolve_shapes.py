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
from anchorfit.stages.cluster import cluster
from anchorfit.stages.problem import Problem

_TRIAL_BOXES = 20_000
_WORTH_SAYING = 0.05
"""A gain in recall. Two searches differ by up to a fifth of it."""


def evolve_shapes(problem: Problem, centres: Array) -> Proposal:
    found = fit_shapes(problem, centres)
    anchors = found.anchors or problem.reference
    return Proposal(
        anchors=anchors,
        off=(),
        with_ease=False,
        generations=found.generations,
        curve=found.curve,
        notes=[] if found.anchors else [NOTHING_SAFE],
        limit=_limit(problem.splits, anchors, problem.plan),
    )


def fit_shapes(problem: Problem, centres: Array) -> FoundShapes:
    assert problem.form is not None
    return ShapeSearch(problem.form, problem.guard, problem.plan.task).run(centres)


def _limit(splits: Splits, anchors: Anchors, plan: Plan) -> Limit | None:
    """None unless many boxes are missed for being thin, and would be matched at twice their size."""
    boxes, detector = splits.fitted, plan.detector
    if len(boxes) < ENOUGH_BOXES:
        return None
    if len(boxes) > _TRIAL_BOXES:
        boxes = boxes.take(np.random.default_rng(0).integers(len(boxes), size=_TRIAL_BOXES))

    def trial(boxes: InputBoxes, plan: Plan) -> float:
        problem = Problem(Splits(boxes, None, [], splits.names), plan)
        return float(_passed(boxes, fit_shapes(problem, cluster(problem)).anchors or problem.reference, plan).mean())

    matcher = plan.reach.matcher
    assert isinstance(matcher, GridIouMatcher)
    passed, thin = _passed(boxes, anchors, plan), boxes.wh.min(axis=1) < matcher.cells_needed * detector.strides[0]
    if np.mean(thin & ~passed) < _WORTH_SAYING:
        return None
    doubled, halved = _doubled(boxes, detector.fixed_input), tuple(stride // 2 for stride in detector.strides)
    if (larger := trial(doubled, plan)) < passed.mean() + _WORTH_SAYING:
        return None
    limit = Limit(larger=larger, img_size=_twice(plan, max(doubled.canvas)), finer=None, strides=halved)
    if detector.fixed_input or halved[0] < STRIDES[0]:
        return limit
    return replace(limit, finer=trial(boxes, replace(plan, detector=detector.on_strides(halved))))


def _passed(boxes: InputBoxes, anchors: Anchors, plan: Plan) -> Array:
    return np.logical_or.reduce(plan.reach.matcher.passes(boxes, anchors))


def _twice(plan: Plan, longest: int) -> str:
    """The `img_size` that doubles every image, of which the longest then has this side."""
    width, height = plan.training.img_size
    by_one_number = plan.detector.asked_size(2 * height, plan.training.resize)[0]
    return str(2 * height) if longest <= by_one_number <= 2 * width else f"[{2 * width},{2 * height}]"


def _doubled(boxes: InputBoxes, as_tiles: bool) -> InputBoxes:
    if as_tiles:
        return replace(boxes, wh=np.minimum(2 * boxes.wh, boxes.canvas), xy=2 * boxes.xy % boxes.canvas)
    width, height = boxes.canvas
    return replace(boxes, wh=2 * boxes.wh, xy=2 * boxes.xy, frame=2 * boxes.frame, canvas=(2 * width, 2 * height))
