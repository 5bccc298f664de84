"""The files of a dataset folder, listed once."""

import os
from collections import defaultdict
from functools import cached_property

from anchorfit.core.errors import FileError

IMAGE_SUFFIXES = frozenset(
    ["jpg", "jpeg", "jfif", "mpo", "png", "bmp", "tif", "tiff", "dng", "webp", "avif", "gif", "ppm", "pgm"]
)
_NOT_DATA = {"__MACOSX", "__pycache__", "mlruns", "node_modules"}
_MARKS_OF_NOT_DATA = ({"pyvenv.cfg"}, {"rejected.csv", "metrics.json"})


def stem_and_suffix(path: str) -> tuple[str, str]:
    """`a/b.c.JPG` gives ("b.c", "jpg")."""
    stem, dot, suffix = path.rpartition(os.sep)[2].rpartition(".")
    return (stem, suffix.lower()) if dot else (suffix, "")


def image_stem(name: str) -> str:
    """The stem of an image as a label file names it: in any folder, with or without a suffix."""
    name = name.strip().replace("\\", "/").rpartition("/")[2]
    stem, suffix = stem_and_suffix(name)
    return stem if suffix in IMAGE_SUFFIXES else name


class Listing:
    """One folder's visible files and subfolders, sorted. Empty when there is no such folder."""

    def __init__(self, folder: str) -> None:
        self.files: dict[str, list[str]] = defaultdict(list)
        self.folders: list[str] = []
        self.exists = os.path.isdir(folder)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name) if self.exists else []
        except OSError as error:
            raise FileError(folder, f"cannot be listed: {error.strerror}") from None
        names = {entry.name for entry in entries}
        self.foreign = any(marks <= names for marks in _MARKS_OF_NOT_DATA)
        for entry in entries:
            if entry.name[0] == "." or entry.name in _NOT_DATA:
                continue
            if entry.is_dir():
                self.folders.append(entry.path)
            elif entry.is_file() or not os.path.exists(entry.path):  # a dead link is reported on reading
                suffix = entry.name.rpartition(".")[2].lower()
                self.files["image" if suffix in IMAGE_SUFFIXES else suffix].append(entry.path)


class Tree:
    """What DATA names: a folder with all below it, or one file. Paths are absolute."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        self.is_file = not os.path.isdir(self.path)
        self.root = os.path.dirname(self.path) if self.is_file else self.path
        self._listings: dict[str, Listing] = {}

    def listing(self, folder: str) -> Listing:
        if folder not in self._listings:
            self._listings[folder] = Listing(folder)
        return self._listings[folder]

    def folders(self, top: str) -> list[str]:
        """`top` and the folders below it, through links too, each once."""
        found, seen, pending = [], set(), [top]
        while pending:
            folder = pending.pop()
            listing, real = self.listing(folder), os.path.realpath(folder)
            if real not in seen and listing.exists and (folder == top or not listing.foreign):
                seen.add(real)
                found.append(folder)
                pending += reversed(listing.folders)
        return found

    def below(self, top: str, kind: str) -> list[str]:
        """The files of one suffix, or of the kind "image", at any depth."""
        return [path for folder in self.folders(top) for path in self.listing(folder).files[kind]]

    def files(self, *suffixes: str) -> list[str]:
        if self.is_file:
            return [self.path] if stem_and_suffix(self.path)[1] in suffixes else []
        return [path for suffix in suffixes for path in self.below(self.root, suffix)]

    def child(self, folder: str, name: str) -> str:
        """`folder/name`, in whatever letter case it has on disk."""
        path = os.path.join(folder, name)
        if os.path.exists(path):
            return path
        return next((sub for sub in self.listing(folder).folders if sub.lower() == path.lower()), path)

    def short(self, path: str) -> str:
        """A path as messages give it: from the dataset's folder."""
        prefix = self.root + os.sep
        short = path[len(prefix) :] if path.startswith(prefix) else os.path.relpath(path, self.root)
        return short if short.isascii() else os.fsencode(short).decode(errors="backslashreplace")

    def seen(self) -> list[str]:
        """Every file in the folders that have been listed so far."""
        return [path for listing in self._listings.values() for paths in listing.files.values() for path in paths]

    @cached_property
    def images_by_stem(self) -> dict[str, list[str]]:
        """The images below the root and in the usual folders beside it."""
        parent = os.path.dirname(self.root)
        tops = [self.root] + [self.child(parent, name) for name in ("images", "JPEGImages")]
        found = defaultdict(list)
        for path in dict.fromkeys(path for top in tops for path in self.below(top, "image")):
            found[stem_and_suffix(path)[0].lower()].append(path)
        return dict(found)

    def image_for(self, label_file: str, name: str) -> str | None:
        """The image called `name`; of several, the one whose path has most in common with the label."""
        candidates = self.images_by_stem.get(image_stem(name).lower(), [])
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        words = set(f"{label_file}/{name}".replace("\\", "/").split("/"))
        ranked = sorted(
            (-len(words & set(path.split(os.sep))), stem_and_suffix(path)[1] == "png", path) for path in candidates
        )  # a PNG beside a photo of its name is its mask
        return ranked[0][2] if ranked[0][:2] != ranked[1][:2] else None
