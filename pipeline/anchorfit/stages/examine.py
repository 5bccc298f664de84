"""From boxes in the input to the verdict. DVC runs the same three stages, one process each."""

from anchorfit.core.input_boxes import Splits
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.stages.cluster import cluster
from anchorfit.stages.evolve import evolve
from anchorfit.stages.problem import Problem
from anchorfit.stages.validate import validate


def examine(splits: Splits, plan: Plan) -> Findings:
    problem = Problem(splits, plan)
    return validate(splits, evolve(problem, cluster(problem)), plan)
