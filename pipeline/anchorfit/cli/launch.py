"""Running a sweep's jobs with Hydra's launcher."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.hydra import Hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from anchorfit.cli.grid import Point, expand
from anchorfit.cli.job import Result, Work, compute
from anchorfit.cli.ray_cluster import join_cluster
from anchorfit.cli.sweep import Sweep
from anchorfit.core.progress import progress
from anchorfit.tracking.tracker import Tracker

_PARALLEL_BATCH = 64


def run_sweep(hydra: Hydra, name: str, overrides: list[str], tracker: Tracker, draw_all: bool) -> int:
    config = hydra.compose_config(name, overrides, RunMode.MULTIRUN)
    points = expand(config, overrides)
    sweep = Sweep(points, tracker, draw_all)
    join_cluster(config.hydra.launcher)
    work = sweep.begin()
    for number, result in enumerate(progress(_launch(hydra, config, points, work), "sweeping", "jobs", len(points))):
        sweep.keep(work[number], result)
    return sweep.end()


def _launch(hydra: Hydra, config: DictConfig, points: list[Point], work: list[Work]) -> Iterator[Result]:
    """In batches, so that results are kept as they come and memory stays steady."""
    target = config.hydra.launcher._target_
    size = config.hydra.sweeper.max_batch_size or (1 if target.endswith("BasicLauncher") else _PARALLEL_BATCH)
    context = HydraContext(config_loader=hydra.config_loader, callbacks=Callbacks(config))
    context.callbacks.on_multirun_start(config=config, config_name=config.hydra.job.config_name)
    batch: dict[int, Work] = {}
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=context, task_function=partial(_compute, batch), config=config
    )
    for start in range(0, len(points), size):
        batch.clear()
        batch.update(enumerate(work[start : start + size], start))
        returns = launcher.launch([point.overrides for point in points[start : start + size]], start)
        yield from (result.return_value for result in returns)
    context.callbacks.on_multirun_end(config=config, config_name=config.hydra.job.config_name)


def _compute(batch: dict[int, Work], config: Any) -> Result:
    return compute(batch[HydraConfig.get().job.num])
