"""What anchorfit needs to know of a detector."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from anchorfit.core.geometry import MIN_SIDE, Array

Masks = tuple[tuple[int, ...], ...]
Anchors = tuple[tuple[float, float], ...]

FAMILIES = {
    # family: (resize, objective, decimals)
    "yolov5": ("letterbox", "levels", 2),
    "darknet": ("stretch", "iou", 0),
    "region": ("stretch", "iou", 2),
}


@dataclass(frozen=True)
class Head:
    name: str
    family: str
    """How boxes are assigned and decoded: yolov5 (YOLOv7 too), darknet ([yolo]) or region (YOLOv2)."""
    strides: tuple[int, ...]
    """Finest first."""
    masks: Masks
    """Per level, its anchors' indexes."""
    count: int
    anchors: Anchors | None
    """In input pixels. None when the model has only placeholders."""
    img_size: tuple[int, int]
    resize: str
    in_cells: bool = False
    """The file gives grid cells where the trainer expects pixels; `anchors` are converted."""
    source: bytes | None = None
    """The model file, when it is not a preset."""

    @property
    def objective(self) -> str:
        return FAMILIES[self.family][1]

    @property
    def decimals(self) -> int:
        return FAMILIES[self.family][2]

    @property
    def copy_name(self) -> str:
        """What the patched copy is called."""
        return f"model-{self.name}" if self.name.lower() == "anchors.yaml" else self.name

    def masks_for(self, k: int) -> Masks | None:
        """The levels of k anchors in this head, or None when it cannot take that many."""
        return self.masks if k == self.count else even_masks(k, len(self.strides))


def even_masks(k: int, levels: int) -> Masks | None:
    each, left_over = divmod(k, levels)
    return None if left_over else tuple(tuple(range(i * each, (i + 1) * each)) for i in range(levels))


def as_anchors(values: Sequence[float] | Array) -> Anchors:
    return tuple((w, h) for w, h in np.reshape(values, (-1, 2)).astype(float).tolist())


def in_pixels(anchors: Array, masks: Masks, strides: Sequence[int]) -> tuple[Anchors, bool]:
    """The anchors in pixels, and whether they were given in grid cells.

    Cells are small and fractional, and either under 2 or whole pixels once multiplied by the stride.
    """
    scale = np.full((len(anchors), 1), float(strides[0]))
    for mask, stride in zip(masks, strides, strict=True):
        scale[list(mask)] = stride
    pixels = anchors * scale
    whole = np.abs(pixels - pixels.round()).max() < 0.002
    cells = bool(anchors.max() < 40 and (anchors % 1).any() and (anchors.min() < MIN_SIDE or whole))
    return as_anchors(pixels if cells else anchors), cells


def is_reversed(levels: Array) -> bool:
    """YOLOv5's test, on (levels, per level, 2) in pixels, finest first: is the last level smaller?"""
    areas = levels.prod(axis=2).mean(axis=1)
    return bool(areas[-1] < areas[0])


def numeral(value: float) -> str:
    """12.5 and 13, never 13.0 or 1.3e+01."""
    return f"{value:.7f}".rstrip("0").rstrip(".")


def pairs_text(anchors: Array) -> str:
    """10,13, 16,30"""
    return ", ".join(f"{numeral(w)},{numeral(h)}" for w, h in anchors)
