"""Arrays of (width, height): checking them, and taking them from image pixels to input pixels."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anchorfit.core.errors import InputError

Array = NDArray[Any]
Size = int | Sequence[int]

MIN_SIDE = 2.0
MAX_SIDE = 2.0**20
SHORT_SIDE = ("short_side", "short_side_floor")
"""Scale the short side to the smaller number, unless the long side would pass the larger; then round, or round down."""
RESIZES = ("letterbox", "stretch", "none", *SHORT_SIDE)


def pair(size: Size, key: str) -> tuple[int, int]:
    """640 gives (640, 640), and [640, 384] gives (640, 384)."""
    sides = np.ravel(np.asarray(size, dtype=object)).tolist()
    numbers = all(isinstance(s, int | float | np.number) and s is not True for s in sides)
    if not (numbers and len(sides) in (1, 2) and all(1 <= s <= MAX_SIDE and s % 1 == 0 for s in sides)):
        raise InputError(f"{key}={size}: give whole pixels, as 640 or [640,384]")
    return int(sides[0]), int(sides[-1])


def as_sizes(values: ArrayLike, name: str) -> Array:
    """A float64 array of shape (N, 2), N >= 1."""
    try:
        sizes = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers of shape (N, 2): {error}") from None
    if sizes.ndim != 2 or sizes.shape[1] != 2 or not len(sizes):
        raise InputError(f"{name} must have shape (N, 2) with N >= 1, not {sizes.shape}")
    return sizes


def valid_sizes(values: ArrayLike) -> Array:
    """The rows whose sides are finite and above 0; any others are left out with a warning."""
    wh = as_sizes(values, "wh")
    if wh.min() > 0 and wh.max() < np.inf:
        return wh
    good = (wh > 0) & (wh < np.inf)
    keep = good[:, 0] & good[:, 1]
    if not keep.any():
        raise InputError(f"none of the {len(wh)} boxes has two finite sides above 0")
    warnings.warn(
        f"left out {len(wh) - keep.sum()} of {len(wh)} boxes with a side <= 0 or not finite, "
        f"the first in row {keep.argmin()}",
        stacklevel=3,
    )
    return wh.compress(keep, axis=0)


def resize(wh: Array, image_wh: Array, img_size: Size, mode: str, tile: Size | None = None) -> Array:
    """Boxes in input pixels: 192x192 in 1920x1080 at 640 is 64x64 letterboxed, 64x113.8 stretched."""
    if tile is not None:
        image_wh = np.array([pair(tile, "tile")], dtype=np.float64)
        wh = np.minimum(wh, image_wh)
    return wh * scale_to_input(image_wh, img_size, mode)


def scale_to_input(image_wh: Array, img_size: Size, mode: str) -> Array:
    """What each image's sides are multiplied by: (N, 2), or a shape that broadcasts to it."""
    if mode not in RESIZES:
        raise InputError(f"resize={mode}: choose from {', '.join(RESIZES)}")
    if mode == "none":
        return np.ones((1, 1))
    width, height = pair(img_size, "img_size")
    if mode == "stretch":
        return np.array([width, height]) / image_wh
    if mode in SHORT_SIDE:
        short, long = np.minimum(image_wh[:, :1], image_wh[:, 1:]), np.maximum(image_wh[:, :1], image_wh[:, 1:])
        sides = image_wh * np.minimum(min(width, height) / short, max(width, height) / long)
        return np.maximum(np.floor(sides + 0.5 if mode == "short_side" else sides), 1) / image_wh
    return np.minimum(width / image_wh[:, 0], height / image_wh[:, 1]).repeat(2).reshape(-1, 2)


def fittable(wh: Array, k: int, img_size: Size | None = None) -> Array:
    """The boxes with a side of 2 px or more. Refuses when they are too few for `k` anchors."""
    large = wh >= MIN_SIDE
    keep = large[:, 0] | large[:, 1]
    count = int(np.count_nonzero(keep))
    check_enough(wh, count, k, img_size)
    return wh if count == len(wh) else wh.compress(keep, axis=0)


def check_enough(wh: Array, count: int, k: int, img_size: Size | None) -> None:
    """Refuse when the `count` of these boxes that are fittable are too few for `k` anchors."""
    if count < k and count < len(wh) and (count == 0 or len(wh) >= k):
        raise InputError(_too_small(wh, count, k, img_size))
    if count < k:
        raise InputError(f"{count} boxes are too few for k={k} anchors: add labels, or lower k")


def _too_small(wh: Array, count: int, k: int, img_size: Size | None) -> str:
    side = max(pair(img_size or 640, "img_size"))
    factor = 2 * MIN_SIDE / max(float(np.median(wh.max(axis=1))), 1e-9)
    which = f"only {count} of {len(wh)} boxes reach" if count else f"none of the {len(wh)} boxes reaches"
    return (
        f"{which} 2 px at the input size{f', and k={k}' if count else ''}: the median box needs {factor:.1f} times the "
        f"scale, so try img_size={32 * int(np.ceil(side * factor / 32))} in place of {side}, or cut "
        f"large images with tile={side}; sizes must be pixels, not shares of the image"
    )


def by_area(anchors: Array) -> Array:
    """Ascending by area, then by width."""
    return anchors[np.lexsort((anchors[:, 0], anchors[:, 0] * anchors[:, 1]))]


def rounded(anchors: Array, decimals: int) -> Array:
    """Round, keeping anchors distinct that were: 2.4x3.4 and 2.1x2.6 give 2x4 and 2x3."""
    result = np.maximum(anchors.round(decimals), MIN_SIDE)
    if decimals or len({tuple(a) for a in result.tolist()}) == len(result):
        return result
    origins: dict[tuple[float, ...], tuple[float, ...]] = {}
    for index in np.argsort(anchors.prod(axis=1), kind="stable"):
        origin = tuple(anchors[index])
        while origins.setdefault(tuple(result[index]), origin) != origin:
            result[index, np.argmin((result[index] + 1) / anchors[index])] += 1
    return result
