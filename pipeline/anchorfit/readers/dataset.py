"""A dataset that has been found but not yet read, and its splits."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from anchorfit.core.errors import InputError
from anchorfit.readers.splits import SPLITS, UNSPLIT, split_name

PER_IMAGE = ("yolo", "darknet", "voc", "labelme", "kitti", "visdrone", "dota")
"""The formats that have a label file for each image."""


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
    names: list[str] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    """Splits that are declared but not all there, each with its message."""
    notes: list[str] = field(default_factory=list)
    description: str = ""
    """The data.yaml or .data file, if there is one."""
    declared_classes: int | None = None
    pose_values: int | None = None
    """How many numbers follow the box in a YOLO pose row, when data.yaml says."""
    places: dict[str, list[str]] = field(default_factory=dict)
    """Per split, those of the folders and lists that the description names which are there."""
    relative: bool = False
    """Whether the description gives one of them otherwise than by its whole path."""
    lists: list[str] = field(default_factory=list)
    """The lists of images that were used."""

    def labels(self) -> list[str]:
        return [item.label for items in self.splits.values() for item in items if item.label]

    def select(self, split: str) -> tuple[str, list[Item]]:
        """The split's real name and its items."""
        split = split_name(split)
        if split in self.missing:
            raise InputError(self.missing[split])
        if split == "all" and "train" in self.missing:
            raise InputError(self.missing["train"])
        if split in self.splits:
            return split, self.splits[split]
        if split == "train" and len(self.splits) == 1 and UNSPLIT not in self.splits:
            return next(iter(self.splits.items()))
        if split == "all" or not self.splits.keys() & SPLITS:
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
