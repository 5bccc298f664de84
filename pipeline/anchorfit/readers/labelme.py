"""LabelMe JSON."""

import math
from typing import Any

import msgspec

from anchorfit.core.errors import FileError
from anchorfit.core.files import IMAGE_LABELS
from anchorfit.readers.collector import NO_AREA, Collector, envelope, number
from anchorfit.readers.dataset import Dataset, Item, of_files
from anchorfit.readers.syntax import parse_json, peek
from anchorfit.readers.tree import Tree, stem_and_suffix

_KEYS = (b'"shapes"', b'"imagePath"', b'"imageData"', b'"shape_type"')
_AREAS = ("rectangle", "polygon", "circle", "mask", "rotation", "oriented_rectangle")


class _File(msgspec.Struct, rename="camel"):
    shapes: list[Any] | None = None
    image_path: Any = None
    image_width: Any = None
    image_height: Any = None


def find(tree: Tree) -> Dataset | None:
    files = tree.files("json")
    if not any(key in peek(path) for path in files for key in _KEYS):
        return None
    return of_files("labelme", tree, files, _read, per_image=True)


def _read(item: Item, into: Collector) -> None:
    path = str(item.label)
    content = parse_json(path, IMAGE_LABELS, _File)
    if content.shapes is None:
        raise FileError(path, 'has no "shapes", so it is not a LabelMe file')
    names = stem_and_suffix(path)[0], str(content.image_path)
    image = into.image(content.image_width, content.image_height, *names)
    groups: dict[tuple[str, str | int], tuple[int, list[float], list[float]]] = {}
    for place, shape in enumerate(content.shapes, 1):
        if not isinstance(shape, dict):
            into.reject(place, "", "not a shape")
            continue
        label, kind = str(shape.get("label", "")), str(shape.get("shape_type") or "polygon").strip().lower()
        if label == "__ignore__":
            into.reject(place, label, "marked __ignore__")
        elif kind not in _AREAS:
            into.reject(place, label, NO_AREA if kind.startswith(("point", "line")) else f"unknown shape_type {kind}")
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
