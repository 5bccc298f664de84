"""Telling the user what was read, what was passed over, and why nothing could be read."""

import os
from collections import Counter
from collections.abc import Iterable

from anchorfit.core.boxes import Rejected
from anchorfit.core.text import counted, listed
from anchorfit.readers.dataset import PER_IMAGE, Dataset, Item
from anchorfit.readers.files.names import folder_of, stem_and_suffix
from anchorfit.readers.files.storage import LABEL_SUFFIXES
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.formats import FORMATS, REFUSED, format_of
from anchorfit.readers.signatures import EMPTY, IMAGE_LIST, UNKNOWN
from anchorfit.readers.splits import UNSPLIT
from anchorfit.readers.survey import COPY, PIXELS, PREDICTIONS, Survey
from anchorfit.readers.validity import UNKNOWN_SIZE
from anchorfit.readers.yolo_pairs import expected_labels

_OTHER_ARCHIVES = ("tar", "gz", "tgz", "bz2", "xz", "7z", "rar")
_KINDS = {
    PREDICTIONS: "named as a model's predictions",
    COPY: "named as copies of the files beside them",
    PIXELS: "rows of pixels in no known format",
    IMAGE_LIST: "a list of images; give it as DATA to use it",
    UNKNOWN: "in no known format",
    EMPTY: "empty",
}


def some(names: Iterable[str], most: int = 3) -> str:
    """The first few of a list, as a sentence gives them."""
    names = list(dict.fromkeys(names))
    shown = names if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return listed(shown) if shown else ""


def _files(tree: Tree, paths: list[str]) -> str:
    """Few files by their names, and many by their folders."""
    if len(paths) <= 3 and len(", ".join(map(tree.short, paths[1:]))) <= 60:
        return some(map(tree.short, paths))
    return f"{len(paths):,} files in {_folders(tree, paths)}"


def _folders(tree: Tree, paths: Iterable[str]) -> str:
    folders = dict.fromkeys(map(folder_of, paths))
    return some(os.path.basename(tree.root) if folder == tree.root else tree.short(folder) for folder in folders)


def what_was_read(tree: Tree, dataset: Dataset, split: str, items: list[Item]) -> list[str]:
    labels = [item.label for item in items if item.label]
    through = f", found through {tree.short(dataset.description)}" if dataset.description else ""
    lines = [f"Read {_files(tree, labels)} as {format_of(dataset.format).title} labels{through}."]
    if len(labels) < len(items):
        bare = [item.image or "" for item in items if not item.label]
        lines.append(
            f"Counted as background, having no label file: {counted(len(bare), 'image')} in {_folders(tree, bare)}."
        )
    if split != "all":
        others = [name for name, own in dataset.splits.items() if own is not items and name != UNSPLIT]
        if unscored := [name for name in others if name not in ("train", "val", "trainval")]:
            lines.append(f"Not read: the split {some(unscored)}; split=all reads every split.")
        if (outside := dataset.splits.get(UNSPLIT, items)) is not items:
            paths = [item.label for item in outside if item.label]
            lines.append(f"Not read, being in no split: {_files(tree, paths)}; split=all reads every file.")
    return lines + [f"Not read: {message}." for message in dataset.missing.values()]


def passed_over(tree: Tree, found: Survey, dataset: Dataset) -> list[str]:
    """A sentence for each kind of possible label file that is no part of the dataset."""
    used = {*dataset.labels(), *dataset.lists}
    lines = []
    for kind, paths in found.items():
        if unused := [path for path in paths if path not in used]:
            lines.append(f"Passed over {_files(tree, unused)} ({_why_unused(tree, kind, dataset)}).")
    if tree.runs:
        lines.append(f"Passed over {some(map(tree.short, tree.runs))} (a trainer's output).")
    if zips := tree.files("zip"):
        lines.append(f"Passed over {_files(tree, zips)} (a zip is read only when it is given as DATA).")
    return lines


def _why_unused(tree: Tree, kind: str, dataset: Dataset) -> str:
    if kind in REFUSED:
        return f"{REFUSED[kind].title}, which anchorfit does not read"
    if kind not in FORMATS:
        return _KINDS[kind]
    if FORMATS[kind] is not format_of(dataset.format):
        return f"{FORMATS[kind].title} labels; format={kind} reads those instead"
    if dataset.description:
        return f"{FORMATS[kind].title} labels that {tree.short(dataset.description)} does not lead to"
    return "not the dataset's boxes"


