"""The anchors of a head that was built and trained, as a checkpoint or a graph holds them."""

from dataclasses import dataclass

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.errors import FileError
from anchorfit.core.geometry import MAX_SIDE, Array

MOST_LEVELS = 16


@dataclass(frozen=True)
class BuiltHead:
    anchors: Anchors
    strides: tuple[int, ...]
    """In the order of the head's inputs."""


def built_head(path: str, pixels: Array, strides: Array) -> BuiltHead:
    """`pixels` is (levels, anchors on each, 2). Unlike a model file's, these are never turned round or rescaled."""
    usable = all(1 <= stride <= MAX_SIDE and stride % 1 == 0 for stride in strides.tolist())
    if not (usable and len(set(strides.tolist())) == len(strides) <= MOST_LEVELS):
        raise FileError(path, f"its head must have up to {MOST_LEVELS} levels, each with a whole stride of its own")
    if (pixels == 0).any():
        raise FileError(
            path, "has anchors of size 0: a count (`anchors: 3`) was trained without AutoAnchor; give its model YAML"
        )
    if not ((pixels > 1 / MAX_SIDE) & (pixels <= MAX_SIDE)).all():
        raise FileError(path, "has anchors that are not sizes: it is damaged")
    order = np.argsort(strides)
    shortest = pixels[order].astype(np.float32).astype(str).astype(float)  # 12.34, and not 12.3400002
    in_file_order = tuple(round(stride) for stride in strides.tolist())
    return BuiltHead(Anchors.in_rows(shortest, sorted(in_file_order)), in_file_order)
