"""Stage 4 for a head of sizes and ratios."""

from anchorfit.core.geometry import Array
from anchorfit.evaluate.findings import NOTHING_SAFE, Proposal
from anchorfit.search.shapes import ShapeSearch
from anchorfit.stages.problem import Problem


def evolve_shapes(problem: Problem, centres: Array) -> Proposal:
    assert problem.form is not None
    found = ShapeSearch(problem.form, problem.guard, problem.plan.task).run(centres)
    return Proposal(
        anchors=found.anchors or problem.reference,
        off=(),
        with_ease=False,
        generations=found.generations,
        curve=found.curve,
        notes=[] if found.anchors else [NOTHING_SAFE],
    )
