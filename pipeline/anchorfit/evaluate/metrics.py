"""How well anchors fit boxes. One piece of array code serves NumPy and OneFlow."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anchorfit.core.errors import InputError
from anchorfit.core.geometry import Array, as_sizes, valid_sizes
from anchorfit.core.settings import check


def mean(values: Array) -> float:
    """Counting is ten times as fast as NumPy's mean of truth values."""
    return int(np.count_nonzero(values)) / len(values) if values.dtype == bool else float(values.mean())


@dataclass(frozen=True)
class Scores:
    """Means over the boxes; docs/method.md has the formulas."""

    fitness: float
    bpr: float
    aat: float
    mean_iou: float


@dataclass(frozen=True)
class Matches:
    """Per box: the best ratio match, the best IoU, and how many anchors match it."""

    best: Array
    iou: Array
    hits: Array
    thr: float

    def at(self, thr: float) -> tuple[Array, Array]:
        """Each box's part of fitness and of bpr, at any threshold."""
        matched = self.best > 1 / thr
        return self.best * matched, matched

    @cached_property
    def per_box(self) -> tuple[Array, Array, Array, Array]:
        """Each box's part of fitness, bpr, aat and mean_iou."""
        return *self.at(self.thr), self.hits, self.iou

    def scores(self) -> Scores:
        return Scores(*map(mean, self.per_box))


@dataclass(frozen=True)
class Backend:
    """An array library, the way to and from it, and how many boxes it takes at a time."""

    xp: Any
    send: Callable[[Array], Any]
    fetch: Callable[[Any], Array]
    block: int


NUMPY = Backend(np, np.ascontiguousarray, np.asarray, 2**12)


def backend_named(name: str) -> Backend:
    if name == "numpy":
        return NUMPY
    try:
        import oneflow as flow
    except ImportError as error:
        raise InputError(
            "backend=oneflow needs the oneflow extra (Linux x86-64, Python 3.10): in a clone of "
            f"anchorfit, run pip install '.[oneflow]' ({error})"
        ) from None
    device = "cuda" if flow.cuda.is_available() else "cpu"

    def send(array: Array) -> Any:
        return flow.tensor(np.ascontiguousarray(array), dtype=flow.float64, device=device)

    return Backend(flow, send, lambda tensor: tensor.cpu().numpy(), 2**18)


def match(wh: Array, anchors: Array, thr: float, backend: Backend = NUMPY) -> Matches:
    """q = min(w/a, a/w, h/b, b/h), and IoU with centres aligned, for every box and anchor."""
    xp, count = backend.xp, len(wh)
    best, iou, hits = np.empty(count), np.empty(count), np.empty(count, np.int32)
    a, b = backend.send(anchors[:, :1]), backend.send(anchors[:, 1:])
    for start in range(0, count, backend.block):
        part = slice(start, start + backend.block)
        w, h = backend.send(wh[None, part, 0]), backend.send(wh[None, part, 1])
        across, down = xp.minimum(w, a), xp.minimum(h, b)
        q = xp.minimum(across / xp.maximum(w, a), down / xp.maximum(h, b))
        overlap = across * down
        best[part] = backend.fetch(xp.amax(q, 0))
        iou[part] = backend.fetch(xp.amax(overlap / (w * h + a * b - overlap), 0))
        hits[part] = (backend.fetch(q) > 1 / thr).sum(axis=0, dtype=np.int32)
    return Matches(best, iou, hits, thr)


def score(wh: ArrayLike, anchors: ArrayLike, thr: float = 4.0, backend: str = "numpy") -> Scores:
    """Score `anchors` (k, 2) on the boxes `wh` (N, 2), both in input pixels.

    A 10x10 box and a 20x10 anchor give fitness 0.5, bpr 1, aat 1 and mean_iou 0.5.
    """
    check(thr=thr, backend=backend)
    sides = as_sizes(anchors, "anchors")
    if not (sides.min() > 0 and sides.max() < np.inf):
        raise InputError(f"anchors must be finite and above 0, not {sides.tolist()}")
    return match(valid_sizes(wh), sides, thr, backend_named(backend)).scores()
