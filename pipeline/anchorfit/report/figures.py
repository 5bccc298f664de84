"""The figures of one run. Their size does not depend on the number of boxes."""

from xml.etree.ElementTree import Element

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.chart import COLOURS, WIDTH, Axis, Chart, canvas, legend
from anchorfit.report.markup import tag

_COLOUR = {"fitted": COLOURS[0], "current": COLOURS[1]}
_GREYS = ("#dfe3e8", "#c3cad2", "#a2acb8", "#7f8b99", "#5b6878", "#36424f")
_BINS = 80


def run_figures(wh: Array, findings: Findings, plan: Plan) -> dict[str, Element]:
    anchors = np.concatenate([found.anchors.wh for found in findings.sets.values()])
    reach = min(plan.task.thr, 8)
    low = max(min(wh.min(), anchors.min() / reach) / 1.2, 0.2)
    high = max(wh.max(), anchors.max() * reach) * 1.2
    edges = np.geomspace(low, high, _BINS + 1).tolist()
    bins = (np.log(wh.astype(np.float32).clip(low) / low) * (_BINS / np.log(high / low))).astype(np.int32)
    counts = np.bincount(bins[:, 0] * _BINS + bins[:, 1], minlength=_BINS**2).reshape(_BINS, _BINS)
    return {
        "density": _density(counts, edges, findings, plan.task.thr),
        "levels": _levels(findings, plan),
        "widths": _histogram("width", 0, counts.sum(axis=1), edges, findings),
        "heights": _histogram("height", 1, counts.sum(axis=0), edges, findings),
        "curve": _curve(findings, plan),
    }


def _keys(findings: Findings) -> list[tuple[str, str]]:
    return [(name, _COLOUR[name]) for name in findings.sets]


def _density(counts: Array, edges: list[float], findings: Findings, thr: float) -> Element:
    across, up = (Axis(f"{side} in input pixels", edges[0], edges[-1], log=True) for side in ("width", "height"))
    chart = Chart("Boxes, anchors and their reach", across, up, 540)
    shades = np.ceil(np.log1p(counts) / np.log1p(counts.max()) * len(_GREYS))
    for shade, grey in enumerate(_GREYS, 1):
        cells = np.argwhere(shades == shade).tolist()
        path = "".join(chart.box(edges[i], edges[j], edges[i + 1], edges[j + 1]) for i, j in cells)
        chart.add("path", d=path, fill=grey, shape_rendering="crispEdges")
    for name, found in findings.sets.items():
        for line in _outline(found.anchors.wh, thr):
            chart.line(line, _COLOUR[name], dashed=name == "current")
        chart.dots(found.anchors.sizes, _COLOUR[name], 5.5)
    reach = f"lines: matched inside, at thr={thr:g}"
    legend(chart.svg, [("boxes", _GREYS[3]), *_keys(findings), (reach, "none")])
    return chart.svg


def _outline(anchors: Array, thr: float) -> list[list[tuple[float, float]]]:
    """The edge of the union of the anchors' reaches: each side, less what other reaches cover."""
    sizes = np.unique(anchors, axis=0)
    reaches = np.stack([sizes / thr, sizes * thr], axis=2).tolist()
    lines = []
    for reach in reaches:
        for axis in (0, 1):
            for edge in reach[axis]:
                start, end = reach[1 - axis]
                covers = sorted(other[1 - axis] for other in reaches if other[axis][0] < edge < other[axis][1])
                for low, high in [*covers, (end, end)]:
                    if start < (stop := min(low, end)):
                        lines.append([(at, edge) if axis else (edge, at) for at in (start, stop)])
                    start = max(start, high)
    return lines


def _levels(findings: Findings, plan: Plan) -> Element:
    fitted, current = findings.fitted.anchors, plan.detector.current
    takes = plan.detector.takes(len(fitted))
    strides = fitted.strides if takes else (0,)
    columns = min(len(strides), 2)
    rows = -(-len(strides) // columns)
    width, height = WIDTH / columns, 490 / max(rows, 1)
    svg = canvas("Anchors to scale with each level's grid", 540)
    legend(svg, _keys(findings))
    for level, stride in enumerate(strides):
        sets = {"fitted": fitted.rows[level]}
        if takes and current:
            sets = {"current": current.rows[level], **sets}
        side = min(width - 16, height - 28)
        scale = side / (1.1 * max(2 * stride, *(float(sizes.max()) for sizes in sets.values())))
        x, y = width * (level % columns + 0.5), 50 + height * (level // columns) + 20 + side / 2
        title = f"stride {stride}" if stride else "all anchors"
        if takes and not findings.fitted.levels[level].boxes:
            title += " (no boxes)"
        svg.append(tag("text", f"{title}, {side / scale:.0f} px across", x=x, y=y - side / 2 - 6, text_anchor="middle"))
        svg.append(
            tag("rect", x=x - side / 2, y=y - side / 2, width=side, height=side, fill="#f8f9fb", stroke="#c3cad2")
        )
        if stride * scale >= 4:
            reach = int(side / 2 / (stride * scale) + 0.5)
            offsets = (np.arange(-reach, reach) + 0.5) * stride * scale
            grid = "".join(
                f"M{x + d:.1f} {y - side / 2:.1f}v{side:.1f}M{x - side / 2:.1f} {y + d:.1f}h{side:.1f}" for d in offsets
            )
            svg.append(tag("path", d=grid, stroke="#dfe3e8"))
        for name, sizes in sets.items():
            style = {"fill": "none", "stroke": _COLOUR[name], "stroke_width": 2 if name == "fitted" else 1}
            for w, h in (sizes * scale).tolist():
                svg.append(tag("rect", x=x - w / 2, y=y - h / 2, width=w, height=h, **style))
    return svg


def _histogram(side: str, axis: int, counts: Array, edges: list[float], findings: Findings) -> Element:
    top = 1.15 * float(counts.max())
    across = Axis(f"{side} in input pixels", edges[0], edges[-1], log=True)
    chart = Chart(f"Box {side}s", across, Axis("boxes", 0, top))
    bars = (chart.box(edges[i], 0, edges[i + 1], count) for i, count in enumerate(counts.tolist()) if count)
    chart.add("path", d="".join(bars), fill=_GREYS[2])
    for name, found in findings.sets.items():
        chart.dots(
            [(size[axis], top * (0.93 if name == "fitted" else 0.99)) for size in found.anchors.sizes], _COLOUR[name]
        )
    legend(chart.svg, _keys(findings))
    return chart.svg


def _curve(findings: Findings, plan: Plan) -> Element:
    label = "mean IoU" if plan.task.objective == "iou" else "fitness"
    ends = [generation for generation, _ in findings.curve[1:]] + [max(findings.generations, 1)]
    steps = [
        (float(at), value) for (start, value), end in zip(findings.curve, ends, strict=True) for at in (start, end)
    ]
    bound = [findings.ceiling] if findings.ceiling and label == "fitness" else []
    up = Axis.around(label, [value for _, value in steps] + bound, 0.005)
    chart = Chart(f"The search: {label} of the boxes fitted on", Axis("generation", 0, ends[-1]), up)
    chart.line(steps, _COLOUR["fitted"])
    for value in bound:
        chart.line([(0, value), (ends[-1], value)], _GREYS[4], dashed=True)
    legend(chart.svg, [("best so far", _COLOUR["fitted"]), *[("proven ceiling", _GREYS[4])] * len(bound)])
    return chart.svg
