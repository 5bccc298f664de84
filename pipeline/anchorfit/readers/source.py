"""From a path to the valid boxes of a split."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from anchorfit.core.boxes import Boxes
from anchorfit.core.errors import InputError
from anchorfit.core.geometry import Size, pair
from anchorfit.core.progress import step
from anchorfit.core.settings import check
from anchorfit.core.text import counted
from anchorfit.readers import account
from anchorfit.readers.collector import Collector
from anchorfit.readers.dataset import Dataset, Item
from anchorfit.readers.discovery import find_dataset
from anchorfit.readers.files.names import utf8
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.formats import FORMATS, format_of
from anchorfit.readers.image_index import ImageIndex
from anchorfit.readers.image_sizes import find_images, settle_sizes
from anchorfit.readers.repeats import DROPPED, find_repeats
from anchorfit.readers.validity import keep_valid, to_pixels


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


@step("finding the dataset")
def locate(path: str, format: str | None) -> "Source":
    name = "yolo" if format == "darknet" else format
    if name is not None and name not in FORMATS:
        raise InputError(f"format={format}: choose from {', '.join(FORMATS)}")
    tree = Tree(os.path.expanduser(path))
    return Source(tree, find_dataset(tree, name))


@dataclass(frozen=True)
class Source:
    """A dataset in a folder or a zip."""

    tree: Tree
    dataset: Dataset

    @step("reading the dataset")
    def read(
        self, split: str, source_size: Size | None, keep_difficult: bool, classes: Sequence[str | int] | None
    ) -> Boxes:
        dataset, tree = self.dataset, self.tree
        split, items = dataset.select(split)
        size = None if source_size is None else pair(source_size, "source_size")
        if not any(item.label for item in items):
            raise InputError(account.no_label_files(tree, split, items, dataset.notes))
        into = Collector(tree, dataset, keep_difficult)
        try:
            with np.errstate(invalid="ignore", over="ignore"):  # a file may hold any number
                format_of(dataset.format).read(items, into)
                boxes = self._assemble(into, split, items, size)
        except MemoryError:
            raise InputError(
                f"{tree.path} does not fit in memory: give a part of it, or use a larger machine"
            ) from None
        return boxes.only(classes) if classes else boxes

    def _assemble(self, into: Collector, split: str, items: list[Item], source_size: tuple[int, int] | None) -> Boxes:
        tree, dataset = self.tree, self.dataset
        rows, paths = into.rows(), find_images(into)
        fate = find_repeats(into, rows, paths)
        is_own, is_dropped = fate == np.arange(len(fate)), fate == DROPPED
        sizes = settle_sizes(into, rows, paths, source_size)
        to_pixels(into, rows, sizes)
        valid = keep_valid(into, rows, sizes, is_dropped)
        refused = [(image, row) for image, row in into.rejected if image is None or not is_dropped[image]]
        refused.sort(key=lambda pair: (pair[1].file, len(pair[1].place), pair[1].place))
        rejected = [row for _, row in refused]
        if not len(valid.wh):
            raise InputError(account.no_valid_boxes(tree, dataset, split, items, rejected))
        if len(into.misfits) > valid.doubtless:
            row, title = account.commonest(into.misfits), format_of(dataset.format).title
            count = f"{len(into.misfits):,} of {len(into.misfits) + valid.doubtless:,}"
            raise InputError(
                f"most rows in split {split} of {tree.path} are no valid {title} boxes ({count}), so the others cannot "
                f"be trusted; the first is {row.where}: {row.reason}"
            )
        if valid.mostly_outside:
            into.notes.append(
                f"Clipping to the image took more than half of {counted(valid.mostly_outside, 'box')}: "
                "are the image sizes right?"
            )
        image_wh = sizes.take(valid.image, axis=0)
        file = np.frombuffer(into.image_file, np.int32)[valid.image]
        image = valid.image if is_own.all() else (np.cumsum(is_own, dtype=np.int32) - 1)[fate][valid.image]
        names = zip(paths, into.image_names, is_own.tolist(), strict=True)
        notes = [*account.what_was_read(tree, dataset, split, items), *dataset.notes, *into.notes]
        return Boxes(
            wh=valid.wh,
            xy=valid.xy,
            image_wh=image_wh,
            cls=valid.cls,
            image=image,
            file=file,
            place=valid.place,
            names=into.names,
            files=tree.all_short(into.files),
            places=into.places,
            rejected=rejected,
            format=dataset.format,
            split=split,
            images=int(is_own.sum()),
            image_files=[utf8(path or name) for path, name, own in names if own],
            rejected_images=["" if at is None else utf8(paths[at] or into.image_names[at]) for at, _ in refused],
            faulty_images=sum(bool(is_own[image]) for image in into.faulty_images),
            notes=list(dict.fromkeys(map(utf8, notes))),
        )

    @step("looking for changed files")
    def stamp(self) -> str:
        """A digest of which files make each split, and of their sizes and times. No file is opened."""
        dataset, tree = self.dataset, self.tree
        if not all(item.image for items in dataset.splits.values() for item in items):
            ImageIndex(tree, thorough=True)  # lists the images, which may supply sizes
        digest = hashlib.sha256(repr((dataset.names, dataset.notes, dataset.missing, dataset.pose_values)).encode())
        for name, items in dataset.splits.items():
            digest.update(os.fsencode("\0".join([name, *(item.label or item.image or "" for item in items)])))
        for path in tree.seen():
            with suppress(OSError):
                found = os.stat(path)
                digest.update(b"%d %d %d\n" % (found.st_size, found.st_mtime_ns, found.st_ctime_ns))
        return digest.hexdigest()
