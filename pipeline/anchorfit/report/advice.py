"""What to do now, in the sentences that the terminal and the report share."""

import os

from anchorfit.core.anchors import pairs_text
from anchorfit.core.boxes import Data
from anchorfit.core.text import listed, strides_text
from anchorfit.detectors.detector import TAILORED, Instructions, Tailored
from anchorfit.evaluate.advice import Advice
from anchorfit.evaluate.findings import Findings
from anchorfit.evaluate.levels import IMAGES_FOR_CLASSES, STRIDES, THIN_CELLS
from anchorfit.plan import Plan


class Command(str):
    """A line that is to be copied, among lines that are to be read."""


def advised_set(findings: Findings) -> str:
    """The anchors to train with: "tailored", "fitted" or "current"."""
    if findings.tailored and findings.tailored.model:
        return "tailored"
    return "current" if findings.verdict.word == "keep" else "fitted"


def next_steps(data: Data, findings: Findings, plan: Plan, out: str) -> list[str]:
    """How to train with the `advised_set`."""
    steps = on_tailored if advised_set(findings) == "tailored" else on_training
    return steps(data, findings, plan, out)


def on_levels(data: Data, findings: Findings, plan: Plan, out: str | None) -> list[str]:
    """Empty when the model's own levels will do. `out` is None when no files are written."""
    return [*why_other_levels(findings, plan), *on_tailored(data, findings, plan, out)]


def why_other_levels(findings: Findings, plan: Plan) -> list[str]:
    advice, own = findings.advice, plan.detector.strides
    if not (advice and findings.tailored):
        return []
    lines = [f"these boxes suit {strides_text(advice.strides)}, and the model has {listed(own)}", *_why(advice, own)]
    if advice.rival:
        lines.append(f"this is a borderline case: a part of the images would get {strides_text(advice.rival)}")
    return lines


def on_tailored(data: Data, findings: Findings, plan: Plan, out: str | None) -> list[str]:
    """How to get and to train the model with other levels."""
    advice, tailored = findings.advice, findings.tailored
    if not (advice and tailored):
        return []
    lines = []
    if tailored.model is None:
        lines.append(f"no {TAILORED} is written, since {tailored.why_no_file}")
        if tailored.assessment:
            anchors = tailored.assessment.anchors
            lines += [
                Command(f"anchors for stride {stride}: {pairs_text(row)}")
                for stride, row in zip(anchors.strides, anchors.rows, strict=True)
            ]
        return lines
    lines.append(f"{TAILORED} is the model with those levels{_cost(tailored.model, plan)}")
    lines += tailored.model.cautions
    if out is None:
        return [*lines, "run the same command with `fit` for `check` to get it"]
    return [*lines, *_command(os.path.join(out, TAILORED), data, plan, out)]


def _why(advice: Advice, own: tuple[int, ...]) -> list[str]:
    lines = []
    if advice.strides[0] < own[0]:
        lines.append(
            f"in training, {advice.thin:.0%} of the boxes are under {THIN_CELLS * own[0]:g} px on their short side, "
            f"which is too thin for the cells of stride {own[0]}"
        )
    if advice.dependent:
        lines.append(f"stride {advice.strides[-1]} is there for {advice.dependent}")
    elif advice.strides[-1] > own[-1]:
        lines.append(f"many boxes are large enough for stride {advice.strides[-1]}")
    if dropped := [stride for stride in own if stride not in advice.strides]:
        lines.append(f"few boxes are of a size for {strides_text(dropped)}, and those few would steer the training")
    return lines


def _cost(model: Tailored, plan: Plan) -> str:
    if not (model.cost and model.cost_before):
        return "; its size cannot be counted, since it has blocks that anchorfit does not know"
    width, height = plan.training.img_size
    return (
        f": {model.cost.parameters / 1e6:.2f} M parameters and {model.cost.gflops:.2f} GFLOPs at {width}x{height}, "
        f"against {model.cost_before.parameters / 1e6:.2f} M and {model.cost_before.gflops:.2f}"
    )


