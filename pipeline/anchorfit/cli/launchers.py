"""Where a sweep's jobs run: here, on joblib's workers, or wherever another of Hydra's launchers sends them."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext
from omegaconf import DictConfig

from anchorfit.cli.grid import Jobs
from anchorfit.cli.job import Result, Work, compute

_BATCH = 64
_JOBLIB_OPTIONS = ("n_jobs", "verbose", "timeout", "pre_dispatch", "batch_size", "temp_folder", "max_nbytes")


class Launchers:
    """Hydra's launchers compose each job once more, which takes longer than most jobs and serves only callbacks.

    So without callbacks, the basic and the joblib launcher are stood in for, with their options.
    """

    def __init__(self, config: DictConfig) -> None:
        self._config = config
        self._launcher: Launcher | None = None
        self._running: dict[int, Work] = {}

    def results(self, context: HydraContext, jobs: Jobs, work: Sequence[Work]) -> Iterator[Result]:
        """In order, and as they come, so that memory stays steady."""
        hydra = self._config.hydra
        kind = hydra.launcher._target_.rpartition(".")[2]
        if kind == "BasicLauncher" and not hydra.callbacks:
            return map(compute, work)
        if kind == "JoblibLauncher" and not hydra.callbacks:
            return _on_joblib(work, hydra.launcher)
        size = hydra.sweeper.get("max_batch_size") or (1 if kind == "BasicLauncher" else _BATCH)
        return self._in_batches(context, jobs, work, size)

    def _in_batches(self, context: HydraContext, jobs: Jobs, work: Sequence[Work], size: int) -> Iterator[Result]:
        self._launcher = self._launcher or Plugins.instance().instantiate_launcher(
            hydra_context=context, task_function=partial(_compute, self._running), config=self._config
        )
        for start in range(0, len(work), size):
            self._running.clear()
            self._running.update({each.number: each for each in work[start : start + size]})
            returns = self._launcher.launch(jobs[start : start + size], work[start].number)
            yield from (each.return_value for each in returns)


def _compute(running: dict[int, Work], config: Any) -> Result:
    return compute(running[HydraConfig.get().job.num])


def _on_joblib(work: Sequence[Work], launcher: DictConfig) -> Iterator[Result]:
    from joblib import Parallel, delayed

    given = {key: launcher[key] for key in _JOBLIB_OPTIONS if launcher.get(key) is not None}
    options = {key: int(value) if str(value).isdigit() else value for key, value in given.items()}
    # Large arrays are shared through a file. Read-only ones would make Numba compile its kernels again.
    workers = Parallel(backend="loky", return_as="generator", mmap_mode="c", **options)
    return workers(map(delayed(compute), work))
