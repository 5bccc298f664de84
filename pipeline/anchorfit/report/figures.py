"""The figures of one run. Their size does not depend on the number of boxes."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from anchorfit.core.geometry import Array
from anchorfit.core.input_boxes import Splits
from anchorfit.evaluate.assess import Assessment
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.drawing import COLOURS, GREY, add_key, as_svg, plot_area
from anchorfit.report.levels_figure import draw_levels
from anchorfit.report.tables import all_sets

_BINS, _REACH_STEPS = 64, 160
_SMALLEST = 0.25
_MARKERS = {"current": "s", "fitted": "o", "tailored": "^"}
_DASHES = {"current": "dashed", "fitted": "solid", "tailored": "dotted"}


@dataclass(frozen=True)
class _Sizes:
    """Everything is in octaves: log2 of input pixels."""

    edges: Array
    counts: Array
    """(width bins, height bins)"""
    anchors: dict[str, Array]
    """Per set, those that get a box. So a level that is off does not stretch the axes."""


def run_figures(wh: Array, findings: Findings, plan: Plan) -> dict[str, str]:
    """SVG, by the name of its file in plots/."""
    sizes = _binned(wh, findings)
    return {
        "levels": as_svg("The boxes on each level's cells", partial(draw_levels, wh=wh, findings=findings, plan=plan)),
        "density": as_svg("Boxes, anchors and their reach", partial(_density, sizes, findings, plan)),
        "widths": as_svg("Box widths", partial(_histogram, sizes, 0)),
        "heights": as_svg("Box heights", partial(_histogram, sizes, 1)),
        "curve": as_svg("The search", partial(_curve, findings, plan)),
    }


def _binned(wh: Array, findings: Findings) -> _Sizes:
    anchors = {
        name: np.log2(np.delete(found.anchors.wh, found.unused, axis=0)) for name, found in all_sets(findings).items()
    }
    octaves = np.log2(wh.astype(np.float32).clip(_SMALLEST))
    ends = np.concatenate([[octaves.min(), octaves.max()], *(each.ravel() for each in anchors.values())])
    low, high = ends.min() - 0.6, ends.max() + 0.6
    bins = ((octaves - low) * (_BINS / (high - low))).astype(np.int32)
    counts = np.bincount(bins[:, 0] * _BINS + bins[:, 1], minlength=_BINS**2).reshape(_BINS, _BINS)
    return _Sizes(np.linspace(low, high, _BINS + 1), counts, anchors)


def _ticks(edges: Array) -> tuple[range, list[str]]:
    first, last = math.ceil(edges[0]), math.floor(edges[-1])
    octaves = range(first, last + 1, 1 + (last - first) // 10)
    return octaves, [f"{2.0**octave:g}" for octave in octaves]


def _density(sizes: _Sizes, findings: Findings, plan: Plan, figure: Figure) -> None:
    axes = plot_area(figure, 4.7, "width in input pixels", "height in input pixels", key_rows=2)
    low, high = sizes.edges[[0, -1]].tolist()
    shade = np.log1p(sizes.counts.T) / np.log1p(sizes.counts.max())
    picture = np.dstack([np.full((*shade.shape, 3), to_rgb(GREY)), np.where(shade > 0, 0.2 + 0.8 * shade, 0)])
    axes.imshow(picture, origin="lower", extent=(low, high, low, high), interpolation="none", aspect="auto", zorder=1)
    axes.fill([], [], color=GREY, label="boxes")
    steps, outlined = np.linspace(low, high, _REACH_STEPS), False
    for name, found in all_sets(findings).items():
        reached = _reached(steps, found, plan)
        if reached.any() and not reached.all():
            axes.contour(steps, steps, reached, [0.5], colors=COLOURS[name], linestyles=_DASHES[name], linewidths=1.2)
            outlined = True
        axes.plot(*sizes.anchors[name].T, _MARKERS[name], color=COLOURS[name], label=f"{name} anchors")
    if outlined:
        axes.plot([], [], color=GREY, linewidth=1.2, label="edge of reach")
    axes.set_xticks(*_ticks(sizes.edges))
    axes.set_yticks(*_ticks(sizes.edges))
    add_key(figure, columns=3)


def _reached(octaves: Array, found: Assessment, plan: Plan) -> Array:
    """(heights, widths): whether a box of that size would be learned by a level that is in use."""
    grid = 2 ** np.stack(np.meshgrid(octaves, octaves), axis=-1).reshape(-1, 2)
    by_anchor = plan.reach.by_anchor(Splits.of_sizes(grid, plan.training.img_size).fitted, found.anchors)
    in_use = [level.boxes > 0 for level in found.levels for _ in level.per_anchor]
    return by_anchor[in_use].any(axis=0).reshape(len(octaves), -1)


def _histogram(sizes: _Sizes, axis: int, figure: Figure) -> None:
    axes = plot_area(figure, 2.9, f"{('width', 'height')[axis]} in input pixels", "boxes", key_rows=2)
    counts = sizes.counts.sum(axis=1 - axis)
    axes.stairs(counts, sizes.edges, fill=True, color=GREY, alpha=0.7, label="boxes")
    for row, (name, anchors) in enumerate(sizes.anchors.items()):
        heights = np.full(len(anchors), counts.max() * (1.08 + 0.09 * row))
        axes.plot(anchors[:, axis], heights, _MARKERS[name], color=COLOURS[name], ms=5, label=f"{name} anchors")
    axes.set_xticks(*_ticks(sizes.edges))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    add_key(figure, columns=2)


def _curve(findings: Findings, plan: Plan, figure: Figure) -> None:
    measure = {"iou": "mean IoU", "recall": "recall", "balanced": "recall and IoU"}.get(plan.task.objective, "fitness")
    axes = plot_area(figure, 2.9, "generation", f"{measure}, up to 1")
    generations, values = zip(*findings.curve, (max(findings.generations, 1), findings.curve[-1][1]), strict=True)
    axes.step(generations, values, where="post", color=COLOURS["fitted"], label="best so far")
    if findings.ceiling and measure == "fitness":
        axes.axhline(findings.ceiling, color=GREY, linestyle="dashed", label="proven ceiling")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(4))
    add_key(figure, columns=2)
