"""report.html: one run on one self-contained page."""

from xml.etree.ElementTree import Element

from anchorfit.core.boxes import Data
from anchorfit.core.geometry import Array
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report import advice, sentences
from anchorfit.report.markup import page, table, tag
from anchorfit.report.tables import REJECTED_HEADER, Rows, class_table, level_table, score_table, unmatched_table

_MOST_ROWS, _MOST_CLASSES = 25, 100


def run_page(data: Data, wh: Array, findings: Findings, plan: Plan, figures: dict[str, Element], anchors: str) -> bytes:
    boxes, verdict = data.boxes, findings.verdict
    title = "Replace the anchors" if verdict.word == "replace" else "Keep the current anchors"
    classes = class_table(boxes, findings)
    classes[0] = [str(name).replace("_", " ") for name in classes[0]]
    body = [
        tag("header", tag("h1", title), tag("p", verdict.reason), *_lines(sentences.alarm(boxes)), class_=verdict.word),
        *_lines(advice.on_levels(data, findings, plan, None)[:-1]),
        table(score_table(findings)),
        tag("p", tag("small", sentences.GLOSSARY)),
        tag("div", figures["density"], figures["levels"]),
        tag("h2", "Fitted anchors"),
        tag("pre", anchors),
        tag("ul", *(tag("li", note) for note in sentences.notes(data, findings, plan, "fitted"))),
        tag("h2", "As the trainer sees them"),
        table(level_table(findings), "text"),
        tag("h2", "Sizes and search"),
        tag("div", figures["widths"], figures["heights"], figures["curve"]),
        *_listing("Classes", classes[: _MOST_CLASSES + 1], len(classes) - 1, "classes.csv", ""),
        *_listing(
            "Rejected boxes", [REJECTED_HEADER, *boxes.rejected[:_MOST_ROWS]], len(boxes.rejected), "rejected.csv"
        ),
    ]
    for name, found in findings.sets.items():
        rows = unmatched_table(boxes, wh, found.worst[:_MOST_ROWS])
        more = "unmatched.csv" if name == "fitted" else ""
        body += _listing(f"Boxes that no {name} anchor matches", rows, found.unmatched, more)
    body += [
        tag("h2", "Data and settings"),
        *_lines([*sentences.data_lines(data, plan), sentences.settings_line(plan)]),
    ]
    return page(f"anchorfit: {verdict.word}", *body)


def _lines(lines: list[str]) -> list[Element]:
    return [tag("p", line) for line in lines]


def _listing(title: str, rows: Rows, total: int, file: str, kind: str = "text") -> list[Element]:
    parts = [tag("h2", f"{title}: {total:,}"), *[table(rows, kind)] * bool(total)]
    if total >= len(rows):
        parts.append(tag("small", f"The first {len(rows) - 1}{f'; {file} has more' * bool(file)}."))
    return parts
