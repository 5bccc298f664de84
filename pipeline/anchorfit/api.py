"""`fit` and `ceiling`: check the input once, then search."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from anchorfit.core.geometry import MIN_SIDE, Size, fittable, pair, valid_sizes
from anchorfit.core.settings import Settings, check
from anchorfit.search.ceiling import upper_bound
from anchorfit.search.search import Search
from anchorfit.search.task import Fit, Task


def fit(
    wh: ArrayLike,
    k: int = 9,
    thr: float = Settings.thr,
    gen: int = Settings.gen,
    seed: int = Settings.seed,
    *,
    objective: str = "ratio",
    cluster: str = Settings.cluster,
    evolve: str = Settings.evolve,
    min_bpr: float = Settings.min_bpr,
    strides: Sequence[int] = (8, 16, 32),
    img_size: Size = 640,
) -> Fit:
    """Fit `k` anchors to the boxes `wh`, (N, 2) in input pixels.

    The arguments are the settings of the same names. `strides` serves objective="levels", and
    `img_size` serves cluster="normalized". The same boxes, in any order, give the same anchors.
    """
    check(k=k, thr=thr, gen=gen, seed=seed, min_bpr=min_bpr, strides=list(strides))
    check(objective=objective, cluster=cluster, evolve=evolve)
    size, levels = pair(img_size, "img_size"), tuple(sorted(strides))
    task = Task(k, thr, gen, seed, objective, cluster, evolve, min_bpr, size, levels)
    search = Search(fittable(valid_sizes(wh), k, size), task)
    return search.evolve(search.cluster())


def ceiling(wh: ArrayLike, k: int = 9, thr: float = Settings.thr) -> float:
    """A fitness that no `k` anchors can exceed on the boxes `wh`, (N, 2) in input pixels."""
    check(k=k, thr=thr)
    boxes = valid_sizes(wh)
    if len(boxes) <= k:
        return 1.0
    return upper_bound(boxes, fit(boxes.clip(MIN_SIDE), k, thr, min_bpr=0).anchors, thr)
