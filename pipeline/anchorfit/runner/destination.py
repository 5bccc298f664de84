"""Where results go: a folder, and MLflow."""

import os
import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path

from anchorfit.core.outputs import Files, check_writable, remove_jobs, write_files
from anchorfit.core.rules import PATH
from anchorfit.core.settings import DECLARED, Settings
from anchorfit.detectors.detector import ANCHORS_YAML
from anchorfit.plan import Plan
from anchorfit.report.place import Place
from anchorfit.tracking import record
from anchorfit.tracking.run import Run
from anchorfit.tracking.tracker import Action, Tracker

_ALWAYS_WRITTEN = (ANCHORS_YAML, "metrics.json", "report.html", "classes.csv", "rejected.csv", "unmatched.csv")
_INPUT_KEYS = [key for key, declared in DECLARED.items() if declared.rule is PATH and key != "out"]


def foreseen_files(plan: Plan) -> list[str]:
    """Files that a job is known to write before it has read its dataset. The rest are checked on writing."""
    names = list(_ALWAYS_WRITTEN)
    if plan.detector.source is not None and plan.detector.takes(plan.task.k):
        names.append(plan.detector.copy_name)
    return names


class Destination:
    """For the results of one job, or of a sweep's `jobs`, whose input paths start from `home`."""

    def __init__(self, jobs: Sequence[Settings], tracker: Tracker, home: str = "") -> None:
        self._out, self.home = jobs[0].out, os.path.abspath(home)
        self._tracker = tracker if jobs[0].tracking == "mlflow" else None
        paths = {getattr(settings, key): key for settings in jobs for key in _INPUT_KEYS}
        self._inputs = {Path(home, os.path.expanduser(path)): key for path, key in paths.items() if path}

    @cached_property
    def folder(self) -> Path:
        """`out`, or a folder under runs/ that no other run has."""
        if self._out:
            return Path(self._out).expanduser()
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

    def place(self, job: str = "") -> Place:
        return Place(self.home, os.path.abspath(Path(self.home, self.folder, job)))

    def check(self, names: Iterable[str], job: str = "") -> None:
        """Refuse now what could not be written later. `job` is the subfolder of a sweep's job."""
        if self._out:
            check_writable(self.folder / job, names, self._inputs)

    def write(self, files: Files, job: str = "") -> None:
        """Without `job`, the files take the place of a whole earlier run or sweep."""
        write_files(files, self.folder / job, self._inputs, job=bool(job))
        if not job:
            remove_jobs(self.folder, self._inputs)

    def log(self, run: Run, action: Action = "add_job") -> None:
        if self._tracker:
            self._tracker.log(run, action)

    def deliver(self, run: Run, files: Files, job: str = "") -> None:
        if files:
            self.write(files, job)
        self.log(record.placed(run, self.folder, job))

    def deliver_overview(self, run: Run, files: Files) -> None:
        """A sweep's own files, beside its jobs' folders."""
        write_files(files, self.folder, self._inputs)
        self.log(run, "end_sweep")
