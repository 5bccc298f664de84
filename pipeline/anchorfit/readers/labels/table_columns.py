"""Which columns of a table hold what."""

import csv
import math
import re
from dataclasses import dataclass

from anchorfit.readers.files.names import is_image_name, words_of
from anchorfit.readers.labels.numbers import number

_SEPARATORS = ",;\t| "
_CLASS_WORDS = {"class", "classes", "label", "labels", "category", "type", "species", "tag", "object", "kind"}


def _names(words: str, prefixes: str = "") -> list[str]:
    return [prefix + word for prefix in ["", *prefixes.split()] for word in words.split()]


_BOX = "bbox box bb"
_ROLES = {
    "name": _names("filename file imagename image imageid imagepath filepath path imagefile img imgname frame")
    + _names("frameid framenumber frameno frameidx frameindex videoframe"),
    "video": _names("video videoid videoname videofile sequence sequenceid seq clip clipid camera cameraid folder"),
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
    video: int | None = None
    """What tells apart two images of one name, such as frame 7 of two videos."""


RETINANET = Columns("corners", box=(1, 2, 3, 4), size=None, name=0, cls=5)


@dataclass(frozen=True)
class Header:
    line: int
    """From 1; 0 when the table has no header."""
    separator: str
    cells: list[str]
    columns: Columns


def split_line(line: str, separator: str) -> list[str]:
    """Lines are parsed one by one, so a stray quote costs only its own."""
    line = line.rstrip("\r\n")
    if '"' not in line and separator != " ":
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def find_header(lines: list[str]) -> Header | None:
    """Titles and empty rows may stand above it."""
    for line_number, line in enumerate(lines[:50], 1):
        for separator in _SEPARATORS:
            if separator in line and (columns := _columns_of(cells := split_line(line[: 2**16], separator))):
                return Header(line_number, separator, [cell.strip() for cell in cells], columns)
    return None


def retinanet_separator(lines: list[str]) -> str | None:
    """The separator, if the lines are keras-retinanet's `path,x1,y1,x2,y2,class`."""
    for separator in _SEPARATORS:
        rows = [[cell.strip() for cell in split_line(line, separator)] for line in lines[:200]]
        rows = [row for row in rows if row and is_image_name(row[0])]
        filled = [row for row in rows if any(row[1:])]
        fitting = [
            row
            for row in filled
            if len(row) >= 6 and row[5] and not any(row[6:]) and not math.isnan(sum(map(number, row[1:5])))
        ]
        if 2 * len(fitting) > len(filled):
            # In `path,class,x1,y1,x2,y2` with numbered classes, the last column is the one that varies.
            firsts, lasts = {row[1] for row in fitting}, {row[5] for row in fitting}
            return None if len(lasts) > len(firsts) and not math.isnan(sum(map(number, lasts))) else separator
        if rows and not filled and all(len(row) == 6 for row in rows):
            return separator
    return None


def _columns_of(header: list[str]) -> Columns | None:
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
    likely_classes = (at for at, cell in enumerate(header) if _CLASS_WORDS.intersection(words_of(cell)[-1:]))
    return Columns(
        layout, box, size, found.get("name"), found.get("cls", next(likely_classes, None)), found.get("video")
    )