def on_limits(findings: Findings, plan: Plan) -> list[str]:
    """What a finer grid would give a head of sizes and ratios, when its anchors cannot make up for the grid."""
    if (limit := findings.limit) is None:
        return []
    larger = f"img_size={limit.img_size}"
    if plan.detector.fixed_input:
        larger = f"each {'tile' if plan.settings.tile else 'image'} cut into {limit.growth**2} (see tile=)"
    elif plan.training.resize == "none":
        larger = f"images of {limit.growth} times the side"
    lines = [
        f"the grid is the limit: many boxes are small beside the cells of stride {plan.detector.strides[0]}, so even "
        f"the fitted anchors' recall is {findings.fitted.overall.slots.recall:.0%}",
        f"with {larger}, fitted anchors would reach about {limit.larger:.0%}, for {limit.growth**2} times the "
        "arithmetic",
    ]
    if limit.finer is not None:
        lines.append(
            f"with a finer level (the {strides_text(limit.strides)}), they would reach about {limit.finer:.0%}, for "
            "4 times the head's arithmetic"
        )
    return lines


def on_input(data: Data, findings: Findings, plan: Plan) -> list[str]:
    """Another input size, when this one is too small for any level, or larger than the boxes need."""
    advice, side = findings.advice, max(plan.training.img_size)
    if findings.limit:
        return on_limits(findings, plan)
    if advice is None or plan.training.resize == "none":
        return []
    if advice.smaller:
        return [
            f"the boxes would still be large at img_size={advice.smaller}, for {(advice.smaller / side) ** 2:.0%} of "
            "the arithmetic; labels cannot show whether fine detail inside them matters"
        ]
    if not advice.larger:
        return []
    growth = advice.larger / side
    line = (
        f"many boxes are too thin for stride {advice.strides[0]}; img_size={advice.larger} is the least that "
        f"would do, for {growth**2:.1f} times the arithmetic"
    )
    if advice.too_few_images:
        line = f"a new, finer level has learned several classes poorly from under {IMAGES_FOR_CLASSES:,} images; {line}"
    elif advice.dependent and advice.strides[0] > STRIDES[0]:
        line = (
            f"a finer level would add to the model's arithmetic, as {advice.dependent} needs a coarse one too; {line}"
        )
    source = float(data.boxes.image_wh.max(axis=1).mean())
    if plan.settings.tile is None and source >= advice.larger:
        line += f". So would tile={max(int(source / growth) // 32, 1) * 32} at this img_size, at about the same cost"
    elif plan.settings.tile is None:
        line += f". The images have only about {source:.0f} px, so that adds cells but no detail"
    return [line]


def on_training(data: Data, findings: Findings, plan: Plan, out: str) -> list[str]:
    """With the model's own levels."""
    detector = plan.detector
    if not detector.takes(plan.task.k):
        return [f"fit again with a k that {detector.name} takes, such as k={detector.count}"]
    lead = "to train with the model's own levels all the same, " if findings.tailored else ""
    if usage := detector.usage(findings.fitted.anchors, plan.training):
        if findings.verdict.word == "replace":
            return ["use the fitted anchors:", *_lines(usage)]
        return ["change nothing, and train with the anchors that you have"]
    if findings.verdict.word == "keep":
        keep = f"{lead}change no anchors:" if lead else "change nothing, and train with the anchors that you have:"
        return [keep, *_command(detector.current_model(out), data, plan, out)]
    if detector.source is None:
        paste = f"{lead}paste the anchors into your model's file, or give that as model= to get a copy with them:"
        return [paste, *_command("", data, plan, out)]
    copy = os.path.join(out, detector.copy_name)
    return [f"{lead}train with {detector.copy_name}, which has the fitted anchors:", *_command(copy, data, plan, out)]


def _command(model: str, data: Data, plan: Plan, out: str) -> list[str]:
    """Paths are absolute, since the trainer runs in a folder of its own."""
    found = plan.detector.instructions(model and os.path.abspath(model), data, plan.training, os.path.abspath(out))
    return _lines(found)


def _lines(found: Instructions) -> list[str]:
    return [Command(found.command), *(f"({remark})" for remark in found.remarks)]
