"""One job of the command: its plan, the stages in memory, and where its files go."""

import time
from itertools import count
from pathlib import Path

from anchorfit.core.boxes import Data
from anchorfit.core.settings import Settings
from anchorfit.detectors.model_files import load_head
from anchorfit.evaluate.findings import Findings
from anchorfit.evaluate.metrics import backend_named
from anchorfit.plan import Plan, make_plan
from anchorfit.stages.export import check_out


def plan_for(settings: Settings) -> Plan:
    """Everything that can be refused before the dataset is read."""
    head = load_head(settings.model, settings.strides)
    backend_named(settings.backend)
    if settings.out:
        check_out(Path(settings.out).expanduser(), head, Path(settings.model).expanduser())
    return make_plan(settings, head)


def examine(data: Data, plan: Plan) -> Findings:
    """filter, cluster, evolve and validate."""
    from anchorfit.stages.cluster import cluster
    from anchorfit.stages.evolve import evolve
    from anchorfit.stages.filter import filter_boxes
    from anchorfit.stages.validate import validate

    wh = filter_boxes(data.boxes, plan)
    return validate(data, evolve(wh, cluster(wh, plan), plan), plan)


def out_folder(settings: Settings) -> Path:
    """`out`, or a folder under runs/ that no other run has."""
    if settings.out:
        return Path(settings.out).expanduser()
    stamp = time.strftime("%Y%m%d-%H%M%S")
    Path("runs").mkdir(exist_ok=True)
    for attempt in count(1):
        folder = Path("runs", stamp if attempt == 1 else f"{stamp}-{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder
