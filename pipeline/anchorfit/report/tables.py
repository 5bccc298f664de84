"""The tables of one run, as rows under a header, and as CSV or aligned text."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import astuple

from rich.cells import cell_len

from anchorfit.core.anchors import numeral
from anchorfit.core.boxes import Boxes
from anchorfit.core.text import printable
from anchorfit.evaluate.assess import Assessment, Figures
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan

Rows = list[Sequence[object]]


def all_sets(findings: Findings) -> dict[str, Assessment]:
    """The current, fitted and tailored anchors, as far as there are any."""
    tailored = findings.tailored and findings.tailored.assessment
    return findings.sets | ({"tailored": tailored} if tailored else {})


def worst_first(found: Assessment) -> list[int]:
    """The classes, by recall and then by how closely their boxes are fitted."""
    return sorted(found.classes, key=lambda cls: (found.classes[cls].slots.recall, found.classes[cls].scores.fitness))


def score_table(findings: Findings) -> Rows:
    def row(name: str, figures: Figures) -> Sequence[object]:
        more = (figures.within_reach,) if findings.on_grid else astuple(figures.scores)
        return name, *astuple(figures.slots), *more

    sets, others = all_sets(findings), ("within reach",) if findings.on_grid else ("fitness", "bpr", "aat", "mean IoU")
    rows: Rows = [("anchors", "recall", "positives", "contested", *others)]
    rows += [row(name, found.overall) for name, found in sets.items()]
    rows += [row(f"{name}, on val", found.held_out) for name, found in sets.items() if found.held_out]
    augmented = ((name, found.augmented) for name, found in sets.items() if found.augmented)
    return rows + [(f"{name}, augmented", *astuple(scores), *(None for _ in others)) for name, scores in augmented]


def class_table(boxes: Boxes, findings: Findings) -> Rows:
    """The classes that the current anchors serve worst come first."""
    measures = ("bpr", "fitness", "aat", "mean_iou", "recall", "positives", "contested")
    rows: Rows = [["class", "boxes", *(f"{name}_{measure}" for measure in measures for name in findings.sets)]]
    first = findings.current or findings.fitted
    for cls in worst_first(first):
        values = [vars(found.classes[cls].scores) | vars(found.classes[cls].slots) for found in findings.sets.values()]
        scores = (one[measure] for measure in measures for one in values)
        rows.append([boxes.names[cls], first.classes[cls].boxes, *scores])
    return rows


def class_overview(boxes: Boxes, findings: Findings) -> Rows:
    """The columns that fit on a page."""
    sets, first = all_sets(findings), findings.current or findings.fitted
    rows: Rows = [["class", "boxes", *(f"{name} {measure}" for measure in ("recall", "contested") for name in sets)]]
    for cls in worst_first(first):
        slots = [found.classes[cls].slots for found in sets.values()]
        scores = [one.recall for one in slots] + [one.contested for one in slots]
        rows.append([boxes.names[cls], first.classes[cls].boxes, *scores])
    return rows


def level_rows(found: Assessment, off: tuple[int, ...], plan: Plan) -> Rows:
    """Each level's scores are those that it would have by itself."""
    header = ("stride", "boxes", "recall", "positives", "contested")
    if found.anchors.shapes:
        levels = zip(found.anchors.strides, found.levels, plan.detector.rows_text(found.anchors), strict=True)
        return [(*header, "anchors"), *((stride, of.boxes, *astuple(of.slots), text) for stride, of, text in levels)]
    rows: Rows = [(*header, "each anchor, with its boxes")]
    for stride, sizes, level in zip(found.anchors.strides, found.anchors.rows, found.levels, strict=True):
        each = (f"{numeral(w)}x{numeral(h)} ({count:,})" for (w, h), count in zip(sizes, level.per_anchor, strict=True))
        rows.append((stride, level.boxes, *astuple(level.slots), "off" if stride in off else "  ".join(each)))
    return rows


def level_table(findings: Findings, plan: Plan) -> Rows:
    rows: Rows = []
    for name, found in all_sets(findings).items():
        header, *levels = level_rows(found, findings.off if name == "fitted" else (), plan)
        rows += [(name, *level) for level in levels]
    return [("anchors", *header), *rows]


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def inert(cell: object) -> object:
        risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if risky else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def cell_text(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float):
        return f"{cell:.4f}"
    return f"{cell:,}" if isinstance(cell, int) else printable(str(cell))


def as_lines(rows: Rows) -> list[str]:
    """Aligned columns, those of numbers to the right."""
    columns = []
    for cells in zip(*rows, strict=True):
        texts, to_the_right = list(map(cell_text, cells)), any(isinstance(cell, int | float) for cell in cells)
        width = max(map(cell_len, texts))
        gaps = (" " * (width - cell_len(text)) for text in texts)
        columns.append([gap + text if to_the_right else text + gap for text, gap in zip(texts, gaps, strict=True)])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
