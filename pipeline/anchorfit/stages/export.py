"""Stage 6: findings to the files in `out`."""

import json

from anchorfit.core.boxes import Data
from anchorfit.core.outputs import Files
from anchorfit.core.text import printable, strides_text
from anchorfit.detectors.detector import ANCHORS_YAML, TAILORED
from anchorfit.detectors.exports import current_exports, fitted_exports
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.report.listings import BOX_HEADER, box_rows, listings, rejected_table
from anchorfit.report.place import Place
from anchorfit.report.sentences import settings_line
from anchorfit.report.tables import as_csv, class_table

PAGE = "report.html"
_PLOTS = ("levels", "density", "widths", "heights", "curve")


def export(data: Data, findings: Findings, plan: Plan) -> Files:
    """The files for programs, which are quick to make."""
    boxes, verdict = data.boxes, findings.verdict
    header = [f"verdict: {verdict.word} ({verdict.reason})", settings_line(plan), plan.detector.units]
    rows = plan.detector.anchors_yaml(findings.fitted.anchors)
    return {
        "rejected.csv": as_csv(rejected_table(data)),
        "metrics.json": (json.dumps(findings.metrics(len(boxes)), indent=2) + "\n").encode(),
        ANCHORS_YAML: _comments([*header, *findings.notes]) + rows.encode(),
        "classes.csv": as_csv(class_table(boxes, findings)),
        "unmatched.csv": as_csv([BOX_HEADER, *box_rows(boxes, findings.fitted.worst, plan)]),
        "plots/curve.csv": as_csv([("generation", "objective"), *findings.curve]),
        **_for_trainers(data, findings, plan),
    }


def report_names(data: Data, findings: Findings) -> list[str]:
    """The files that `drawn_report` will make."""
    lists = [listing.file for listing in listings(data, findings) if listing.total]
    return [PAGE, *(f"plots/{name}.svg" for name in _PLOTS), *lists]


def drawn_report(data: Data, findings: Findings, plan: Plan, place: Place) -> Files:
    """The page with its figures and lists of boxes."""
    from anchorfit.report.figures import run_figures
    from anchorfit.report.page import run_page

    figures = run_figures(plan.sizes_of(data.boxes), findings, plan)
    return {
        PAGE: run_page(data, findings, plan, place, figures),
        **{f"plots/{name}.svg": figures[name].encode() for name in _PLOTS},
        **{listing.file: as_csv(listing.table(plan)) for listing in listings(data, findings) if listing.total},
    }


def plain_report(data: Data, findings: Findings, plan: Plan, place: Place) -> Files:
    """The page alone, which needs no Matplotlib."""
    from anchorfit.report.page import run_page

    return {PAGE: run_page(data, findings, plan, place, {})}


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
        files[detector.copy_name] = detector.patched(anchors, plan.training)
    return files | fitted_exports(detector, anchors, plan.training)


def _comments(lines: list[str]) -> bytes:
    return "".join(f"# {printable(line)}\n" for line in lines).encode()
