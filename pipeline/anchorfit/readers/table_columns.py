"""Which columns of a table hold what."""

import re
from dataclasses import dataclass


def _names(words: str, prefixes: str = "") -> list[str]:
    return [prefix + word for prefix in ["", *prefixes.split()] for word in words.split()]


_BOX = "bbox box bb"
_ROLES = {
    "name": _names("filename file imagename image imageid imagepath filepath path imagefile img imgname frame"),
    "cls": _names("classname class labelname label categoryname category classid categoryid labelid name"),
    "left": _names("xmin x1 x0 left minx xtl", _BOX),
    "top": _names("ymin y1 y0 top miny ytl", _BOX),
    "right": _names("xmax x2 right maxx xbr", _BOX),
    "bottom": _names("ymax y2 bottom maxy ybr", _BOX),
    "x": _names("x", _BOX),
    "y": _names("y", _BOX),
    "centre_x": _names("xcenter centerx xcentre centrex cx xc", _BOX),
    "centre_y": _names("ycenter centery ycentre centrey cy yc", _BOX),
    "box_w": _names("bboxwidth boxwidth bbwidth bboxw boxw"),
    "box_h": _names("bboxheight boxheight bbheight bboxh boxh"),
    "image_w": _names("imagewidth imgwidth imagew imgw"),
    "image_h": _names("imageheight imgheight imageh imgh"),
    "width": ["width"],
    "height": ["height"],
    "w": ["w"],
    "h": ["h"],
    "bbox": ["bbox"],
}


@dataclass(frozen=True)
class Columns:
    layout: str
    """What `box` holds: "corners", "corner+size", "centre+size", or "bbox" for [x, y, w, h] in one cell."""
    box: tuple[int, ...]
    size: tuple[int, int] | None
    name: int | None
    cls: int | None


def columns_of(header: list[str]) -> Columns | None:
    """None when this row is not the header of a table of boxes."""
    cells = [re.sub(r"\(.*\)|\[.*\]|[^a-z0-9]", "", cell.lower()) for cell in header]
    if {"x0", "y0", "x1", "y1"} <= set(cells):
        cells = [{"x1": "xmax", "y1": "ymax"}.get(cell, cell) for cell in cells]
    if "x3" in cells:  # four corner points, of which the first two are no box
        return None
    found = {
        role: cells.index(name)
        for role, names in _ROLES.items()
        if (name := next((name for name in names if name in cells), None))
    }

    def take(*pairs: str) -> tuple[int, int] | None:
        for across, down in map(str.split, pairs):
            if across in found and down in found:
                return found.pop(across), found.pop(down)
        return None

    corner, centre = take("left top", "x y"), take("centre_x centre_y")
    box: tuple[int, ...]
    if corner and (opposite := take("right bottom")):
        layout, box = "corners", corner + opposite
    elif (origin := corner or centre) and (sides := take("box_w box_h", "w h", "width height")):
        layout, box = "corner+size" if corner else "centre+size", origin + sides
    elif "bbox" in found:
        layout, box = "bbox", (found["bbox"],)
    else:
        return None
    size = take("image_w image_h", "width height", "w h")
    return Columns(layout, box, size, found.get("name"), found.get("cls"))
