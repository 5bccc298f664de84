"""The sentences that the terminal and the report share."""

import shlex
from collections import Counter

from anchorfit.core.boxes import Boxes, Data
from anchorfit.core.text import counted
from anchorfit.evaluate.assess import SCALES
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan

GLOSSARY = (
    "fitness: how closely each box's best anchor fits it, up to 1. bpr: the share of boxes that some "
    "anchor matches; the others are never learned. aat: matching anchors per box. None of these is mAP."
)


def settings_line(plan: Plan) -> str:
    keys = ("k", "img_size", "resize", "tile", "objective", "thr", "gen", "seed", "cluster", "evolve")
    values = {"model": plan.head.name, **{key: getattr(plan.settings, key) for key in keys}}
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
        lines += [f"  {count:,} rejected: {reason} (first: {first[reason].where})" for reason, count in reasons[:6]]
        lines += [f"  and for {len(reasons) - 6} more reasons"] * (len(reasons) > 6)
    return lines + data.boxes.notes


def notes(data: Data, findings: Findings, plan: Plan, about: str) -> list[str]:
    """What else a user should know, above all `about` the "current" or the "fitted" anchors."""
    about = about if about in findings.sets else "fitted"
    task, head = plan.task, plan.head
    said = list(findings.notes)
    if findings.fitted.scores.bpr < task.min_bpr:
        said.append(
            f"even the fitted anchors miss min_bpr={task.min_bpr:g}: try a larger k or thr"
            + (", or a larger img_size or a tile for the smallest boxes" if findings.tiny else "")
        )
    if head.masks_for(task.k) is None:
        levels = len(head.strides)
        said.append(
            f"{head.name} has {levels} levels, so it takes k={levels}, {2 * levels}, {3 * levels}, ... and not "
            f"k={task.k}: anchors.yaml has one row, and no model file or export is written"
        )
    if findings.ceiling is not None:
        gap = 1 - findings.fitted.scores.fitness / findings.ceiling
        said.append(
            f"fitness is within {gap + 5e-5:.2%} of the best possible: no {task.k} anchors exceed "
            f"{findings.ceiling + 5e-5:.4f}"
        )
    if findings.tiny:
        skipped = f"; {findings.unfitted:,} with both under 2 px were scored but not fitted on" * bool(
            findings.unfitted
        )
        said.append(f"{counted(findings.tiny, 'box')} with a side under 3 px at this input size{skipped}")
    if plan.resize != "none" and any(side % head.strides[-1] for side in task.img_size):
        said.append(
            f"img_size is no multiple of the stride {head.strides[-1]}: give the size that the trainer really uses"
        )
    return said + _about_anchors(data.boxes, findings, plan, about)


def _about_anchors(boxes: Boxes, findings: Findings, plan: Plan, about: str) -> list[str]:
    found, said = findings.sets[about], []
    for name, one in findings.sets.items():
        weak = sorted((c for c in one.classes if c.scores.bpr < 0.5), key=lambda c: -c.boxes)
        if weak:
            shown = ", ".join(
                f"{boxes.names[c.cls]} (bpr {c.scores.bpr:.2f}, {counted(c.boxes, 'box')})" for c in weak[:4]
            )
            said.append(f"classes mostly unmatched by the {name} anchors: {shown}{', ...' * (len(weak) > 4)}")
    if found.unmatched:
        said.append(f"the {about} anchors leave {counted(found.unmatched, 'box')} unmatched")
    if found.unreachable:
        said.append(
            f"{counted(found.unreachable, 'box')} over 4 times the {about} anchors: the head cannot predict such sizes"
        )
    if found.scores.bpr >= plan.task.min_bpr > min(found.scaled_bpr):
        ends = " and ".join(f"{bpr:.3f} at {scale:g}x" for scale, bpr in zip(SCALES, found.scaled_bpr, strict=True))
        said.append(f"under scale augmentation the {about} anchors' bpr is {ends}")
    masks = plan.head.masks_for(len(found.anchors)) or ()
    if stray := [i for i in found.unused if masks and not any(i in mask for mask in masks)]:
        lost = counted(sum(found.per_anchor[i] for i in stray), "box")
        made = ", so it is made too small to draw boxes" * (about == "fitted" and plan.task.idle > 0)
        said.append(f"no mask= names anchor {stray[0]}{made}; it takes {lost} to no level: add it to a mask to use it")
    if idle := len(found.unused) - len(stray):
        said.append(f"{idle} of the {about} anchors get no box")
    if found.duplicates:
        said.append(f"{len(found.duplicates)} of the {about} anchors repeat another")
    return said


def how_to_train(findings: Findings, plan: Plan, out: str) -> list[str]:
    head, task = plan.head, plan.task
    keep = findings.verdict.word == "keep"
    if head.masks_for(task.k) is None:
        return [f"fit again with a k that {head.name} takes, such as k={head.count}"]
    copy = shlex.quote(f"{out}/{head.copy_name}") if head.source else ""
    lead = ["stay with the current anchors; to use the fitted ones all the same:"] * keep
    if head.family != "yolov5":
        if not copy:
            return [*lead, "fit again with model=YOUR.cfg to get a patched copy of it"]
        return [*lead, f"darknet detector train YOUR.data {copy}", "and use the same cfg for inference"]
    flags = f"--img {max(task.img_size)} --noautoanchor"
    lead = [f"stay with the current anchors, and pass {flags}; to use the fitted ones all the same:"] * keep
    paste = ["paste anchors.yaml over `anchors` in your model's YAML, or fit with model=THAT.yaml"] * (not copy)
    threshold = f", and set anchor_t: {task.thr:g}" * (task.thr != 4)
    return [
        *lead,
        *paste,
        f"python train.py --cfg {copy or 'YOUR_MODEL.yaml'} {flags}",
        f"(without --cfg a checkpoint's anchors win; keep `anchors` out of the --hyp file{threshold})",
    ]
