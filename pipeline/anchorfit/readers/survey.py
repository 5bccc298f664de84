"""Sorting the possible label files below DATA by what they hold, with a look at only a few of each folder."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from anchorfit.core.errors import FileError
from anchorfit.readers.dataset import PER_IMAGE
from anchorfit.readers.files.names import PLAIN_WORDS, is_side_file, stem_and_suffix, words_of
from anchorfit.readers.files.storage import LABEL_SUFFIXES
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.signatures import EMPTY, UNKNOWN, recognise
from anchorfit.readers.splits import SPLIT_WORDS

PREDICTIONS, COPY, PIXELS = "predictions", "copy", "yolo-pixels"
Survey = dict[str, list[str]]
"""Paths, by the kind that `recognise` gives, or as PREDICTIONS or COPY."""

_ENOUGH_VOTES, _MOST_TRIED, _MOST_ODD_NAMES = 3, 20, 50
_PREDICTION_WORDS = {"pred", "preds", "predict", "predicted", "prediction", "predictions", "detections", "submission"}
_PREDICTION_WORDS |= {"inference", "results"}
_COPY_SUFFIX = re.compile(r"(?i)(?:[ _.-]+(?:copy|backup|bak|old|orig)(?: ?\(?\d\)?)?)\.\w+$")
_WHOLE_SET_NAME = re.compile(r"(?i)\D*(?:\d{4}\D*)?")
"""Few digits, as in `train2017.txt`, where one image's name tends to have a running number."""


def survey(tree: Tree, more_text_folders: list[str]) -> Survey:
    """`more_text_folders` are for YOLO labels that lie beside DATA, when that is a folder of images."""
    found: Survey = defaultdict(list)
    if tree.is_file:
        if stem_and_suffix(tree.path)[1] in LABEL_SUFFIXES:
            found[recognise(tree, tree.path)].append(tree.path)
        return dict(found)
    folders = {**dict.fromkeys(more_text_folders, ("txt",)), **dict.fromkeys(tree.folders(tree.root), LABEL_SUFFIXES)}
    for folder, suffixes in folders.items():
        if f"{os.sep}imagesets{os.sep}" in f"{os.sep}{tree.short(folder).lower()}{os.sep}":
            continue
        for suffix in suffixes:
            if paths := tree.listing(folder).files.get(suffix):
                for kind, own in _sort_folder(tree, paths):
                    found[kind] += own
    return {kind: paths for kind, paths in found.items() if paths}


def set_predictions_aside(tree: Tree, found: Survey, readable: list[str]) -> Survey:
    """Files and folders that are named as a model's predictions are no labels, unless there are no others."""
    kept: Survey = {}
    aside = []
    for kind, paths in found.items():
        homes = [path.rpartition(os.sep)[0] for path in paths] if kind in PER_IMAGE else paths
        named = {home for home in set(homes) if _holds_predictions(tree.short(home))}
        if named and kind in readable:
            aside += [path for path, home in zip(paths, homes, strict=True) if home in named]
            paths = [path for path, home in zip(paths, homes, strict=True) if home not in named]
        if paths:
            kept[kind] = paths
    return {**kept, PREDICTIONS: aside} if aside and kept.keys() & readable else found


def _holds_predictions(path: str) -> bool:
    is_suspect = any(word in path.lower() for word in _PREDICTION_WORDS)
    return is_suspect and any(map(_names_predictions, path.split(os.sep)))


def _names_predictions(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & _PREDICTION_WORDS) and words <= {*_PREDICTION_WORDS, *PLAIN_WORDS, *SPLIT_WORDS, "detection"}


def _sort_folder(tree: Tree, paths: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Files of one folder and suffix. Where a few hold one image's labels each, the others are taken to do so too."""
    start = paths[0].rindex(os.sep) + 1
    odd = [path for path in paths if _WHOLE_SET_NAME.fullmatch(path, start) or path[-5].isalpha()]
    kinds = {path: _kind(tree, path) for path in sorted(odd, key=_oddness)[:_MOST_ODD_NAMES]}
    votes: Counter[str] = Counter()
    tried = 0
    for path in _spread(paths):
        if path not in kinds:
            kinds[path] = _kind(tree, path)
        tried += kinds[path] != EMPTY
        if kinds[path] in (*PER_IMAGE, PIXELS):
            votes[kinds[path]] += 1
        if tried == _MOST_TRIED or max(votes.values(), default=0) == _ENOUGH_VOTES:
            break
    if not votes:
        is_opaque = len(paths) > _MOST_ODD_NAMES and set(kinds.values()) <= {UNKNOWN, EMPTY}
        for path in paths:
            kind = kinds.get(path) or (UNKNOWN if is_opaque else _kind(tree, path))
            if kind == UNKNOWN and not is_opaque and not is_side_file(path):
                tree.peek(path)  # a file that cannot be read may hold a whole split, so that stops the run
            if not (kind in (UNKNOWN, EMPTY) and is_side_file(path)):
                yield kind, [path]
        return
    majority, others = votes.most_common(1)[0][0], set()
    for path, kind in kinds.items():
        if kind in (UNKNOWN, EMPTY) and is_side_file(path):
            others.add(path)
        elif kind not in (*PER_IMAGE, PIXELS, UNKNOWN, EMPTY, "mot"):
            others.add(path)
            yield kind, [path]
    copies = _copies(tree, paths, odd)
    yield COPY, sorted(copies - others)
    others |= copies
    yield majority, [path for path in paths if path not in others] if others else paths


def _kind(tree: Tree, path: str) -> str:
    try:
        return recognise(tree, path)
    except FileError:  # among the files of single images, it costs only its own
        return UNKNOWN


def _oddness(path: str) -> tuple[bool, int]:
    words = set(words_of(stem_and_suffix(path)[0]))
    return not (is_side_file(path) or words <= {*PLAIN_WORDS, *SPLIT_WORDS}), len(path)


def _spread(paths: list[str]) -> Iterator[str]:
    """All the paths, in an order whose start is spread over the folder."""
    step = len(paths) // _ENOUGH_VOTES + 1
    return (path for first in range(step) for path in paths[first::step])


def _copies(tree: Tree, paths: list[str], odd: list[str]) -> set[str]:
    """Files such as `a copy.xml` and `a_old.xml` beside `a.xml`, which have no image of their own."""
    originals = {path: original for path in odd if (original := _COPY_SUFFIX.sub("", path)) != path}
    if not originals:
        return set()
    stems = {path.rpartition(".")[0] for path in paths}
    images = {stem_and_suffix(path)[0] for path in tree.files("image")}
    return {path for path, stem in originals.items() if stem in stems and stem_and_suffix(path)[0] not in images}
