"""One YOLO label file: rows of boxes, polygons, poses or oriented boxes, as shares of the image."""

import math
import re

from anchorfit.core.files import IMAGE_LABELS, read_text
from anchorfit.readers.collector import Collector, envelope, number
from anchorfit.readers.dataset import Item
from anchorfit.readers.images import image_size

PIXELS = "pixel values, where YOLO labels hold shares of the image from 0 to 1"
_MOST_CLASSES = 100_000


def cells_of(line: str) -> list[str]:
    """Split at spaces; or at commas or semicolons, where the commas are not decimal marks."""
    line = line.partition("#")[0].replace('"', "").replace("\ufeff", "")
    if ";" in line or len(line.split()) >= 5:
        return [cell.strip(",") for cell in re.split(r"[;\s]+", line) if cell.strip(",")]
    return line.replace(",", " ").split()


def read(item: Item, into: Collector, pose_values: int | None = None) -> None:
    """`pose_values` is how many numbers follow the box in a pose row, when data.yaml says."""
    image = into.image(*((item.image and image_size(item.image)) or (None, None)))
    if item.label is None:
        return
    width, height = into.size(image)
    if math.isnan(width):  # the collector rejects these boxes, once it has them
        width = height = 1
    classes = len(into.names)
    for line, text in enumerate(read_text(item.label, IMAGE_LABELS).splitlines(), 1):
        try:  # nearly every row is a plain box of a known class
            first, cx, cy, cw, ch = text.split()
            cls, x, y, w, h = int(first), float(cx), float(cy), float(cw) / 2, float(ch) / 2
            left, top, right, bottom = x - w, y - h, x + w, y + h
            plain = 0 <= cls < classes
        except ValueError:
            plain = False
        if not plain:
            row = _row(text, line, pose_values, into)
            if row is None:
                continue
            cls, (left, top, right, bottom) = row
        if right > 2 or bottom > 2 or left < -1 or top < -1:
            finite = math.isfinite(left + top + right + bottom)
            into.reject(line, into.names[cls], PIXELS if finite else "not a finite number")
        else:
            into.box(image, cls, line, (left * width, top * height, right * width, bottom * height))


def _row(
    text: str, line: int, pose_values: int | None, into: Collector
) -> tuple[int, tuple[float, float, float, float]] | None:
    if not (cells := cells_of(text)):
        return None
    try:
        values = list(map(float, cells[1:]))
    except ValueError:
        values = list(map(number, cells[1:]))
    index, count = number(cells[0]), len(values)
    if count == 4 or _has_box_first(values, pose_values):
        x, y, w, h = values[:4]
        corners = x - w / 2, y - h / 2, x + w / 2, y + h / 2
    elif count >= 6 and count % 2 == 0:
        corners = envelope(values[::2], values[1::2])
    else:
        into.reject(line, cells[0], f"{len(cells)} values, which make neither a box, a polygon nor a pose")
        return None
    if 0 <= index < _MOST_CLASSES and index % 1 == 0:
        return into.numbered_cls(int(index)), corners
    if cells[0][0].isalpha() and cells[0].lower() not in ("nan", "inf") and not math.isnan(sum(corners)):
        return into.cls(cells[0]), corners
    into.reject(line, cells[0], f"the class is not a whole number from 0 to {_MOST_CLASSES - 1:,}")
    return None


def _has_box_first(values: list[float], pose_values: int | None) -> bool:
    """A box with a confidence, or a pose. Without kpt_shape, visibility flags give a pose away."""
    extra = len(values) - 4
    if extra == pose_values:
        return True
    if extra == 1:
        return 0 <= values[4] <= 1
    flags = set(values[6::3])
    no_polygon = extra % 2 == 1 or 2 in flags or not any(values[4:])
    return extra > 0 and extra % 3 == 0 and flags <= {0, 1, 2} and no_polygon
