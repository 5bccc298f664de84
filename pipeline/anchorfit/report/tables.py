"""The tables of one run, as rows under a header, and as CSV or aligned text."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import astuple

from anchorfit.core.anchors import numeral
from anchorfit.core.boxes import Boxes
from anchorfit.core.geometry import Array
from anchorfit.core.text import printable
from anchorfit.evaluate.assess import Assessment, Figures
from anchorfit.evaluate.findings import Findings
from anchorfit.report.markup import cell_text

Rows = list[Sequence[object]]
REJECTED_HEADER = ("file", "line_or_id", "class", "reason")


def score_table(findings: Findings) -> Rows:
    def row(name: str, figures: Figures) -> Sequence[object]:
        return name, *astuple(figures.slots), *astuple(figures.scores)

    sets = dict(findings.sets)
    if findings.tailored and findings.tailored.assessment:
        sets["tailored"] = findings.tailored.assessment
    rows: Rows = [("anchors", "recall", "positives", "contested", "fitness", "bpr", "aat", "mean IoU")]
    rows += [row(name, found.overall) for name, found in sets.items()]
    rows += [row(f"{name}, on val", found.held_out) for name, found in sets.items() if found.held_out]
    augmented = ((name, found.augmented) for name, found in sets.items() if found.augmented)
    return rows + [(f"{name}, augmented", *astuple(scores), None, None, None, None) for name, scores in augmented]


def class_table(boxes: Boxes, findings: Findings) -> Rows:
    """The classes that the current anchors serve worst come first."""
    measures = ("bpr", "fitness", "aat", "mean_iou", "recall", "positives", "contested")
    rows: Rows = [["class", "boxes", *(f"{name}_{measure}" for measure in measures for name in findings.sets)]]
    first = (findings.current or findings.fitted).classes
    for cls in sorted(first, key=lambda cls: (first[cls].slots.recall, first[cls].scores.bpr)):
        values = [vars(found.classes[cls].scores) | vars(found.classes[cls].slots) for found in findings.sets.values()]
        rows.append([boxes.names[cls], first[cls].boxes, *(one[measure] for measure in measures for one in values)])
    return rows


def level_rows(found: Assessment, off: tuple[int, ...]) -> Rows:
    """Each level's scores are those that it would have by itself."""
    rows: Rows = [("stride", "boxes", "recall", "positives", "contested", "each anchor, with its boxes")]
    for stride, sizes, level in zip(found.anchors.strides, found.anchors.rows, found.levels, strict=True):
        each = (f"{numeral(w)}x{numeral(h)} ({count:,})" for (w, h), count in zip(sizes, level.per_anchor, strict=True))
        rows.append((stride, level.boxes, *astuple(level.slots), "off" if stride in off else "  ".join(each)))
    return rows


def level_table(findings: Findings) -> Rows:
    rows: Rows = []
    for name, found in findings.sets.items():
        header, *levels = level_rows(found, findings.off if name == "fitted" else ())
        rows += [(name, *level) for level in levels]
    return [("anchors", *header), *rows]


def unmatched_table(boxes: Boxes, wh: Array, indexes: list[int]) -> Rows:
    sizes = wh[indexes].round(2).tolist()
    rows = [(*boxes.origin(index), numeral(w), numeral(h)) for index, (w, h) in zip(indexes, sizes, strict=True)]
    return [("file", "line_or_id", "class", "input_width", "input_height"), *rows]


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def inert(cell: object) -> object:
        risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if risky else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def as_lines(rows: Rows, left: Sequence[int] = (0,)) -> list[str]:
    """Aligned columns; those in `left` to the left."""
    cells = [[printable(cell_text(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if i in left else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]
