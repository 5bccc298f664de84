"""A head's anchors. Every score and every output is made from this one type, so none can disagree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from anchorfit.core.geometry import Array


@dataclass(frozen=True)
class Level:
    """One grid of a detector's head."""

    stride: int
    """The side of a cell, in input pixels."""
    mask: tuple[int, ...]
    """Which of the head's anchors each cell has."""
    offset: float = 0.5
    """Where an anchor's centre lies in its cell, as a share of the stride."""


@dataclass(frozen=True)
class Shapes:
    """Per level, the sizes and the aspect ratios from which a generator makes a cell's anchors."""

    sizes: tuple[tuple[float, ...], ...]
    ratios: tuple[tuple[float, ...], ...]

    @staticmethod
    def of(sizes: Iterable[Iterable[float]], ratios: Iterable[Iterable[float]]) -> "Shapes":
        return Shapes(*(tuple(tuple(map(float, row)) for row in rows) for rows in (sizes, ratios)))


@dataclass(frozen=True)
class Anchors:
    """Sizes in input pixels, and the levels that use them, finest first.

    In darknet, levels may share an anchor, and an anchor may be on no level.
    """

    sizes: tuple[tuple[float, float], ...]
    levels: tuple[Level, ...]
    shapes: Shapes | None = None
    """What the sizes are generated from, in a head that does not list them."""

    @staticmethod
    def of(sizes: ArrayLike, levels: Iterable[Level]) -> "Anchors":
        return Anchors(tuple((w, h) for w, h in np.reshape(sizes, (-1, 2)).astype(float).tolist()), tuple(levels))

    @staticmethod
    def in_rows(sizes: ArrayLike, strides: Sequence[int]) -> "Anchors":
        """Equally many sizes for each stride, in the order given."""
        return Anchors.of(sizes, even_levels(np.size(sizes) // 2, strides))

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def wh(self) -> Array:
        """(k, 2)"""
        return np.array(self.sizes)

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(level.stride for level in self.levels)

    @property
    def rows(self) -> list[Array]:
        """Per level, the sizes of its anchors."""
        return [self.wh[list(level.mask)] for level in self.levels]

    @property
    def run_backwards(self) -> bool:
        """Whether the coarsest level has smaller anchors than the finest. YOLOv5 then turns the levels round."""
        areas = [row.prod(axis=1).mean() for row in self.rows]
        return bool(areas[-1] < areas[0])

    @property
    def placed(self) -> list[int]:
        """The levels' masks, one after the other."""
        return [index for level in self.levels for index in level.mask]


def even_levels(count: int, strides: Sequence[int]) -> tuple[Level, ...]:
    """6 anchors on the strides 16 and 32 give the masks 0,1,2 and 3,4,5."""
    each = count // len(strides)
    return tuple(Level(stride, tuple(range(i * each, (i + 1) * each))) for i, stride in enumerate(strides))


def numeral(value: float) -> str:
    """12.5 and 13, never 13.0 or 1.3e+01."""
    return f"{value:.7f}".rstrip("0").rstrip(".")


def pairs_text(sizes: Array) -> str:
    """10,13, 16,30"""
    return ", ".join(f"{numeral(w)},{numeral(h)}" for w, h in sizes)
