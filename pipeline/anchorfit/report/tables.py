"""The tables of one run, as rows under a header, and as CSV or aligned text."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import astuple

from anchorfit.core.boxes import Boxes
from anchorfit.core.geometry import Array
from anchorfit.core.text import printable
from anchorfit.detectors.head import numeral
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.markup import cell_text

Rows = list[Sequence[object]]
REJECTED_HEADER = ("file", "line_or_id", "class", "reason")


def score_table(findings: Findings) -> Rows:
    rows: Rows = [("anchors", "fitness", "bpr", "aat", "mean IoU")]
    rows += [(name, *astuple(found.scores)) for name, found in findings.sets.items()]
    return rows + [(f"{name}, on val", *astuple(f.held_out)) for name, f in findings.sets.items() if f.held_out]


def class_table(boxes: Boxes, findings: Findings) -> Rows:
    """The classes that the current anchors serve worst come first."""
    measures = ("bpr", "fitness", "aat", "mean_iou")
    header = ["class", "boxes", *(f"{name}_{measure}" for measure in measures for name in findings.sets)]
    per_class = sorted(zip(*(f.classes for f in findings.sets.values()), strict=True), key=lambda c: c[0].scores.bpr)
    return [header] + [
        [boxes.names[c[0].cls], c[0].boxes, *(getattr(one.scores, measure) for measure in measures for one in c)]
        for c in per_class
    ]


def level_table(findings: Findings, plan: Plan) -> Rows:
    rows: Rows = [("anchors", "stride", "boxes on the level", "each anchor, with its boxes")]
    for name, found in findings.sets.items():
        masks = plan.head.masks_for(len(found.anchors)) or ()
        for stride, mask, count in zip(plan.head.strides, masks, found.per_level, strict=False):
            each = (f"{'x'.join(map(numeral, found.anchors[i]))} ({found.per_anchor[i]:,})" for i in mask)
            rows.append((name, stride, count, "  ".join(each)))
    return rows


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
