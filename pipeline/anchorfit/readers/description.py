"""The data.yaml or darknet .data file that describes a YOLO dataset, and lists of images."""

import os
import re
from typing import Any, NamedTuple

import yaml

from anchorfit.core.errors import FileError, InputError
from anchorfit.core.files import SMALL_FILE, parse_yaml
from anchorfit.core.text import counted
from anchorfit.readers.dataset import Dataset, Item
from anchorfit.readers.files.names import stem_and_suffix
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.splits import split_name
from anchorfit.readers.yolo_pairs import Pairs, guesses

DESCRIPTION_SUFFIXES = ("yaml", "yml", "data")
_SPLITS = ("train", "val", "test")
_DECLARES_SPLITS = re.compile(rb"(?mi)^\W{0,3}(train|val|valid)\W?\s*[:=]")
_OTHER_YAML = ("dvc.yaml", "params.yaml", "args.yaml", "opt.yaml")


class _Base(NamedTuple):
    """One way to resolve a description's entries."""

    folder: str
    cuts_prefix: bool
    """Whether an entry may lose its start, as a path from another machine or Roboflow's `../train/images` must."""


def find_description(tree: Tree) -> tuple[str | None, list[str]]:
    """The uppermost description below DATA, and the others."""
    for suffixes in (("yaml", "yml"), ("data",)):
        found = [path for path in tree.files(*suffixes) if _describes_dataset(tree, path)]
        depth = min((path.count(os.sep) for path in found), default=0)
        top = [path for path in found if path.count(os.sep) == depth]
        if len(top) > 1:
            raise InputError(f"{tree.root} has {' and '.join(map(tree.short, top))}: give one of them as DATA")
        if top:
            return top[0], [path for path in found if path != top[0]]
    return None, []


def _describes_dataset(tree: Tree, path: str) -> bool:
    start = b"" if os.path.basename(path) in _OTHER_YAML else tree.peek(path, 2**16)
    return bool(_DECLARES_SPLITS.search(start) and re.search(rb"(?i)names|nc\s*:|classes|images", start))


def described(tree: Tree, pairs: Pairs, path: str) -> Dataset:
    darknet, text = stem_and_suffix(path)[1] == "data", tree.text(path, SMALL_FILE)
    content = dict(re.findall(r"(?m)^\s*(\w+)\s*=[ \t]*(.*?)\s*$", text)) if darknet else parse_yaml(path, text)
    config = {split_name(str(key)): value for key, value in content.items()} if isinstance(content, dict) else {}
    entries = {
        split: list(map(str, value if isinstance(value, list) else [value]))
        for split in _SPLITS
        if (value := config.get(split))
    }
    if not entries:
        raise FileError(path, "names no train or val images, so it does not describe a dataset")
    dataset = Dataset("darknet" if darknet else "yolo", {}, description=path)
    home = os.path.dirname(path)
    base = _choose_base(tree, pairs, dataset, config.get("path"), [entry for own in entries.values() for entry in own])
    folders = list(dict.fromkeys([base.folder, home, os.path.dirname(home), os.getcwd()]))
    for split, own in entries.items():
        items: list[Item] = []
        for entry in own:
            place = _resolve(entry, base, tree, pairs) or _resolve(entry, _Base(home, True), tree, pairs)
            if place is not None:
                dataset.places.setdefault(split, []).append(place)
                dataset.relative |= place != os.path.normpath(os.path.join(str(config.get("path") or ""), entry))
            if place is None:
                dataset.missing[split] = f"{path}: {split} names {entry}, which is not in {base.folder}"
            elif tree.storage.is_dir(place):
                items += pairs.below(place)
            else:
                items += listed(pairs, place, folders, dataset)
        if split not in dataset.missing:
            dataset.splits[split] = list(dict.fromkeys(items)) if len(own) > 1 else items
    names = config.get("names")
    if isinstance(names, list | dict):
        names = _names_as_typed(text) or names
    dataset.names = class_names(tree, names, folders)
    count = str(config.get("classes" if darknet else "nc"))
    dataset.declared_classes = int(count) if re.fullmatch(r"[0-9]{1,9}", count) else len(dataset.names) or None
    shape = config.get("kpt_shape")
    if isinstance(shape, list) and len(shape) == 2 and all(type(n) is int for n in shape):
        dataset.pose_values = shape[0] * shape[1]
    return dataset


