"""A pair of axes in SVG. Drawn by hand because a plotting library takes longer than a whole job."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from anchorfit.report.markup import tag

COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#555555")
WIDTH = 540
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 16, 52, 42


def canvas(title: str, height: float) -> Element:
    return tag(
        "svg",
        tag("rect", width=WIDTH, height=height, fill="white"),
        tag("text", title, x=8, y=18, font_size=14, font_weight="bold"),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {WIDTH} {height:.0f}",
        width=WIDTH,
        height=round(height),
        font_family="sans-serif",
        font_size=12,
        role="img",
        aria_label=title,
    )


def legend(svg: Element, entries: Sequence[tuple[str, str]]) -> None:
    x = 8.0
    for label, colour in entries:
        svg.append(tag("rect", x=x, y=29, width=10, height=10, fill=colour))
        svg.append(tag("text", label, x=x + 14, y=38))
        x += 24 + 6.6 * len(label)


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    log: bool = False
    marks: Sequence[float] = ()
    """Where the ticks are, when round numbers will not do."""

    @staticmethod
    def around(label: str, values: Sequence[float], least_span: float, marked: bool = False) -> "Axis":
        low, high = min(values), max(values)
        margin = max(0.06 * (high - low), (least_span - (high - low)) / 2)
        marks = sorted(set(values)) if marked and len(set(values)) <= 12 else ()
        return Axis(label, low - margin, high + margin, marks=marks)

    def share(self, value: float) -> float:
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def ticks(self) -> Sequence[float]:
        if self.marks:
            return self.marks
        if self.log:
            first, last = math.ceil(math.log2(self.low)), math.floor(math.log2(self.high))
            return [2.0**power for power in range(first, last + 1, 1 + (last - first) // 12)]
        rough = (self.high - self.low) / 6
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * m for m in (1, 2, 5, 10) if unit * m >= rough)
        return [round(i * step, 10) for i in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


class Chart:
    def __init__(self, title: str, across: Axis, up: Axis, height: int = 300) -> None:
        self.svg = canvas(title, height)
        self._across, self._up, self._floor = across, up, height - _BOTTOM
        for value in across.ticks():
            x = self.x(value)
            self.add("path", d=f"M{x:.1f} {_TOP}V{self._floor}", stroke="#e6e9ed")
            self.add("text", _tick(value), x=x, y=self._floor + 16, text_anchor="middle")
        for value in up.ticks():
            y = self.y(value)
            self.add("path", d=f"M{_LEFT} {y:.1f}H{WIDTH - _RIGHT}", stroke="#e6e9ed")
            self.add("text", _tick(value), x=_LEFT - 6, y=y + 4, text_anchor="end")
        self.add("path", d=f"M{_LEFT} {_TOP}V{self._floor}H{WIDTH - _RIGHT}", stroke="#7d8792", fill="none")
        self.add("text", across.label, x=(_LEFT + WIDTH) / 2, y=height - 8, text_anchor="middle")
        self.add("text", up.label, transform=f"translate(13 {height / 2}) rotate(-90)", text_anchor="middle")

    def x(self, value: float) -> float:
        """Values off the axis are drawn at its end."""
        return _LEFT + min(max(self._across.share(value), 0.0), 1.0) * (WIDTH - _LEFT - _RIGHT)

    def y(self, value: float) -> float:
        return self._floor - min(max(self._up.share(value), 0.0), 1.0) * (self._floor - _TOP)

    def add(self, name: str, *text: str, **attributes: object) -> None:
        self.svg.append(tag(name, *text, **attributes))

    def box(self, left: float, bottom: float, right: float, top: float) -> str:
        """Path data for a rectangle."""
        return f"M{self.x(left):.1f} {self.y(bottom):.1f}H{self.x(right):.1f}V{self.y(top):.1f}H{self.x(left):.1f}z"

    def line(self, points: Sequence[tuple[float, float]], colour: str, dashed: bool = False) -> None:
        path = " ".join(f"{self.x(x):.1f},{self.y(y):.1f}" for x, y in points)
        dashes = "5 4" if dashed else "none"
        self.add("polyline", points=path, fill="none", stroke=colour, stroke_width=2, stroke_dasharray=dashes)

    def dots(self, points: Sequence[Sequence[float]], colour: str, radius: float = 3.5) -> None:
        for x, y in points:
            self.add("circle", cx=self.x(x), cy=self.y(y), r=radius, fill=colour, stroke="white")


def _tick(value: float) -> str:
    return f"{value / 1000:g}k" if abs(value) >= 10_000 else f"{value:.6g}"
