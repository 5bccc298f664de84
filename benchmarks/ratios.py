"""Sizes and ratios: recall beside the peers, the fit timed beside Zlocha, and scoring beside torchvision.

Each argument is an .npz of sizes. The first two parts need the peers of ratio_peers.py.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.input_boxes import InputBoxes, Splits
from anchorfit.core.settings import Settings
from anchorfit.evaluate.slots import slots_of
from anchorfit.plan import Plan, load_plan
from anchorfit.stages.baseline import Baseline
from anchorfit.stages.cluster import cluster
from anchorfit.stages.evolve_shapes import fit_shapes
from anchorfit.stages.filter import filter_boxes
from anchorfit.stages.problem import Problem
from measure import markdown, placed_sizes, timed
from ratio_peers import best_peer, zlocha

_MODELS = {"RetinaNet": "torchvision-retinanet", "RPN": "torchvision-fasterrcnn"}
_SCORED_IMAGES = 100


def _loaded(path: Path, model: str) -> tuple[Splits, Plan]:
    plan = load_plan(Settings(model=_MODELS[model]))
    return filter_boxes(placed_sizes(path), plan), plan


def _fit(splits: Splits, plan: Plan) -> Anchors:
    problem = Problem(Baseline(splits, plan), plan)
    return fit_shapes(problem, cluster(problem)).anchors


def _seconds(call: Callable[[], object]) -> float:
    return median([timed(call)[0] for _ in range(4)][1:])


def recall_table(paths: list[Path]) -> str:
    rows, gains = [], []
    for model in _MODELS:
        for path in paths:
            splits, plan = _loaded(path, model)
            (name, peer), stock = best_peer(splits.fitted, plan.detector), plan.detector.current
            assert stock is not None
            passes = (plan.reach.matcher.passes(splits.fitted, each) for each in (stock, peer, _fit(splits, plan)))
            before, theirs, ours = (100 * each.any(axis=0).mean() for each in passes)
            rows.append([model, path.stem, f"{before:.2f}", f"{theirs:.2f} ({name})", f"{ours:.2f}"])
            gains.append(ours - theirs)
        rows.append([model, "the mean gain over the peer", "", "", f"{mean(gains[-len(paths) :]):+.1f}"])
    return markdown(["model", "set", "stock", "the best peer", "anchorfit"], rows)


def fit_table(paths: list[Path]) -> str:
    rows = []
    for path in paths:
        splits, plan = _loaded(path, "RetinaNet")
        ours, theirs = _seconds(partial(_fit, splits, plan)), timed(partial(zlocha, splits.fitted.wh, 3))[0]
        rows.append([path.stem, f"{len(splits.fitted):,}", f"{theirs:.1f} s", f"{ours:.2f} s", f"{theirs / ours:.0f}x"])
    return markdown(["set", "boxes", "Zlocha", "anchorfit", "ratio"], rows)


def _torchvision_seconds(boxes: InputBoxes, anchors: Anchors, foreground: float) -> float:
    """Of its generator, IoU and matcher alone, one image at a time."""
    import torch
    from torchvision.models.detection._utils import Matcher
    from torchvision.models.detection.anchor_utils import AnchorGenerator
    from torchvision.models.detection.image_list import ImageList
    from torchvision.ops import box_iou

    assert anchors.shapes is not None
    generator, matcher = AnchorGenerator(anchors.shapes.sizes, anchors.shapes.ratios), Matcher(foreground, 0.3, True)

    def match(corners: torch.Tensor, images: ImageList, features: list[torch.Tensor]) -> None:
        matcher(box_iou(corners, generator(images, features)[0]))

    seconds = 0.0
    for own in (boxes.take(np.flatnonzero(boxes.image == image)) for image in np.unique(boxes.image)):
        width, height = (np.ceil(own.frame[0] / 32) * 32).astype(int).tolist()
        features = [torch.empty(-(-height // stride), -(-width // stride)) for stride in anchors.strides]
        corners = torch.tensor(np.hstack([own.xy - own.wh / 2, own.xy + own.wh / 2])).float()
        seconds += timed(partial(match, corners, ImageList(torch.empty(height, width), [(height, width)]), features))[0]
    return seconds


def scoring_table(paths: list[Path]) -> str:
    rows = []
    for path in paths:
        cells = []
        for model, foreground in zip(_MODELS, (0.5, 0.7), strict=True):
            splits, plan = _loaded(path, model)
            chosen = np.random.default_rng(0).permutation(np.unique(splits.fitted.image))[:_SCORED_IMAGES]
            boxes, stock = (
                splits.fitted.take(np.flatnonzero(np.isin(splits.fitted.image, chosen))),
                plan.detector.current,
            )
            assert stock is not None
            ours = _seconds(partial(slots_of, boxes, stock, plan.reach.matcher))
            theirs = _torchvision_seconds(boxes, stock, foreground)
            cells.append(f"{1000 * ours:.1f} ms against {theirs:.1f} s: {theirs / ours:,.0f}x")
        rows.append([path.stem, f"{len(boxes):,}", *cells])
    return markdown(["set", "boxes", *_MODELS], rows)


def growth_table(paths: list[Path]) -> str:
    """On the first set, repeated in new images."""
    import tracemalloc

    splits, plan = _loaded(paths[0], "RetinaNet")
    rows = []
    for count in (30_000, 300_000, 3_000_000):
        boxes = splits.fitted.sample(count, np.random.default_rng(0))
        fit_seconds, anchors = timed(partial(_fit, replace(splits, fitted=boxes), plan))
        tracemalloc.start()
        score_seconds = timed(partial(slots_of, boxes, anchors, plan.reach.matcher))[0]
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        rows.append([f"{len(boxes):,}", f"{fit_seconds:.2f} s", f"{score_seconds:.2f} s", f"{peak:.0f} MB"])
    return markdown(["boxes", "the fit", "scoring", "its memory"], rows)


def main() -> None:
    parts = {"recall": recall_table, "fit": fit_table, "scoring": scoring_table, "growth": growth_table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    _fit(*_loaded(args.sets[0], "RPN"))
    for part in args.parts:
        print(parts[part](args.sets), flush=True)


if __name__ == "__main__":
    main()
