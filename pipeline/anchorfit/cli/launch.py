"""Running a sweep: Hydra's sweeper picks the jobs, and its launcher runs them."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext
from omegaconf import DictConfig

from anchorfit.cli.grid import Grid, is_basic
from anchorfit.cli.job import Result, Work, compute
from anchorfit.cli.ray_cluster import join_cluster
from anchorfit.cli.sweep import Sweep
from anchorfit.core.errors import InputError
from anchorfit.core.progress import progress
from anchorfit.runner.config import Conf
from anchorfit.runner.failures import logging_failure
from anchorfit.tracking.tracker import Tracker

_PARALLEL_BATCH = 64
_RELAY = "hydra_plugins.anchorfit_launcher.AnchorfitLauncher"
Jobs = Sequence[Sequence[str]]
"""The overrides of each."""


def run_sweep(conf: Conf, config: DictConfig, overrides: list[str], tracker: Tracker, draw_all: bool) -> int:
    """`config` is that of the first job."""
    task = _Task(config, Grid(config, overrides), tracker, draw_all)
    join_cluster(config.hydra.launcher)
    with tempfile.TemporaryDirectory() as scratch:
        ours = [f"hydra.launcher._target_={_RELAY}"]
        if config.hydra.sweep.dir == ".":  # the sweeper writes multirun.yaml there, over any file of that name
            ours.append(f"hydra.sweep.dir='{scratch}'")
        if is_basic(config):  # so that all jobs are checked before the first one runs
            ours.append("hydra.sweeper.max_batch_size=null")
        conf.run_hydra(task, ["--multirun"], [*overrides, *ours])
    if task.sweep is None:
        raise InputError("the sweeper asked for no job")
    return task.sweep.end()


class _Task:
    """What Hydra is given to run. `AnchorfitLauncher` hands it each batch of the sweeper's."""

    def __init__(self, config: DictConfig, grid: Grid, tracker: Tracker, draw_all: bool) -> None:
        self._config, self._grid, self._tracker, self._draw_all = config, grid, tracker, draw_all
        self._launcher: Launcher | None = None
        self._running: dict[int, Work] = {}
        self.sweep: Sweep | None = None

    def __call__(self, config: DictConfig) -> None:
        raise InputError("this sweeper runs its jobs without Hydra's launcher, so their results cannot be kept")

    def launch(self, context: HydraContext, jobs: Jobs, first: int) -> list[JobReturn]:
        """A sweeper that optimises is told each job's fitness, which is 0 for one that failed."""
        points = [self._grid.point(number, lines, context.config_loader) for number, lines in enumerate(jobs, first)]
        with logging_failure(points[0].settings, self._tracker):
            self.sweep = self.sweep or Sweep(points, self._grid.swept, self._tracker, self._draw_all)
            work = self.sweep.prepare(points)
        returns = []
        for index, result in enumerate(progress(self._results(context, jobs, work), "sweeping", "jobs", len(work))):
            self.sweep.keep(work[index], result)
            returns.append(JobReturn(overrides=jobs[index], status=JobStatus.COMPLETED))
            returns[-1].return_value = result.run.metrics.get("fitness", 0.0)
        return returns

    def _results(self, context: HydraContext, jobs: Jobs, work: list[Work]) -> Iterator[Result]:
        """In batches, so that results are kept as they come and memory stays steady."""
        hydra = self._config.hydra
        is_serial = hydra.launcher._target_.endswith(".BasicLauncher")
        if is_serial and not hydra.callbacks:  # the launcher would only compose each job once more
            yield from map(compute, work)
            return
        self._launcher = self._launcher or Plugins.instance().instantiate_launcher(
            hydra_context=context, task_function=partial(_compute, self._running), config=self._config
        )
        size = hydra.sweeper.get("max_batch_size") or (1 if is_serial else _PARALLEL_BATCH)
        for start in range(0, len(work), size):
            self._running.clear()
            self._running.update({each.number: each for each in work[start : start + size]})
            returns = self._launcher.launch(jobs[start : start + size], work[start].number)
            yield from (each.return_value for each in returns)


def _compute(running: dict[int, Work], config: Any) -> Result:
    return compute(running[HydraConfig.get().job.num])
