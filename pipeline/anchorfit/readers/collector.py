"""Where every reader puts what it finds, and the one place that decides which boxes are valid."""

import math
import os
import struct
from array import array
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from anchorfit.core.boxes import Boxes, Rejected, place_text
from anchorfit.core.geometry import MAX_SIDE, Array
from anchorfit.readers.images import image_size
from anchorfit.readers.tree import Tree

UNKNOWN_SIZE = "image of unknown size"
NO_AREA = "a point or line, which has no area"
_REASONS = ("", "not a finite number", "a side <= 0", UNKNOWN_SIZE, "outside its image", "duplicate")
_COLUMNS = 8
_ROW = struct.Struct(f"{_COLUMNS}d")


def number(value: Any) -> float:
    """A number as a file may hold it, text and decimal comma included; NaN when it is none."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return number(value.replace(",", ".")) if isinstance(value, str) and "," in value else math.nan


def envelope(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, float, float, float]:
    if not xs or len(xs) != len(ys) or math.isnan(sum(xs) + sum(ys)):
        return math.nan, math.nan, math.nan, math.nan
    return min(xs), min(ys), max(xs), max(ys)


class Collector:
    def __init__(
        self, tree: Tree, format: str, names: list[str], source_size: tuple[int, int] | None, keep_difficult: bool
    ) -> None:
        self.tree, self.keep_difficult = tree, keep_difficult
        self.names = list(names)
        self.notes: Counter[str] = Counter()
        self.rejected: list[Rejected] = []
        self._format, self._source_size = format, source_size
        self._classes = {name: index for index, name in reversed(list(enumerate(names)))}
        self._files: list[str] = []
        self._places: list[str] = []
        self._sizes = array("d")
        self._image_files: list[str] = []
        self._rows = bytearray()
        self._known: dict[str, dict[tuple[str, str], int]] = {}
        self._path = self._split = ""
        self._images_before = 0

    def open(self, path: str, split: str = "") -> None:
        """The file that the next images, boxes and rejections come from."""
        self._path, self._split, self._images_before = path, split, len(self._sizes) // 2
        self._files.append(self.tree.short(path))

    def cls(self, name: str) -> int:
        if name not in self._classes:
            self._classes[name] = len(self.names)
            self.names.append(name)
        return self._classes[name]

    def numbered_cls(self, index: int) -> int:
        """A class that the files give by index; one without a name is called by its number."""
        self.names += map(str, range(len(self.names), index + 1))
        return index

    def image(self, width: Any, height: Any, *names: str) -> int:
        """A new image. Without a usable size, that of the image file called one of `names` serves."""
        size: tuple[float, float] | None = (number(width), number(height))
        if not (size and 1 <= size[0] <= MAX_SIDE and 1 <= size[1] <= MAX_SIDE):
            path = next(filter(None, (self.tree.image_for(self._path, name) for name in names)), None)
            size = image_size(path) if path else None
        self._sizes.extend(size or self._source_size or (math.nan, math.nan))
        self._image_files.append(next(iter(names), ""))
        return len(self._sizes) // 2 - 1

    def shared_image(self, width: Any, height: Any, name: str) -> int | None:
        """An image in a file of many. None when this file only repeats it from a split."""
        if not name:
            return self.image(width, height)
        seen = self._known.setdefault(name, {})
        here = (self._split, self._path.rpartition(os.sep)[0])
        if self._split in ("", "trainval") and any(split not in ("", self._split) for split, _ in seen):
            self.notes["images that a full label file repeats from its splits were counted once"] += 1
            return None
        # Two files of one split may share an image; two entries of one file never do.
        if here not in seen or seen[here] >= self._images_before:
            seen[here] = self.image(width, height, name)
        return seen[here]

    def size(self, image: int) -> tuple[float, float]:
        return self._sizes[2 * image], self._sizes[2 * image + 1]

    def box(self, image: int, cls: int, place: int, corners: Sequence[float]) -> None:
        """`corners` are left, top, right and bottom in pixels, as they stand in the file."""
        self._rows += _ROW.pack(len(self._files) - 1, image, cls, place, *corners)

    def place(self, text: str) -> int:
        """A number that stands for a place which is no plain number."""
        self._places.append(text)
        return -len(self._places)

    def reject(self, place: int | None, cls: str, reason: str) -> None:
        where = "" if place is None else place_text(self._format, self._places, place)
        self.rejected.append(Rejected(self._files[-1], where, cls, reason))

    def finish(self, split: str) -> Boxes:
        rows = np.frombuffer(self._rows).reshape(-1, _COLUMNS)
        file, image, cls = (rows[:, column].astype(np.int32) for column in range(3))
        place = rows[:, 3].astype(np.int64)
        image_wh = np.frombuffer(self._sizes).reshape(-1, 2).take(image, axis=0)
        with np.errstate(invalid="ignore", over="ignore"):
            corner = np.maximum(rows[:, 4:6], 0)
            wh = np.minimum(rows[:, 6:], image_wh) - corner
            xy = corner + wh / 2
            mostly_outside = 2 * wh[:, 0] * wh[:, 1] < (rows[:, 6] - rows[:, 4]) * (rows[:, 7] - rows[:, 5])
            unknown = np.isnan(image_wh[:, 0])
            faults = [
                ~np.isfinite(rows[:, 4] + rows[:, 5] + rows[:, 6] + rows[:, 7]),
                (rows[:, 6] <= rows[:, 4]) | (rows[:, 7] <= rows[:, 5]),
                unknown,
                (wh[:, 0] <= 0) | (wh[:, 1] <= 0),
                _repeats(rows),
            ]
        fault = np.select(faults, np.arange(1, len(_REASONS), dtype=np.int8))
        for i in np.flatnonzero(fault).tolist():
            where = place_text(self._format, self._places, place[i])
            self.rejected.append(Rejected(self._files[file[i]], where, self.names[cls[i]], _REASONS[fault[i]]))
        self.rejected.sort(key=lambda row: (row.file, len(row.place), row.place))
        keep = fault == 0
        if cut := int(np.count_nonzero(keep & mostly_outside)):
            self.notes["box(es) lay mostly outside their image and were clipped: are the image sizes right?"] = cut
        columns = {"wh": wh, "xy": xy, "image_wh": image_wh, "cls": cls, "image": image, "file": file, "place": place}
        notes = [f"{count:,} {note}" for note, count in self.notes.items()]
        return Boxes(
            **{name: values.compress(keep, axis=0) for name, values in columns.items()},
            names=self.names,
            files=self._files,
            places=self._places,
            rejected=self.rejected,
            format=self._format,
            split=split,
            images=len(self._image_files),
            image_files=self._image_files,
            notes=notes,
        )


def _repeats(rows: Array) -> Array:
    """Which rows have the image, class and corners of an earlier row."""
    compared = [1, 2, 4, 5, 6, 7]
    digest = np.zeros(len(rows), np.uint64)
    for column in compared:
        digest ^= (rows[:, column] + 0.0).view(np.uint64)
        digest ^= digest >> np.uint64(31)
        digest *= np.uint64(0x9E3779B97F4A7C15)
    ordered = np.sort(digest)
    suspects = np.flatnonzero(np.isin(digest, ordered[1:][ordered[1:] == ordered[:-1]]))
    repeats = np.zeros(len(rows), bool)
    repeats[suspects] = True
    repeats[suspects[np.unique(rows[suspects][:, compared], axis=0, return_index=True)[1]]] = False
    return repeats
