"""Stage 6: findings to the files in `out`."""

import json
from pathlib import Path

import numpy as np

from anchorfit.core.boxes import Data
from anchorfit.core.errors import InputError
from anchorfit.core.files import write_atomically
from anchorfit.core.text import printable
from anchorfit.detectors.exports import EXPORTS, anchors_yaml
from anchorfit.detectors.head import Head
from anchorfit.detectors.model_files import patched
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.figures import run_figures
from anchorfit.report.markup import as_bytes
from anchorfit.report.page import run_page
from anchorfit.report.sentences import settings_line
from anchorfit.report.tables import REJECTED_HEADER, as_csv, class_table, unmatched_table
from anchorfit.stages.filter import in_input_pixels

Files = dict[str, bytes | None]
"""By path in `out`. None marks a file that this run does not make, so an older one would be stale."""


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
        "rejected.csv": as_csv([REJECTED_HEADER, *rejected]),  # first, as it marks the folder as ours
        "metrics.json": (json.dumps(findings.metrics(len(boxes)), indent=2) + "\n").encode(),
        "anchors.yaml": (header + rows).encode(),
        "classes.csv": as_csv(class_table(boxes, findings)),
        "unmatched.csv": as_csv(unmatched_table(boxes, wh, findings.fitted.worst)),
        "report.html": run_page(data, wh, findings, plan, figures, rows),
        "plots/curve.csv": as_csv([("generation", "objective"), *findings.curve]),
        **{f"plots/{name}.svg": as_bytes(figure) for name, figure in figures.items()},
        **{
            f"exports/{name}": spell(levels, head.strides).encode() if even else None for name, spell in EXPORTS.items()
        },
    }
    if head.source is not None:
        files[head.copy_name] = patched(head, anchors, plan.settings.strides) if takes else None
    return files


def check_out(out: Path, head: Head, model: Path) -> None:
    """Refuse an `out` in which writing would harm the user's files."""
    copy = out / head.copy_name
    if head.source is not None and copy.exists() and copy.samefile(model):
        raise InputError(f"out={out} holds the model file, which is never changed: choose another folder")
    if out.exists() and not out.is_dir():
        raise InputError(f"out={out} is a file: give a folder")


def write(files: Files, out: Path) -> None:
    """Overwrites only in a folder that an earlier run wrote to."""
    marker = out / "rejected.csv"
    ours = marker.is_file() and marker.read_bytes().startswith(as_csv([REJECTED_HEADER]))
    if not ours and (taken := next((name for name in files if (out / name).exists()), None)):
        raise InputError(f"{out / taken} exists and is not from anchorfit: choose another out")
    for name, content in files.items():
        if content is None:
            (out / name).unlink(missing_ok=True)
        else:
            write_atomically(out / name, content)
