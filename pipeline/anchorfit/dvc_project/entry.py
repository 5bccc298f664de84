"""The one function that a project's stage scripts call."""

from anchorfit.core.errors import InputError
from anchorfit.runner.program import as_program


def run_stage(name: str) -> None:
    """Run one stage of the DVC project in the working folder, as the whole of a script's work.

    `name` is extract, filter, cluster, evolve, validate or export. On failure, this prints one line and exits
    with status 2.
    """

    def work() -> None:
        from anchorfit.dvc_project.stage_work import WORK_OF

        if name not in WORK_OF:
            raise InputError(f"{name} is not a stage: the stages are {', '.join(WORK_OF)}")
        WORK_OF[name]()

    if status := as_program(work):
        raise SystemExit(status)
