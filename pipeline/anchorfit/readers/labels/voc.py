"""PASCAL VOC XML."""

from functools import lru_cache

from anchorfit.core.errors import FileError
from anchorfit.core.files import IMAGE_LABELS
from anchorfit.readers.collector import Collector
from anchorfit.readers.dataset import Item
from anchorfit.readers.files.syntax import XML_MEMORY_PER_BYTE, Element, parse_xml
from anchorfit.readers.labels.numbers import envelope, number

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


@lru_cache(256)
def _plain(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def _children(element: Element) -> dict[str, Element]:
    """By lower-case name without namespace. Only direct children, so a <part>'s box is not seen."""
    return {_plain(child.tag): child for child in element}


def _text(children: dict[str, Element], name: str) -> str:
    return (children[name].text or "").strip() if name in children else ""


def read(item: Item, into: Collector) -> None:
    path = str(item.label)
    root = parse_xml(path, into.tree.read(path, IMAGE_LABELS, XML_MEMORY_PER_BYTE))
    if _plain(root.tag) != "annotation":
        raise FileError(path, f"is not a VOC file: it starts with <{root.tag}>", root.sourceline)
    top = _children(root)
    size = _children(top.get("size", ()))
    image = into.image(_text(top, "filename"), _text(size, "width"), _text(size, "height"))
    for element in root:
        if _plain(element.tag) != "object":
            continue
        fields = _children(element)
        name = _text(fields, "name")
        difficult = _text(fields, "difficult").lower() in ("1", "1.0", "true", "yes")
        if difficult and not into.keep_difficult:
            into.reject(image, element.sourceline, name, "difficult")
        elif "bndbox" in fields:
            box = _children(fields["bndbox"])
            corners = [number(box[key].text if key in box else None) for key in _CORNERS]
            into.box(image, into.cls(name), element.sourceline, corners)
        elif "polygon" in fields:
            xs, ys = (
                [number(point.text) for point in fields["polygon"].iter() if point.tag[0] == axis] for axis in "xy"
            )
            into.box(image, into.cls(name), element.sourceline, envelope(xs, ys))
        else:
            into.reject(image, element.sourceline, name, "no <bndbox>", misfit=True)
