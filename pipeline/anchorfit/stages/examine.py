"""From boxes in the input to the verdict. DVC runs the same three stages, one process each."""

from concurrent.futures import ThreadPoolExecutor

from anchorfit.core.input_boxes import Splits
from anchorfit.evaluate.assess import Assessment
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.stages.cluster import cluster
from anchorfit.stages.evolve import evolve
from anchorfit.stages.problem import Problem
from anchorfit.stages.validate import assess_current, validate


def examine(splits: Splits, plan: Plan, current: Assessment | None = None) -> Findings:
    """Unless they are given, the `current` anchors are scored on another core while the search runs."""
    problem = Problem(splits, plan)
    with ThreadPoolExecutor(1) as pool:
        scoring = None if current else pool.submit(assess_current, splits, plan)
        proposal = evolve(problem, cluster(problem))
    return validate(splits, proposal, plan, scoring.result() if scoring else current)
