"""A progress bar for work that turns out to be long."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress(items: Iterable[Item], title: str, unit: str, total: int | None = None) -> Iterable[Item]:
    """Shown on a terminal only, and only after half a second."""
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, title, total, leave=False, unit=f" {unit}", delay=0.5)
