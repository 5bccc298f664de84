"""YOLO and darknet datasets: a data.yaml, a .data file, a list of images, or just folders."""

import os
import re
from functools import partial
from typing import Any

from anchorfit.core.errors import FileError, InputError
from anchorfit.core.files import SMALL_FILE, parse_yaml, read_text
from anchorfit.readers import yolo_rows
from anchorfit.readers.collector import number
from anchorfit.readers.dataset import UNSPLIT, Dataset, Item, by_path, split_name, split_of
from anchorfit.readers.syntax import peek
from anchorfit.readers.tree import IMAGE_SUFFIXES, Tree, stem_and_suffix
from anchorfit.readers.yolo_pairs import Pairs, guesses

_SPLITS = ("train", "val", "test")
_DECLARES_SPLITS = re.compile(rb"(?mi)^\W{0,3}(train|val|valid)\W?\s*[:=]")


def find(tree: Tree) -> Dataset | None:
    if tree.is_file:
        suffix = stem_and_suffix(tree.path)[1]
        if suffix in ("yaml", "yml", "data"):
            return _described(tree, tree.path)
        return _from_text_file(tree) if suffix == "txt" else None
    for suffixes in (("yaml", "yml"), ("data",)):
        found = [path for path in tree.files(*suffixes) if _describes_dataset(path)]
        depth = min((path.count(os.sep) for path in found), default=0)
        found = [path for path in found if path.count(os.sep) == depth]
        if len(found) > 1:
            raise InputError(f"{tree.root} has {' and '.join(map(tree.short, found))}: give one of them as DATA")
        if found:
            dataset = _described(tree, found[0])
            if any(item.label for items in dataset.splits.values() for item in items):
                return dataset
    return _from_folders(tree)


def _describes_dataset(path: str) -> bool:
    start = b"" if os.path.basename(path) in ("dvc.yaml", "params.yaml") else peek(path, 2**16)
    return bool(_DECLARES_SPLITS.search(start) and re.search(rb"(?i)names|nc\s*:|classes|images", start))


def _described(tree: Tree, path: str) -> Dataset:
    darknet, text = stem_and_suffix(path)[1] == "data", read_text(path, SMALL_FILE)
    content = dict(re.findall(r"(?m)^\s*(\w+)\s*=[ \t]*(.*?)\s*$", text)) if darknet else parse_yaml(path, text)
    config = {split_name(str(key)): value for key, value in content.items()} if isinstance(content, dict) else {}
    if not any(config.get(split) for split in _SPLITS):
        raise FileError(path, "names no train or val images, so it does not describe a dataset")
    home = os.path.dirname(path)
    bases = [home, os.path.dirname(home), os.getcwd()]
    if config.get("path"):
        roots = [root for root in guesses(str(config["path"]), bases) if os.path.isdir(root)]
        bases = [*roots[:1], *bases]
    dataset = Dataset("darknet" if darknet else "yolo", {}, yolo_rows.read, per_image=True)
    dataset.names = _names(config.get("names"), bases)
    dataset.description = path
    count = str(config.get("classes" if darknet else "nc"))
    dataset.declared_classes = int(count) if re.fullmatch(r"[0-9]{1,9}", count) else len(dataset.names) or None
    shape = config.get("kpt_shape")
    if isinstance(shape, list) and len(shape) == 2 and all(type(n) is int for n in shape):
        dataset.read = partial(yolo_rows.read, pose_values=shape[0] * shape[1])
    pairs = Pairs(tree)
    for split in filter(config.get, _SPLITS):
        items: list[Item] = []
        for entry in map(str, config[split] if isinstance(config[split], list) else [config[split]]):
            # Roboflow writes ../train/images for ./train/images; a neighbour's train must not win.
            wanted = entry.removeprefix("../") if "roboflow" in config else entry
            place = _locate(wanted, bases, pairs)
            if place is None:
                dataset.missing[split] = f"{path}: {split} names {entry}, which is not in or near {bases[0]}"
            else:
                items += pairs.below(place) if os.path.isdir(place) else _listed(place, bases, pairs, dataset)
        if split not in dataset.missing:
            dataset.splits[split] = list(dict.fromkeys(items))
    return dataset


