"""Stage 4: centres to evolved anchors."""

from anchorfit.core.geometry import Array
from anchorfit.plan import Plan
from anchorfit.search.search import Search
from anchorfit.search.task import Fit


def evolve(wh: Array, centres: Array, plan: Plan) -> Fit:
    return Search(wh, plan.task).evolve(centres)
