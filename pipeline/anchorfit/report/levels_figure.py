"""The picture behind the advice: a row for each level, with typical boxes on its cells and the boxes that it gets."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from anchorfit.core.geometry import Array
from anchorfit.evaluate.assess import Assessment
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.drawing import COLOURS, FAINT, GREY, INK, WIDTH
from anchorfit.report.tables import all_sets

# In inches, from the top left corner.
_TOP, _ROW = 0.72, 1.12
_WINDOW_LEFT, _WINDOW = 0.08, np.array([1.7, 1.0])
_TEXT_LEFT, _BAR_LEFT, _BAR = 1.92, 2.58, 1.5
_MOST_CELLS, _SAMPLE = 100, 20_000


def draw_levels(figure: Figure, wh: Array, findings: Findings, plan: Plan) -> None:
    sets = all_sets(findings)
    advised = findings.advice.strides if findings.advice and findings.tailored else ()
    strides = sorted({*plan.detector.strides, *advised})
    height = _TOP + _ROW * len(strides)
    figure.set_size_inches(WIDTH, height)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    typical = _typical_boxes(wh)
    inches_per_pixel = float((_WINDOW / np.maximum(1.12 * typical.max(axis=0), 1.2 * strides[-1])).min())
    axes.text(_WINDOW_LEFT, _TOP - 0.08, f"three typical boxes,\n{_WINDOW[0] / inches_per_pixel:.0f} px across", size=9)
    axes.text(_TEXT_LEFT, _TOP - 0.08, "the share of boxes that the level\nis given, by each set of anchors", size=9)
    for row, stride in enumerate(strides):
        top = _TOP + row * _ROW
        _window(axes, top, stride * inches_per_pixel, typical * inches_per_pixel)
        axes.text(_TEXT_LEFT, top + 0.17, f"stride {stride}: cells of {stride} px", weight="bold")
        if stride not in plan.detector.strides and "tailored" not in sets:
            axes.text(_TEXT_LEFT, top + 0.42, "advised, but not in this model", va="center")
            continue
        for line, (name, found) in enumerate(sets.items()):
            off = findings.off if name == "fitted" else ()
            _bar(axes, top + 0.4 + 0.22 * line, name, _given(found, stride, off))


def _typical_boxes(wh: Array) -> Array:
    """The median sides of the smallest, the middle and the largest third of the boxes."""
    sample = wh[:: 1 + len(wh) // _SAMPLE]
    thirds = np.array_split(sample[np.argsort(sample.prod(axis=1))], min(3, len(sample)))
    return np.array([np.median(third, axis=0) for third in thirds])


def _window(axes: Axes, top: float, cell: float, boxes: Array) -> None:
    corner = np.array([_WINDOW_LEFT, top])
    (left, _), (right, bottom), centre = corner, corner + _WINDOW, corner + _WINDOW / 2
    is_visible = _WINDOW[0] / cell <= _MOST_CELLS
    if is_visible:
        offsets = (np.arange(-_MOST_CELLS, _MOST_CELLS) + 0.5) * cell
        lines = [[(x, top), (x, bottom)] for x in centre[0] + offsets if left < x < right]
        lines += [[(left, y), (right, y)] for y in centre[1] + offsets if top < y < bottom]
        axes.add_collection(LineCollection(lines, colors=GREY, linewidths=0.4, alpha=0.7, zorder=1))
    axes.add_patch(Rectangle((left, top), *_WINDOW, facecolor="none" if is_visible else FAINT, edgecolor=GREY))
    for size in boxes:
        axes.add_patch(Rectangle(tuple(centre - size / 2), *size, fill=False, edgecolor=INK, linewidth=1.1, zorder=2))


def _given(found: Assessment, stride: int, off: tuple[int, ...]) -> float | str:
    """The share of the boxes that go to a stride, or why none do."""
    boxes = [level.boxes for own, level in zip(found.anchors.strides, found.levels, strict=True) if own == stride]
    if not boxes:
        return "no such level"
    if stride in off:
        return "off"
    return max(boxes) / found.overall.boxes or "no boxes"


def _bar(axes: Axes, middle: float, name: str, given: float | str) -> None:
    axes.text(_TEXT_LEFT, middle, name, va="center")
    if isinstance(given, str):
        axes.text(_BAR_LEFT, middle, given, va="center", style="italic")
        return
    length = max(_BAR * given, 0.015)
    axes.add_patch(Rectangle((_BAR_LEFT, middle - 0.08), length, 0.15, color=COLOURS[name], linewidth=0))
    axes.text(_BAR_LEFT + length + 0.05, middle, f"{given:.1%}" if given >= 0.001 else "under 0.1%", va="center")
