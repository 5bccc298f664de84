"""Finding the one dataset that DATA holds."""

import os
from collections import defaultdict

from anchorfit.core.errors import InputError
from anchorfit.core.files import MB
from anchorfit.readers import account
from anchorfit.readers.dataset import PER_IMAGE, Dataset, Item
from anchorfit.readers.description import DESCRIPTION_SUFFIXES, class_names, described, find_description, listed
from anchorfit.readers.files.names import folder_of, image_stem, stem_and_suffix, utf8
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.formats import FORMATS
from anchorfit.readers.image_sets import listed_splits
from anchorfit.readers.labels import coco, cvat
from anchorfit.readers.signatures import IMAGE_LIST, UNKNOWN, image_names, recognise
from anchorfit.readers.splits import UNSPLIT, splits_by_path
from anchorfit.readers.survey import PIXELS, Survey, set_predictions_aside, survey
from anchorfit.readers.yolo_pairs import Pairs

_CLASS_LISTS = ("classes.txt", "obj.names", "_darknet.labels")
_SAMPLE = 20


def find_dataset(tree: Tree, format: str | None) -> Dataset:
    pairs = Pairs(tree)
    if tree.is_file and stem_and_suffix(tree.path)[1] in DESCRIPTION_SUFFIXES and format in (None, "yolo"):
        return _with_true_format(tree, described(tree, pairs, tree.path))
    beside = [] if tree.is_file else tree.folders(pairs.twin(tree.root)[1])
    found = set_predictions_aside(tree, survey(tree, beside), list(FORMATS))
    if tree.is_file:
        return _from_file(tree, pairs, found, format)
    _take_pixels_for_yolo(pairs, found, format)
    description, other_descriptions = find_description(tree) if format in (None, "yolo") else (None, [])
    notes = [f"{tree.short(path)} was passed over; give it as DATA to use it." for path in other_descriptions[:3]]
    candidates: dict[str, Dataset | None] = {kind: None for kind in FORMATS if kind in found and format in (None, kind)}
    if description:
        dataset = _with_true_format(tree, described(tree, pairs, description))
        is_partly_there = dataset.missing and "yolo" in found and dataset.places
        if dataset.labels() or is_partly_there or not (candidates or account.refused_kinds(found)):
            candidates["yolo" if dataset.format == "darknet" else dataset.format] = dataset
        else:
            notes.append(f"{tree.short(description)} was passed over: YOLOv5 would find no labels through it.")
    if not candidates:
        raise InputError(account.nothing_found(tree, found, format))
    kind = _choose(tree, found, candidates)
    dataset = candidates[kind] or _from_paths(tree, pairs, kind, found[kind])
    dataset.notes += [*notes, *account.passed_over(tree, found, dataset)]
    return dataset


def _take_pixels_for_yolo(pairs: Pairs, found: Survey, format: str | None) -> None:
    """Where rows of pixels stand for a YOLO dataset's labels, they are read, to be refused with file and line.

    Beside other labels and without images of their own, they are something else, such as a list of anchors.
    """
    paths = found.pop(PIXELS, [])
    if "yolo" in found:
        folders = dict.fromkeys(map(folder_of, paths))
        labelled = {folder for folder in folders if any(item.label and item.image for item in pairs.in_folder(folder))}
        taken = {path for path in paths if folder_of(path) in labelled}
    else:
        taken = set(paths) if format == "yolo" or not found.keys() & FORMATS.keys() else set()
    for path in paths:
        found.setdefault("yolo" if path in taken else PIXELS, []).append(path)


def _from_file(tree: Tree, pairs: Pairs, found: Survey, format: str | None) -> Dataset:
    kind, suffix = next(iter(found), UNKNOWN), stem_and_suffix(tree.path)[1]
    if kind == UNKNOWN and suffix in ("csv", "tsv"):
        kind = "csv"  # whose reader says what the header lacks
    is_yolo = kind in ("yolo", PIXELS, IMAGE_LIST)
    if not (is_yolo or kind in FORMATS) or format not in (None, "yolo" if is_yolo else kind):
        raise InputError(account.nothing_found(tree, found, format))
    if not is_yolo:
        subsets = cvat.subsets(tree, tree.path) if kind == "cvat" else {}
        return Dataset(kind, subsets or {UNSPLIT: [Item(tree.path)]})
    dataset = Dataset("yolo", {})
    if kind == IMAGE_LIST:
        dataset.splits[UNSPLIT] = listed(pairs, tree.path, [os.path.dirname(tree.root), os.getcwd()], dataset)
    else:
        dataset.splits[UNSPLIT] = [pairs.by_stem(tree.root).get(stem_and_suffix(tree.path)[0], Item(tree.path))]
    return dataset