def _names_as_typed(text: str) -> Any:
    """`parse_yaml`, which has checked the text, takes the classes `yes` and `010` for True and 8."""
    content = yaml.load(text, yaml.CBaseLoader)
    return next((value for key, value in content.items() if split_name(key) == "names"), None)


def _choose_base(tree: Tree, pairs: Pairs, dataset: Dataset, root: Any, entries: list[str]) -> _Base:
    """One base serves all entries, so that a split which the dataset lacks is never taken from a neighbour."""
    home, name = os.path.dirname(dataset.description), os.path.basename(dataset.description)
    starts = [home, os.path.dirname(home), os.getcwd()]
    own = _Base(home, cuts_prefix=True)
    written = [next(guesses(str(root), [start])) for start in starts] if root else starts
    bases = [*(_Base(folder, cuts_prefix=False) for folder in written), own]
    if root:  # a stale path may still end in the right folder
        inside = [_Base(folder, cuts_prefix=True) for folder in guesses(str(root), [home])]
        beside = [_Base(folder, cuts_prefix=False) for folder in guesses(str(root), starts[1:2])]
        bases = [*bases[:-1], *inside, own, *beside]
    first = entries[0].replace("\\", "/")
    if first.startswith("../") and (place := _resolve(first[3:], _Base(home, False), tree, pairs)) and not root:
        other = _resolve(first, _Base(home, False), tree, pairs)
        if other and other != place:
            dataset.notes.append(f"{name} says {first}, which exists too, but {tree.short(place)} beside it was read.")
        return own
    found = (base for entry in entries for base in bases if _resolve(entry, base, tree, pairs))
    base = next(found, next((base for base in bases if tree.storage.is_dir(base.folder)), own))
    if root and base.folder not in written:
        fault = "does not hold the images" if any(map(tree.storage.is_dir, written)) else "does not exist"
        dataset.notes.append(f"The path in {name}, {root}, {fault}, so {base.folder} was used in its place.")
    return base


def _resolve(entry: str, base: _Base, tree: Tree, pairs: Pairs) -> str | None:
    """The entry's folder or list, or the labels' folder where only that is there."""
    places = list(guesses(entry, [base.folder]))
    if base.cuts_prefix and len(places) > 1 and entry.startswith(".."):
        places = [place for place in places if place.startswith(base.folder + os.sep)]
    for place in places if base.cuts_prefix else places[:1]:
        if tree.storage.is_dir(place) or tree.storage.is_file(place):
            return place
        if tree.storage.is_dir(labels := pairs.twin(place)[1]):
            return labels
    return None


def listed(pairs: Pairs, path: str, bases: list[str], dataset: Dataset) -> list[Item]:
    """The items of a list of images."""
    items, lost = pairs.listed(path, bases)
    dataset.lists.append(path)
    if lost:
        name = os.path.basename(path)
        dataset.notes.append(f"{name} lists {counted(len(lost), 'image')} that could not be found, such as {lost[0]}.")
    return items


def class_names(tree: Tree, value: Any, bases: list[str]) -> list[str]:
    """From a list, a mapping from index, or a file with one a line."""
    if isinstance(value, str):
        path = next(filter(tree.storage.is_file, guesses(value, bases)), None)
        own = path and stem_and_suffix(path)[1] in ("names", "txt", "labels")
        return [line.strip() for line in tree.text(path, SMALL_FILE).strip().splitlines()] if path and own else []
    if isinstance(value, dict):
        named = {int(key): str(name) for key, name in value.items() if re.fullmatch(r"[0-9]{1,5}", str(key))}
        return [named.get(index, str(index)) for index in range(max(named, default=-1) + 1)]
    return list(map(str, value)) if isinstance(value, list) else []
