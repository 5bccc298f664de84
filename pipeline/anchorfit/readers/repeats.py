"""An image's boxes count once, however many label files hold them. Two different sets are a question for the user.

One name is not yet one image: every video has a frame 1, and every camera an IMG_0001. So the image files decide where
there are any, and otherwise the boxes and the names of the label files' folders.
"""

import re
from collections import Counter, defaultdict
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from anchorfit.core.errors import InputError
from anchorfit.core.geometry import Array
from anchorfit.core.text import counted
from anchorfit.readers.collector import Collector, Rows, blocks
from anchorfit.readers.dataset import PER_IMAGE
from anchorfit.readers.files.names import folder_of, image_stem, stem_and_suffix
from anchorfit.readers.origins import Origin, Relation, origin, relation
from anchorfit.readers.splits import UNSPLIT
from anchorfit.readers.validity import digests

DROPPED = -1
_RUNNING_NAME = re.compile(r"[a-z]*[ _-]?[\d_-]+|frame|image|img|left|right")


class _Image(NamedTuple):
    number: int
    origin: Origin
    name: str
    file: str
    """The image's path, or ""."""
    size: tuple[float, float]
    boxes: int
    """A digest of its boxes, and 0 when it has none."""


def find_repeats(into: Collector, rows: Rows, paths: list[str]) -> Array:
    """For each image: its own number, DROPPED if it repeats another, or the number of the one that it is part of."""
    if into.dataset.description:  # it lists what the trainer reads, repeats and all
        return np.arange(len(paths))
    search = _Search(into, rows)
    for stem, images in _namesakes(into, rows, paths).items():
        search.compare(stem, images)
    return search.finish()


class _Search:
    def __init__(self, into: Collector, rows: Rows) -> None:
        self._into, self._rows = into, rows
        self._fate = np.arange(len(into.image_file))
        self._relation = cache(partial(relation, are_folders=into.format in PER_IMAGE))
        self._classes = cache(self._classes_of_file)
        self._copies: Counter[tuple[Origin, Origin]] = Counter()
        self._doubts: dict[tuple[Origin, Origin], list[tuple[_Image, _Image]]] = defaultdict(list)

    def compare(self, stem: str, images: list[_Image]) -> None:
        """To keep the time linear, an image meets only the first with its file, its boxes, its original or its name."""
        firsts: dict[tuple[str, object], _Image] = {}
        for image in images:
            keys = [("boxes", image.boxes), ("original", image.origin.original), ("name", stem)]
            if image.file:
                keys.insert(0, ("file", image.file))
            earlier = [firsts[key] for key in keys if key in firsts and firsts[key].origin is not image.origin]
            self._meet(image, earlier, stem)
            if self._fate[image.number] == image.number:
                for key in keys:
                    firsts.setdefault(key, image)

    def _meet(self, image: _Image, earlier: list[_Image], stem: str) -> None:
        related = [(other, self._relation(other.origin, image.origin)) for other in earlier]
        for other, how in related:
            if other.boxes == image.boxes and _is_copy(other, image, how):
                self._fate[image.number] = DROPPED
                self._copies[other.origin, image.origin] += 1
                return
        differing = [(other, how) for other, how in related if other.boxes != image.boxes]
        for other, how in differing:
            if _is_same_image(other, image, how, stem):
                self._settle(other, image)
                return
        if differing:
            self._doubts[differing[0][0].origin, image.origin].append((differing[0][0], image))

    def _settle(self, first: _Image, second: _Image) -> None:
        """One image with two different sets of boxes."""
        files = [self._into.image_file[image.number] for image in (first, second)]
        are_neighbours = self._relation(first.origin, second.origin) is Relation.NEIGHBOURS
        if not (first.boxes and second.boxes) or (
            are_neighbours and self._classes(files[0]).isdisjoint(self._classes(files[1]))
        ):
            self._fate[second.number] = first.number  # a file that lists every image, or a file for each class
            return
        one, other = (self._into.tree.short(self._into.files[file]) for file in files)
        raise InputError(
            f"{self._into.tree.path} has two different sets of labels for the image {second.name}, in {one} and in "
            f"{other}: give the folder or file that you train on as DATA, or move the other out"
        )

    def _classes_of_file(self, file: int) -> set[int]:
        image_file = np.frombuffer(self._into.image_file, np.int32)
        return set(np.unique(self._rows.cls[(image_file == file)[self._rows.image]]).tolist())

    def finish(self) -> Array:
        unclear = []
        for pair, doubts in self._doubts.items():
            if self._copies[pair] >= len(doubts):  # mostly a copy, so the rest was edited
                for first, second in doubts:
                    self._settle(first, second)
            elif self._relation(*pair) is not Relation.OTHER_SPLIT:
                unclear += [(first, second) for first, second in doubts if not (first.file and second.file)]
        if self._copies:
            first_origin, copy = next(iter(self._copies))
            count = counted(self._copies.total(), "image")
            self._into.notes.append(
                f"Skipped {count} whose labels repeat another file's, as in {copy.path} and {first_origin.path}."
            )
        if unclear:
            first, second = unclear[0]
            self._into.notes.append(
                f"Images of one name but with other boxes were counted as different images, such as {first.name} "
                f"in {first.origin.path} and in {second.origin.path}."
            )
        return np.where(self._fate == DROPPED, DROPPED, self._fate[self._fate])


