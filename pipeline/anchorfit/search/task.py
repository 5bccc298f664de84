"""What a search is asked for, and what it answers."""

from dataclasses import dataclass

from anchorfit.core.errors import InputError
from anchorfit.core.geometry import Array


@dataclass(frozen=True)
class Task:
    """The settings of the same names, checked and resolved, and what the model adds to them."""

    k: int
    thr: float
    gen: int
    seed: int
    objective: str
    cluster: str
    evolve: str
    min_bpr: float
    img_size: tuple[int, int]
    strides: tuple[int, ...]
    decimals: int = 2
    idle: int = 0
    """How many of the first anchors no level uses. They are made too small to draw any box."""

    def __post_init__(self) -> None:
        if self.objective == "levels" and self.k % (levels := len(self.strides)):
            raise InputError(
                f"objective=levels cannot share k={self.k} among {levels} levels: "
                f"give a multiple of {levels}, or objective=ratio"
            )

    @property
    def per_level(self) -> int:
        return self.k // len(self.strides)


@dataclass(frozen=True)
class Fit:
    """The result of a search."""

    anchors: Array
    """(k, 2) in input pixels, ascending by area."""
    generations: int
    """How many were run: fewer than `gen` when the search had converged."""
    curve: tuple[tuple[int, float], ...]
    """(generation, fitness) at each improvement; mean IoU with objective=iou."""
    notes: tuple[str, ...]
