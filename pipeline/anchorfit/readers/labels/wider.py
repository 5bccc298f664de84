"""WIDER FACE: a line with an image's name, one with its number of faces, and then a line for each face.

RetinaFace's `label.txt` has the same faces, with `#` before each name, no counts, and landmarks after each box.
"""

from collections import Counter
from itertools import compress, repeat

import numpy as np

from anchorfit.readers.collector import Collector, Lines
from anchorfit.readers.dataset import Item
from anchorfit.readers.files.names import is_image_name
from anchorfit.readers.labels.cells import any_cells, loose_cells, regular_cells
from anchorfit.readers.labels.numbers import corners_of

_FULL_ROW = 10
_LEFT_TOP_WIDTH_HEIGHT_INVALID = (0, 1, 2, 3, 7)


def read(item: Item, into: Collector) -> None:
    cls, image = into.cls("face"), -1
    into.spelled("corner+size")
    stated: dict[int, tuple[int, int]] = {}
    found: Counter[int] = Counter()
    for first, raw in into.tree.line_blocks(str(item.label)):
        lines = list(map(str.strip, raw))
        is_face = np.array([" " in line and line[-1] <= "9" for line in lines])
        images = np.full(len(lines), image)
        for at in np.flatnonzero(~is_face).tolist():
            line = lines[at]
            if line.isdecimal() and len(line) < 10:
                stated[image] = first + at, int(line)
            elif is_image_name(line):
                images[at] = image = into.image(line.removeprefix("#").strip())
            elif line:
                is_face[at] = True
        images = np.maximum.accumulate(images)
        is_face &= images >= 0  # a title above the first image
        if is_face.any():
            where = Lines(images[is_face], first + np.flatnonzero(is_face))
            found.update(where.image.tolist())
            _add(list(compress(lines, is_face)), where, cls, into)
    for image, (line_number, count) in stated.items():
        if image >= 0 and found[image] < count:
            into.reject(image, line_number, "", "fewer faces follow than this line counts", misfit=True)


def _add(lines: list[str], where: Lines, cls: int, into: Collector) -> None:
    numeric = _LEFT_TOP_WIDTH_HEIGHT_INVALID
    cells = regular_cells(lines, len(lines[0].split()), numeric, ()) or any_cells(
        list(map(loose_cells, lines)), numeric, ()
    )
    box, flag = cells.values[:, :4], cells.values[:, 4]
    is_full = cells.count == _FULL_ROW
    placeholder = is_full & ~cells.values.any(axis=1)  # an image without faces has one row of zeros
    short, invalid = cells.count < 4, is_full & (flag == 1)
    into.reject_all(where.at(short), repeat(""), "fewer than the four values of a box", misfit=True)
    into.reject_all(where.at(invalid), repeat("face"), "flagged invalid")
    keep = ~(short | invalid | placeholder)
    into.boxes(where.at(keep), np.full(keep.sum(), cls), corners_of(box[keep], "corner+size"))
