"""Stage 3: sizes to k-means centres."""

from anchorfit.core.geometry import Array
from anchorfit.stages.problem import Problem


def cluster(problem: Problem) -> Array:
    """One centre for each anchor that is searched for; or those that sizes and ratios are to span."""
    if problem.form:
        return problem.search.centres(problem.search.task.k)
    return problem.search.centres(problem.layouts()[0].count)
