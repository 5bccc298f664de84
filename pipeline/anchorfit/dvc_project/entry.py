"""The one function that a project's stage scripts call."""

from anchorfit.core.errors import InputError
from anchorfit.dvc_project.repository import home
from anchorfit.runner.program import as_program
from anchorfit.tracking.tracker import Tracker


def run_stage(name: str) -> None:
    """Run one stage of the DVC project in the working folder, as the whole of a script's work.

    `name` is extract, filter, cluster, evolve, validate or export. On failure, this prints one line and exits
    with status 2. Call it under `if __name__ == "__main__":`, since logging starts a process that imports the script.
    """

    def work(tracker: Tracker) -> None:
        from anchorfit.core.settings import STAGES
        from anchorfit.dvc_project.stage_work import do_stage

        if name not in STAGES:
            raise InputError(f"{name} is not a stage: the stages are {', '.join(STAGES)}")
        do_stage(name, tracker)

    if status := as_program(work, home()):
        raise SystemExit(status)
