"""Check, fit and export anchor boxes.

The names in `__all__` and those of `anchorfit.autoanchor` are public; everything else may change.
They load on first use, so that `anchorfit --help` does not wait for Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anchorfit.api import ceiling, fit
    from anchorfit.core.boxes import Boxes
    from anchorfit.core.errors import InputError
    from anchorfit.dvc_project.entry import run_stage
    from anchorfit.evaluate.metrics import Scores, score
    from anchorfit.live import check_torchvision
    from anchorfit.readers.source import read
    from anchorfit.search.task import Fit

__version__ = "0.2.0"
__all__ = ["Boxes", "Fit", "InputError", "Scores", "ceiling", "check_torchvision", "fit", "read", "run_stage", "score"]

_HOMES = {
    "Boxes": "core.boxes",
    "Fit": "search.task",
    "InputError": "core.errors",
    "Scores": "evaluate.metrics",
    "ceiling": "api",
    "check_torchvision": "live",
    "fit": "api",
    "read": "readers.source",
    "run_stage": "dvc_project.entry",
    "score": "evaluate.metrics",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'anchorfit' has no attribute {name!r}")
    return getattr(import_module(f"anchorfit.{_HOMES[name]}"), name)
