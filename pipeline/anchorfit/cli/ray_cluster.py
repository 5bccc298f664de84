"""Joining a Ray cluster. anchorfit never starts one: a head node asks cloud metadata services where it runs."""

import os
import re
from typing import Any

from omegaconf import DictConfig, OmegaConf

from anchorfit.core.errors import InputError

_ADVICE = (
    "anchorfit only joins a Ray cluster that is running: set hydra.launcher.ray.init.address=HOST:PORT, "
    "or use hydra/launcher=joblib for this machine's cores"
)
_JOINS = re.compile(r"auto|[^\s/]+:[0-9]+|ray://[^\s/]+")
"""The addresses at which Ray looks for a cluster. For others, such as `local` or none, it may start one."""


def join_cluster(launcher: DictConfig) -> None:
    """Connect, if `launcher` is Ray's, which then finds Ray running and starts nothing."""
    if "hydra_ray_launcher" not in launcher._target_:
        return
    if not launcher._target_.endswith(".RayLauncher"):
        raise InputError(f"this launcher would start a cluster, and {_ADVICE}")
    options: Any = OmegaConf.to_container(launcher.ray.get("init") or OmegaConf.create(), resolve=True)
    address = options.get("address") or "auto"
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or "auto"
    if not _JOINS.fullmatch(str(address)):
        raise InputError(f"{address} is not the address of a cluster, and {_ADVICE}")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    try:
        ray.init(**options | {"address": address})
    except ConnectionError:
        raise InputError(f"no Ray cluster was found at the address {address}, and {_ADVICE}") from None
