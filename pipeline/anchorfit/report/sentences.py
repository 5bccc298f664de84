"""The sentences that the terminal and the report share."""

from collections import Counter

from anchorfit.core.boxes import Boxes, Data
from anchorfit.core.text import counted, strides_text
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan

_GLOSSARY = (
    "recall: the share of boxes that the trainer gives to some anchor; the others are never learned. positives: "
    "the (level, cell, anchor) slots per box. contested: the share of boxes with no slot to themselves. fitness and "
    "mean IoU: how closely each box's best anchor fits it, up to 1. bpr and aat: YOLOv5's test of sizes, as the "
    "share of boxes that pass and the passing anchors per box. None of these is mAP."
)
_GRID_GLOSSARY = (
    "recall: the share of boxes that some anchor, where it lies on the grid, overlaps by the trainer's foreground "
    "IoU; the trainer rescues most others, with their best anchor. within reach: the share with an IoU of 0.3 or "
    "more. positives: the anchors that a box is given. contested: the share of boxes whose anchors all go to other "
    "boxes. None of these is mAP."
)
_NAMED_CLASSES, _NAMED_REASONS = 4, 6


def glossary(plan: Plan) -> str:
    return _GRID_GLOSSARY if plan.on_grid else _GLOSSARY


def unit_text(plan: Plan) -> str:
    unit = plan.detector.unit
    return "input pixels" if unit == 1 else f"grid cells of {unit} px"


def settings_line(plan: Plan) -> str:
    keys = ("k", "img_size", "resize", "tile", "objective", "thr", "gen", "seed", "cluster", "evolve")
    values = {"model": plan.detector.name, **{key: getattr(plan.settings, key) for key in keys}}
    if plan.on_grid:
        values["thr"] = None
    return " ".join(f"{key}={value}".replace(", ", ",") for key, value in values.items() if value is not None)


def alarm(boxes: Boxes) -> list[str]:
    lost = len(boxes.rejected)
    if lost <= len(boxes):
        return []
    reason = Counter(row.reason for row in boxes.rejected).most_common(1)[0][0]
    return [f"Warning: most of the dataset was rejected ({lost:,} of {lost + len(boxes):,}), chiefly as: {reason}"]


def data_lines(data: Data, plan: Plan) -> list[str]:
    lines = [plan.settings.data or "the built-in synthetic sample; for your own data: anchorfit fit DATA"]
    for boxes in filter(None, (data.boxes, data.held_out)):
        found = f"{counted(boxes.images, 'image')}, {counted(len(boxes), 'box')}, {len(boxes.rejected):,} rejected"
        lines.append(f"{boxes.format}, split {boxes.split}: {found}")
        first = {row.reason: row for row in reversed(boxes.rejected)}
        reasons = Counter(row.reason for row in boxes.rejected).most_common()
        for reason, count in reasons[:_NAMED_REASONS]:
            lines.append(f"  {count:,} rejected: {reason} (first: {first[reason].where})")
        if len(reasons) > _NAMED_REASONS:
            lines.append(f"  and for {len(reasons) - _NAMED_REASONS} more reasons")
    return lines + data.boxes.notes


def notes(data: Data, findings: Findings, plan: Plan, about: str) -> list[str]:
    """What else a user should know, above all `about` the "current" or the "fitted" anchors."""
    about = about if about in findings.sets else "fitted"
    return [
        *findings.notes,
        *_on_the_fit(findings, plan),
        *_on_the_input(findings, plan),
        *_on_classes(data.boxes, findings),
        *([] if plan.on_grid else _on_anchors(findings, plan, about)),
        *plan.detector.notes(data, findings.fitted.anchors),
    ]


def _on_the_fit(findings: Findings, plan: Plan) -> list[str]:
    task, detector, said = plan.task, plan.detector, []
    if findings.lost:
        said.append(f"the fitted anchors lose {counted(findings.lost, 'box')} that the current ones match")
    if findings.fitted.overall.slots.recall < task.min_bpr and not plan.on_grid:
        remedy = ", or a larger img_size or a tile for the smallest boxes" if findings.tiny else ""
        said.append(f"even the fitted anchors miss min_bpr={task.min_bpr:g}: try a larger k or thr{remedy}")
    if not detector.takes(task.k):
        levels = len(detector.strides)
        said.append(
            f"{detector.name} has {levels} levels, so it takes k={levels}, {2 * levels}, {3 * levels}, ... and not "
            f"k={task.k}: anchors.yaml has one row, and no copy of the model or export is written"
        )
    if findings.ceiling is not None:
        gap = 1 - findings.fitted.overall.scores.fitness / findings.ceiling
        said.append(
            f"fitness is within {gap + 5e-5:.2%} of the best possible: no {task.k} anchors exceed "
            f"{findings.ceiling + 5e-5:.4f}"
        )
    if findings.advice and findings.advice.rival and not findings.tailored:
        rival = strides_text(findings.advice.rival)
        said.append(f"the model's levels will do, but it is a borderline case: a part of the images would get {rival}")
    return said


def _on_the_input(findings: Findings, plan: Plan) -> list[str]:
    said, coarsest = list(plan.notes), plan.detector.strides[-1]
    if findings.tiny:
        said.append(f"{counted(findings.tiny, 'box')} with a side under 3 px at this input size")
    if findings.unfitted:
        said.append(f"{counted(findings.unfitted, 'box')} with both sides under 2 px: scored, but not fitted on")
    if plan.training.resize != "none" and not plan.on_grid and any(side % coarsest for side in plan.training.img_size):
        said.append(f"img_size is no multiple of the stride {coarsest}: give the size that the trainer really uses")
    return said


def _on_classes(boxes: Boxes, findings: Findings) -> list[str]:
    said = []
    for name, found in findings.sets.items():
        by_size = sorted(found.classes.items(), key=lambda item: -item[1].boxes)
        shares = [(cls, of, of.within_reach if findings.on_grid else of.slots.recall) for cls, of in by_size]
        measure = "within reach" if findings.on_grid else "recall"
        weak = [
            f"{boxes.names[cls]} ({measure} {share:.2f}, {counted(figures.boxes, 'box')})"
            for cls, figures, share in shares
            if share < 0.5
        ]
        if len(weak) > _NAMED_CLASSES:
            weak[_NAMED_CLASSES:] = ["..."]
        if weak:
            state = "out of reach of" if findings.on_grid else "unmatched by"
            said.append(f"classes mostly {state} the {name} anchors: {', '.join(weak)}")
    return said


def _on_anchors(findings: Findings, plan: Plan, about: str) -> list[str]:
    found, said = findings.sets[about], []
    if found.unmatched:
        said.append(f"the {about} anchors leave {counted(found.unmatched, 'box')} unmatched")
    if found.unreachable:
        said.append(
            f"{counted(found.unreachable, 'box')} over {plan.detector.largest_scale:g} times the {about} anchors: "
            "the head cannot predict such sizes"
        )
    if found.augmented and found.overall.slots.recall >= plan.task.min_bpr > found.augmented.recall:
        said.append(f"under the trainer's augmentation the {about} anchors' recall is {found.augmented.recall:.3f}")
    anchors = found.anchors
    off = findings.off if about == "fitted" else ()
    in_use = {index for level in anchors.levels if level.stride not in off for index in level.mask}
    if idle := len(in_use.intersection(found.unused)):
        said.append(f"no box goes to {idle} of the {about} anchors")
    if repeats := len(in_use) - len({anchors.sizes[index] for index in in_use}):
        said.append(f"{repeats} of the {about} anchors repeat another")
    return said
