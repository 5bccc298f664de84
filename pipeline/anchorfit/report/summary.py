"""What `fit` and `check` print."""

import textwrap

from anchorfit.core.boxes import Data, Rejected
from anchorfit.core.geometry import Array
from anchorfit.core.text import counted, printable
from anchorfit.detectors.head import pairs_text
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report import sentences
from anchorfit.report.tables import as_lines, level_table, score_table, unmatched_table

_INDENT = 10
_LISTED = 10


def fit_summary(data: Data, findings: Findings, plan: Plan, out: str) -> str:
    head, fitted = plan.head, findings.fitted
    masks = head.masks_for(plan.task.k)
    levels = [
        (f"stride {stride}", pairs_text(fitted.sizes[list(mask)]), f"({counted(count, 'box')})")
        for stride, mask, count in zip(head.strides, masks or (), fitted.per_level, strict=False)
    ]
    anchors = as_lines([*levels], left=(0, 1, 2)) if levels else [pairs_text(fitted.sizes)]
    if findings.generations < plan.task.gen:
        anchors.append(f"the search had converged after {findings.generations} of {plan.task.gen} generations")
    copy = f"{head.copy_name}, " if head.source and masks else ""
    return _layout(
        data,
        findings,
        plan,
        Fitted=anchors,
        Notes=sentences.notes(data, findings, plan, "fitted"),
        Files=[f"{out}: anchors.yaml, {copy}report.html, metrics.json, rejected.csv, unmatched.csv, ..."],
        Training=sentences.how_to_train(findings, plan, out),
    )


def check_summary(data: Data, wh: Array, findings: Findings, plan: Plan) -> str:
    worst = findings.current.worst[:_LISTED] if findings.current else []
    unmatched = [
        f"{Rejected(str(file), str(place), '', '').where}: {cls}, {w}x{h} px"
        for file, place, cls, w, h in unmatched_table(data.boxes, wh, worst)[1:]
    ]
    levels = [row[1:] for row in level_table(findings, plan) if row[0] != "fitted"]
    return _layout(
        data,
        findings,
        plan,
        Current=as_lines(levels, left=(2,)) if findings.current else [],
        Notes=sentences.notes(data, findings, plan, "current"),
        Unmatched=unmatched,
        Next=["run the same command with `fit` for `check` to get new anchors"] * (findings.verdict.word == "replace"),
    )


def _layout(data: Data, findings: Findings, plan: Plan, **more: list[str]) -> str:
    sections = {
        "Data": sentences.data_lines(data, plan),
        "Settings": [sentences.settings_line(plan)],
        "Verdict": [f"{findings.verdict.word}: {findings.verdict.reason}"],
        "Scores": as_lines(score_table(findings)) + textwrap.wrap(sentences.GLOSSARY, 88),
        **more,
    }
    blocks = [
        "\n".join(f"{'' if i else title:{_INDENT}}{printable(line)}" for i, line in enumerate(lines))
        for title, lines in sections.items()
        if lines
    ]
    return "\n\n".join([*map(printable, sentences.alarm(data.boxes)), *blocks])
