"""Stage 3: sizes to k-means centres."""

from anchorfit.core.geometry import Array, fittable
from anchorfit.plan import Plan
from anchorfit.search.search import Search


def cluster(wh: Array, plan: Plan) -> Array:
    return Search(fittable(wh, plan.task.k), plan.task).cluster()
