"""Finding the image that a label file means, among others of the same name."""

import os
import re
from collections import defaultdict
from functools import cache, cached_property
from itertools import pairwise
from urllib.parse import unquote

from anchorfit.readers.files.names import folder_of, image_stem, stem_and_suffix
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.splits import SPLIT_WORDS

_USUAL_NAMES = r"images?|imgs?|jpegimages|image_2|wider_train|wider_val"
_USUAL = re.compile(rf"/(?:{_USUAL_NAMES})(?=/)")
_ROLE = re.compile(rf"/(?:{_USUAL_NAMES}|labels?|label_2|labeltxt|annotations?|xmls?)(?=/)")
_SPLIT = re.compile(rf"/({'|'.join(SPLIT_WORDS)})(?=/)")
_MOST_COMPARED = 32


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
        folders = dict.fromkeys([tree.root, *(folder for top in tops for folder in tree.folders(top))])
        self._folders = [folder for folder in folders if tree.listing(folder).files["image"]]
        # Each of these is asked for every image, and depends only on folders.
        self._images, self._key, self._words = cache(self._list), cache(self._plain_path), cache(self._words_of)
        self._likely, self._similar = cache(self._likely_folders), cache(self._similar_folder)

    def is_hopeless(self) -> bool:
        """Whether `find` would find nothing."""
        return not (self._folders or self._thorough)

    def find(self, home: str, name: str) -> str:
        """The image called `name` by a label file or folder of label files, `home`. "" if there is none, or a tie."""
        folder, _, base = name.strip().replace("\\", "/").rpartition("/")
        stem = image_stem(base).lower()
        for likely in self._likely(home, folder):
            if paths := self._images(likely).get(stem):
                return self._best(paths, home, folder, base)
        if stem not in self._by_stem:
            return self.find(home, unquote(name)) if unquote(name) != name else ""
        namesakes = self._by_stem[stem]
        if len(namesakes) > 1 and (similar := self._similar(home, folder)):
            namesakes = self._images(similar).get(stem, namesakes)
        if len(namesakes) > _MOST_COMPARED:
            return ""
        return self._best([path for path in namesakes if self._may_belong(home, folder_of(path))], home, folder, base)

    def _list(self, folder: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._tree.listing(folder).files["image"]:
            found.setdefault(path[len(folder) : path.rindex(".")].lstrip(os.sep).lower(), []).append(path)
        return found

    def _plain_path(self, path: str) -> str:
        return f"/{self._tree.short(path).lower().replace(os.sep, '/')}/"

    def _likely_folders(self, home: str, folder: str) -> list[str]:
        """Where the name leads as written, and where `images` stands in the place of a name such as `labels`."""
        tree = self._tree
        bases = [folder_of(home) if tree.storage.is_file(home) else home]
        if not folder:
            twins = self._by_place.get(_ROLE.sub("", self._key(bases[0])), [])
            return [*bases, *twins] if len(twins) == 1 else bases
        if self._thorough:
            bases += [tree.root, os.path.dirname(tree.root), os.getcwd()]
        written = dict.fromkeys(os.path.normpath(os.path.join(base, folder)) for base in bases)
        # A path such as //host/share would be looked up over the network.
        return [path for path in written if not folder.startswith("//") and tree.storage.is_dir(path)]

    def _similar_folder(self, home: str, folder: str) -> str | None:
        """The one folder of images that shares the rarest words with the label's path and the image's name."""
        by_word, closest = self._by_word, set[str]()
        words = (self._words(self._key(home)) | self._words(folder)) & by_word.keys()
        for word in sorted(words, key=lambda word: (len(by_word[word]), word)):
            closest = (closest & by_word[word] or closest) if closest else by_word[word]
        if len(closest) > 1:
            closest = closest & self._in_usual
        return next(iter(closest)) if len(closest) == 1 else None

    def _may_belong(self, home: str, folder: str) -> bool:
        """One file may split the images of one folder, but a folder of labels never means another split's images."""
        own, other = (_SPLIT.search(self._key(path)) for path in (home, folder))
        if not (own and other) or SPLIT_WORDS[other[1]] in (SPLIT_WORDS[own[1]], "trainval"):
            return True
        return self._tree.storage.is_file(home)

    def _best(self, paths: list[str], home: str, folder: str, base: str) -> str:
        if len(paths) < 2:
            return paths[0] if paths else ""
        words = self._words(self._key(home)) | self._words(folder)

        def rank(path: str) -> tuple[int, bool, bool, bool]:
            shared = len(words & self._words(self._key(folder_of(path))))
            is_mask = stem_and_suffix(path)[1] == "png"  # as a PNG beside a photo of its name usually is
            return -shared, os.path.basename(path) != base, is_mask, not _is_usual(folder_of(path))

        first, second = sorted(paths, key=rank)[:2]
        return first if rank(first) != rank(second) or folder_of(first) == folder_of(second) else ""

    @staticmethod
    def _words_of(path: str) -> set[str]:
        """A path's names, their parts, and each pair of neighbouring names, which tells 1/2 from 2/1."""
        names = [name for name in path.lower().split("/") if name not in ("", ".", "..")]
        return {*names, *re.findall(r"[^\W_]+", path.lower()), *map("/".join, pairwise(names))}

    @cached_property
    def _in_usual(self) -> set[str]:
        return {folder for folder in self._folders if _USUAL.search(self._key(folder))}

    @cached_property
    def _by_place(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for folder in self._in_usual:
            found[_ROLE.sub("", self._key(folder))].append(folder)
        return dict(found)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found = defaultdict[str, list[str]](list)
        for folder in self._folders:
            for stem, paths in self._images(folder).items():
                found[stem] += paths
        return dict(found)

    @cached_property
    def _by_word(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for folder in self._folders:
            for word in self._words(self._key(folder)):
                found[word].add(folder)
        return dict(found)


def _is_usual(folder: str) -> bool:
    return bool(_USUAL.match(f"/{os.path.basename(folder).lower()}/"))
