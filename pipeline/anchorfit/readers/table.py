"""CSV and TSV files with a header: one box a row."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator
from itertools import islice

from anchorfit.core.errors import FileError
from anchorfit.core.files import DATASET_LABELS, read_text
from anchorfit.core.progress import progress
from anchorfit.readers.collector import Collector
from anchorfit.readers.dataset import Dataset, Item, of_files
from anchorfit.readers.syntax import peek
from anchorfit.readers.table_columns import Columns, columns_of
from anchorfit.readers.tree import Tree

_SAMPLE_ROWS = 2000
_TOTALS = ("total", "totals", "total:", "grand total", "subtotal", "sum", "average")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_Rows = Iterator[tuple[int, list[str]]]


def find(tree: Tree) -> Dataset | None:
    files = tree.files("csv", "tsv")
    if not tree.is_file:
        files = [path for path in files if _header(peek(path, 2**14).decode(errors="replace"))]
    return of_files("csv", tree, files, _read, per_image=False)


def _header(text: str) -> tuple[int, str, Columns] | None:
    """The header's line, the separator and the columns. Titles and empty rows may stand above it."""
    for number, line in enumerate(islice(io.StringIO(text[: 2**16], None), 50), 1):
        for separator in ",;\t| ":
            if columns := columns_of(next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])):
                return number, separator, columns
    return None


def _rows(path: str, text: str, header_line: int, separator: str) -> _Rows:
    """Each row's line and cells. Lines are parsed one by one, so a stray quote costs only its own."""
    lines = islice(io.StringIO(text, None), header_line - 1, None)
    header = next(lines).strip()
    for number, line in enumerate(lines, header_line + 1):
        if line.strip(' \t\n,;|"') and line.strip() != header:
            try:
                yield number, next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            except csv.Error as error:
                raise FileError(path, str(error), number) from None


def _read(item: Item, into: Collector) -> None:
    path = str(item.label)
    text = read_text(path, DATASET_LABELS)
    if not (found := _header(text)):
        wanted = "filename,width,height,class,xmin,ymin,xmax,ymax"
        raise FileError(path, f"has no header that names a box's columns: add one such as {wanted}", 1)
    header_line, separator, columns = found
    sample = [cells for _, cells in islice(_rows(path, text, header_line, separator), _SAMPLE_ROWS)]
    parse = _number_parser(path, sample, columns)
    width = max(*columns.box, *(columns.size or ()), columns.name or 0, columns.cls or 0) + 1
    usual = max(set(lengths := [len(cells) for cells in sample] or [0]), key=lengths.count)
    boxes = [(_corners(cells, columns, parse, 0), cells) for cells in sample if len(cells) >= width]
    boxes = [(corners, cells) for corners, cells in boxes if not math.isnan(sum(corners))]
    shares = bool(boxes) and all(max(corners) <= 1.5 for corners, _ in boxes)
    if shares:
        into.notes["file(s) had coordinates from 0 to 1, which were read as shares of the image"] += 1
    size = columns.size
    if size and boxes and all(_is_own_size(c, [parse(cells[i], 0) for i in size]) for c, cells in boxes):
        size = None
    images: dict[tuple[str, ...], int | None] = {}
    for line, cells in progress(_rows(path, text, header_line, separator), "reading", "rows"):
        if len(cells) < width or any(cell.strip() for cell in cells[usual:]):
            into.reject(line, "", f"{len(cells)} cells, where other rows have {max(usual, width)}")
            continue
        name = "" if columns.name is None else cells[columns.name].strip()
        if cells[0].strip().lower() in _TOTALS or name.lower() in _TOTALS:
            into.reject(line, "", "a row of totals")
            continue
        key = (name or f"\0{line}", *(cells[i] for i in size or ()))
        if key not in images:
            sides = [parse(cells[i], line) for i in size] if size else [None, None]
            images[key] = into.shared_image(sides[0], sides[1], name)
        image = images[key]
        if image is None or not any(cells[i].strip() for i in columns.box):
            continue  # a row without a box marks a background image
        corners = _corners(cells, columns, parse, line)
        if shares and not math.isnan(into.size(image)[0]):
            corners = [value * side for value, side in zip(corners, into.size(image) * 2, strict=True)]
        into.box(image, into.cls("" if columns.cls is None else cells[columns.cls].strip()), line, corners)


def _is_own_size(corners: list[float], size: list[float]) -> bool:
    """Whether width and height are the box's own, unless the box fills its image."""
    left, top, right, bottom = corners
    return abs(right - left - size[0]) <= 1 and abs(bottom - top - size[1]) <= 1 and left + top > 2


def _corners(cells: list[str], columns: Columns, parse: Callable[[str, int], float], line: int) -> list[float]:
    texts = [cells[i] for i in columns.box]
    if columns.layout == "bbox":
        texts = texts[0].strip("[]() ").replace(",", " ").split()
    if len(texts) != 4:
        return [math.nan] * 4
    a, b, c, d = [parse(text, line) for text in texts]
    if columns.layout == "corners":
        return [a, b, c, d]
    if columns.layout == "centre+size":
        return [a - c / 2, b - d / 2, a + c / 2, b + d / 2]
    return [a, b, a + c, b + d]


def _number_parser(path: str, sample: list[list[str]], columns: Columns) -> Callable[[str, int], float]:
    """The file's own numbers tell a decimal mark from a thousands mark, or else 1,234 is refused."""
    numeric = [*(columns.box if columns.layout != "bbox" else ()), *(columns.size or ())]
    texts = {cells[i].strip() for cells in sample for i in numeric if i < len(cells)}
    marks = {m[1] for t in texts if not _GROUPED.fullmatch(t) and (m := re.search(r"\d([.,])\d+$", t))}
    if not marks:  # an image's size is whole, so a mark in it sets off thousands
        sizes = {cells[i].strip() for cells in sample for i in columns.size or () if i < len(cells)}
        grouped = [t for t in sizes if _GROUPED.fullmatch(t) and float(t[:-4]) < 20]
        marks = {"," if t[-4] == "." else "." for t in grouped}

    def parse(text: str, line: int) -> float:
        if "," not in text and marks != {","}:
            try:
                return float(text)
            except ValueError:
                pass
        text = re.sub(r"[\s'’]|px", "", text).replace("\u2212", "-")
        if _GROUPED.fullmatch(text):
            if len(marks) != 1 and text[-4] == "," and line:
                raise FileError(path, f"{text} may be a decimal or thousands: save numbers as 1234.5", line)
            thousands = len(marks) == 1 and text[-4] not in marks
            text = text[:-4] + text[-3:] if thousands else text
        elif "," in text and "." in text:
            text = text.replace("," if text.rfind(",") < text.rfind(".") else ".", "")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            return math.nan

    return parse
