"""Pairing YOLO label files with their images, from folders and from lists of images."""

import os
from collections.abc import Iterator

from anchorfit.core.files import DATASET_LABELS, read_text
from anchorfit.readers.dataset import Item, split_of
from anchorfit.readers.tree import Tree, image_stem, stem_and_suffix

_IMAGE_FOLDERS, _LABEL_FOLDERS = ("images", "jpegimages"), ("labels",)
_NOT_LABELS = {"classes", "labels", "_darknet", "predefined_classes", "license", "readme", "requirements"}
_NOT_LABELS |= {"train", "val", "valid", "test", "trainval"}


def guesses(entry: str, bases: list[str]) -> Iterator[str]:
    """Where a path from a dataset's files may lead: as written, then with a stale prefix cut off."""
    entry = os.path.expanduser(entry.replace("\\", "/"))
    yield from (os.path.normpath(os.path.join(base, entry)) for base in bases)
    parts = [part for part in entry.split("/") if part]
    kept = 2 if len(parts) > 1 and split_of(parts[-2]) else 1  # val/images is never just images
    for start in range(1 - entry.startswith("/"), len(parts) - kept + 1):
        yield from (os.path.normpath(os.path.join(base, *parts[start:])) for base in bases)


class Pairs:
    """A label lies beside its image, or at the same place under `labels` as it does under `images`."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._folders: dict[str, dict[str, Item]] = {}

    def twin(self, folder: str) -> tuple[str, str]:
        """The image folder and the label folder, given either."""
        parts = folder.split(os.sep)
        for depth in range(len(parts) - 1, 0, -1):
            name = parts[depth].lower()
            if name in _IMAGE_FOLDERS + _LABEL_FOLDERS:
                above = os.sep.join(parts[:depth]) or os.sep
                for other in _LABEL_FOLDERS if name in _IMAGE_FOLDERS else _IMAGE_FOLDERS:
                    twin = os.path.join(self._tree.child(above, other), *parts[depth + 1 :])
                    if os.path.isdir(twin):
                        return (folder, twin) if name in _IMAGE_FOLDERS else (twin, folder)
                break
        return folder, folder

    def in_folder(self, folder: str) -> dict[str, Item]:
        """By stem."""
        images, labels = self.twin(folder)
        if images not in self._folders:
            listing = self._tree.listing
            texts = listing(labels).files["txt"] or listing(images).files["txt"]
            unused = {stem_and_suffix(path)[0]: path for path in texts}
            found = {stem_and_suffix(path)[0]: path for path in reversed(listing(images).files["image"])}
            items = {stem: Item(unused.pop(stem, None), path) for stem, path in reversed(found.items())}
            bare = {stem.lower(): stem for stem, item in items.items() if not item.label} if unused else {}
            for stem, path in unused.items():
                if other := bare.pop(image_stem(stem).lower(), None):
                    items[other] = Item(path, items[other].image)
                elif stem.lower() not in _NOT_LABELS and not stem.lower().startswith("readme"):
                    items[stem] = Item(path)
            self._folders[images] = items
        return self._folders[images]

    def below(self, top: str) -> list[Item]:
        tops = dict.fromkeys(self.twin(top))
        folders = [folder for start in tops for folder in self._tree.folders(start)]
        unique = {self.twin(folder)[0]: folder for folder in folders}
        return [item for folder in unique.values() for item in self.in_folder(folder).values()]

    def listed(self, list_file: str, bases: list[str]) -> tuple[list[Item], list[str]]:
        """The items of a list of images, and the lines for which there is neither image nor label."""
        bases = [os.path.dirname(list_file), *bases]
        places: dict[str, list[dict[str, Item]]] = {}
        items, lost = [], []
        for line in read_text(list_file, DATASET_LABELS).splitlines():
            if not (line := line.strip().strip('"').replace("\\", "/")) or line[0] == "#":
                continue
            folder, stem = line.rpartition("/")[0], image_stem(line)
            if folder not in places:
                tried = dict.fromkeys([*guesses(folder, bases), bases[0]])
                places[folder] = [self.in_folder(path) for path in tried if self._may_hold(path)]
            if item := next((place[stem] for place in places[folder] if stem in place), None):
                items.append(item)
            else:
                lost.append(line)
        return list(dict.fromkeys(items)), lost

    def _may_hold(self, folder: str) -> bool:
        return os.path.isdir(self.twin(folder)[1])
