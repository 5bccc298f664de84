"""PASCAL VOC XML, with the splits of ImageSets."""

import os
from functools import lru_cache

from anchorfit.core.errors import FileError
from anchorfit.core.files import DATASET_LABELS, IMAGE_LABELS, read_text
from anchorfit.readers.collector import Collector, envelope, number
from anchorfit.readers.dataset import UNSPLIT, Dataset, Item, by_path, split_name
from anchorfit.readers.syntax import Element, parse_xml, root_tag
from anchorfit.readers.tree import Tree, image_stem, stem_and_suffix

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def find(tree: Tree) -> Dataset | None:
    folders: dict[str, list[str]] = {}
    for path in tree.files("xml"):
        folders.setdefault(path.rpartition(os.sep)[0], []).append(path)
    splits: dict[str, list[Item]] = {}
    for folder, files in folders.items():
        if not any(root_tag(path) == "annotation" for path in files[:20]):
            continue
        listed = {} if tree.is_file else _image_sets(tree, folder, files)
        for name, items in (listed or by_path(tree, map(Item, files), per_image=True)).items():
            splits.setdefault(name, []).extend(items)
    return Dataset("voc", splits, _read, per_image=True) if splits else None


def _image_sets(tree: Tree, folder: str, files: list[str]) -> dict[str, list[Item]]:
    """The splits that ImageSets, beside the annotations' folder, lists."""
    sets = tree.child(os.path.dirname(folder), "ImageSets")
    lists = tree.listing(tree.child(sets, "Main")).files["txt"] or tree.listing(sets).files["txt"]
    lists = [path for path in lists if "_" not in stem_and_suffix(path)[0]]  # not cat_train.txt
    if not lists:
        return {}
    exact = {stem_and_suffix(path)[0]: path for path in files}
    known = {stem.lower(): path for stem, path in exact.items()} | exact
    splits = {}
    for path in lists:
        stems = dict.fromkeys(map(image_stem, read_text(path, DATASET_LABELS).splitlines()))
        labels = [
            known.get(stem) or known.get(stem.lower()) or known.get(stem.removesuffix(".xml"))
            or os.path.join(folder, f"{stem}.xml")
            for stem in stems
            if stem
        ]  # fmt: skip
        if labels:
            splits[split_name(stem_and_suffix(path)[0])] = list(map(Item, labels))
    listed = {item.label for items in splits.values() for item in items}
    others = [Item(path) for path in files if path not in listed]
    return splits | {UNSPLIT: others} if others else splits


@lru_cache(256)
def _plain(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def _children(element: Element) -> dict[str, Element]:
    """By lower-case name without namespace. Only direct children, so a <part>'s box is not seen."""
    return {_plain(child.tag): child for child in element}


def _text(children: dict[str, Element], name: str) -> str:
    return (children[name].text or "").strip() if name in children else ""


def _read(item: Item, into: Collector) -> None:
    path = str(item.label)
    root = parse_xml(path, IMAGE_LABELS)
    if _plain(root.tag) != "annotation":
        raise FileError(path, f"is not a VOC file: it starts with <{root.tag}>", root.sourceline)
    top = _children(root)
    size = _children(top.get("size", ()))
    # The file's own name comes first: <filename> is often stale, or the same in every file.
    names = stem_and_suffix(path)[0], _text(top, "filename")
    image = into.image(_text(size, "width"), _text(size, "height"), *names)
    for element in root:
        if _plain(element.tag) != "object":
            continue
        fields = _children(element)
        name = _text(fields, "name")
        difficult = _text(fields, "difficult").lower() in ("1", "1.0", "true", "yes")
        if difficult and not into.keep_difficult:
            into.reject(element.sourceline, name, "difficult")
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
            into.reject(element.sourceline, name, "no <bndbox>")
