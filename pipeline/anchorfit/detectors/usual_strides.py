"""What to suggest when a model file does not settle its strides."""

from collections.abc import Sequence


def likely_strides(levels: int, ratios: Sequence[int] | None = None) -> str:
    """The setting for a usual head of so many levels, whose strides are in `ratios` to its finest."""
    ratios = ratios or [2**level for level in range(levels)]
    finest = max(32 // max(ratios), 8)
    return f"strides=[{','.join(str(finest * ratio) for ratio in ratios)}]"
