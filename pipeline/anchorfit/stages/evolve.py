"""Stage 4: centres to evolved anchors, for the model as it is and for the levels that suit the boxes."""

from dataclasses import replace

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array
from anchorfit.core.text import counted, strides_text
from anchorfit.evaluate.findings import NOTHING_SAFE, Proposal
from anchorfit.search.constrained import Found, search_layouts
from anchorfit.stages.evolve_shapes import evolve_shapes
from anchorfit.stages.problem import Problem


def evolve(problem: Problem, centres: Array) -> Proposal:
    if problem.form:
        return evolve_shapes(problem, centres)
    return replace(for_the_model(problem, centres), advice=problem.baseline.advice, tailored=_tailored(problem))


def for_the_model(problem: Problem, centres: Array) -> Proposal:
    task, current = problem.plan.task, problem.plan.detector.current
    guarded = task.objective == "levels" or (task.objective == "iou" and current is not None)
    floor = problem.floor if task.objective == "levels" else None
    guard = problem.baseline.guard if guarded else None
    found = search_layouts(problem.model_search, problem.layouts(), guard, floor, centres)
    anchors, off, notes = found.anchors, found.layout.off, _notes(found, problem)
    if not found.safe and current and len(current) == task.k:
        anchors, off = current, ()
        notes = [NOTHING_SAFE]
    with_ease = not found.pins and (floor is None or found.recall >= floor.aim)
    return Proposal(
        anchors=anchors,
        off=off,
        with_ease=with_ease,
        generations=found.run.generations,
        curve=found.run.curve,
        notes=notes,
    )


def _tailored(problem: Problem) -> Anchors | None:
    advice, detector = problem.baseline.advice, problem.plan.detector
    if advice is None or advice.strides == detector.strides or detector.objective != "levels":
        return None
    layouts = problem.tailored_layouts(advice.strides)
    found = search_layouts(problem.tailored_search, layouts, problem.baseline.guard, problem.floor) if layouts else None
    return found.anchors if found and found.safe else None


def _notes(found: Found, problem: Problem) -> list[str]:
    notes, layout = [], found.layout
    if layout.off:
        notes.append(
            f"the boxes are too small for {strides_text(layout.off)}, so the fitted anchors there are out of reach "
            "on purpose; objective=ratio would use all levels"
        )
    if kept := [
        stride for stride in found.anchors.strides if layout.fitted and stride not in layout.fitted + layout.off
    ]:
        notes.append(f"few boxes are of a size for {strides_text(kept)}, so the anchors there were not fitted to them")
    if problem.loosely and problem.plan.task.evolve != "classic":
        notes.append("thin boxes of several classes have trained worse on a closer fit, so the evolution was classic")
    if found.pins:
        notes.append(f"the search set {counted(found.pins, 'anchor')} aside for rare boxes that it would have given up")
    if distinct := problem.search.distinct:
        notes.append(f"the boxes have only {counted(distinct, 'distinct size')}, so k={distinct} would do")
    return notes
