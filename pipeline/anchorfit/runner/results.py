"""The end of a job that is not part of a sweep, whichever front runs it: write, print, draw, log."""

from anchorfit.core.boxes import Data
from anchorfit.core.outputs import Files
from anchorfit.core.progress import step
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.summary import fit_summary
from anchorfit.runner.destination import Destination
from anchorfit.stages.export import drawn_report, export, report_names
from anchorfit.tracking import record
from anchorfit.tracking.run import Run


def finish(run: Run, data: Data, findings: Findings, plan: Plan, destination: Destination) -> Files:
    """The verdict and the files that it names come first, since drawing takes as long as all before it."""
    run.datasets = [record.dataset(data, plan.settings, destination.home)]
    with step("writing the anchors"):
        files = export(data, findings, plan)
        destination.check([*files, *report_names(data, findings)])
        destination.write(files)
    try:
        print(fit_summary(data, findings, plan, str(destination.folder)), flush=True)
    finally:  # nobody may be reading
        with step("drawing the report"):
            files |= drawn_report(data, findings, plan, destination.place())
            destination.deliver(record.finished(run, data, findings, files), files)
    return files
