"""What `fit` and `check` print."""

import textwrap

from anchorfit.core.anchors import pairs_text
from anchorfit.core.boxes import Data
from anchorfit.core.text import counted, printable
from anchorfit.detectors.detector import ANCHORS_YAML, TAILORED
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report import advice, sentences
from anchorfit.report.listings import box_rows
from anchorfit.report.tables import as_lines, level_rows, score_table

_INDENT = 10
_LISTED = 10


def fit_summary(data: Data, findings: Findings, plan: Plan, out: str) -> str:
    models = []
    if findings.tailored and findings.tailored.model:
        models.append(TAILORED)
    if plan.detector.source and plan.detector.takes(plan.task.k):
        models.append(plan.detector.copy_name)
    files = ", ".join([*models, ANCHORS_YAML, "report.html", "metrics.json", "rejected.csv", "..."])
    sections = {
        "Fitted": _fitted(findings, plan),
        "Notes": sentences.notes(data, findings, plan, "fitted"),
        "Files": [f"{out}: {files}"],
        "Training": advice.on_training(data, findings, plan, out),
    }
    return _layout(data, findings, plan, out, sections)


def check_summary(data: Data, findings: Findings, plan: Plan) -> str:
    sections = {"Current": [], "Notes": sentences.notes(data, findings, plan, "current"), "Unmatched": [], "Next": []}
    if findings.current:
        sections["Current"] = as_lines(level_rows(findings.current, (), plan))
        sections["Unmatched"] = [
            f"{row.where}: {row.cls}, {row.width}x{row.height} px"
            for row in box_rows(data.boxes, findings.current.worst[:_LISTED], plan)
        ]
    if findings.verdict.word == "replace":
        sections["Next"] = ["run the same command with `fit` for `check` to get new anchors"]
    return _layout(data, findings, plan, None, sections)


def _fitted(findings: Findings, plan: Plan) -> list[str]:
    anchors = findings.fitted.anchors
    lines = [pairs_text(anchors.wh)]
    if plan.detector.takes(len(anchors)):
        levels = zip(anchors.strides, plan.detector.rows_text(anchors), findings.fitted.levels, strict=True)
        rows = [
            (
                f"stride {stride}",
                row,
                "(off)" if stride in findings.off else f"({counted(level.boxes, 'box')})",
            )
            for stride, row, level in levels
        ]
        lines = as_lines([*rows])
        if plan.detector.unit != 1:
            lines.append(f"those are input pixels; the model's file takes {sentences.unit_text(plan)}:")
            lines += plan.detector.to_paste(anchors).splitlines()
    if findings.generations < plan.task.gen and not plan.on_grid:
        lines.append(f"the search had converged after {findings.generations} of {plan.task.gen} generations")
    return lines


def _unfolded(lines: list[str]) -> list[str]:
    """Code may have several lines."""
    return [part for line in lines for part in (line.split("\n") if isinstance(line, advice.Command) else [line])]


def _layout(data: Data, findings: Findings, plan: Plan, out: str | None, more: dict[str, list[str]]) -> str:
    sections = {
        "Levels": advice.on_levels(data, findings, plan, out),
        "Data": sentences.data_lines(data, plan),
        "Settings": [sentences.settings_line(plan)],
        "Verdict": [f"{findings.verdict.word}: {findings.verdict.reason}"],
        "Input": advice.on_input(data, findings, plan),
        "Scores": as_lines(score_table(findings)) + textwrap.wrap(sentences.glossary(plan), 100),
        **more,
    }
    blocks = [
        "\n".join(f"{'' if i else title:{_INDENT}}{printable(line)}" for i, line in enumerate(_unfolded(lines)))
        for title, lines in sections.items()
        if lines
    ]
    return "\n\n".join([*map(printable, sentences.alarm(data.boxes)), *blocks])