def _with_true_format(tree: Tree, dataset: Dataset) -> Dataset:
    """A data.yaml may lead to label files that were never converted."""
    labels = dataset.labels()
    kinds = {recognise(tree, path) for path in labels[:: len(labels) // 3 + 1] if tree.storage.is_file(path)}
    if len(kinds) == 1 and (kind := kinds.pop()) in ("kitti", "visdrone", "dota"):
        dataset.notes.append(f"The label files are {FORMATS[kind].title}'s, which a YOLO trainer cannot read.")
        dataset.format, dataset.names = kind, []
    return dataset


def _choose(tree: Tree, found: Survey, candidates: dict[str, Dataset | None]) -> str:
    """The one format to read. Two are a question for the user, unless one was plainly converted from the other."""
    labels = {kind: dataset.labels() if dataset else found[kind] for kind, dataset in candidates.items()}
    first_choices = [kind for kind in candidates if not FORMATS[kind].yields_to_conversion]
    if len(first_choices) == 1:
        kind = first_choices[0]
        others = [other for other in candidates if other != kind]
        if candidates[kind] or all(_covers(tree, kind, labels[kind], other, labels[other]) for other in others):
            return kind
    if len(candidates) == 1:
        return next(iter(candidates))
    ways = " and as ".join(f"{kind} ({', '.join(map(tree.short, paths[:1]))})" for kind, paths in labels.items())
    keys = " or ".join(f"format={kind}" for kind in candidates)
    raise InputError(f"{tree.path} can be read as {ways}: choose with {keys}")


def _covers(tree: Tree, kind: str, labels: list[str], other_kind: str, other_labels: list[str]) -> bool:
    """Whether `labels` have most of a sample of the images that `other_labels` have."""
    sample = other_labels[:: len(other_labels) // _SAMPLE + 1]
    if other_kind in PER_IMAGE:
        stems = [stem_and_suffix(path)[0] for path in sample]
    else:
        stems = [image_stem(name) for path in sample for name in image_names(tree, path)[:_SAMPLE]]
    if kind in PER_IMAGE:
        own = {stem_and_suffix(path)[0] for path in labels}
        return 2 * sum(stem in own for stem in stems) > len(stems)
    text = b"".join(tree.peek(path, 4 * MB) for path in labels[:_SAMPLE])
    return 2 * sum(f"{utf8(stem)}.".encode() in text for stem in stems) > len(stems)


def _from_paths(tree: Tree, pairs: Pairs, kind: str, paths: list[str]) -> Dataset:
    """The dataset of label files that nothing describes. Its splits come from ImageSets, or from the paths."""
    dataset = Dataset(kind, {})
    if kind == "cvat" and len(paths) == 1 and (subsets := cvat.subsets(tree, paths[0])):
        return Dataset(kind, subsets)
    homes: dict[str, list[str]] = defaultdict(list)
    for path in coco.with_boxes(paths) if kind == "coco" else paths:
        homes[folder_of(path) if kind in PER_IMAGE else path].append(path)
    if kind in ("voc", "kitti"):
        dataset.splits, homes = listed_splits(tree, homes)
    # Labels beside DATA go by the path of their images, which lie inside it.
    inside = {home: tree.short(home if _is_inside(tree, home) else pairs.twin(home)[0]) for home in homes}
    splits, doubted = splits_by_path(dict.fromkeys(inside.values()))
    for home, own in homes.items():
        items = _paired(pairs, home, own) if kind == "yolo" else list(map(Item, own))
        dataset.splits.setdefault(splits[inside[home]], []).extend(items)
    if doubted and len(homes) > 1:
        dataset.notes.append(
            f"Not taken for a split, since the names beside it are no splits: {account.some(doubted)}. "
            "To read it alone, give it as DATA."
        )
    if kind == "yolo":
        for name in _CLASS_LISTS:
            dataset.names = dataset.names or class_names(tree, name, [tree.root, *list(homes)[:50]])
    return dataset


def _is_inside(tree: Tree, path: str) -> bool:
    return (path + os.sep).startswith(tree.root.rstrip(os.sep) + os.sep)


def _paired(pairs: Pairs, folder: str, labels: list[str]) -> list[Item]:
    """A folder's label files with their images, and the images that have none."""
    own, items = set(labels), pairs.in_folder(folder)
    if own.isdisjoint(item.label for item in items):  # they lie beside images that also have a `labels` folder
        return list(map(Item, labels))
    return [item for item in items if item.label in own or not item.label]
