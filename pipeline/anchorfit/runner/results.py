"""The end of every job, whichever front runs it: export, write, log."""

from dataclasses import dataclass

from anchorfit.core.boxes import Data
from anchorfit.core.outputs import Files
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.summary import fit_summary
from anchorfit.runner.destination import Destination
from anchorfit.stages.export import export
from anchorfit.tracking import record
from anchorfit.tracking.tracker import Run


@dataclass
class Result:
    run: Run
    files: Files


def exported(run: Run, data: Data, findings: Findings, plan: Plan) -> Result:
    """This half touches neither the disk nor MLflow, so a sweep's worker can do it."""
    files = export(data, findings, plan)
    return Result(record.finished(run, data, findings, files), files)


def finish(run: Run, data: Data, findings: Findings, plan: Plan, destination: Destination) -> Files:
    """Both halves and the summary, for a job that is not part of a sweep."""
    result = exported(run, data, findings, plan)
    destination.deliver(result.run, result.files)
    print(fit_summary(data, findings, plan, str(destination.folder)), flush=True)
    return result.files
