"""How much one config, with all its bases, may ask for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from anchorfit.core.errors import FileError
from anchorfit.core.files import MB, read_text

FILE_SIZE = MB
FILES = 100
DEPTH = 20
STEPS = 500_000
"""A step is one piece of an expression, or one item that is made, copied or looked at."""
NUMBER_BITS = 1024
_CHARACTERS_PER_STEP = 8


@dataclass(frozen=True)
class Place:
    file: str
    line: int | None = None

    def error(self, reason: str) -> FileError:
        return FileError(self.file, reason, self.line)


@dataclass
class Budget:
    place: Place
    """What is being worked on."""
    steps: int = 0
    files: list[str] = field(default_factory=list)
    """Every file that was read."""
    _open: list[str] = field(default_factory=list)

    def spend(self, steps: int = 1) -> None:
        self.steps += max(steps, 0)
        if self.steps > STEPS:
            raise self.place.error(f"working this config out is over the limit of {STEPS:,} steps")

    @contextmanager
    def reading(self, path: str) -> Iterator[str]:
        """The text of a config or, inside another such block, of a base that is named at `place`."""
        named_at, real = self.place, os.path.realpath(path)
        if real in self._open:
            raise named_at.error(f"its bases lead back to {path}, in a circle")
        if len(self._open) > DEPTH or len(self.files) >= FILES:
            raise named_at.error(f"its bases are over the limit of {DEPTH} levels or {FILES} files")
        if not os.path.isfile(path):
            raise named_at.error(f"its base {path} is not a file")
        text = read_text(path, FILE_SIZE)
        self.place = Place(path)
        self.spend(len(text) // _CHARACTERS_PER_STEP)
        self.files.append(path)
        self._open.append(real)
        try:
            yield text
        except RecursionError:
            raise self.place.error("is nested too deeply, or holds a value that contains itself") from None
        self._open.pop()
        self.place = named_at
