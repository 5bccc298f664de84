"""Finding the image that a label file means, among others of the same name."""

import os
import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from anchorfit.readers.files.names import folder_of, image_stem, stem_and_suffix
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.splits import SPLIT_WORDS, UNSPLIT

_USUAL_FOLDER = re.compile(r"(?i)images?|imgs?|jpegimages|image_2|wider_(train|val)")
_MOST_COMPARED = 32


class _Place(NamedTuple):
    """Where the images of some label files are looked for."""

    folders: list[str]
    """Where their names lead as written, a usual folder beside them, and the folder with the most similar path."""
    words: set[str]
    split: str


class ImageIndex:
    """The images below DATA's folder and in the usual folders beside it.

    A single label file may lie anywhere, such as in a home folder. Unless `thorough`, which is for images whose sizes
    are needed, only the usual folders are then searched.
    """

    def __init__(self, tree: Tree, thorough: bool) -> None:
        self._tree, self._thorough = tree, thorough
        near = [*tree.subfolders(os.path.dirname(tree.root)), *tree.subfolders(tree.root)]
        tops = [folder for folder in near if _is_usual(folder)]
        if thorough or not tree.is_file:
            tops.insert(0, tree.root)
        self.folders = list(dict.fromkeys([tree.root, *(folder for top in tops for folder in tree.folders(top))]))
        self._in_folder: dict[str, dict[str, list[str]]] = {}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_word: dict[str, set[str]] = defaultdict(set)
        self._in_usual: set[str] = set()
        self._places: dict[tuple[str, str], _Place] = {}
        self._usual_below: dict[str, list[str]] = defaultdict(list)
        self._splits: dict[str, str] = {}
        for folder in self.folders:
            if images := self._images(folder):
                for stem, paths in images.items():
                    self._by_stem[stem] += paths
                words = _words(tree.short(folder))
                for word in words:
                    self._by_word[word].add(folder)
                if any(map(_USUAL_FOLDER.fullmatch, tree.short(folder).split(os.sep))):
                    self._in_usual.add(folder)
                if _is_usual(folder):
                    self._usual_below[folder_of(folder)].append(folder)
                self._splits[folder] = _plain_split(tree.short(folder))

    def is_hopeless(self) -> bool:
        """Whether `find` would find nothing."""
        return not (self._by_stem or self._thorough)

    def find(self, home: str, name: str) -> str:
        """The image called `name` by a label file or folder of label files, `home`. "" if there is none, or a tie."""
        folder, _, base = name.strip().replace("\\", "/").rpartition("/")
        stem = image_stem(base).lower()
        if (home, folder) not in self._places:
            self._places[home, folder] = self._place(home, folder)
        place = self._places[home, folder]
        for likely in place.folders:
            if stem in self._images(likely):
                return self._best(self._images(likely)[stem], base, place.words)
        if 0 < len(namesakes := self._by_stem.get(stem, ())) <= _MOST_COMPARED:
            possible = [path for path in namesakes if self._may_belong(folder_of(path), place.split)]
            return self._best(possible, base, place.words) if possible else ""
        return self.find(home, unquote(name)) if unquote(name) != name else ""

    def _may_belong(self, folder: str, split: str) -> bool:
        return not split or self._splits[folder] in (split, UNSPLIT, "trainval")

    def _images(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._in_folder:
            found = self._in_folder[folder] = {}
            for path in self._tree.listing(folder).files["image"]:
                found.setdefault(path[len(folder) : path.rindex(".")].lstrip(os.sep).lower(), []).append(path)
        return self._in_folder[folder]

    def _place(self, home: str, folder: str) -> _Place:
        tree = self._tree
        is_file = tree.storage.is_file(home)
        bases = [folder_of(home) if is_file else home]
        if folder and self._thorough:
            bases += [tree.root, os.path.dirname(tree.root), os.getcwd()]
        written = dict.fromkeys(os.path.normpath(os.path.join(base, folder)) for base in bases)
        # A path such as //host/share would be looked up over the network.
        likely = [path for path in written if not folder.startswith("//") and tree.storage.is_dir(path)]
        if not is_file:
            likely += self._usual_below.get(folder_of(home), [])
        words = _words(tree.short(home)) | _words(folder)
        # One file may split the images of one folder, but a folder of labels never means another split's images.
        split = UNSPLIT if is_file else _plain_split(tree.short(home))
        closest: set[str] = set()
        for word in sorted(words & self._by_word.keys(), key=lambda word: (len(self._by_word[word]), word)):
            closest = (closest & self._by_word[word] or closest) if closest else self._by_word[word]
        if len(closest) > 1:
            closest = closest & self._in_usual
        if len(closest) == 1:
            likely += [path for path in closest if self._may_belong(path, split)]
        return _Place(likely, words, split)

    def _best(self, paths: list[str], base: str, words: set[str]) -> str:
        if len(paths) == 1:
            return paths[0]

        def rank(path: str) -> tuple[int, bool, bool, bool]:
            folder = folder_of(path)
            shared = len(words & _words(self._tree.short(folder)))
            is_mask = stem_and_suffix(path)[1] == "png"  # as a PNG beside a photo of its name usually is
            return -shared, os.path.basename(path) != base, is_mask, not _is_usual(folder)

        first, second = sorted(paths, key=rank)[:2]
        return first if rank(first) != rank(second) or folder_of(first) == folder_of(second) else ""


def _is_usual(folder: str) -> bool:
    return bool(_USUAL_FOLDER.fullmatch(os.path.basename(folder)))


def _plain_split(path: str) -> str:
    return next((SPLIT_WORDS[name] for name in path.lower().split(os.sep) if name in SPLIT_WORDS), UNSPLIT)


def _words(path: str) -> set[str]:
    """A path's names, their parts, and each pair of neighbouring names, which tells 1/2 from 2/1."""
    names = [name for name in re.split(r"[\\/]", path.lower()) if name not in ("", ".", "..")]
    return {*names, *re.findall(r"[^\W_]+", path.lower()), *map("/".join, pairwise(names))}
