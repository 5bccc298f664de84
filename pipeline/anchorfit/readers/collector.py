"""Where every reader puts the images, boxes and rejections that it finds."""

import struct
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from anchorfit.core.boxes import Rejected, place_text
from anchorfit.core.errors import FileError
from anchorfit.core.geometry import MAX_SIDE, Array
from anchorfit.readers.dataset import Dataset
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.labels.numbers import number

NO_AREA = "a point or line, which has no area"
_ROW = struct.Struct("7d")
_COLUMNS = {"image": np.int32, "cls": np.int32, "place": np.int64, "low": np.float64, "high": np.float64}
_MOST_PENDING = 2**20
Layout = Literal["corners", "corner+size", "centre+size"]


class Rows(NamedTuple):
    """Boxes by column. `low` is (N, 2) left and top, and `high` right and bottom."""

    image: Array
    cls: Array
    place: Array
    low: Array
    high: Array


class Lines(NamedTuple):
    """Where some rows stand: each one's image, and its line in that image's label file."""

    image: Array
    line: Array

    def at(self, which: Array) -> "Lines":
        return Lines(self.image[which], self.line[which])


@dataclass(frozen=True)
class Spelling:
    """How the files wrote the boxes from row `start` on, up to the next spelling."""

    start: int
    layout: Layout
    shares: bool
    """Whether the corners are shares of the image, and not yet pixels."""


class Collector:
    """Boxes are kept as the files give them. `Source` then sizes the images and decides what is valid."""

    def __init__(self, tree: Tree, dataset: Dataset, keep_difficult: bool) -> None:
        self.tree, self.dataset, self.format, self.keep_difficult = tree, dataset, dataset.format, keep_difficult
        self.names = list(dataset.names)
        self.notes: list[str] = []
        self.files: list[str] = []
        self.places: list[str] = []
        self.spellings = [Spelling(0, "corners", shares=False)]
        # By image: its label file, its name there, and its size, which is 0 where the file has none.
        self.image_file = array("i")
        self.image_names: list[str] = []
        self.image_sizes = array("d")
        self.image_paths: list[str] | None = None
        """By image, once the reader itself has found and measured the image files; "" where there is none."""
        self.faulty_images: set[int] = set()
        self.rejected: list[tuple[int | None, Rejected]] = []
        """Each with its image, if it has one."""
        self.misfits: list[Rejected] = []
        """Those of `rejected` that do not fit the format, as opposed to boxes that it marks as no objects."""
        self._classes = {name: index for index, name in reversed(list(enumerate(self.names)))}
        self._columns = {name: bytearray() for name in _COLUMNS}
        self._pending = bytearray()

    def open(self, path: str) -> None:
        """The file that the next images come from."""
        self.files.append(path)

    def open_each(self, paths: list[str]) -> None:
        """All the files of a split whose images have one each, so that an image's number is its file's."""
        self.files = paths
        self.image_file = array("i", range(len(paths)))
        self.image_names = [""] * len(paths)
        self.image_sizes = array("d", bytes(16 * len(paths)))

    def spelled(self, layout: Layout, shares: bool = False) -> None:
        """How the files write the next boxes. The reader still hands over corners."""
        self._flush()
        self.spellings.append(Spelling(len(self._columns["place"]) // 8, layout, shares))

    def cls(self, name: str) -> int:
        if name not in self._classes:
            self._classes[name] = len(self.names)
            self.names.append(name)
        return self._classes[name]

    def classes(self, names: Sequence[str]) -> Array:
        indexes = {name: self.cls(name.strip()) for name in dict.fromkeys(names)}
        return np.fromiter(map(indexes.__getitem__, names), np.int32, len(names))

    def reserve_numbered_classes(self, count: int) -> None:
        """For files that give classes by index; one without a name is called by its number."""
        self.names += map(str, range(len(self.names), count))

    def image(self, name: str, width: Any = 0, height: Any = 0) -> int:
        """A new image of the open file. Without a usable size, that of the image file serves."""
        width, height = number(width), number(height)
        self.image_sizes.extend((width, height) if 1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE else (0, 0))
        self.image_file.append(len(self.files) - 1)
        self.image_names.append(name)
        return len(self.image_names) - 1

    def box(self, image: int, cls: int, place: int, corners: Sequence[float]) -> None:
        """`corners` are left, top, right and bottom."""
        self._pending += _ROW.pack(image, cls, place, *corners)
        if len(self._pending) > _MOST_PENDING:
            self._flush()

    def boxes(self, lines: Lines, cls: Array, corners: Array) -> None:
        """Many boxes at once; `corners` is (N, 4)."""
        columns = Rows(lines.image, cls, lines.line, corners[:, :2], corners[:, 2:])
        for (name, dtype), values in zip(_COLUMNS.items(), columns, strict=True):
            self._columns[name] += values.astype(dtype, copy=False).tobytes()

    def place(self, text: str) -> int:
        """A number that stands for a place which is no plain number."""
        self.places.append(text)
        return -len(self.places)

    def reject(self, image: int | None, place: int, cls: str, reason: str, *, misfit: bool = False) -> None:
        """Leave out a row of an image, or else of the open file."""
        file = self.files[-1 if image is None else self.image_file[image]]
        row = Rejected(self.tree.short(file), place_text(self.format, self.places, place), cls, reason)
        self.rejected.append((image, row))
        if misfit:
            self.misfits.append(row)

    def reject_all(self, lines: Lines, classes: Iterable[str], reason: str, *, misfit: bool = False) -> None:
        for image, line, cls in zip(lines.image.tolist(), lines.line.tolist(), classes, strict=False):
            self.reject(image, line, cls, reason, misfit=misfit)

    def reject_file(self, image: int | None, error: FileError) -> None:
        """A broken file that holds one image costs only that image."""
        exists = self.tree.storage.is_file(error.file)
        self.reject(image, self.place(str(error.line or "")), "", f"the file {error.reason}", misfit=exists)

    def rows(self) -> Rows:
        """All boxes, as views that the caller may overwrite to save memory. No box can be added while they live."""
        self._flush()
        image, cls, place, low, high = (np.frombuffer(self._columns[name], dtype) for name, dtype in _COLUMNS.items())
        return Rows(image, cls, place, low.reshape(-1, 2), high.reshape(-1, 2))

    def _flush(self) -> None:
        pending, self._pending = np.frombuffer(self._pending).reshape(-1, 7), bytearray()
        image, cls, place = pending.T[:3]
        self.boxes(Lines(image, place), cls, pending[:, 3:])


def blocks(start: int, stop: int) -> list[slice]:
    """Rows are worked on some thousands at a time, which keeps them in the cache and needs no second copy."""
    return [slice(first, min(first + 2**14, stop)) for first in range(start, stop, 2**14)]
