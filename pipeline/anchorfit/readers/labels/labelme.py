"""LabelMe JSON."""

import math
from typing import Any

import msgspec

from anchorfit.core.errors import FileError
from anchorfit.core.files import IMAGE_LABELS
from anchorfit.readers.collector import NO_AREA, Collector
from anchorfit.readers.dataset import Item
from anchorfit.readers.files.syntax import parse_json
from anchorfit.readers.labels.numbers import envelope, number

_AREAS = ("rectangle", "polygon", "circle", "mask", "rotation", "oriented_rectangle")


class _File(msgspec.Struct, rename="camel"):
    shapes: list[Any] | None = None
    image_path: Any = None
    image_width: Any = None
    image_height: Any = None


def read(item: Item, into: Collector) -> None:
    path = str(item.label)
    content = parse_json(path, into.tree.read(path, IMAGE_LABELS), _File)
    if content.shapes is None:
        raise FileError(path, 'has no "shapes", so it is not a LabelMe file')
    image = into.image(str(content.image_path or ""), content.image_width, content.image_height)
    groups: dict[tuple[str, str | int], tuple[int, list[float], list[float]]] = {}
    for place, shape in enumerate(content.shapes, 1):
        if not isinstance(shape, dict):
            into.reject(image, place, "", "not a shape", misfit=True)
            continue
        label, kind = str(shape.get("label", "")), str(shape.get("shape_type") or "polygon").strip().lower()
        if label == "__ignore__":
            into.reject(image, place, label, "marked __ignore__")
        elif kind not in _AREAS:
            reason = NO_AREA if kind.startswith(("point", "line")) else f"unknown shape_type {kind}"
            into.reject(image, place, label, reason)
        else:
            group = shape.get("group_id")
            _, xs, ys = groups.setdefault((label, place if group is None else str(group)), (place, [], []))
            for x, y in _points(shape.get("points"), kind):
                xs.append(x)
                ys.append(y)
    for (label, _), (place, xs, ys) in groups.items():
        into.box(image, into.cls(label), place, envelope(xs, ys))


def _points(values: Any, kind: str) -> list[tuple[float, float]]:
    """Points whose envelope is the shape's. A circle is given by its centre and a point on its rim."""
    try:
        points = [(number(x), number(y)) for x, y in values]
        if kind != "circle":
            return points
        (x, y), rim = points
    except (TypeError, ValueError):
        return [(math.nan, math.nan)]
    radius = math.dist((x, y), rim)
    return [(x - radius, y - radius), (x + radius, y + radius)]
