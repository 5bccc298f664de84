"""One job of the command: its plan, and the stages in memory."""

from anchorfit.core.boxes import Data
from anchorfit.core.settings import Settings
from anchorfit.detectors.model_files import load_head
from anchorfit.evaluate.findings import Findings
from anchorfit.evaluate.metrics import backend_named
from anchorfit.plan import Plan, make_plan


def plan_for(settings: Settings) -> Plan:
    """Refuses a bad model or backend before the dataset is read."""
    head = load_head(settings.model, settings.strides)
    backend_named(settings.backend)
    return make_plan(settings, head)


def examine(data: Data, plan: Plan) -> Findings:
    """filter, cluster, evolve and validate."""
    from anchorfit.stages.cluster import cluster
    from anchorfit.stages.evolve import evolve
    from anchorfit.stages.filter import filter_boxes
    from anchorfit.stages.validate import validate

    wh = filter_boxes(data.boxes, plan)
    return validate(data, evolve(wh, cluster(wh, plan), plan), plan)
