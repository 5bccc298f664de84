"""The splits that an ImageSets folder lists, as VOC has it and KITTI's users add it."""

import os
from collections import defaultdict

from anchorfit.core.files import DATASET_LABELS
from anchorfit.readers.dataset import Item
from anchorfit.readers.files.names import folder_of, image_stem, stem_and_suffix
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.splits import UNSPLIT, split_name


def listed_splits(tree: Tree, folders: dict[str, list[str]]) -> tuple[dict[str, list[Item]], dict[str, list[str]]]:
    """From label files by folder: the splits of those that an ImageSets folder governs, and the other folders."""
    governed: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for folder in folders:
        governed[_lists_for(tree, folder)].append(folder)
    others = {folder: folders[folder] for folder in governed.pop((), [])}
    splits: dict[str, list[Item]] = defaultdict(list)
    for lists, own in governed.items():
        files = [path for folder in own for path in folders[folder]]
        for name, paths in _splits(tree, lists, files).items():
            splits[name] += map(Item, paths)
    return dict(splits), others


def _lists_for(tree: Tree, folder: str) -> tuple[str, ...]:
    """ImageSets lies beside the labels' folder, or in KITTI beside `training`."""
    home = os.path.dirname(folder)
    if os.path.basename(folder) == "label_2" and not tree.storage.is_dir(os.path.join(home, "ImageSets")):
        home = os.path.dirname(home)
    sets = tree.child(home, "ImageSets")
    lists = tree.listing(tree.child(sets, "Main")).files["txt"] or tree.listing(sets).files["txt"]
    lists = [path for path in lists if "_" not in stem_and_suffix(path)[0]]  # not cat_train.txt
    if os.path.basename(folder) == "label_2":  # KITTI's test images have no labels, and reuse the others' numbers
        lists = [path for path in lists if split_name(stem_and_suffix(path)[0]) != "test"]
    return tuple(lists)


def _splits(tree: Tree, lists: tuple[str, ...], files: list[str]) -> dict[str, list[str]]:
    exact: dict[str, list[str]] = defaultdict(list)
    for path in files:
        exact[stem_and_suffix(path)[0]].append(path)
    known = {stem.lower(): paths for stem, paths in exact.items()} | exact
    home, suffix = folder_of(files[0]), f".{stem_and_suffix(files[0])[1]}"
    splits = {}
    for path in lists:
        labels = []
        for stem in filter(None, dict.fromkeys(map(image_stem, tree.text(path, DATASET_LABELS).splitlines()))):
            found = known.get(stem) or known.get(stem.lower()) or known.get(stem.removesuffix(suffix))
            labels += found or [os.path.join(home, stem + suffix)]  # which is reported as missing
        if labels:
            splits[split_name(stem_and_suffix(path)[0])] = labels
    listed = {label for labels in splits.values() for label in labels}
    unlisted = [path for path in files if path not in listed]
    return splits | {UNSPLIT: unlisted} if unlisted else splits
