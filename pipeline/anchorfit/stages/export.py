"""Stage 6: findings to the files in `out`."""

import json

import numpy as np

from anchorfit.core.boxes import Data
from anchorfit.core.outputs import Files
from anchorfit.core.text import printable
from anchorfit.detectors.exports import EXPORTS, anchors_yaml
from anchorfit.detectors.model_files import patched
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.figures import run_figures
from anchorfit.report.markup import as_bytes
from anchorfit.report.page import run_page
from anchorfit.report.sentences import settings_line
from anchorfit.report.tables import REJECTED_HEADER, as_csv, class_table, unmatched_table
from anchorfit.stages.filter import in_input_pixels


def export(data: Data, findings: Findings, plan: Plan) -> Files:
    head, boxes, verdict = plan.head, data.boxes, findings.verdict
    anchors = findings.fitted.sizes
    takes = head.masks_for(len(anchors)) is not None
    even = len(anchors) % len(head.strides) == 0
    levels = np.split(anchors, len(head.strides) if even else 1)
    wh = in_input_pixels(boxes, plan)
    figures = run_figures(wh, findings, plan)
    comments = (f"verdict: {verdict.word} ({verdict.reason})", settings_line(plan), "sizes are input pixels")
    header = "".join(f"# {printable(line)}\n" for line in (*comments, *findings.notes))
    rows = anchors_yaml(levels, head.strides)
    rejected = boxes.rejected + (data.held_out.rejected if data.held_out else [])
    files: Files = {
        "rejected.csv": as_csv([REJECTED_HEADER, *rejected]),
        "metrics.json": (json.dumps(findings.metrics(len(boxes)), indent=2) + "\n").encode(),
        "anchors.yaml": (header + rows).encode(),
        "classes.csv": as_csv(class_table(boxes, findings)),
        "unmatched.csv": as_csv(unmatched_table(boxes, wh, findings.fitted.worst)),
        "report.html": run_page(data, wh, findings, plan, figures, rows),
        "plots/curve.csv": as_csv([("generation", "objective"), *findings.curve]),
        **{f"plots/{name}.svg": as_bytes(figure) for name, figure in figures.items()},
    }
    if even:
        files |= {f"exports/{name}": spell(levels, head.strides).encode() for name, spell in EXPORTS.items()}
    if head.source is not None and takes:
        files[head.copy_name] = patched(head, anchors, plan.settings.strides)
    return files
