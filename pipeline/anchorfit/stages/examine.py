"""From a dataset's boxes to the verdict. DVC runs the same stages, one process each."""

from concurrent.futures import ThreadPoolExecutor

from anchorfit.core.boxes import Data
from anchorfit.core.progress import step
from anchorfit.evaluate.findings import Findings
from anchorfit.plan import Plan
from anchorfit.stages.baseline import Baseline
from anchorfit.stages.cluster import cluster
from anchorfit.stages.evolve import evolve
from anchorfit.stages.filter import filter_boxes
from anchorfit.stages.problem import Problem
from anchorfit.stages.validate import validate


@step("fitting and scoring anchors")
def examine(data: Data, plan: Plan) -> Findings:
    return examine_from(Baseline(filter_boxes(data, plan), plan), plan)


def examine_from(baseline: Baseline, plan: Plan) -> Findings:
    """The current anchors are scored on another core while the search runs."""
    with ThreadPoolExecutor(1) as pool:
        scoring = pool.submit(lambda: baseline.current)
        problem = Problem(baseline, plan)
        proposal = evolve(problem, cluster(problem))
        scoring.result()
    return validate(baseline, proposal, plan)
