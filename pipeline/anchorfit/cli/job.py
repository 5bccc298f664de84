"""One job of a sweep. It only computes: it is sent its boxes and returns its files.

So workers need no shared disk and no credentials, and the store has one writer.
"""

from dataclasses import dataclass, field

from anchorfit.core.boxes import Data
from anchorfit.core.errors import InputError
from anchorfit.core.outputs import Files
from anchorfit.core.settings import KEYS
from anchorfit.core.text import assignments
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.place import Place
from anchorfit.report.sweep.jobs import Outcome, outcome_of
from anchorfit.report.sweep.ranking import SEARCH_KEYS
from anchorfit.runner.program import explained
from anchorfit.stages.baseline import Baseline
from anchorfit.stages.examine import examine_from
from anchorfit.stages.export import drawn_report, export, plain_report
from anchorfit.stages.filter import filter_boxes
from anchorfit.tracking import record
from anchorfit.tracking.run import Run

_LEAVE_BASELINE = set(SEARCH_KEYS) - {"backend"}
_MOST_KEPT, _MOST_KEPT_BOXES = 32, 2_000_000
_baselines: dict[str, Baseline] = {}
"""By all that they depend on, for the later jobs in this process. They take about 80 bytes for each box."""


@dataclass(frozen=True, kw_only=True)
class Work:
    number: int
    varied: dict[str, str]
    plan: Plan
    data: Data | InputError
    folder: str
    """In the sweep's folder."""
    place: Place
    draw: bool
    sweep: str
    """The same for the jobs of one sweep, and for no others."""


@dataclass(frozen=True)
class Result:
    run: Run
    files: Files = field(default_factory=dict)
    findings: Findings | None = None
    outcome: Outcome | None = None


def compute(work: Work) -> Result:
    plan, data = work.plan, work.data
    run = record.planned(record.begun(plan.settings, work.place.home), plan, assignments(work.varied))
    try:
        if isinstance(data, InputError):
            raise data
        run.datasets = [record.dataset(data, plan.settings, work.place.home)]
        findings = examine_from(_baseline(work.sweep, data, plan), plan)
        report = drawn_report if work.draw else plain_report
        files = export(data, findings, plan) | report(data, findings, plan, work.place)
        outcome = outcome_of(data, findings, plan)
        return Result(record.finished(run, data, findings, files), files, findings, outcome)
    except Exception as error:  # whatever stops one job must not stop the others
        return Result(record.failed(run, explained(error)))


def _baseline(sweep: str, data: Data, plan: Plan) -> Baseline:
    key = sweep + repr([getattr(plan.settings, key) for key in KEYS if key not in _LEAVE_BASELINE])
    if key not in _baselines:
        boxes = len(data.boxes) + sum(len(kept.splits.fitted) for kept in _baselines.values())
        if len(_baselines) >= _MOST_KEPT or boxes > _MOST_KEPT_BOXES:
            _baselines.clear()
        _baselines[key] = Baseline(filter_boxes(data, plan), plan)
    return _baselines[key]
