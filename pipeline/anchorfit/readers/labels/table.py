"""CSV and TSV files with a box on each row: those with a header, and keras-retinanet's without."""

from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np

from anchorfit.core.errors import FileError
from anchorfit.core.geometry import Array
from anchorfit.readers.collector import Collector, Layout, Lines
from anchorfit.readers.dataset import Item
from anchorfit.readers.files.names import is_image_name
from anchorfit.readers.labels.cells import Cells, any_cells, regular_cells
from anchorfit.readers.labels.numbers import corners_of
from anchorfit.readers.labels.table_columns import RETINANET, Header, find_header, retinanet_separator, split_line
from anchorfit.readers.labels.table_numbers import AmbiguousNumberError, NumberStyle

_SAMPLE_ROWS = 2000
_TOTALS = {"total", "totals", "total:", "grand total", "subtotal", "sum", "average"}
_LAYOUTS: dict[str, Layout] = {"corners": "corners", "centre+size": "centre+size"}


def read(item: Item, into: Collector) -> None:
    path, table = str(item.label), None
    for first, lines in into.tree.line_blocks(path):
        if table is None:
            header = _header(path, lines, into.format)
            first, lines = first + header.line, lines[header.line :]
            table = _Table(path, header, lines[:_SAMPLE_ROWS], first, into)
        if lines:
            table.add(lines, first)


def _header(path: str, lines: list[str], format: str) -> Header:
    if format == "keras-retinanet":
        return Header(0, retinanet_separator(lines) or ",", [], RETINANET)
    if header := find_header(lines):
        return header
    wanted = "filename,width,height,class,xmin,ymin,xmax,ymax"
    raise FileError(path, f"has no header that names a box's columns: add one such as {wanted}", 1)


