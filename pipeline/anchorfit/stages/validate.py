"""Stage 5: score the anchors as they will be written, beside the current ones, and give the verdict."""

import numpy as np

from anchorfit.core.geometry import MIN_SIDE
from anchorfit.detectors.detector import LAYERS_NOT_EDITED, CannotTailorError
from anchorfit.evaluate.findings import Findings, Proposal, TailoredHead
from anchorfit.evaluate.verdict import Comparison, decide
from anchorfit.plan import Plan
from anchorfit.search.ceiling import fitness_ceiling
from anchorfit.stages.baseline import Baseline


def validate(baseline: Baseline, proposal: Proposal, plan: Plan) -> Findings:
    settings, detector, wh = plan.settings, plan.detector, baseline.splits.fitted.wh
    scoring, fitted = baseline.start_scoring(), baseline.assess(proposal.anchors)
    guard = baseline.guard if detector.current else None
    lost = guard.lost(proposal.anchors) if guard else []
    comparison = Comparison(
        current=scoring.result(),
        fitted=fitted,
        names=baseline.splits.names,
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
        tailored=_tailored(baseline, proposal, plan),
        limit=proposal.limit,
        on_grid=plan.on_grid,
        ceiling=fitness_ceiling(wh, plan.task.k, plan.task.thr) if settings.ceiling else None,
        tiny=int(np.count_nonzero(np.minimum(wh[:, 0], wh[:, 1]) < 3)),
        unfitted=int(np.count_nonzero(np.maximum(wh[:, 0], wh[:, 1]) < MIN_SIDE)),
        generations=proposal.generations,
        curve=proposal.curve,
        notes=proposal.notes,
    )


def _tailored(baseline: Baseline, proposal: Proposal, plan: Plan) -> TailoredHead | None:
    detector, anchors = plan.detector, proposal.tailored
    if proposal.advice is None or proposal.advice.strides == detector.strides:
        return None
    if anchors is None:
        if detector.objective == "levels":  # no anchors were found for those levels that lose nothing
            return None
        return TailoredHead(None, None, LAYERS_NOT_EDITED)
    assessment, classes = baseline.assess(anchors), len(baseline.splits.names)
    try:
        return TailoredHead(assessment, detector.tailor(anchors, plan.training, classes), "")
    except CannotTailorError as error:
        return TailoredHead(assessment, None, str(error))
