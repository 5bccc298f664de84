"""Boxes binned on a log scale, so that the search costs the same however many boxes there are.

The top bits of a float32 are a piecewise linear logarithm, so a shift finds a box's bin. Inside a
bin the bits are linear in the value, so their integer mean is the centroid, in any order of boxes.
"""

from functools import cached_property

import numpy as np

from anchorfit.core.geometry import MAX_SIDE, MIN_SIDE, Array
from anchorfit.core.jit import kernel

TOTAL_WEIGHT = 2.0**27
"""The bins' weights add up to this, so that weighted scores can be summed exactly in an int32."""
W, H, PER_W, PER_H, WEIGHT = range(5)
"""The rows of a table of bins. PER_W is 1 / W."""

_MANTISSA = 23
_LEAST_SIDE = 2.0**-4
_VECTOR = 64


class Histogram:
    """The boxes themselves as `columns` (2, N), and their bins at ever coarser resolutions."""

    def __init__(self, wh: Array) -> None:
        self._wh, self.longest = wh, float(wh.max())
        self.columns = _columns(np.ascontiguousarray(wh))
        # 2**7 bins per doubling of a side are 0.4% to 0.8% wide. Few boxes are polished unbinned.
        self._shift = _MANTISSA - (7 if len(wh) > 10_000 else 6)
        self._levels = [_merge(self.columns.view(np.int32), np.ones(0, np.int64), self._shift)]

    def __len__(self) -> int:
        return int(self.columns.shape[1])

    @property
    def occupied(self) -> int:
        """The number of bins at the finest resolution."""
        return len(self._levels[0][1])

    @cached_property
    def distinct_sizes(self) -> Array | None:
        """None when one of them is too small for an anchor."""
        sizes = np.unique(np.ascontiguousarray(self._wh).view(np.complex128))
        return np.stack([sizes.real, sizes.imag], axis=1) if self._wh.min() >= MIN_SIDE else None

    def bins(self, most: int) -> Array:
        """The finest binning with at most `most` bins: a float32 table with the rows above.

        Bins of weight 0 pad the rows to whole vectors, which spares the kernels a scalar tail.
        """
        while len(self._levels[-1][1]) > most:
            self._levels.append(_merge(*self._levels[-1], self._shift + len(self._levels)))
        bits, counts = next(level for level in self._levels if len(level[1]) <= most)
        return self._table(bits.view(np.float32), counts)

    def finest(self, most: int) -> Array:
        """As `bins`, but the boxes themselves, in their own order, when they are few enough."""
        return self._table(self.columns, 1) if len(self) <= most else self.bins(most)

    def _table(self, columns: Array, counts: Array | int) -> Array:
        count = columns.shape[1]
        bins = np.zeros((5, count + -count % _VECTOR), np.float32)
        bins[:2, :count] = columns
        bins[:2, count:] = columns[:, :1]
        bins[PER_W:WEIGHT] = 1 / bins[:2]
        bins[WEIGHT, :count] = counts * (TOTAL_WEIGHT / len(self))
        return bins


def draw(bins: Array, shares: Array) -> Array:
    """The bins of boxes drawn at random, for `shares` uniform in [0, 1)."""
    running = bins[WEIGHT].cumsum(dtype=np.float64)
    return running.searchsorted(shares * running[-1])


def _columns(wh: Array) -> Array:
    columns = np.empty((2, len(wh)), np.float32)
    np.clip(wh.T, _LEAST_SIDE, MAX_SIDE, out=columns, casting="same_kind")
    return columns


def _merge(bits: Array, counts: Array, shift: int) -> tuple[Array, Array]:
    """Centroids (as float32 bits) and counts of the occupied bins, in a fixed order."""
    low = bits.min(axis=1) >> shift
    span = (bits.max(axis=1) >> shift) - low + 1
    slots = np.zeros(int(span[0]) * int(span[1]), np.int32)
    sums = np.zeros((min(len(slots), bits.shape[1]) + 1, 3), np.int64)
    _accumulate(bits, counts, shift, int(low[0]), int(low[1]), int(span[1]), slots, sums)
    sums = sums.take(slots[np.flatnonzero(slots != 0)], axis=0)
    return (sums[:, :2] // sums[:, 2:]).T.astype(np.int32, order="C"), sums[:, 2].copy()


@kernel
def _accumulate(
    bits: Array, counts: Array, shift: int, left: int, top: int, height: int, slots: Array, sums: Array
) -> None:
    """Give each occupied bin a row of `sums`: its w bits, h bits and count. No `counts` means ones."""
    used = 0
    for i in range(bits.shape[1]):
        place = ((bits[0, i] >> shift) - left) * height + (bits[1, i] >> shift) - top
        if slots[place] == 0:
            used += 1
            slots[place] = used
        row, count = slots[place], counts[i] if len(counts) else 1
        sums[row, 0] += bits[0, i] * count
        sums[row, 1] += bits[1, i] * count
        sums[row, 2] += count