class _Table:
    """One file. Its first rows show how it writes numbers, and what its columns of sizes mean."""

    def __init__(self, path: str, header: Header, sample: list[str], first: int, into: Collector) -> None:
        self._path, self._header, self._columns, self._into = path, header, header.columns, into
        self._images: dict[str | tuple[str, float, float], int] = {}
        columns = header.columns
        self._layout = _LAYOUTS.get(columns.layout, "corner+size")
        rows = [split_line(line, header.separator) for line in sample if line.strip()]
        self._usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        self._least = 1 + max(*columns.box, *(columns.size or ()), columns.name or 0, columns.cls or 0)
        self._most = max(self._usual, len(header.cells), self._least)

        def texts(indexes: tuple[int, ...]) -> set[str]:
            return {row[i].strip() for row in rows for i in indexes if i < len(row)}

        self._style = NumberStyle(texts(columns.box if columns.layout != "bbox" else ()), texts(columns.size or ()))
        values = self._cells(sample, first).values if rows else np.empty((0, 6))
        values = values[~np.isnan(values[:, :4]).any(axis=1)]
        corners = corners_of(values[:, :4], self._layout)
        shares = len(corners) > 0 and bool(corners.max() <= 1.5)
        if columns.size and len(corners) and _are_own_sizes(corners, values[:, 4:]):
            self._columns = replace(columns, size=None)
        into.spelled(self._layout, shares)
        if header.cells:
            into.notes.append(self._account(shares))

    def _account(self, shares: bool) -> str:
        columns, cells = self._columns, self._header.cells
        box = ", ".join(cells[i] for i in columns.box)
        meaning = {"corners": "corners", "corner+size": "top left corner and size", "centre+size": "centre and size"}
        unit = "as shares of the image" if shares else "in pixels"
        cls = "No column names a class." if columns.cls is None else f"The class is in {cells[columns.cls]}."
        return f"The columns {box} were read as each box's {meaning[self._layout]}, {unit}. {cls}"

    def _cells(self, lines: list[str], first: int) -> Cells:
        """Values: the box's four, then the image's size if there is one. Words: name, class and video, or ""."""
        columns, separator = self._columns, self._header.separator
        in_one_cell = columns.layout == "bbox"
        numeric = [*(() if in_one_cell else columns.box), *(columns.size or ())]
        roles = [columns.name, columns.cls, columns.video, columns.box[0] if in_one_cell else None]
        textual = [index for index in roles if index is not None]
        is_plain = self._style.has_decimal_point and separator != " " and f'{separator} "' not in lines[0]
        try:
            cells = regular_cells(lines, self._usual, numeric, textual, separator) if is_plain else None
            cells = cells or any_cells([split_line(t, separator) for t in lines], numeric, textual, self._style.column)
        except AmbiguousNumberError as error:
            line = next((n for n, text in enumerate(lines, first) if str(error) in split_line(text, separator)), None)
            reason = f"{error} may be a decimal or thousands: save numbers as 1234.5"
            raise FileError(self._path, reason, line) from None
        found = iter(cells.words)
        *words, boxes = [np.full(len(lines), "", object) if index is None else next(found) for index in roles]
        if not in_one_cell:
            return replace(cells, words=words)
        inner = any_cells([box.strip("[]() ").replace(",", " ").split() for box in boxes], range(4), ())
        inner.values[inner.count != 4] = np.nan
        return Cells(cells.count, np.hstack([inner.values, cells.values]), words)

    def add(self, lines: list[str], first: int) -> None:
        cells = self._cells(lines, first)
        names, classes, videos = cells.words
        is_row, has_box = np.ones(len(lines), bool), np.ones(len(lines), bool)
        suspects = np.isnan(cells.values[:, :4]).any(axis=1) | (cells.count < self._least) | (cells.count > self._most)
        for name in set(names.tolist()):
            if len(name) < 16 and (name.strip().lower() in _TOTALS or not name):
                suspects |= names == name
        for at in np.flatnonzero(suspects).tolist():
            is_row[at], has_box[at] = self._judge(lines[at], first + at)
        if self._columns.video is not None:
            names = np.where(names == "", names, videos + "/" + names)
        sizes = np.nan_to_num(cells.values[is_row, 4:]) if self._columns.size else np.zeros((is_row.sum(), 2))
        images = self._image_numbers(names[is_row], sizes)[has_box[is_row]]
        keep = is_row & has_box
        corners = corners_of(cells.values[keep, :4], self._layout)
        cls = self._into.classes(list(compress(classes.tolist(), keep.tolist())))
        self._into.boxes(Lines(images, first + np.flatnonzero(keep)), cls, corners)

    def _judge(self, line: str, number: int) -> tuple[bool, bool]:
        """Whether an unusual line stands for an image, and whether for a box. If for neither, it may be rejected."""
        columns = self._columns
        row = [cell.strip() for cell in split_line(line.strip("\ufeff"), self._header.separator)]
        if not any(row) or row == self._header.cells:
            return False, False
        name = row[columns.name] if columns.name is not None and columns.name < len(row) else ""
        if name.lower() in _TOTALS or (row[0].lower() in _TOTALS and not name and (columns.cls != 0 or columns.name)):
            self._into.reject(None, number, "", "a row of totals")
            return False, False
        if len(row) < self._least or any(row[self._most :]):
            reason = f"{len(row)} cells, where other rows have {max(self._usual, self._least)}"
            self._into.reject(None, number, "", reason, misfit=True)
            return False, False
        has_box = any(row[i].strip("[] ") for i in columns.box)
        # A row without a box marks a background image, or is a title in a table without a header.
        return has_box or bool(self._header.cells) or is_image_name(name), has_box

    def _image_numbers(self, names: Array, sizes: Array) -> Array:
        """Rows of one name and size share an image. They mostly follow each other, so each run is looked up once."""
        changes = np.ones(len(names), bool)
        changes[1:] = (names[1:] != names[:-1]) | (sizes[1:] != sizes[:-1]).any(axis=1) | (names[1:] == "")
        starts, known, stated = np.flatnonzero(changes), self._images, self._into.image_sizes
        found = []
        for name, (width, height) in zip(map(str.strip, names[starts]), sizes[starts].tolist(), strict=True):
            key: str | tuple[str, float, float] = name
            if (image := known.get(name)) is not None and (stated[2 * image], stated[2 * image + 1]) != (width, height):
                key = name, width, height
            if not name or key not in known:
                known[key] = self._into.image(name, width, height)
            found.append(known[key])
        return np.array(found, int)[np.cumsum(changes) - 1]


def _are_own_sizes(corners: Array, sizes: Array) -> bool:
    """Whether width and height are each box's own, unless the box fills its image."""
    same = (np.abs(corners[:, 2:] - corners[:, :2] - sizes) <= 1).all(axis=1)
    return bool((same & (corners[:, :2].sum(axis=1) > 2)).all())
