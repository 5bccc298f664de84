"""The plugins through which `anchorfit fit -m` gets a sweep's jobs from Hydra.

Hydra takes plugins from this package only. Every Hydra program imports it, so it imports nothing of anchorfit's.
"""

from collections.abc import Sequence
from typing import Any

from hydra.core.utils import JobReturn
from hydra.plugins.launcher import Launcher
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext
from omegaconf import DictConfig


class AnchorfitLauncher(Launcher):
    """Stands between the sweeper and the launcher that the user chose.

    A sweeper keeps its jobs' results to itself, and anchorfit needs them in the process that writes and logs them.
    """

    def __init__(self, **_: Any) -> None:
        """It is given the options of the user's launcher, which are not for it."""

    def setup(self, *, hydra_context: HydraContext, task_function: Any, config: DictConfig) -> None:
        self._context, self._task = hydra_context, task_function

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> Sequence[JobReturn]:
        return self._task.launch(self._context, job_overrides, initial_job_idx)


class AnchorfitSweeper(Sweeper):
    """Stands in for the basic sweeper, which checks each job by composing it. That takes longer than most jobs."""

    def __init__(self, **_: Any) -> None:
        """It is given the basic sweeper's options, which anchorfit has read already."""

    def setup(self, *, hydra_context: HydraContext, task_function: Any, config: DictConfig) -> None:
        self._context, self._task = hydra_context, task_function

    def sweep(self, arguments: list[str]) -> None:
        self._task.launch_grid(self._context, arguments)
