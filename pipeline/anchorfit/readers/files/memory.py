"""Refusing an input that would not fit in memory, before it is read."""

import sys
from contextlib import suppress
from pathlib import Path

from anchorfit.core.errors import FileError
from anchorfit.core.files import MB

_NOT_WORTH_ASKING = 64 * MB
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(path: str, needed: float) -> None:
    if needed > _NOT_WORTH_ASKING and needed > (free := _free_memory()):
        sizes = f"about {needed / MB:,.0f} MB of memory, and {max(free, 0) // MB:,} MB are free"
        raise FileError(path, f"reading it takes {sizes}: give a part of the dataset, or use a larger machine")


def _free_memory() -> int:
    """The least of what the machine, the container and the process's own limit leave."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            free.append(limit - used.vms)
        for file in _CONTAINER_LIMITS:
            with suppress(OSError, ValueError):  # no container, or "max"
                free.append(int(Path(file).read_text()) - used.rss)
    return min(free)
