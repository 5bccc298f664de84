"""work/boxes and work/findings -> out/, the summary and one MLflow run."""

from pathlib import Path

from anchorfit.core.boxes import Data
from anchorfit.dvc_project.project import home
from anchorfit.dvc_project.workspace import load, run_stage
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.summary import fit_summary
from anchorfit.stages.export import export, write
from anchorfit.tracking import record
from anchorfit.tracking.tracker import Tracker

OUT = Path("out")


def main(plan: Plan) -> None:
    with Tracker(str(home())) as tracker:
        if plan.settings.tracking == "mlflow":
            tracker.start()
        data, findings = load("boxes", Data), load("findings", Findings)
        files = export(data, findings, plan)
        write(files, OUT)
        if plan.settings.tracking == "mlflow":
            tracker.log(record.placed(record.finished(record.begun(plan), data, findings, files), OUT))
        print(fit_summary(data, findings, plan, str(OUT)), flush=True)


run_stage(main)
