"""Advice beyond the model's own anchors: other levels, and another input size."""

import math
from dataclasses import dataclass

import numpy as np

from anchorfit.core.input_boxes import Splits
from anchorfit.evaluate.levels import STRIDES, THIN_CELLS, THIN_SHARE, Thickness

_STEP = 32
_MOST_GROWTH = 16
_MARGIN = 1.02
"""The width of a bin of `Thickness`, so that the size which is advised passes when it is tried."""
_AMPLE_CELLS, _AMPLE_SHARE = 4, 0.99
"""A smaller input must leave this share of each class this thick on the finest level: COCO's medium."""
_WORTH_SHRINKING = 0.75
_LEAST_CELLS = 4
"""Across the input, on the coarsest level."""


@dataclass(frozen=True)
class Advice:
    strides: tuple[int, ...]
    """The levels that suit the boxes; the model's own when nothing better is known."""
    rival: tuple[int, ...] | None
    """In a borderline case, the levels that it borders on."""
    dependent: str
    """A class, or close-ups, for which a coarse level stays."""
    too_few_images: bool
    """Why a finer level is not advised."""
    thin: float
    """The share of the boxes that are too thin for the model's finest level."""
    still_thin: float
    """The share that are too thin even for the finest of `strides`."""
    larger: int | None
    """The least long side of an input at which the finest of `strides` is fine enough, if this one is too small."""
    smaller: int | None
    """The long side of a smaller input that would do."""


@dataclass(frozen=True)
class Limit:
    """The grid, not the anchors, keeps recall down. The figures are the recall of anchors fitted for another grid."""

    growth: int
    """How many times the input's side it takes to gain clearly."""
    img_size: str
    """The setting for that."""
    larger: float
    strides: tuple[int, ...]
    """Half the model's."""
    finer: float | None
    """With those strides. None when the model can have no finer level, or that would not be enough."""


def advise(splits: Splits, thickness: Thickness, model: tuple[int, ...], side: int) -> Advice:
    """For a model with the strides `model`, whose input has the long side `side`."""
    needs = thickness.needs()
    strides = needs.strides_for(model)
    may_be_too_small = needs.finest < strides[0] or needs.finest == STRIDES[0] or needs.too_few_images
    return Advice(
        strides=strides,
        rival=thickness.rival(model),
        dependent=needs.dependent if needs.busy[1] < strides[-1] else "",
        too_few_images=needs.too_few_images and strides[0] > STRIDES[0],
        thin=float(thickness.thinner_than(THIN_CELLS * model[0])[0]),
        still_thin=float(thickness.thinner_than(THIN_CELLS * strides[0])[0]),
        larger=_larger(thickness, max(strides[0], STRIDES[0]), side) if may_be_too_small else None,
        smaller=_smaller(splits, model, side) if needs.finest > model[0] else None,
    )


def _larger(thickness: Thickness, stride: int, side: int) -> int | None:
    sides = np.array([side, *range(side // _STEP * _STEP + _STEP, _MOST_GROWTH * side, _STEP)][:1024])
    enough = thickness.thinner_than(_MARGIN * THIN_CELLS * stride * side / sides) < THIN_SHARE
    too_small = thickness.thinner_than(THIN_CELLS * stride)[0] >= THIN_SHARE
    return int(sides[enough.argmax()]) if too_small and enough.any() else None


def _smaller(splits: Splits, model: tuple[int, ...], side: int) -> int | None:
    short = np.concatenate([np.minimum(boxes.wh[:, 0], boxes.wh[:, 1]) for boxes in splits.all])
    cls = np.concatenate([boxes.cls for boxes in splits.all])
    allowed = (1 - _AMPLE_SHARE) * np.bincount(cls)
    least = max(math.ceil(_LEAST_CELLS * model[-1] / _STEP), 1) * _STEP
    found = None
    for smaller in range(int(_WORTH_SHRINKING * side) // _STEP * _STEP, least - 1, -_STEP * (1 + side // 2048)):
        too_thin = cls[short * smaller < _AMPLE_CELLS * model[0] * side]
        if (np.bincount(too_thin, minlength=len(allowed)) > allowed).any():
            break
        found = smaller
    return found