def _locate(entry: str, bases: list[str], pairs: Pairs) -> str | None:
    """As written from any base, but with a prefix cut off only in the dataset's own folders."""
    as_written = (next(guesses(entry, [base])) for base in bases)
    for guess in (*as_written, *guesses(entry, bases[:-2])):
        if os.path.exists(guess):
            return guess
        if os.path.isdir(labels := pairs.twin(guess)[1]):
            return labels
    return None


def _listed(path: str, bases: list[str], pairs: Pairs, dataset: Dataset) -> list[Item]:
    items, lost = pairs.listed(path, bases)
    if lost:
        name = os.path.basename(path)
        dataset.notes.append(f"{name} lists {len(lost):,} images that are not there, such as {lost[0]}")
    return items


def _names(value: Any, bases: list[str]) -> list[str]:
    """Class names from a list, a mapping from index, or a file with one a line."""
    if isinstance(value, str):
        path = next(filter(os.path.isfile, guesses(value, bases)), None)
        own = path and stem_and_suffix(path)[1] in ("names", "txt", "labels")
        return [line.strip() for line in read_text(path, SMALL_FILE).strip().splitlines()] if path and own else []
    if isinstance(value, dict):
        named = {str(key): str(name) for key, name in value.items()}
        last = max((int(key) for key in named if re.fullmatch(r"[0-9]{1,5}", key)), default=-1)
        return [named.get(str(index), str(index)) for index in range(last + 1)]
    return list(map(str, value)) if isinstance(value, list) else []


def _from_text_file(tree: Tree) -> Dataset:
    """A list of images, or the labels of one image."""
    dataset, pairs = Dataset("yolo", {}, yolo_rows.read, per_image=True), Pairs(tree)
    lines = peek(tree.path).decode(errors="replace").splitlines()
    if any(stem_and_suffix(line.strip(' "'))[1] in IMAGE_SUFFIXES for line in lines):
        items = _listed(tree.path, [os.path.dirname(tree.root), os.getcwd()], pairs, dataset)
    else:
        items = [pairs.in_folder(tree.root).get(stem_and_suffix(tree.path)[0], Item(tree.path))]
    dataset.splits[UNSPLIT] = items
    return dataset


def _from_folders(tree: Tree) -> Dataset | None:
    pairs = Pairs(tree)
    folders: dict[str, list[Item]] = {}
    for item in pairs.below(tree.root):
        folders.setdefault((item.image or item.label or "").rpartition(os.sep)[0], []).append(item)
    labelled = [items for items in folders.values() if any(item.label for item in items)]
    groups = [items for items in labelled if _holds_rows([item.label for item in items if item.label])]
    if not groups:
        return None
    items = [
        Item(label, image or tree.image_for(str(label), stem_and_suffix(str(label))[0]))
        for group in groups
        for label, image, _ in group
    ]
    dataset = Dataset("yolo", by_path(tree, items, per_image=True), yolo_rows.read, per_image=True)
    if os.path.dirname(items[0].label or "") != tree.root and split_of(os.path.basename(tree.root)):
        dataset.splits = {UNSPLIT: items}  # DATA is one split's images, and their labels lie elsewhere
    homes = [tree.root, *(os.path.dirname(item.label) for item in items[:50] if item.label)]
    for name in ("classes.txt", "obj.names", "_darknet.labels"):
        dataset.names = dataset.names or _names(name, homes)
    return dataset


def _holds_rows(files: list[str]) -> bool:
    """Whether one of the first files that have any text has a row of five numbers or more."""
    tried = 0
    for path in files:
        lines = peek(path).decode(errors="replace").strip().splitlines()
        for cells in map(yolo_rows.cells_of, lines[:5]):
            if len(cells) >= 5 and all(value == value for value in map(number, cells[1:5])):
                return True
        if (tried := tried + bool(lines)) == 20:
            break
    return False
