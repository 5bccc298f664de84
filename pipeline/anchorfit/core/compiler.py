"""Numba, set up for the kernels. Importing this module takes a tenth of a second."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from anchorfit.core.progress import on_terminal


class _Notice(event.Listener):  # type: ignore[misc]
    """Says on a terminal why the first run is slow."""

    said = False

    def on_start(self, compilation: Any) -> None:
        ours = str(compilation.data["dispatcher"].py_func.__module__).startswith("anchorfit.")
        if ours and not self.said and on_terminal():
            self.said = True
            print("anchorfit: compiling for this machine, which is done only once ...", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        """Numba requires it."""


event.register("numba:compile", _Notice())


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache gets the whole compiler ready before it loads a kernel, which takes a quarter of a second.

    Machine code needs only the runtime. So a kernel must not use what the compiler sets up on import: hashing
    (dicts and sets) and `parallel`.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def start_runtime() -> None:
    """The first kernel would do this. Most of it is LLVM's work, during which other threads run."""
    rtsys.initialize(cpu_target.target_context)


def compiled(function: Callable[..., Any], reorder: bool) -> Any:
    """Compile on first use, and keep the result beside the package or in the user's cache."""
    flags = {"nnan", "nsz", "reassoc"} if reorder else {"nnan", "nsz"}
    dispatcher = numba.njit(function, fastmath=flags, error_model="numpy", nogil=True)
    with suppress(RuntimeError):  # no folder is writable: every process compiles for itself
        dispatcher._cache = _Cache(function)
    return dispatcher
