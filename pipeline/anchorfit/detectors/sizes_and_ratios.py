"""What the detectors share whose anchors are generated, on each level, from sizes and aspect ratios."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from anchorfit.core.anchors import Anchors, Level, Shapes, numeral
from anchorfit.core.boxes import Data
from anchorfit.core.errors import InputError
from anchorfit.core.forms import Form
from anchorfit.core.geometry import MAX_SIDE, SHORT_SIDE, Array, Size, pair
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.text import counted, strides_text
from anchorfit.detectors.detector import Detector
from anchorfit.matching.grid_iou import GridIouMatcher
from anchorfit.matching.reach import WITHIN_REACH, Reach

STOCK_SIZE = (1333, 800)
_MOST_PER_CELL, _MOST_LEVELS = 64, 8
_MOST_RATIO = 32
_STEP, _MOST_STEP = 2 ** (1 / 3), 3
"""From one size of a level to the next."""
_Model = TypeVar("_Model", bound="SizesAndRatios")


@dataclass(frozen=True, kw_only=True)
class SizesAndRatios(Detector):
    """Build one with `levels=(), count=0, current=None`, and then call `with_shapes`."""

    objective = "balanced"
    objectives = ("balanced", "recall", "iou")
    units = "sizes are input pixels, and a ratio is height over width"
    closeness = "recall"
    whole_half_sides: ClassVar[bool] = False
    """The generator rounds half of each side to whole pixels."""

    rule: GridIouMatcher
    shrink: float = 1.0
    grow: float = 1.0
    """The least and the largest size at which the augmentation draws the input, as multiples of `img_size`."""
    shapes: Shapes | None = None
    """The model's own; on other strides, the stock ones scaled with them."""

    @abstractmethod
    def generated(self, shapes: Shapes) -> list[Array]:
        """Per level, the (n, 2) sides of a cell's anchors, in the trainer's order and to its last bit."""

    def with_shapes(self: _Model, shapes: Shapes, strides: tuple[int, ...], offset: float = 0.0) -> _Model:
        """The model with these as its current anchors."""
        values = [value for rows in (shapes.sizes, shapes.ratios) for row in rows for value in row]
        if not (len(shapes.sizes) == len(shapes.ratios) == len(strides) <= _MOST_LEVELS):
            raise InputError(f"{self.name} needs sizes and ratios for each of {counted(len(strides), 'level')}")
        if not all(0 < value <= MAX_SIDE for value in values):
            raise InputError(f"the sizes and ratios of {self.name} must be above 0, and at most {MAX_SIDE:.0f}")
        if not all(0 < len(a) * len(b) <= _MOST_PER_CELL for a, b in zip(shapes.sizes, shapes.ratios, strict=True)):
            raise InputError(f"{self.name} must have 1 to {_MOST_PER_CELL} anchors on a cell")
        ends = np.cumsum([0, *map(len, self.generated(shapes))]).tolist()
        levels = tuple(Level(stride, tuple(range(*ends[i : i + 2])), offset) for i, stride in enumerate(strides))
        laid_out = replace(self, levels=levels, count=ends[-1], shapes=shapes)
        current = laid_out.anchors_of(shapes)
        if current.wh.min() <= 0:
            raise InputError(f"an anchor of {self.name} has a side of 0 px: its sizes must be input pixels")
        return replace(laid_out, current=current)

    def anchors_of(self, shapes: Shapes) -> Anchors:
        return replace(Anchors.of(np.concatenate(self.generated(shapes)), self.levels), shapes=shapes)

    def on_strides(self, strides: tuple[int, ...]) -> Detector:
        assert self.shapes is not None
        sizes = np.outer(strides, self.shapes.sizes[0]) / self.strides[0]
        shapes = Shapes.of(sizes.round(self.decimals), self.shapes.ratios[:1] * len(strides))
        note = (
            f"{self.name} has the {strides_text(self.strides)}, so its backbone must be built for the others; the "
            "current anchors are the stock ones, scaled with the strides"
        )
        return replace(self.with_shapes(shapes, strides, self.levels[0].offset), oddities=(*self.oddities, note))

    def with_anchors(self, given: Any) -> Detector:
        assert self.shapes is not None
        if not isinstance(given, Mapping):
            raise InputError(f"for {self.name}, give anchors= the keys of an anchors.yaml, as {self._example()}")
        try:
            shapes = self.shapes_from(given)
        except (KeyError, TypeError, ValueError, IndexError):
            raise InputError(f"anchors= is not of the form {self._example()}") from None
        if shapes == self.shapes:
            return self
        return replace(self.with_shapes(shapes, self.strides, self.levels[0].offset), overridden=True)

    def _example(self) -> str:
        assert self.current is not None
        return "{" + ", ".join(self.anchors_yaml(self.current).splitlines()) + "}"

    def shapes_from(self, arguments: Mapping[str, Any]) -> Shapes:
        """The reverse of `arguments`."""
        return Shapes.of(arguments["sizes"], arguments["aspect_ratios"])

    def arguments(self, shapes: Shapes) -> dict[str, Any]:
        """What anchors.yaml holds."""
        return {"sizes": shapes.sizes, "aspect_ratios": shapes.ratios}

    def anchors_yaml(self, anchors: Anchors) -> str:
        assert anchors.shapes is not None
        return "".join(f"{key}: {list_text(value)}\n" for key, value in self.arguments(anchors.shapes).items())

    def rows_text(self, anchors: Anchors) -> list[str]:
        assert anchors.shapes is not None
        rows = zip(anchors.shapes.sizes, anchors.shapes.ratios, strict=True)
        return [f"sizes {list_text(sizes)} x ratios {list_text(ratios)}" for sizes, ratios in rows]

    def matcher(self, thr: float) -> GridIouMatcher:
        return self.rule

    def reach(self, thr: float) -> Reach:
        return Reach(self.rule, math.inf, replace(self.rule, foreground=min(WITHIN_REACH, self.rule.foreground)))

    @property
    def largest_scale(self) -> float:
        return math.inf

    @property
    def scales(self) -> tuple[float, float]:
        return self.shrink, self.grow

    def augment(self, boxes: InputBoxes, rng: np.random.Generator) -> InputBoxes:
        """Half of the images are mirrored, and each is drawn at a size between `shrink` and `grow`."""
        images = int(boxes.image.max()) + 1
        mirrored, scale = (rng.random(images) < 0.5)[boxes.image], rng.uniform(*self.scales, (images, 1))[boxes.image]
        width = boxes.input_wh[:, 0]
        xy = np.stack([np.where(mirrored, width - boxes.xy[:, 0], boxes.xy[:, 0]), boxes.xy[:, 1]], axis=1)
        return replace(boxes, wh=boxes.wh * scale, xy=xy * scale, frame=boxes.frame * scale)

    def asked_size(self, img_size: Size, resize: str) -> tuple[int, int]:
        """One number is the short side. The limit of the long side stays, or grows in step with it."""
        sides = pair(img_size, "img_size")
        if resize not in SHORT_SIDE:
            return sides
        if np.size(img_size) == 2:
            return max(sides), min(sides)
        long, short = max(self.img_size), min(self.img_size)
        return max(long, round(long * sides[0] / short)), sides[0]

    def takes(self, k: int) -> bool:
        return k == self.count

    def total(self, k: int) -> int:
        if k not in (self.count, *{len(level.mask) for level in self.levels}):
            raise InputError(
                f"{self.name} keeps its {self.count} anchors, so that pretrained heads still load: drop k={k}, "
                "or set k=null"
            )
        return self.count

    def form(self) -> Form:
        assert self.shapes is not None
        sizes, ratios = ({len(row) for row in rows} for rows in (self.shapes.sizes, self.shapes.ratios))
        if len(sizes) > 1 or len(ratios) > 1:
            raise InputError(f"{self.name} needs equally many sizes, and equally many ratios, on every level")
        return _Pyramid(self, levels=len(self.levels), sizes=min(sizes), ratios=min(ratios))

    def notes(self, data: Data, anchors: Anchors) -> list[str]:
        return []


