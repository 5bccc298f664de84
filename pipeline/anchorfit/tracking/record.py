"""What MLflow is told about a job."""

import os
import time
from dataclasses import asdict
from pathlib import Path

from anchorfit import __version__
from anchorfit.core.boxes import Data
from anchorfit.core.outputs import Files
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.tracking.tracker import Run


def begun(plan: Plan, name: str | None = None) -> Run:
    """The part that is known before any work."""
    settings = plan.settings
    values = asdict(settings) | {"strides": list(plan.detector.strides)}
    params = {key: "null" if value is None else str(value) for key, value in values.items()}
    dataset = os.path.basename(os.path.abspath(settings.data)) if settings.data else "sample"
    name = name or f"{dataset} k={settings.k} thr={settings.thr:g} gen={settings.gen}"
    return Run(name, params, {"version": __version__})


def finished(run: Run, data: Data, findings: Findings, files: Files) -> Run:
    metrics = findings.metrics(len(data.boxes))
    run.metrics = {key: value for key, value in metrics.items() if not isinstance(value, str)}
    run.tags |= {"fingerprint": data.fingerprint, "verdict": findings.verdict.word}
    run.curve, run.ended = findings.curve, time.time()
    run.files = list(files)
    return run


def failed(run: Run, reason: str) -> Run:
    run.status, run.files, run.tags["error"] = "FAILED", [], reason
    return run


def placed(run: Run, out: Path, subfolder: str = "") -> Run:
    """A sweep's jobs share `out`, so that MLflow's comparison shows only the swept keys as different."""
    run.out, run.params["out"], run.tags["folder"] = str(out.absolute() / subfolder), str(out), str(out / subfolder)
    return run
