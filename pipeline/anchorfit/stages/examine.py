"""From a dataset's boxes to the verdict. DVC runs the same stages, one process each."""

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
    baseline.start_scoring()
    problem = Problem(baseline, plan)
    return validate(baseline, evolve(problem, cluster(problem)), plan)
