"""What MLflow is told about a job, step by step, and about a sweep."""

import os
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from anchorfit import __version__
from anchorfit.core.boxes import Data
from anchorfit.core.outputs import Files
from anchorfit.core.settings import Settings
from anchorfit.plan import Plan
from anchorfit.report.place import dataset_name
from anchorfit.tracking.run import Dataset, Run

if TYPE_CHECKING:  # DVC's early stages start quicker without it
    from anchorfit.evaluate.findings import Findings


def begun(settings: Settings, home: str) -> Run:
    """Before even the model is read. The settings' paths start from `home`."""
    return Run(dataset_name(settings.data, home), _params(settings), {"version": __version__})


def planned(run: Run, plan: Plan, label: str = "") -> Run:
    """`label` is a sweep's keys, with this job's values. It comes first, since MLflow's table cuts names short."""
    settings = plan.settings
    run.params = _params(settings) | {"strides": str(list(plan.detector.strides))}
    run.name = (
        f"{label} on {run.name}" if label else f"{run.name} k={settings.k} thr={settings.thr:g} gen={settings.gen}"
    )
    return run


def dataset(data: Data, settings: Settings, home: str) -> Dataset:
    return Dataset(
        name=dataset_name(settings.data, home),
        digest=data.fingerprint,
        path=settings.data and os.path.abspath(os.path.join(home, os.path.expanduser(settings.data))),
        boxes=len(data.boxes),
        images=data.boxes.images,
    )


def finished(run: Run, data: Data, findings: "Findings", files: Files) -> Run:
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


def of_sweep(datasets: list[Dataset], swept: dict[str, str], out: Path) -> Run:
    """`swept` is each key's values."""
    first, *others = dict.fromkeys(each.name for each in datasets)
    subject = f"{first} and {len(others)} more" if others else first
    title = f"{subject} sweep {' '.join(swept)} {time.strftime('%Y-%m-%d %H:%M:%S')}"
    params = {f"sweep.{key}": values for key, values in swept.items()}
    return Run(title, params, {"version": __version__, "sweep": title}, datasets, out=str(out.absolute()))


def _params(settings: Settings) -> dict[str, str]:
    return {key: "null" if value is None else str(value) for key, value in asdict(settings).items()}
