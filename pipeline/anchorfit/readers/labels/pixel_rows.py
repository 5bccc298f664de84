"""KITTI, VisDrone and DOTA: a text file for each image, with a box in pixels on each line."""

import re
from collections.abc import Callable, Sequence
from itertools import compress, repeat

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.readers.collector import Collector, Lines
from anchorfit.readers.dataset import Item
from anchorfit.readers.labels.cells import Cells, any_cells, loose_cells, regular_cells
from anchorfit.readers.labels.numbers import corners_of, envelopes
from anchorfit.readers.labels.text_files import line_blocks

KITTI_CELLS = (8, 14, 15, 16)
"""The full row has 15 cells, and 16 with a score. Some converters write less of the 3D part."""
DOTA_HEADERS = ("imagesource", "gsd", "acquisition")
_VISDRONE_CLASSES = "pedestrian people bicycle car van truck tricycle awning-tricycle bus motor"
_WORD = re.compile(r"[^\W\d]")


def kitti_cells(line: str) -> list[str]:
    """A class name of several words is one cell."""
    cells = loose_cells(line)
    end = 1
    while len(cells) - end >= KITTI_CELLS[0] and _WORD.match(cells[end]) and cells[end].lower() != "nan":
        end += 1
    return cells if end == 1 else [" ".join(cells[:end]), *cells[end:]]


def read_kitti(items: list[Item], into: Collector) -> None:
    """class, truncation, occlusion, angle, left, top, right, bottom, and seven values for 3D."""
    for lines, where in line_blocks(items, into):
        # The truncation is parsed too, since a class name of two words would otherwise shift the row unseen.
        cells = _cells(lines, numeric=(4, 5, 6, 7, 1), textual=(0,), split=kitti_cells)
        names = cells.words[0]
        keep = _with_cell_count(cells, KITTI_CELLS, "a KITTI row has 15", where, into)
        ignored = [name for name in set(names.tolist()) if name.lower() == "dontcare"]
        for name in ignored:
            keep = _leave_out(names == name, keep, names, "DontCare, which marks no object", where, into)
        into.boxes(where.at(keep), into.classes(names[keep].tolist()), cells.values[keep, :4])


def read_visdrone(items: list[Item], into: Collector) -> None:
    """left, top, width, height, score, category, truncation, occlusion. Categories 0 and 11 are no objects."""
    names = np.array(["ignored region", *_VISDRONE_CLASSES.split(), "others"], object)
    into.classes(names[1:-1].tolist())
    into.spelled("corner+size")
    for lines, where in line_blocks(items, into):
        cells = _cells(lines, numeric=range(6), textual=(), separator=",")
        score, category = cells.values[:, 4:].T
        keep = _with_cell_count(cells, (8,), "a VisDrone row has 8", where, into)
        known = np.isin(category, range(len(names)))
        into.reject_all(where.at(keep & ~known), repeat(""), "a category that VisDrone does not have", misfit=True)
        category = np.where(known, category, 0).astype(int)
        ignored = (score == 0) | (category == 0) | (category == len(names) - 1)
        keep = _leave_out(ignored, keep & known, names[category], "marked as ignored or as others", where, into)
        into.boxes(where.at(keep), category[keep] - 1, corners_of(cells.values[keep, :4], "corner+size"))


def read_dota(items: list[Item], into: Collector) -> None:
    """Four corner points, the class, and a flag for difficult, which may be missing."""
    for lines, where in line_blocks(items, into):
        is_row = [line[0].isdigit() or not is_dota_header(line) for line in lines]
        lines, where = list(compress(lines, is_row)), where.at(np.array(is_row))
        if not lines:
            continue
        cells = _cells(lines, numeric=(*range(8), 9), textual=(8,), split=dota_cells)
        names = cells.words[0]
        keep = _with_cell_count(cells, (9, 10), "a DOTA row has 9 or 10", where, into)
        if not into.keep_difficult:
            keep = _leave_out(cells.values[:, -1] > 0, keep, names, "difficult", where, into)
        into.boxes(where.at(keep), into.classes(names[keep].tolist()), envelopes(cells.values[keep, :8]))


def is_dota_header(line: str) -> bool:
    return line.lstrip("\ufeff \t'\"").lower().startswith(DOTA_HEADERS)


def dota_cells(line: str) -> list[str]:
    """A class name of several words is one cell."""
    cells = loose_cells(line)
    end = 9
    while end < len(cells) and _WORD.match(cells[end]):
        end += 1
    return cells if end == 9 else [*cells[:8], " ".join(cells[8:end]), *cells[end:]]


def _cells(
    lines: list[str],
    numeric: Sequence[int],
    textual: Sequence[int],
    split: Callable[[str], list[str]] = loose_cells,
    separator: str | None = None,
) -> Cells:
    if separator:
        lines = [line.rstrip(f"{separator} ") for line in lines]
    width = len(lines[0].split(separator))
    cells = regular_cells(lines, width, numeric, textual, separator)
    if cells and not any("\ufeff" in word or '"' in word for words in cells.words for word in set(words.tolist())):
        return cells
    return any_cells(list(map(split, lines)), numeric, textual)


def _with_cell_count(cells: Cells, counts: Sequence[int], rule: str, where: Lines, into: Collector) -> Array:
    """Which rows have one of these numbers of cells. The others are rejected, unless blank."""
    fits = np.isin(cells.count, counts)
    for count in set(cells.count[~fits].tolist()) - {0}:
        into.reject_all(where.at(cells.count == count), repeat(""), f"{count} values, where {rule}", misfit=True)
    return fits


def _leave_out(marked: Array, keep: Array, names: Array, reason: str, where: Lines, into: Collector) -> Array:
    into.reject_all(where.at(marked & keep), names[marked & keep], reason)
    return keep & ~marked
