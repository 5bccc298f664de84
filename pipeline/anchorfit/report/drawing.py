"""Matplotlib, set up so that the same figure always gives the same SVG. Importing this module takes half a second."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

PAPER, INK, FAINT = "#ffffff", "#1c2530", "#dde2e8"
"""templates/style.css turns these three round in dark mode. All other colours show on both backgrounds."""
GREY = "#7f8b99"
COLOURS = {"current": "#2f8fd0", "fitted": "#e06a10", "tailored": "#12a37a"}
WIDTH = 4.7
"""In inches. At this width the text can be read on a phone."""

_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,
    "figure.facecolor": PAPER,
    "axes.facecolor": "none",
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.6,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
}


def as_svg(title: str, draw: Callable[[Figure], None]) -> str:
    """What `draw` puts on a new figure, under a title. The user's matplotlibrc has no say."""
    with style.context(["default", _STYLE | {"svg.hashsalt": title}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the text stays text, so the browser's fonts draw it
        figure = Figure()
        draw(figure)
        figure.text(0.015, 1 - 0.1 / figure.get_figheight(), title, va="top", weight="bold")
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = text.getvalue()
    return re.sub(r'<g id="\w+"', "<g", svg[svg.index("<svg") :])  # the ids would repeat in a page of several


def plot_area(figure: Figure, height: float, across: str, up: str, key_rows: int = 1) -> Axes:
    """With room for the title and `add_key`. The margins are fixed, since measuring them doubles the time."""
    figure.set_size_inches(WIDTH, height)
    left, bottom, top = 0.72, 0.5, 0.42 + 0.2 * key_rows
    axes = figure.add_axes((left / WIDTH, bottom / height, 1 - (left + 0.15) / WIDTH, 1 - (bottom + top) / height))
    axes.set(xlabel=across, ylabel=up)
    return axes


def add_key(figure: Figure, columns: int) -> None:
    """Of everything that has a label."""
    corner = (0.005, 1 - 0.25 / figure.get_figheight())
    figure.legend(loc="upper left", bbox_to_anchor=corner, ncols=columns, borderaxespad=0)
