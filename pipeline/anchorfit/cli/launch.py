"""Running a sweep: Hydra's sweeper picks the jobs, and its launcher runs them."""

import tempfile
from collections.abc import Sequence

from hydra.core.utils import JobReturn, JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig

from anchorfit.cli.grid import Grid, Jobs, is_basic
from anchorfit.cli.launchers import Launchers
from anchorfit.cli.ray_cluster import join_cluster
from anchorfit.cli.sweep import Sweep
from anchorfit.core.errors import InputError
from anchorfit.core.progress import progress, step
from anchorfit.runner.config import Conf, in_quotes
from anchorfit.runner.failures import logging_failure
from anchorfit.tracking.tracker import Tracker

_PLUGINS = "hydra_plugins.anchorfit_launcher"


def run_sweep(conf: Conf, config: DictConfig, overrides: list[str], tracker: Tracker, draw_all: bool) -> int:
    """`config` is that of the first job."""
    task = _Task(config, Grid(config, overrides), tracker, draw_all)
    join_cluster(config.hydra.launcher)
    with tempfile.TemporaryDirectory() as scratch:
        ours = [f"hydra.launcher._target_={_PLUGINS}.AnchorfitLauncher"]
        wants_sweepers_files = config.hydra.sweep.dir != "."
        if not wants_sweepers_files:  # a sweeper would write over any multirun.yaml in the working folder
            ours.append(f"hydra.sweep.dir={in_quotes(scratch)}")
        if is_basic(config) and wants_sweepers_files:  # so that all jobs are checked before the first one runs
            ours.append("hydra.sweeper.max_batch_size=null")
        elif is_basic(config):
            ours.append(f"hydra.sweeper._target_={_PLUGINS}.AnchorfitSweeper")
        conf.run_hydra(task, ["--multirun"], [*overrides, *ours])
    if task.sweep is None:
        raise InputError("the sweeper asked for no job")
    return task.sweep.end()


class _Task:
    """What Hydra is given to run. `AnchorfitLauncher` hands it each batch, and `AnchorfitSweeper` the whole grid."""

    def __init__(self, config: DictConfig, grid: Grid, tracker: Tracker, draw_all: bool) -> None:
        self._grid, self._tracker, self._draw_all = grid, tracker, draw_all
        self._launchers = Launchers(config)
        self.sweep: Sweep | None = None

    def __call__(self, config: DictConfig) -> None:
        raise InputError("this sweeper runs its jobs without Hydra's launcher, so their results cannot be kept")

    def launch_grid(self, context: HydraContext, overrides: Sequence[str]) -> None:
        self.launch(context, self._grid.jobs(overrides), first=0)

    def launch(self, context: HydraContext, jobs: Jobs, first: int) -> list[JobReturn]:
        """A sweeper that optimises is told each job's fitness, or its recall on the grid; 0 for one that failed."""
        points = [self._grid.point(number, lines, context.config_loader) for number, lines in enumerate(jobs, first)]
        with logging_failure(points[0].settings, self._tracker):
            self.sweep = self.sweep or Sweep(points, self._grid.swept, self._tracker, self._draw_all)
            work = self.sweep.prepare(points)
        returns, results = [], self._launchers.results(context, jobs, work)
        with step("sweeping"):
            for index, result in enumerate(progress(results, len(work), "jobs")):
                self.sweep.keep(work[index], result)
                returns.append(JobReturn(overrides=jobs[index], status=JobStatus.COMPLETED))
                returns[-1].return_value = result.run.metrics.get(
                    "recall" if work[index].plan.on_grid else "fitness", 0.0
                )
        return returns
