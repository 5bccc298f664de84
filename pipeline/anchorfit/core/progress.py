"""A line on the terminal that says what is being done, for work that turns out to be long.

A thread draws it, so it also counts the seconds of one long call. Pipes and logs get none of it.
"""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

Item = TypeVar("Item")
_SECONDS_UNSEEN, _SECONDS_BETWEEN = 0.5, 0.2


class _Line(threading.Thread):
    def __init__(self, title: str) -> None:
        super().__init__(daemon=True)
        self.title, self.unit, self.done, self.total = title, "", 0, 0
        self.ended = threading.Event()

    def run(self) -> None:
        """The cursor is left at the start of the line, so that a message takes its place."""
        start, width, pause = time.monotonic(), 0, _SECONDS_UNSEEN
        with suppress(OSError):  # the terminal has gone
            while not self.ended.wait(pause):
                count = f", {self.done / max(self.total, 1):.0%} of the {self.unit}" if self.unit else ""
                text = f"{self.title}{count} ... {time.monotonic() - start:.0f} s"
                width, pause = max(width, len(text)), _SECONDS_BETWEEN
                print(f"{text:{width}}\r", end="", file=sys.stderr, flush=True)
            if width:
                print(f"{'':{width}}\r", end="", file=sys.stderr, flush=True)

    def counting(self, items: Iterable[Item], total: int, unit: str) -> Iterator[Item]:
        self.done, self.total, self.unit = 0, total, unit
        for item in items:
            yield item
            self.done += 1
        self.unit = ""


_shown: _Line | None = None


def on_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


@contextmanager
def step(title: str) -> Iterator[None]:
    """Show `title` until the block ends, unless another step is shown already."""
    global _shown
    if _shown or not on_terminal():
        yield
        return
    _shown = line = _Line(title)
    line.start()
    try:
        yield
    finally:
        _shown = None
        line.ended.set()
        line.join()


def progress(items: Iterable[Item], total: int, unit: str) -> Iterable[Item]:
    """`items`, counted on the line of the step that is shown."""
    return _shown.counting(items, total, unit) if _shown else items
