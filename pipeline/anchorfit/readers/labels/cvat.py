"""CVAT XML, for images and for video."""

import math

from anchorfit.core.files import MB
from anchorfit.core.progress import progress
from anchorfit.readers.collector import NO_AREA, Collector
from anchorfit.readers.dataset import Item
from anchorfit.readers.files.syntax import XML_MEMORY_PER_BYTE, Element, parse_xml
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.labels.numbers import envelope, number
from anchorfit.readers.splits import split_name, split_of

_LIMIT = 1024 * MB


def subsets(tree: Tree, path: str) -> dict[str, list[Item]]:
    """The splits that a project's export names inside, if it does."""
    names = _root(tree, path).xpath("*/@subset")
    found = dict.fromkeys(split_name(str(name)) for name in dict.fromkeys(names))
    return {name: [Item(path, subset=name)] for name in found} if len(found) > 1 and any(map(split_of, found)) else {}


def _root(tree: Tree, path: str) -> Element:
    return parse_xml(path, tree.read(path, _LIMIT, XML_MEMORY_PER_BYTE))


def read(item: Item, into: Collector) -> None:
    root = _root(into.tree, str(item.label))
    frames: dict[tuple[str, str], int] = {}
    frame_sizes = _frame_sizes(root)
    for element in progress(root, len(root), "images"):
        if item.subset and split_name(element.get("subset", "")) != item.subset:
            continue
        if element.tag == "image":
            image = into.image(element.get("name", ""), element.get("width"), element.get("height"))
            for shape in element:
                _add(shape, shape.get("label", ""), image, into)
        elif element.tag == "track":
            task = element.get("task_id", "")
            width, height = frame_sizes.get(task, ("", ""))
            for shape in element:
                if shape.get("outside") != "1":
                    frame = task, shape.get("frame", "")
                    if frame not in frames:
                        frames[frame] = into.image("", width, height)
                    _add(shape, element.get("label", ""), frames[frame], into)


def _frame_sizes(root: Element) -> dict[str, tuple[str, str]]:
    """Each video's width and height by its task's id. Tracks without an id get the first video's."""
    sizes: dict[str, tuple[str, str]] = {}
    for size in root.iterfind("meta//original_size"):
        for task in ("", size.getparent().findtext("id", "")):
            sizes.setdefault(task, (size.findtext("width", ""), size.findtext("height", "")))
    return sizes


def _add(shape: Element, label: str, image: int, into: Collector) -> None:
    def get(*keys: str) -> list[float]:
        return [number(shape.get(key)) for key in keys]

    if shape.tag == "box":
        corners = get("xtl", "ytl", "xbr", "ybr")
    elif shape.tag == "ellipse":
        x, y, rx, ry = get("cx", "cy", "rx", "ry")
        corners = [x - rx, y - ry, x + rx, y + ry]
    elif shape.tag == "mask":
        x, y, w, h = get("left", "top", "width", "height")
        corners = [x, y, x + w, y + h]
    elif shape.tag == "polygon":
        values = [number(value) for value in shape.get("points", "").replace(";", ",").split(",")]
        corners = list(envelope(values[::2], values[1::2]))
    else:
        if shape.tag not in ("tag", "attribute"):
            reason = "a cuboid, which is no flat box" if shape.tag == "cuboid" else NO_AREA
            into.reject(image, shape.sourceline, label, reason)
        return
    degrees = number(shape.get("rotation", 0))
    if degrees and corners[2] > corners[0] and corners[3] > corners[1]:
        corners = _turned(corners, degrees, is_ellipse=shape.tag == "ellipse")
    into.box(image, into.cls(label), shape.sourceline, corners)


def _turned(corners: list[float], degrees: float, is_ellipse: bool) -> list[float]:
    """The envelope of a box or an ellipse that is turned about its centre."""
    left, top, right, bottom = corners
    x, y, rx, ry = (left + right) / 2, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2
    angle = math.radians(degrees % 360)
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    if is_ellipse:
        across, down = math.hypot(rx * cos, ry * sin), math.hypot(rx * sin, ry * cos)
    else:
        across, down = rx * cos + ry * sin, rx * sin + ry * cos
    return [x - across, y - down, x + across, y + down]
