"""A dataset that has been found but not yet read, and its splits."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from anchorfit.core.errors import InputError
from anchorfit.readers.collector import Collector
from anchorfit.readers.tree import Tree

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    "trainval": "trainval",
}
UNSPLIT = ""


class Item(NamedTuple):
    """A label file, and its image where the format pairs them by path. One of them may be missing."""

    label: str | None
    image: str | None = None
    subset: str = ""
    """The part to read, of a file that holds several splits."""


@dataclass
class Dataset:
    format: str
    splits: dict[str, list[Item]]
    read: Callable[[Item, Collector], None]
    per_image: bool
    """Whether a label file holds one image, so that a broken one costs only itself."""
    names: list[str] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    """Splits that are declared but not there, each with its message."""
    notes: list[str] = field(default_factory=list)
    description: str = ""
    """The data.yaml or .data file, if there is one."""
    declared_classes: int | None = None

    def select(self, split: str) -> tuple[str, list[Item]]:
        """The split's real name and its items."""
        split = split_name(split)
        if split in self.missing:
            raise InputError(self.missing[split])
        if split in self.splits:
            return split, self.splits[split]
        if split == "train" and len(self.splits) == 1 and UNSPLIT not in self.splits:
            return next(iter(self.splits.items()))
        if split == "all" or not self.splits.keys() & set(_SPLIT_WORDS.values()):
            # Files that may repeat the splits come last, so that their repeats can be skipped.
            order = sorted(self.splits, key=lambda name: name in (UNSPLIT, "trainval"))
            return "all", list(dict.fromkeys(item for name in order for item in self.splits[name]))
        for stand_in in ("trainval", UNSPLIT):
            if split == "train" and stand_in in self.splits:
                return stand_in or "train", self.splits[stand_in]
        names = ", ".join([*filter(None, self.splits), "all"])
        raise InputError(f"the dataset has no split {split!r}: choose split= from {names}")

    def splits_outside(self, split: str) -> list[str]:
        """Which of "train" and "val" have files that `split` has not."""
        covered, outside = set(self.select(split)[1]), []
        for other in ("train", "val"):
            with suppress(InputError):
                items = self.select(other)[1]
                if not covered.issuperset(items):
                    covered.update(items)
                    outside.append(other)
        return outside


def split_name(word: str) -> str:
    return _SPLIT_WORDS.get(word.lower(), word.lower())


@lru_cache(1024)
def split_of(short_path: str) -> str:
    """The last split word in a path: `annotations/instances_val2017.json` gives "val"."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", short_path)
    return next((split_name(word) for word in reversed(words) if word.lower() in _SPLIT_WORDS), UNSPLIT)


def by_path(tree: Tree, items: Iterable[Item], per_image: bool) -> dict[str, list[Item]]:
    """Group items by the split words in their paths; one image's file name says nothing."""
    splits: dict[str, list[Item]] = {}
    for item in items:
        path = tree.short(item.label or item.image or "")
        words = UNSPLIT if tree.is_file else path.rpartition(os.sep)[0] if per_image else path
        splits.setdefault(split_of(words), []).append(item)
    return splits


def of_files(
    format: str, tree: Tree, files: list[str], read: Callable[[Item, Collector], None], per_image: bool
) -> Dataset | None:
    """The dataset that these label files make, if there are any."""
    splits = by_path(tree, map(Item, files), per_image)
    return Dataset(format, splits, read, per_image) if files else None
