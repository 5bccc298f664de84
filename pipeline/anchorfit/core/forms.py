"""What a search may vary in a head whose anchors are generated from a few sizes and aspect ratios."""

from typing import Protocol

from anchorfit.core.anchors import Anchors
from anchorfit.core.geometry import Array


class Form(Protocol):
    """The head as P values, all logarithms. They keep the number of anchors on a cell."""

    def own(self) -> Array:
        """(P,): the model's current anchors, or the nearest that the form has."""

    def bounds(self, least: Array, most: Array) -> Array:
        """(2, P): the lowest and the highest values, given those of each level's usual size in pixels."""

    def values(self, sizes: Array, ratios: Array) -> Array:
        """(P,): a head with this usual size on each level, whose aspect ratios are spread as these are."""

    def sides(self, values: Array) -> Array:
        """(S, P) to (S, anchors, 2), level by level."""

    def anchors(self, values: Array) -> Anchors:
        """Rounded as they are written."""
