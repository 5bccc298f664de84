"""Stage 5: score the anchors as they will be written, beside the current ones, and give the verdict."""

import numpy as np

from anchorfit.core.boxes import Data
from anchorfit.core.geometry import MIN_SIDE, Array, by_area, rounded
from anchorfit.evaluate.assess import Assessment, assess
from anchorfit.evaluate.findings import Findings
from anchorfit.evaluate.metrics import backend_named
from anchorfit.evaluate.verdict import decide
from anchorfit.plan import Plan
from anchorfit.search.task import Fit
from anchorfit.stages.filter import in_input_pixels


def validate(data: Data, fit: Fit, plan: Plan) -> Findings:
    settings, head, boxes = plan.settings, plan.head, data.boxes
    backend = backend_named(settings.backend)
    wh = in_input_pixels(boxes, plan)
    held_out = in_input_pixels(data.held_out, plan) if data.held_out else None

    def judged(anchors: Array) -> Assessment:
        masks = head.masks_for(len(anchors))
        return assess(wh, boxes.cls, anchors, masks, head.family, settings.thr, held_out, backend)

    fitted = judged(by_area(rounded(fit.anchors, head.decimals)))
    current = judged(np.array(head.anchors)) if head.anchors else None
    bound = None
    if settings.ceiling:
        from anchorfit.api import ceiling  # only here does this stage need Numba

        bound = ceiling(wh, plan.task.k, settings.thr)
    return Findings(
        verdict=decide(current, fitted, boxes.names, settings.min_bpr, settings.min_gain, head.in_cells),
        fitted=fitted,
        current=current,
        ceiling=bound,
        tiny=int(np.count_nonzero(np.minimum(wh[:, 0], wh[:, 1]) < 3)),
        unfitted=int(np.count_nonzero(np.maximum(wh[:, 0], wh[:, 1]) < MIN_SIDE)),
        generations=fit.generations,
        curve=list(fit.curve),
        notes=list(fit.notes),
    )
