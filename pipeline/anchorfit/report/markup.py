"""HTML and SVG as element trees, so that users' text is always escaped."""

from collections.abc import Iterable, Sequence
from typing import Literal
from xml.etree.ElementTree import Element, tostring

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2530; max-width: 1120px; margin: 24px auto; padding: 0 16px }
h1 { font-size: 26px; margin: 0 } h2 { font-size: 18px; margin: 28px 0 6px } p { margin: 6px 0 }
header { padding: 14px 18px; border-left: 6px solid #3b6ea5; background: #eef3f9; overflow-wrap: anywhere }
header.replace { border-color: #c9560c; background: #fdf1e7 } header.keep { border-color: #1d7f53; background: #eaf6ef }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 6px 0 }
th, td { padding: 3px 12px; text-align: right; border-bottom: 1px solid #dde2e8 }
th:first-child, td:first-child, .text th, .text td { text-align: left }
pre { background: #f4f6f8; padding: 10px 14px; overflow-x: auto } small { color: #5a6673 }
svg { max-width: 100%; height: auto; vertical-align: top; margin: 8px 8px 0 0 }
"""


def tag(name: str, /, *content: Element | str, **attributes: object) -> Element:
    """`tag("p", "text", class_="a")`. Underscores in attribute names are hyphens."""
    texts = {
        key.rstrip("_").replace("_", "-"): f"{value:.5g}" if isinstance(value, float) else str(value)
        for key, value in attributes.items()
    }
    element = Element(name, texts)
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend([part for part in content if not isinstance(part, str)])
    return element


def table(rows: Iterable[Sequence[object]], kind: str = "") -> Element:
    """The first row is the header. Cells of the kind "text" are aligned left."""
    lines = (
        tag("tr", *(tag("td" if number else "th", cell_text(cell)) for cell in row)) for number, row in enumerate(rows)
    )
    return tag("table", *lines, class_=kind)


def cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.4f}"
    return f"{cell:,}" if isinstance(cell, int) else "" if cell is None else str(cell)


def page(title: str, *body: Element) -> bytes:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", _STYLE),
    )
    return b"<!doctype html>\n" + as_bytes(tag("html", head, tag("body", *body), lang="en"), "html")


def as_bytes(element: Element, method: Literal["xml", "html"] = "xml") -> bytes:
    return tostring(element, "unicode", method=method).encode(errors="backslashreplace")
