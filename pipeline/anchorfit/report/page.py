"""report.html: one run on one self-contained page."""

from anchorfit.core.boxes import Data
from anchorfit.core.text import counted, listed, strides_text
from anchorfit.evaluate.findings import Findings
from anchorfit.evaluate.levels import THIN_CELLS
from anchorfit.plan import Plan
from anchorfit.report import advice, sentences
from anchorfit.report.crops import Cropper
from anchorfit.report.html import render
from anchorfit.report.listings import listings, rejected_entries, scored_splits
from anchorfit.report.place import Place, dataset_name
from anchorfit.report.tables import all_sets, class_overview, level_table, score_table, worst_first

_MOST_CLASSES = 12


def run_page(data: Data, findings: Findings, plan: Plan, place: Place, figures: dict[str, str]) -> bytes:
    """Without `figures`, no image is opened for crops either."""
    detector, fitted, out = plan.detector, findings.fitted.anchors, place.out
    advised, lists, cropper = advice.advised_set(findings), listings(data, findings), Cropper() if figures else None
    advised_first = sorted(lists, key=lambda listing: listing.anchors != advised)  # they get their crops first
    shown = {listing.file: listing.shown(plan, cropper) for listing in advised_first}
    return render(
        "report.html",
        dataset=dataset_name(plan.settings.data, place.home),
        plan=plan,
        findings=findings,
        alarm=sentences.alarm(data.boxes),
        why_levels=advice.why_other_levels(findings, plan),
        on_levels=advice.on_tailored(data, findings, plan, out),
        on_training=advice.on_training(data, findings, plan, out),
        on_input=advice.on_input(data, findings, plan),
        to_paste=detector.to_paste(fitted) if detector.takes(len(fitted)) else None,
        pasted=detector.usage(fitted, plan.training) is not None,
        unit=sentences.unit_text(plan),
        why=_why(data, findings, plan),
        thin_cells=THIN_CELLS,
        figures=figures,
        notes=sentences.notes(data, findings, plan, "current" if findings.verdict.word == "keep" else "fitted"),
        scores=score_table(findings),
        glossary=sentences.glossary(plan),
        levels=level_table(findings, plan),
        classes=class_overview(data.boxes, findings)[: _MOST_CLASSES + 1],
        rejected=[(boxes.split, len(boxes.rejected)) for boxes in scored_splits(data)],
        rejected_entries=list(rejected_entries(data)),
        listings=[shown[listing.file] for listing in lists],
        advised=advised,
        data_lines=sentences.data_lines(data, plan),
        settings=sentences.settings_line(plan),
    )


def _why(data: Data, findings: Findings, plan: Plan) -> list[str]:
    """What each set of anchors does with the boxes, and the class that fares worst."""
    lines = []
    for name, found in all_sets(findings).items():
        slots, used = found.overall.slots, found.strides_in_use
        line = f"the {name} anchors teach the model {slots.recall:.1%} of the boxes"
        if plan.on_grid:
            line = f"the {name} anchors reach the trainer's foreground IoU with {slots.recall:.1%} of the boxes"
        if used and plan.detector.takes(len(found.anchors)):
            line += f", on {strides_text(used)}"
        lines.append(f"{line}; {slots.contested:.1%} have no place of their own in the grid")
    if len(findings.fitted.classes) > 1:
        lines.append(_on_the_worst_class(data, findings))
    return lines


def _on_the_worst_class(data: Data, findings: Findings) -> str:
    first = findings.current or findings.fitted
    cls = worst_first(first)[0]
    name, figures = data.boxes.names[cls], first.classes[cls]
    if figures.slots.recall == 1:
        return f"every class is matched in full; the worst class, by how closely the anchors fit it, is {name!r}"
    recalls = [
        f"{found.classes[cls].slots.recall:.1%} with the {whose} anchors" for whose, found in all_sets(findings).items()
    ]
    return f"the worst class is {name!r}: of its {counted(figures.boxes, 'box')}, the recall is {listed(recalls)}"
