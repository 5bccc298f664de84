"""Stage 6: findings to the files in `out`."""

import json

from anchorfit.core.boxes import Data
from anchorfit.core.outputs import Files
from anchorfit.core.text import printable, strides_text
from anchorfit.detectors.exports import current_exports, fitted_exports
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.advice import TAILORED
from anchorfit.report.figures import run_figures
from anchorfit.report.markup import as_bytes
from anchorfit.report.page import run_page
from anchorfit.report.sentences import settings_line
from anchorfit.report.tables import REJECTED_HEADER, as_csv, class_table, unmatched_table


def export(data: Data, findings: Findings, plan: Plan) -> Files:
    boxes, verdict = data.boxes, findings.verdict
    wh = plan.sizes_of(boxes)
    figures = run_figures(wh, findings, plan)
    header = [f"verdict: {verdict.word} ({verdict.reason})", settings_line(plan), "sizes are input pixels"]
    rows = plan.detector.anchors_yaml(findings.fitted.anchors)
    rejected = boxes.rejected + (data.held_out.rejected if data.held_out else [])
    return {
        "rejected.csv": as_csv([REJECTED_HEADER, *rejected]),
        "metrics.json": (json.dumps(findings.metrics(len(boxes)), indent=2) + "\n").encode(),
        "anchors.yaml": _comments([*header, *findings.notes]) + rows.encode(),
        "classes.csv": as_csv(class_table(boxes, findings)),
        "unmatched.csv": as_csv(unmatched_table(boxes, wh, findings.fitted.worst)),
        "report.html": run_page(data, wh, findings, plan, figures, rows),
        "plots/curve.csv": as_csv([("generation", "objective"), *findings.curve]),
        **{f"plots/{name}.svg": as_bytes(figure) for name, figure in figures.items()},
        **_for_trainers(data, findings, plan),
    }


def _for_trainers(data: Data, findings: Findings, plan: Plan) -> Files:
    detector, anchors = plan.detector, findings.fitted.anchors
    files = detector.data_files(data) | detector.trainer_files(plan.training) | current_exports(detector, plan.training)
    if findings.advice and findings.tailored and findings.tailored.model:
        title = f"{detector.name} with {strides_text(findings.advice.strides)}, for img_size={plan.settings.img_size}."
        numbers = "Layers keep their numbers, by which pretrained weights are found; an Identity holds a place."
        files[TAILORED] = _comments([title, numbers]) + findings.tailored.model.source
    if not detector.takes(len(anchors)):
        return files
    if detector.source is not None:
        files[detector.copy_name] = detector.patched(anchors)
    return files | fitted_exports(detector, anchors, plan.training)


def _comments(lines: list[str]) -> bytes:
    return "".join(f"# {printable(line)}\n" for line in lines).encode()
