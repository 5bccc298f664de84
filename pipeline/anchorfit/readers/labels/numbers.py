"""Numbers as label files hold them, and the corners that they stand for."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anchorfit.core.geometry import Array


def number(value: Any) -> float:
    """A number as a file may hold it, text and decimal comma included; NaN when it is none."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return number(value.replace(",", ".")) if isinstance(value, str) and "," in value else math.nan


def numbers(texts: Sequence[str], parse: Callable[[str], float] = number) -> Array:
    """Many at once. `parse` is for when some are not written as Python writes them."""
    try:
        return np.fromiter(map(float, texts), float, len(texts))
    except ValueError:
        return np.fromiter(map(parse, texts), float, len(texts))


def envelope(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, float, float, float]:
    if not xs or len(xs) != len(ys) or math.isnan(sum(xs) + sum(ys)):
        return math.nan, math.nan, math.nan, math.nan
    return min(xs), min(ys), max(xs), max(ys)


def envelopes(points: Array) -> Array:
    """(N, 4) corners around (N, 2P) x, y, x, y, ..."""
    xs, ys = np.asfortranarray(points[:, ::2]), np.asfortranarray(points[:, 1::2])
    return np.stack([xs.min(axis=1), ys.min(axis=1), xs.max(axis=1), ys.max(axis=1)], axis=1)


def corners_of(values: Array, layout: str) -> Array:
    """(N, 4) left, top, right and bottom, from (N, 4) "corners", "corner+size" or "centre+size"."""
    x, y, width, height = values.T
    if layout == "centre+size":
        return np.stack([x - width / 2, y - height / 2, x + width / 2, y + height / 2], axis=1)
    return values if layout == "corners" else np.stack([x, y, x + width, y + height], axis=1)
