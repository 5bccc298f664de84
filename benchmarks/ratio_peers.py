"""The peers' sizes and ratios, from their own code. `anchor_optimization` (Zlocha) and `pyodi` must be importable."""

import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np

from anchorfit.core.anchors import Anchors, Shapes
from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.detectors.detector import Detector

_BASE_SIZES = (32, 64, 128, 256, 512)
_ZLOCHAS_BOXES = 1500
"""It takes about 10 ms for each box, so it gets a sample."""


def zlocha(wh: Array, scales: int, objective: str = "focal") -> Shapes:
    """Differential evolution of IoU with centres aligned. It reads whole pixels from a CSV."""
    from anchor_optimization.optimize_anchors import anchors_optimize

    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        rows = (f"image.jpg,1,1,{w + 1},{h + 1},object\n" for w, h in wh.round().clip(1).astype(int))
        Path(folder, "boxes.csv").write_text("".join(rows))
        found = anchors_optimize(f"{folder}/boxes.csv", scales=scales, objective=objective, seed=0)
    return Shapes.of(np.outer(_BASE_SIZES, found["scales"]), [found["ratios"]] * len(_BASE_SIZES))


def pyodi(wh: Array, scales: int, base_sizes: tuple[int, ...]) -> Shapes:
    """k-means of each box's scale on its level, and of its ratio, both as logarithms."""
    from pyodi.core.clustering import find_pyramid_level, kmeans_euclidean

    np.random.seed(0)
    base = np.array(base_sizes)[find_pyramid_level(wh, base_sizes)]
    columns = ((np.sqrt(wh.prod(axis=1)) / base, scales), (wh[:, 1] / wh[:, 0], 3))
    steps, ratios = (np.sort(np.exp(kmeans_euclidean(np.log(x), count)["centroids"].ravel())) for x, count in columns)
    return Shapes.of(np.outer(base_sizes, steps), [ratios] * len(base_sizes))


def best_peer(boxes: InputBoxes, detector: Detector) -> tuple[str, Anchors]:
    """Of Zlocha's with two objectives and pyodi's with two base sizes, the anchors of the highest recall."""
    from anchorfit.detectors.sizes_and_ratios import SizesAndRatios

    assert isinstance(detector, SizesAndRatios)
    scales = len(detector.levels[0].mask) // 3
    sample = boxes.wh[np.random.default_rng(0).permutation(len(boxes))[:_ZLOCHAS_BOXES]]
    found = [("Zlocha", zlocha(sample, scales, objective)) for objective in ("focal", "avg")]
    found += [("pyodi", pyodi(boxes.wh, scales, sizes)) for sizes in (detector.strides, _BASE_SIZES)]
    anchors = [(name, detector.anchors_of(shapes)) for name, shapes in found]
    return max(anchors, key=lambda each: detector.matcher(0).passes(boxes, each[1]).any(axis=0).mean())
