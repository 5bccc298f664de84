"""Kernels: functions that Numba compiles. It is not imported until one of them is called."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_ONE_AT_A_TIME = threading.Lock()


class _Kernel:
    def __init__(self, function: Callable[..., Any], reorder: bool) -> None:
        self._function, self._reorder = function, reorder
        self._compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher()(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """By this, Numba knows a kernel that another one calls."""
        return self._dispatcher()._numba_type_

    def _dispatcher(self) -> Any:
        with _ONE_AT_A_TIME:
            if self._compiled is None:
                from anchorfit.core.compiler import compiled

                self._compiled = compiled(self._function, self._reorder)
        return self._compiled


def kernel(function: Function) -> Function:
    """Its arithmetic is not reordered, so results do not depend on the vector width."""
    return cast(Function, _Kernel(function, reorder=False))


def summing_kernel(function: Function) -> Function:
    """A kernel whose float sums may be reordered, so that they vectorise."""
    return cast(Function, _Kernel(function, reorder=True))


def load_compiler() -> None:
    """On another thread, for a caller that is about to wait for files."""

    def load() -> None:
        with _ONE_AT_A_TIME, suppress(Exception):  # the first kernel meets any fault again, and reports it
            from anchorfit.core.compiler import start_runtime

            start_runtime()

    threading.Thread(target=load).start()
