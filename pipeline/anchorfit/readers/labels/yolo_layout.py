"""Telling what YOLO rows of more than five values hold. One row rarely shows it, so all of a split's rows vote."""

from typing import NamedTuple

import numpy as np

from anchorfit.core.geometry import Array

_MARGIN = 0.25
"""How far outside its box a landmark may lie, as a share of the box's side."""


def has_visibility_flags(values: Array) -> Array:
    """Which rows of (N, K) values are surely a box and x, y, flag triples."""
    extra = values[:, 4:]
    if extra.shape[1] == 0 or extra.shape[1] % 3:
        return np.zeros(len(values), bool)
    flags = extra[:, 2::3]
    no_polygon = (extra.shape[1] % 2 == 1) | (flags == 2).any(axis=1) | ~extra.any(axis=1)
    return np.isin(flags, (0, 1, 2)).all(axis=1) & no_polygon


class Votes(NamedTuple):
    """Of rows that may be polygons, or boxes with landmarks."""

    rows: int = 0
    possible: int = 0
    """How many could be a box and its landmarks."""
    likely: int = 0
    """How many look more like that than like a polygon."""


def are_landmarks(votes: list[Votes]) -> bool:
    rows, possible, likely = (sum(column) for column in zip(Votes(), *votes, strict=True))
    return 2 * likely > rows or (5 * likely > rows and possible >= 0.98 * rows)


def vote(values: Array) -> Votes:
    """The votes of (N, K) values, K >= 6.

    Landmarks lie in the box that the first four values give. So do the points of a small polygon, since its first two
    points, taken as centre and size, make a large box. But those two lie on the polygon's rim, whereas a box's centre
    lies amid its landmarks, and its size, taken as a point, lies anywhere.
    """
    centre, size, extra = values[:, :2], values[:, 2:4], values[:, 4:]
    step = 3 if extra.shape[1] % 3 == 0 and extra.shape[1] % 2 else 2
    count = extra.shape[1] // step
    points = extra[:, : count * step].reshape(len(values), count, step)[:, :, :2]
    unknown = (points <= 0).all(axis=2, keepdims=True)  # written as -1, -1 or as 0, 0
    points = np.where(unknown, centre[:, None], points)
    inside = (np.abs(points - centre[:, None]) <= (0.5 + _MARGIN) * size[:, None]).all(axis=2).mean(axis=1) >= 0.75
    low, high = points.min(axis=1), points.max(axis=1)
    amid = (np.abs(centre - (low + high) / 2) < 0.3 * (high - low)).all(axis=1)
    low, high = np.minimum(low, centre), np.maximum(high, centre)
    apart = np.maximum(low - size, size - high).max(axis=1) > (high - low).max(axis=1)
    only_flags = (extra % 1 == 0).all(axis=1)
    is_box = (size > 0).all(axis=1)
    in_image = (np.abs(centre - 0.5) + size / 2 <= 0.55).all(axis=1)
    return Votes(
        rows=len(values),
        possible=int(np.count_nonzero(is_box & in_image & (only_flags | inside))),
        likely=int(np.count_nonzero(is_box & (only_flags | (inside & (amid | apart))))),
    )


def are_confidences(sixth: Array) -> bool:
    """Whether a column holds confidences. An angle or an id is often 0, and otherwise seldom from 0 to 1."""
    outside = np.count_nonzero(~((sixth >= 0) & (sixth <= 1)))
    return bool(outside <= 0.02 * np.count_nonzero(sixth))
