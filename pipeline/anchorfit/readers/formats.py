"""Tell which format a path holds, and read it."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from anchorfit.core.boxes import Boxes
from anchorfit.core.errors import FileError, InputError
from anchorfit.core.geometry import Size, pair
from anchorfit.core.progress import progress
from anchorfit.core.settings import check
from anchorfit.readers import coco, cvat, labelme, table, voc, yolo
from anchorfit.readers.collector import UNKNOWN_SIZE, Collector
from anchorfit.readers.dataset import Dataset, Item, split_of
from anchorfit.readers.images import headers_only
from anchorfit.readers.tree import Tree

FORMATS: dict[str, Callable[[Tree], Dataset | None]] = {
    "yolo": yolo.find,
    "coco": coco.find,
    "voc": voc.find,
    "cvat": cvat.find,
    "labelme": labelme.find,
    "csv": table.find,
}
_LABEL_SUFFIXES = ("txt", "json", "xml", "csv", "tsv")


def read(
    path: str | os.PathLike[str],
    split: str = "train",
    *,
    format: str | None = None,
    classes: Sequence[str | int] | None = None,
    source_size: Size | None = None,
    keep_difficult: bool = False,
) -> Boxes:
    """The valid boxes of a dataset's split. The arguments are the settings of the same names."""
    check(split=split, format=format, classes=classes, source_size=source_size)
    return locate(os.fspath(path), format).read(split, source_size, keep_difficult, classes)


@dataclass(frozen=True)
class Source:
    """A dataset on disk."""

    tree: Tree
    dataset: Dataset

    def read(
        self, split: str, source_size: Size | None, keep_difficult: bool, classes: Sequence[str | int] | None
    ) -> Boxes:
        dataset, tree = self.dataset, self.tree
        split, items = dataset.select(split)
        size = None if source_size is None else pair(source_size, "source_size")
        into = Collector(tree, dataset.format, dataset.names, size, keep_difficult)
        with headers_only():
            for item in progress(items, f"reading {split}", "files") if dataset.per_image else items:
                path = item.label or item.image or ""
                into.open(path, "" if dataset.per_image else item.subset or split_of(tree.short(path)))
                try:
                    dataset.read(item, into)
                except FileError as error:
                    if not dataset.per_image or len(items) == 1:
                        raise
                    into.reject(into.place(str(error.line or "")), "", f"the file {error.reason}")
        boxes = into.finish(split)
        boxes.notes.extend(dict.fromkeys(dataset.notes))
        boxes.notes.extend(f"not read: {message}" for message in dataset.missing.values())
        if not len(boxes):
            raise InputError(self._why_empty(boxes, items))
        return boxes.only(classes) if classes else boxes

    def stamp(self) -> str:
        """A digest of which files make each split, and of their sizes and times. No file is opened."""
        dataset, tree = self.dataset, self.tree
        if dataset.format not in ("yolo", "darknet"):
            _ = tree.images_by_stem  # an image may supply a size that its label file lacks
        digest = hashlib.sha256(repr((dataset.names, dataset.notes, dataset.missing)).encode())
        for name, items in dataset.splits.items():
            digest.update(os.fsencode("\0".join([name, *(item.label or item.image or "" for item in items)])))
        for path in [tree.path, *tree.seen()] if tree.is_file else tree.seen():
            try:
                found = os.stat(path)
            except OSError:
                continue
            digest.update(b"%d %d %d\n" % (found.st_size, found.st_mtime_ns, found.st_ctime_ns))
        return digest.hexdigest()

    def _why_empty(self, boxes: Boxes, items: list[Item]) -> str:
        start = f"no valid boxes in split {boxes.split} of {self.tree.path}"
        if not boxes.rejected:
            paths = (item.label or item.image or "" for item in items)
            folders = list(dict.fromkeys(os.path.dirname(path) for path in paths)) or [self.tree.root]
            labels = sum(item.label is not None for item in items)
            seen = f"saw {boxes.images} images and {labels} label files in {', '.join(folders[:5])}"
            return "; ".join([f"{start}: {seen}", *boxes.notes])
        reasons = [row.reason for row in boxes.rejected]
        first = boxes.rejected[reasons.index(max(dict.fromkeys(reasons[:1000]), key=reasons.count))]
        hint = "; put the images beside the labels, or give source_size=[w,h]" * (first.reason == UNKNOWN_SIZE)
        return f"{start}: {len(reasons):,} rejected, such as {first.where}: {first.reason}{hint}"


def locate(path: str, format: str | None) -> Source:
    name = "yolo" if format == "darknet" else format
    if name is not None and name not in FORMATS:
        raise InputError(f"format={format}: choose from {', '.join(FORMATS)}")
    path = os.path.expanduser(path)
    if not (os.path.isdir(path) or os.path.isfile(path)):
        raise InputError(f"{path} does not exist: give a dataset's folder, its data.yaml or its label file")
    tree = Tree(path)
    found = {key: data for key, find in FORMATS.items() if name in (None, key) and (data := find(tree))}
    if len(found) > 1:
        ways = " and as ".join(f"{key} ({tree.short(_example(data))})" for key, data in found.items())
        keys = " or ".join(f"format={key}" for key in found)
        raise InputError(f"{path} can be read as {ways}: choose with {keys}")
    if found:
        return Source(tree, *found.values())
    formats = format or ", ".join(FORMATS)
    if tree.is_file and not os.path.getsize(path):
        raise FileError(path, "is empty")
    if tree.is_file:
        raise FileError(path, f"does not start like a label file ({formats}); give the dataset's folder", 1)
    folders = [tree.short(folder) for folder in tree.folders(tree.root)]
    raise InputError(
        f"no labels ({formats}) in {tree.root}: searched {', '.join(folders[:8])}{', ...' * (len(folders) > 8)}"
        f" and saw {len(tree.below(tree.root, 'image'))} images and "
        f"{len(tree.files(*_LABEL_SUFFIXES))} possible label files"
    )


def _example(dataset: Dataset) -> str:
    return next((item.label for items in dataset.splits.values() for item in items if item.label), "")
