"""What the paths of two label files, or of two folders of them, say about how they are related."""

import os
import re
from dataclasses import dataclass
from enum import Enum, auto

from anchorfit.readers.files.names import BACKUP_WORDS
from anchorfit.readers.splits import SPLIT_WORDS, UNSPLIT

_VERSION_WORDS = "|".join([*sorted(BACKUP_WORDS), "new", "fixed", "final", "clean", "cleaned", "corrected", "edited"])
_VERSION = re.compile(rf"(?<![a-z])(?:{_VERSION_WORDS})(?![a-z])[\d _-]*|(?<=[a-z\d])[ _.-]v\d+|\(\d+\)")
_FOLD = re.compile(r"(?<![a-z])(?:k?-?folds?|splits?|cv)[ _-]?\d+|\d+[ _-]?fold")
_SPLIT = re.compile("|".join(sorted(SPLIT_WORDS, key=len, reverse=True)))
_NUMBER = re.compile(r"\d+")
_WHOLE_SETS = (UNSPLIT, "trainval")


@dataclass(frozen=True, eq=False)
class Origin:
    """A label file of many images, or a folder of label files."""

    path: str
    split: str
    original: str
    """Its path without what marks it as a version or a fold."""
    is_marked: bool
    """Whether it has such a mark."""

    @property
    def rank(self) -> tuple[bool, bool]:
        """Of two copies, the one of lower rank is kept."""
        return self.is_marked, self.split in _WHOLE_SETS


class Relation(Enum):
    VERSIONS = auto()
    """`labels` and `labels_old`, or two folds."""
    WHOLE_AND_PART = auto()
    """A full set and one of its splits."""
    OTHER_SPLIT = auto()
    SERIES = auto()
    """`video1` and `video2`."""
    NEIGHBOURS = auto()
    """Two files in one folder, whose images' names therefore start from the same place."""
    UNRELATED = auto()


def origin(path: str, split: str) -> Origin:
    plain, folds = _FOLD.subn("", path.lower())
    plain, versions = _VERSION.subn("", _SPLIT.sub("", plain) if folds else plain)
    return Origin(path, split, original=re.sub(r"[\W_]", "", plain), is_marked=bool(folds or versions))


def relation(a: Origin, b: Origin, are_folders: bool) -> Relation:
    if a.original == b.original and (a.is_marked or b.is_marked):
        return Relation.VERSIONS
    if a.split != b.split and (a.split in _WHOLE_SETS or b.split in _WHOLE_SETS):
        return Relation.WHOLE_AND_PART
    homes = [_SPLIT.sub("", path.lower()) for path in (a.path, b.path)]
    if homes[0] != homes[1] and _NUMBER.sub("0", homes[0]) == _NUMBER.sub("0", homes[1]):
        # Numbered folders that each hold splits may as well be folds as videos.
        return Relation.SERIES if a.split == UNSPLIT else Relation.UNRELATED
    if a.split != b.split:
        return Relation.OTHER_SPLIT
    in_one_folder = not are_folders and os.path.dirname(a.path) == os.path.dirname(b.path)
    return Relation.NEIGHBOURS if in_one_folder else Relation.UNRELATED
