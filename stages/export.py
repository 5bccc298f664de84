"""work/boxes and work/findings -> out/, the summary and one MLflow run."""

from pathlib import Path

from anchorfit.boxes import Data
from anchorfit.findings import Findings
from anchorfit.fronts import record
from anchorfit.fronts.project import home
from anchorfit.fronts.tracking import Tracker
from anchorfit.fronts.workspace import load, run_stage
from anchorfit.plan import Plan
from anchorfit.report.summary import fit_summary
from anchorfit.steps.export import export, write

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
