"""keras-yolo3's annotation lines: `path/image.jpg left,top,right,bottom,class left,top,...`."""

import os
import re
from itertools import repeat

import numpy as np

from anchorfit.core.files import SMALL_FILE
from anchorfit.readers.collector import Collector, Lines
from anchorfit.readers.dataset import Item
from anchorfit.readers.files.names import IMAGE_SUFFIXES, folder_of, is_image_name
from anchorfit.readers.labels.cells import any_cells, regular_cells

_NAME = re.compile(rf"(?i)(.*?\.(?:{'|'.join(sorted(IMAGE_SUFFIXES))}))\"?(?:\s+|$)")


def name_and_boxes(line: str) -> tuple[str, list[str]]:
    """The image's name may hold spaces. It is "" for a line that names no image."""
    name, _, rest = line.strip().partition(" ")
    if not is_image_name(name) or "\t" in name or ", " in rest:
        if not (found := _NAME.match(line := line.strip())):
            return "", []
        name, rest = found[1].lstrip('"'), line[found.end() :].replace(", ", ",")
    return name, rest.split()


def read(item: Item, into: Collector) -> None:
    path = str(item.label)
    names = _class_names(path, into)
    known: dict[str, int] = {}
    for first, lines in into.tree.line_blocks(path):
        boxes: list[str] = []
        owners = []
        for number, line in enumerate(lines, first):
            name, own = name_and_boxes(line)
            if name:
                if name not in known:
                    known[name] = into.image(name)
                boxes += own
                owners.append((known[name], number, len(own)))
            elif line.strip() and not line.startswith("#"):
                into.reject(None, number, "", "a line that does not start with an image's name", misfit=True)
        if boxes:
            images, numbers, counts = np.array(owners).T
            _add(boxes, Lines(np.repeat(images, counts), np.repeat(numbers, counts)), names, into)


def _add(boxes: list[str], where: Lines, names: dict[str, str], into: Collector) -> None:
    numeric, textual = range(4), (4,)
    cells = regular_cells(boxes, 5, numeric, textual, ",") or any_cells([b.split(",") for b in boxes], numeric, textual)
    fits = cells.count == 5
    into.reject_all(where.at(~fits), repeat(""), "a box that is not left,top,right,bottom,class", misfit=True)
    written = cells.words[0][fits].tolist()
    plain = {word: word.removesuffix(".0") for word in dict.fromkeys(written)}
    indexes = {word: into.cls(names.get(index, index)) for word, index in plain.items()}
    into.boxes(where.at(fits), np.fromiter(map(indexes.__getitem__, written), int, len(written)), cells.values[fits])


def _class_names(path: str, into: Collector) -> dict[str, str]:
    """By index, from the one file such as `_classes.txt` beside the annotations."""
    texts = into.tree.listing(folder_of(path)).files["txt"]
    lists = [text for text in texts if os.path.basename(text).lower().endswith("classes.txt")]
    names = into.tree.text(lists[0], SMALL_FILE).strip().splitlines() if len(lists) == 1 else []
    into.classes(names)
    return {str(index): name.strip() for index, name in enumerate(names)}