def refused_kinds(found: Survey) -> list[str]:
    return [kind for kind in REFUSED if kind in found]


def nothing_found(tree: Tree, found: Survey, format: str | None) -> str:
    """Why DATA gives no dataset."""
    if others := [kind for kind in FORMATS if kind in found]:
        held = " and ".join(f"{FORMATS[kind].title} labels ({tree.short(found[kind][0])})" for kind in others)
        return f"{tree.path} has no labels of format={format}, but {held}: leave format out, or give format={others[0]}"
    for kind in refused_kinds(found):
        return f"{found[kind][0]} holds {REFUSED[kind].title}, which anchorfit does not read: {REFUSED[kind].advice}"
    formats = format or ", ".join(FORMATS)
    if tree.is_file:
        if stem_and_suffix(tree.path)[1] in _OTHER_ARCHIVES:
            return f"{tree.path}: only a zip is read in place; unpack this archive, and give its folder"
        if not tree.size(tree.path) or EMPTY in found:
            return f"{tree.path}: is empty"
        return f"{tree.path}, line 1: does not start like a label file ({formats}); give the dataset's folder"
    files = tree.files(*LABEL_SUFFIXES)
    searched = some(["that folder", *map(tree.short, tree.folders(tree.root)[1:])], 8)
    message = (
        f"no labels ({formats}) in {tree.root}: searched {searched}, "
        f"and saw {counted(len(tree.files('image')), 'image')} and {counted(len(files), 'possible label file')}"
    )
    if unknown := found.get(UNKNOWN):
        message += f"; {tree.short(unknown[0])} does not start like any of these formats"
    if tree.runs:
        message += (
            f"; {some(map(tree.short, tree.runs))} was left out as a trainer's output, so give it as DATA to read it"
        )
    if archives := tree.files("zip", *_OTHER_ARCHIVES):
        message += f"; {some(map(tree.short, archives))} was not opened: give a zip as DATA, or unpack it"
    return message


def no_label_files(tree: Tree, split: str, items: list[Item], notes: list[str]) -> str:
    """For a split that has at most images."""
    start = f"no label files in split {split} of {tree.path}"
    folders = list(dict.fromkeys(folder_of(item.image or "") for item in items))
    if not folders:
        return " ".join([f"{start}: it has no images either.", *notes])
    expected = list(map(expected_labels, folders))
    message = (
        f"{start}: saw {counted(len(items), 'image')} in {some(map(tree.short, folders))}, "
        f"and looked for their .txt labels in {some(map(tree.short, [*expected, *folders]), 4)}"
    )
    stems = {stem_and_suffix(item.image or "")[0] for item in items}
    near = [path for folder in tree.folders(tree.root) for path in tree.listing(folder).files["txt"]]
    if namesakes := [path for path in near if stem_and_suffix(path)[0] in stems]:
        message += f"; files of the images' names lie in {_folders(tree, namesakes)}, so move them there"
    return message


def no_valid_boxes(tree: Tree, dataset: Dataset, split: str, items: list[Item], rejected: list[Rejected]) -> str:
    start = f"no valid boxes in split {split} of {tree.path}"
    labels = [item.label for item in items if item.label]
    if not rejected:
        return f"{start}: read {_files(tree, labels)} as {format_of(dataset.format).title} labels, and found no box"
    row = commonest(rejected)
    message = f"{start}: {len(rejected):,} rejected, such as {row.where}: {row.reason}"
    if row.reason == UNKNOWN_SIZE:
        name = "of the label file's name" if dataset.format in PER_IMAGE else "of the name that the row gives"
        searched = f"no readable image {name} is below {tree.root} or in an images folder beside it"
        message += f"; {searched}, so put the images there, or give source_size=[w,h]"
    return message + ("; keep_difficult=true counts these" if row.reason == "difficult" else "")


def commonest(rejected: list[Rejected]) -> Rejected:
    """The first row with the most frequent reason."""
    reason = Counter(row.reason for row in rejected).most_common(1)[0][0]
    return next(row for row in rejected if row.reason == reason)