def stock_pyramid(preset: str) -> tuple[Shapes, tuple[int, ...], float]:
    """The shapes, strides and foreground IoU of the published RetinaNet, or else of the RPN."""
    if preset.endswith("retinanet"):
        foreground, strides, steps = 0.5, (8, 16, 32, 64, 128), 3
    else:
        foreground, strides, steps = 0.7, (4, 8, 16, 32, 64), 1
    sizes = [[size * 2 ** (step / 3) for step in range(steps)] for size in (32, 64, 128, 256, 512)]
    return Shapes.of(sizes, [(0.5, 1, 2)] * len(strides)), strides, foreground


def list_text(values: Any) -> str:
    """[[32, 40.5], [64, 81]], which is both YAML and Python."""
    return f"[{', '.join(map(list_text, values))}]" if isinstance(values, list | tuple) else numeral(values)


def spread(values: Array, count: int) -> Array:
    """The middles of `count` equal parts of the values, ascending."""
    return np.quantile(values, (np.arange(count) + 0.5) / count)


def ratio_numbers(logs: Array) -> Array:
    """To two decimals, and to three under 0.2."""
    ratios = np.exp(logs)
    return np.where(ratios < 0.2, ratios.round(3), ratios.round(2))


@dataclass(frozen=True)
class _Pyramid:
    """The values are each level's usual size, the steps between a level's sizes, and the ratios.

    All levels have the same steps and ratios, since they share the head's weights. So the sizes are also a base
    for each level, to one decimal, times scales for all, to two decimals: the first of them is 1.
    """

    model: SizesAndRatios
    levels: int
    sizes: int
    ratios: int

    def own(self) -> Array:
        assert self.model.shapes is not None
        sizes, ratios = (np.sort(np.log(rows), axis=1) for rows in (self.model.shapes.sizes, self.model.shapes.ratios))
        return np.concatenate([sizes.mean(axis=1), np.diff(sizes, axis=1).mean(axis=0), ratios.mean(axis=0)])

    def bounds(self, least: Array, most: Array) -> Array:
        low = [*least, *[1.02] * (self.sizes - 1), *[1 / _MOST_RATIO] * self.ratios]
        high = [*most, *[_MOST_STEP] * (self.sizes - 1), *[_MOST_RATIO] * self.ratios]
        return np.log([low, high])

    def values(self, sizes: Array, ratios: Array) -> Array:
        step = _STEP if self.levels > 1 else 2
        return np.concatenate([np.log([*sizes, *[step] * (self.sizes - 1)]), spread(np.log(ratios), self.ratios)])

    def sides(self, values: Array) -> Array:
        sizes, ratios = self._numbers(values)
        root = np.sqrt(ratios)[:, None, :, None]
        sides = np.stack([sizes[:, :, None] / root, sizes[:, :, None] * root], axis=-1).reshape(len(values), -1, 2)
        return 2 * np.maximum((sides / 2).round(), 1) if self.model.whole_half_sides else sides

    def anchors(self, values: Array) -> Anchors:
        sizes, ratios = self._numbers(values[None])
        return self.model.anchors_of(Shapes.of(sizes[0], [ratios[0]] * self.levels))

    def _numbers(self, values: Array) -> tuple[Array, Array]:
        """(S, levels, sizes) and (S, ratios), as they are written."""
        usual, steps, ratios = (
            values[:, : self.levels],
            values[:, self.levels : -self.ratios],
            values[:, -self.ratios :],
        )
        scales = np.hstack([np.zeros((len(values), 1)), steps]).cumsum(axis=1)
        bases = np.exp(np.sort(usual, axis=1) - scales.mean(axis=1, keepdims=True)).round(1)
        sizes = (bases[:, :, None] * np.exp(scales).round(2)[:, None]).round(self.model.decimals)
        ratios = ratio_numbers(np.sort(ratios, axis=1))
        thinnest = np.sqrt(np.maximum(ratios[:, -1], 1 / ratios[:, 0]))[:, None, None]
        return np.maximum(sizes, np.ceil(1.01 * thinnest)) if self.model.whole_half_sides else sizes, ratios
