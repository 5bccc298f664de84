"""Stage 5: score the anchors as they will be written, beside the current ones, and give the verdict."""

from collections.abc import Callable

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import MIN_SIDE
from anchorfit.core.input_boxes import Splits
from anchorfit.detectors.detector import LAYERS_NOT_EDITED, CannotTailorError
from anchorfit.evaluate.assess import Assessment, assess
from anchorfit.evaluate.findings import Findings, Proposal, TailoredHead
from anchorfit.evaluate.metrics import backend_named
from anchorfit.evaluate.verdict import Comparison, decide
from anchorfit.plan import Plan
from anchorfit.search.ceiling import fitness_ceiling
from anchorfit.search.guard import Guard

_AUGMENTED_BOXES = 20_000


def _judge(splits: Splits, plan: Plan) -> Callable[[Anchors], Assessment]:
    backend, rng = backend_named(plan.settings.backend), np.random.default_rng(0)
    augmented = plan.detector.augment(splits.fitted.sample(_AUGMENTED_BOXES, rng), rng)
    return lambda anchors: assess(splits, augmented, anchors, plan.reach, plan.task.thr, backend)


def assess_current(splits: Splits, plan: Plan) -> Assessment | None:
    return _judge(splits, plan)(plan.detector.current) if plan.detector.current else None


def validate(splits: Splits, proposal: Proposal, plan: Plan, current: Assessment | None) -> Findings:
    """`current` is from `assess_current`."""
    settings, detector, wh, judged = plan.settings, plan.detector, splits.fitted.wh, _judge(splits, plan)
    guard = Guard(splits, detector.current, plan.reach) if detector.current else None
    lost = guard.lost(proposal.anchors) if guard else []
    comparison = Comparison(
        current=current,
        fitted=judged(proposal.anchors),
        names=splits.names,
        min_bpr=settings.min_bpr,
        min_gain=settings.min_gain,
        closeness=detector.closeness,
        on_grid=plan.on_grid,
        in_cells=detector.in_cells,
        needless=proposal.off if proposal.with_ease and not any(map(len, lost)) else (),
        breached=sum(map(len, guard.breaches(lost))) if guard else 0,
    )
    return Findings(
        verdict=decide(comparison),
        fitted=comparison.fitted,
        current=comparison.current,
        off=proposal.off,
        lost=sum(map(len, lost)),
        advice=proposal.advice,
        tailored=_tailored(proposal, plan, len(splits.names), judged),
        limit=proposal.limit,
        on_grid=plan.on_grid,
        ceiling=fitness_ceiling(wh, plan.task.k, plan.task.thr) if settings.ceiling else None,
        tiny=int(np.count_nonzero(np.minimum(wh[:, 0], wh[:, 1]) < 3)),
        unfitted=int(np.count_nonzero(np.maximum(wh[:, 0], wh[:, 1]) < MIN_SIDE)),
        generations=proposal.generations,
        curve=proposal.curve,
        notes=proposal.notes,
    )


def _tailored(
    proposal: Proposal, plan: Plan, classes: int, judged: Callable[[Anchors], Assessment]
) -> TailoredHead | None:
    detector, anchors = plan.detector, proposal.tailored
    if proposal.advice is None or proposal.advice.strides == detector.strides:
        return None
    if anchors is None:
        if detector.objective == "levels":  # no anchors were found for those levels that lose nothing
            return None
        return TailoredHead(None, None, LAYERS_NOT_EDITED)
    assessment = judged(anchors)
    try:
        return TailoredHead(assessment, detector.tailor(anchors, plan.training, classes), "")
    except CannotTailorError as error:
        return TailoredHead(assessment, None, str(error))
