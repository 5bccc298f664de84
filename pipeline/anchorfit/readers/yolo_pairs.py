"""Pairing YOLO label files with their images, from folders and from lists of images."""

import os
import re
from collections.abc import Iterator

from anchorfit.core.files import DATASET_LABELS
from anchorfit.readers.dataset import Item
from anchorfit.readers.files.names import image_stem, is_side_file
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.splits import SPLIT_WORDS, split_of

_IMAGE_FOLDERS, _LABEL_FOLDERS = ("images", "jpegimages"), ("labels",)
_ROLE = re.compile(rf"/(?i:({'|'.join(_IMAGE_FOLDERS + _LABEL_FOLDERS)}))(?=/)")


def guesses(entry: str, bases: list[str]) -> Iterator[str]:
    """Where a path from a dataset's files may lead: as written, then with a stale prefix cut off."""
    entry = os.path.expanduser(entry.replace("\\", "/"))
    yield from (os.path.normpath(os.path.join(base, entry)) for base in bases)
    parts = [part for part in entry.split("/") if part]
    kept = 2 if len(parts) > 1 and split_of(parts[-2]) else 1  # val/images is never just images
    for start in range(1 - entry.startswith("/"), len(parts) - kept + 1):
        yield from (os.path.normpath(os.path.join(base, *parts[start:])) for base in bases)


def expected_labels(image_folder: str) -> str:
    """Where a trainer looks for the labels of these images."""
    above, found, below = (image_folder + os.sep).rpartition(f"{os.sep}images{os.sep}")
    return os.path.normpath(os.sep.join([above, "labels", below])) if found else image_folder


class Pairs:
    """A label lies beside its image, or at the same place under `labels` as it does under `images`."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._twins: dict[str, tuple[str, str]] = {}
        self._folders: dict[str, list[Item]] = {}
        self._by_stem: dict[str, dict[str, Item]] = {}

    def twin(self, folder: str) -> tuple[str, str]:
        """The image folder and the label folder, given either."""
        if folder not in self._twins:
            self._twins[folder] = self._find_twin(folder)
        return self._twins[folder]

    def _find_twin(self, folder: str) -> tuple[str, str]:
        if roles := list(_ROLE.finditer(folder.replace(os.sep, "/") + "/")):
            above, below = os.path.dirname(folder[: roles[-1].end()]), folder[roles[-1].end() :]
            holds_images = roles[-1][1].lower() in _IMAGE_FOLDERS
            for other in _LABEL_FOLDERS if holds_images else _IMAGE_FOLDERS:
                if self._tree.storage.is_dir(twin := self._tree.child(above, other) + below):
                    return (folder, twin) if holds_images else (twin, folder)
        return folder, folder

    def in_folder(self, folder: str) -> list[Item]:
        images, labels = self.twin(folder)
        if images not in self._folders:
            listing = self._tree.listing
            texts = listing(labels).files["txt"] or listing(images).files["txt"]
            self._folders[images] = _paired(_by_stem(texts), _by_stem(listing(images).files["image"]))
        return self._folders[images]

    def by_stem(self, folder: str) -> dict[str, Item]:
        if folder not in self._by_stem:
            paths = {item.image or item.label or "": item for item in self.in_folder(folder)}
            self._by_stem[folder] = {os.path.basename(path).rpartition(".")[0]: item for path, item in paths.items()}
        return self._by_stem[folder]

    def below(self, top: str) -> list[Item]:
        tops = dict.fromkeys(self.twin(top))
        folders = [folder for start in tops for folder in self._tree.folders(start)]
        unique = {self.twin(folder)[0]: folder for folder in folders}
        return [item for folder in unique.values() for item in self.in_folder(folder)]

    def listed(self, list_file: str, bases: list[str]) -> tuple[list[Item], list[str]]:
        """The items of a list of images, and the lines for which there is neither image nor label."""
        bases = [os.path.dirname(list_file), *bases]
        places: dict[str, list[dict[str, Item]]] = {}
        items, lost = [], []
        for line in self._tree.text(list_file, DATASET_LABELS).splitlines():
            if not (line := line.strip().strip('"').replace("\\", "/")) or line[0] == "#":
                continue
            folder, stem = line.rpartition("/")[0], image_stem(line)
            if folder not in places:
                tried = dict.fromkeys([*guesses(folder, bases), bases[0]])
                places[folder] = [self.by_stem(path) for path in tried if self._tree.storage.is_dir(self.twin(path)[1])]
            for place in places[folder]:
                if stem in place:
                    items.append(place[stem])
                    break
            else:
                lost.append(line)
        return list(dict.fromkeys(items)), lost


def _by_stem(paths: list[str]) -> dict[str, str]:
    """Of one folder's files; of two with one stem, the first."""
    start = paths[0].rindex(os.sep) + 1 if paths else 0
    stems = [path[start : path.rfind(".")] for path in paths]
    found = dict(zip(stems, paths, strict=True))
    if len(found) < len(paths):
        found.update(zip(reversed(stems), reversed(paths), strict=True))
    return found


def _paired(labels: dict[str, str], images: dict[str, str]) -> list[Item]:
    """A label may also differ from its image in letter case, or be called `a.jpg.txt`."""
    items = [Item(labels.pop(stem, None), path) for stem, path in images.items()]
    bare = {stem.lower(): at for at, stem in enumerate(images) if not items[at].label} if labels else {}
    for stem, path in labels.items():
        if (at := bare.pop(image_stem(stem).lower(), None)) is not None:
            items[at] = Item(path, items[at].image)
        elif stem.lower() not in SPLIT_WORDS and not is_side_file(path):
            items.append(Item(path))
    return items
