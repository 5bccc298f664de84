"""What a search is asked for, and what it answers."""

from dataclasses import dataclass

from anchorfit.core.geometry import Array


@dataclass(frozen=True, kw_only=True)
class Task:
    """The settings of the same names, checked and resolved."""

    k: int
    thr: float
    gen: int
    seed: int
    objective: str
    cluster: str
    evolve: str
    min_bpr: float
    img_size: tuple[int, int] = (640, 640)
    decimals: int = 2
    """To which anchors are rounded."""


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