def _is_copy(first: _Image, second: _Image, how: Relation) -> bool:
    """Whether two entries with the same name and boxes are one image."""
    if first.size != second.size:
        return False
    if (first.file and first.file == second.file) or how in (Relation.VERSIONS, Relation.WHOLE_AND_PART):
        return True
    return bool(first.boxes) and not (first.file and second.file) and how in (Relation.NEIGHBOURS, Relation.UNRELATED)


def _is_same_image(first: _Image, second: _Image, how: Relation, stem: str) -> bool:
    """Whether two entries with the same name and different boxes are one image."""
    if how is Relation.OTHER_SPLIT or first.size != second.size:
        return False
    if first.file and second.file:
        return first.file == second.file
    if first.name != second.name or how is Relation.SERIES:
        return False
    return how in (Relation.VERSIONS, Relation.NEIGHBOURS) or not _RUNNING_NAME.fullmatch(stem)


def _namesakes(into: Collector, rows: Rows, paths: list[str]) -> dict[str, list[_Image]]:
    """By stem, the images whose name is not the only one. Those that may be repeats come last."""
    per_image = into.format in PER_IMAGE
    homes = list(map(folder_of, into.files)) if per_image else into.files
    if len(set(homes)) < 2:
        return {}
    names = [stem_and_suffix(into.files[file])[0] for file in into.image_file] if per_image else into.image_names
    stems = [image_stem(name).lower() for name in names]
    repeated = {stem for stem, count in Counter(stems).items() if count > 1 and stem}
    if not repeated:
        return {}
    splits = {item.label or item.image: name for name, items in into.dataset.splits.items() for item in items}
    files = dict(zip(homes, into.files, strict=True))
    origins = {home: origin(into.tree.short(home), splits.get(file, UNSPLIT)) for home, file in files.items()}
    boxes = np.zeros(len(paths), np.uint64)
    for part in blocks(0, len(rows.image)):
        np.add.at(boxes, rows.image[part], digests(rows.cls[part] + 1, *rows.low[part].T, *rows.high[part].T))
    digest, sizes = boxes.tolist(), into.image_sizes
    own = [origins[homes[file]] for file in into.image_file]
    groups = defaultdict(list)
    for n in sorted((n for n, stem in enumerate(stems) if stem in repeated), key=lambda n: own[n].rank):
        groups[stems[n]].append(_Image(n, own[n], names[n], paths[n], (sizes[2 * n], sizes[2 * n + 1]), digest[n]))
    return groups
