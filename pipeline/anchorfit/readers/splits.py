"""Which folders and files are splits. A split's word in a name is not enough: a train can be a class."""

import os
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from anchorfit.readers.files.names import BACKUP_WORDS, PLAIN_WORDS, words_of

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    "trainval": "trainval",
}
SPLITS = frozenset(SPLIT_WORDS.values())
UNSPLIT = ""


class _Name(NamedTuple):
    split: str
    """The split of the name's last split word."""
    subject: tuple[str, ...]
    """Its words that say what the data shows: `cars_train_images` has ("cars",)."""


def split_name(word: str) -> str:
    return SPLIT_WORDS.get(word.lower(), word.lower())


def split_of(name: str) -> str:
    """The last split word in a name: `instances_val2017.json` gives "val"."""
    return _parse(name).split


@lru_cache(4096)
def _parse(name: str) -> _Name:
    words = words_of(name)
    split = next((SPLIT_WORDS[word] for word in reversed(words) if word in SPLIT_WORDS), UNSPLIT)
    subject = [word for word in words if not (word in SPLIT_WORDS or word in PLAIN_WORDS or word in BACKUP_WORDS)]
    return _Name(split, tuple(subject))


def splits_by_path(paths: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """The split of each relative path, and the paths whose split word was not taken for a split.

    Names that stand side by side as a set of splits decide. Failing those, a lone name decides, if it cannot well
    be a class or a subject.
    """
    children: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        while path and path not in children[parent := path.rpartition(os.sep)[0]]:
            children[parent][path] = path.rpartition(os.sep)[2]
            path = parent
    subjects: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for names in children.values():
        for parsed in map(_parse, names.values()):
            if parsed.split:
                subjects[parsed.subject].add(parsed.split)
    paired = {subject for subject, splits in subjects.items() if len(splits) > 1}
    has_train = any("train" in splits for splits in subjects.values())
    all_named = has_train and len(set().union(*subjects.values())) > 1 and all(map(split_of, paths))
    found, decided, doubted, pending = {"": UNSPLIT}, set(), [], [""]
    while pending:
        parent = pending.pop()
        siblings = {path: _parse(name) for path, name in children.get(parent, {}).items()}
        is_set = _is_set_of_splits(siblings.values())
        classes = sum(bool(name.subject) and not name.split for name in siblings.values())
        for path, name in siblings.items():
            if not name.split or (parent in decided and not is_set):
                taken = False
            elif name.subject:
                taken = is_set or (not found[parent] and (name.subject in paired or all_named))
            else:
                taken = is_set or name.split != "train" or not classes
            found[path] = name.split if taken else found[parent]
            if parent in decided or (taken and is_set):
                decided.add(path)
            if name.split and not found[path]:
                doubted.append(path)
            pending.append(path)
    return {path: found[path] for path in paths}, [
        path for path in doubted if not _is_split_below(path, found, children)
    ]


def _is_set_of_splits(names: Collection[_Name]) -> bool:
    """Whether two splits have names of one pattern, or a validation split has any other beside it."""
    by_subject: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for name in names:
        if name.split:
            by_subject[name.subject].add(name.split)
    splits = set().union(*by_subject.values())
    return any(len(own) > 1 for own in by_subject.values()) or ("val" in splits and len(splits) > 1)


def _is_split_below(path: str, found: dict[str, str], children: dict[str, dict[str, str]]) -> bool:
    return any(found[child] for child in children.get(path, ()))
