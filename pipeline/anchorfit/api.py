"""`fit` and `ceiling`: check the input once, then search."""

from collections.abc import Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from anchorfit.core.geometry import Size, by_area, fittable, pair, valid_sizes
from anchorfit.core.input_boxes import Splits
from anchorfit.core.progress import step
from anchorfit.core.settings import USUAL_THR, Settings, check
from anchorfit.detectors.table import load_detector
from anchorfit.plan import make_plan
from anchorfit.search.ceiling import fitness_ceiling
from anchorfit.search.task import Fit
from anchorfit.stages.baseline import Baseline
from anchorfit.stages.cluster import cluster as cluster_sizes
from anchorfit.stages.evolve import for_the_model
from anchorfit.stages.problem import Problem


@step("fitting")
def fit(
    wh: ArrayLike,
    k: int = 9,
    thr: float = USUAL_THR,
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
    """Fit anchors to boxes. The same boxes, in any order, give the same anchors.

    Parameters
    ----------
    wh : (N, 2)
        The boxes' widths and heights, in the pixels of the model's input.
    k : int
        The number of anchors, on all levels together.
    thr : float
        A box matches an anchor when both sides are within this factor.
    gen : int
        The most generations to run; 0 gives the clustering.
    seed : int
    objective : "ratio", "iou" or "levels"
        YOLOv5's fitness, the mean IoU, or fitness on those of `strides` that suit the boxes.
    cluster : "whiten", "iou" or "normalized"
        The kind of k-means that starts the search.
    evolve : "memetic" or "classic"
    min_bpr : float
        The share of matched boxes that the search does not give up for a closer fit.
    strides : sequence of int
        The levels of the head, for objective="levels".
    img_size : int or (width, height)
        The model's input, for cluster="normalized".
    """
    check(k=k, thr=thr, gen=gen, seed=seed, min_bpr=min_bpr, strides=list(strides))
    check(objective=objective, cluster=cluster, evolve=evolve)
    size = pair(img_size, "img_size")
    search = Settings(k=k, thr=thr, gen=gen, seed=seed, objective=objective, cluster=cluster, evolve=evolve)
    settings = replace(search, min_bpr=min_bpr, img_size=size, resize="none")
    detector = replace(load_detector(Settings.model, list(strides)), current=None)
    splits, plan = Splits.of_sizes(fittable(valid_sizes(wh), k, size), size), make_plan(settings, detector)
    problem = Problem(Baseline(splits, plan), plan)
    centres = cluster_sizes(problem)
    found = for_the_model(problem, centres)
    exact = problem.search.distinct and len(centres) == k  # the boxes' own sizes, which no file needs rounded
    return Fit(
        centres if exact else by_area(found.anchors.wh), found.generations, tuple(found.curve), tuple(found.notes)
    )


@step("bounding the fitness")
def ceiling(wh: ArrayLike, k: int = 9, thr: float = USUAL_THR) -> float:
    """A fitness that no `k` anchors can exceed on the boxes `wh`, (N, 2) in input pixels."""
    check(k=k, thr=thr)
    return fitness_ceiling(valid_sizes(wh), k, thr)
