"""The one place that decides which boxes are valid, and whether the files mean what their format says."""

from typing import NamedTuple

import numpy as np

from anchorfit.core.errors import FileError
from anchorfit.core.geometry import Array
from anchorfit.readers.collector import Collector, Rows, Spelling, blocks

UNKNOWN_SIZE = "image of unknown size"
_REASONS = ("", "not a finite number", "a side <= 0", "a side <= 0", UNKNOWN_SIZE, "outside its image", "duplicate")
_NOT_FINITE, _REVERSED, _OUTSIDE = 1, 2, 5
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Valid(NamedTuple):
    wh: Array
    xy: Array
    cls: Array
    image: Array
    place: Array
    mostly_outside: int
    """How many of them lost more than half of their area to clipping."""
    doubtless: int
    """How many rows fit the format, valid or not."""


def spelled_ranges(into: Collector, count: int) -> list[tuple[Spelling, int]]:
    """Each spelling that has rows, with the row before which it ends."""
    stops = [*(spelling.start for spelling in into.spellings[1:]), count]
    return [(spelling, stop) for spelling, stop in zip(into.spellings, stops, strict=True) if spelling.start < stop]


def to_pixels(into: Collector, rows: Rows, sizes: Array) -> None:
    """Scale the rows that are shares of their image. Refuse files whose numbers cannot mean what the format says."""
    scales = np.nan_to_num(sizes, nan=1)  # the boxes of images of unknown size are rejected later
    for spelling, stop in spelled_ranges(into, len(rows.image)):
        parts = blocks(spelling.start, stop)
        path = into.files[into.image_file[rows.image[spelling.start]]]
        if spelling.shares:
            for part in parts:
                scale = scales.take(rows.image[part], axis=0)
                rows.low[part] *= scale
                rows.high[part] *= scale
        elif _are_shares(rows, parts, sizes):
            raise FileError(path, "its coordinates are all from 0 to 1, where this format holds pixels: convert them")
        if spelling.layout != "corners" and _are_corners(rows, parts, sizes, spelling.layout == "centre+size"):
            wanted = "centre x, centre y" if spelling.layout == "centre+size" else "left, top"
            raise FileError(
                path,
                f"its boxes seem to hold corners (left, top, right, bottom), where the format holds {wanted}, width "
                "and height: read as that, many run out of their images, and as corners none does. Convert them",
            )


def _are_shares(rows: Rows, parts: list[slice], sizes: Array) -> bool:
    if any((rows.high[part] > 1.5).any() for part in parts):
        return False
    return any(((rows.high[part] % 1 > 0) & (sizes[rows.image[part]] > 2)).any() for part in parts)


def _are_corners(rows: Rows, parts: list[slice], sizes: Array, from_centre: bool) -> bool:
    """Whether the written sizes are far corners: all lie beyond the written point, yet as sizes many overflow."""
    count = parts[-1].stop - parts[0].start
    unlike = overflowing = 0
    for part in parts:
        low, high, size = rows.low[part], rows.high[part], sizes.take(rows.image[part], axis=0)
        point, second = (low + high) / 2 if from_centre else low, high - low
        unlike += _count(~((second >= point) & (second <= 1.01 * size + 1)).all(axis=1))
        if unlike > 0.02 * count:
            return False
        overflowing += _count(((high > 1.05 * size) | (low < -0.05 * size)).any(axis=1))
    return overflowing >= max(3, 0.05 * count)


def _count(marks: Array | np.bool_) -> int:
    return int(np.count_nonzero(marks))


def digests(*columns: Array) -> Array:
    """A 64-bit hash of each row of some columns of numbers."""
    digest = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        digest ^= (column + 0.0).view(np.uint64)
        digest ^= digest >> np.uint64(31)
        digest *= _MIX
    return digest ^ (digest >> np.uint64(29))


def _duplicates(rows: Rows) -> Array:
    """Which rows have the image, class and corners of an earlier row."""

    def compared(which: Array | slice) -> list[Array]:
        return [rows.image[which], rows.cls[which], *rows.low[which].T, *rows.high[which].T]

    parts = blocks(0, len(rows.image))
    ordered, repeats = np.empty(len(rows.image), np.uint64), np.zeros(len(rows.image), bool)
    for part in parts:
        ordered[part] = digests(*compared(part))
    ordered.sort()
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated):
        for part in parts:
            own = digests(*compared(part))
            repeats[part] = repeated.take(np.searchsorted(repeated, own), mode="clip") == own
        suspects = np.flatnonzero(repeats)
        repeats[suspects[np.unique(np.stack(compared(suspects), axis=1), axis=0, return_index=True)[1]]] = False
    return repeats


def keep_valid(into: Collector, rows: Rows, sizes: Array, dropped_images: Array) -> Valid:
    """Clip the boxes and reject the bad ones. The result takes the place of `rows` in memory."""
    duplicates, kept, mostly_outside, doubtless = _duplicates(rows), 0, 0, 0
    for part in blocks(0, len(rows.image)):
        image, low, high = rows.image[part], rows.low[part], rows.high[part]
        size = sizes.take(image, axis=0)
        written, corner = high - low, np.maximum(low, 0)
        wh = np.minimum(high, size) - corner
        shorter_side, area = np.minimum(*written.T), np.multiply(*written.T)
        faults = [
            ~np.isfinite(area),
            shorter_side < 0,
            shorter_side == 0,
            np.isnan(size[:, 0]),
            np.minimum(*wh.T) <= 0,
            duplicates[part],
        ]
        fault, counted = np.select(faults, np.arange(1, len(_REASONS), dtype=np.int8)), ~dropped_images.take(image)
        doubtless += _count(counted)
        for at in np.flatnonzero((fault > 0) & counted).tolist():
            row, misfit = part.start + at, fault[at] in (_NOT_FINITE, _REVERSED, _OUTSIDE)
            into.reject(int(image[at]), rows.place[row], into.names[rows.cls[row]], _REASONS[fault[at]], misfit=misfit)
            doubtless -= misfit
        keep = (fault == 0) & counted
        mostly_outside += _count(keep & (2 * np.multiply(*wh.T) < area))
        results = Rows(image, rows.cls[part], rows.place[part], low=corner + wh / 2, high=wh)
        count = _count(keep)
        for column, values in zip(rows, results, strict=True):
            column[kept : kept + count] = values if count == len(keep) else values.compress(keep, axis=0)
        kept += count
    image, cls, place, xy, wh = (column[:kept] for column in rows)
    return Valid(wh, xy, cls, image, place, mostly_outside=mostly_outside, doubtless=doubtless)
