"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, reorder: bool = False) -> Function:
    """Compile on first use, and keep the result beside the package or in the user's cache.

    Arithmetic is not reordered unless asked, so results do not depend on the vector width.
    """
    flags = {"nnan", "nsz", "reassoc"} if reorder else {"nnan", "nsz"}
    compiled = numba.njit(function, fastmath=flags, error_model="numpy", nogil=True)
    with suppress(RuntimeError):  # no folder is writable: every process compiles for itself
        compiled.enable_caching()
    return cast(Function, compiled)


def summing_kernel(function: Function) -> Function:
    """A kernel whose float sums may be reordered, so that they vectorise."""
    return kernel(function, reorder=True)
