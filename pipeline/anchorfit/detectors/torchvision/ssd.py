"""torchvision's SSD300 and SSDlite. A level's sizes are its scale and the next level's, as shares of the input."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from anchorfit.core.anchors import Anchors, Shapes
from anchorfit.core.errors import InputError
from anchorfit.core.forms import Form
from anchorfit.core.geometry import Array
from anchorfit.detectors.detector import Detector
from anchorfit.detectors.sizes_and_ratios import list_text, ratio_numbers, spread
from anchorfit.detectors.torchvision.detector import TorchvisionModel
from anchorfit.matching.grid_iou import GridIouMatcher

_MOST_RATIO = 16


@dataclass(frozen=True, kw_only=True)
class TorchvisionSsd(TorchvisionModel):
    presets = ("torchvision-ssd300", "torchvision-ssdlite320")
    units = "scales are shares of the input's side"

    resize: str = "stretch"
    decimals: int = 4
    generator: str = "DefaultBoxGenerator"
    attribute: str = "anchor_generator"

    @classmethod
    def preset(cls, name: str) -> Detector | None:
        return cls.stock(name) if name in cls.presets else None

    @classmethod
    def stock(cls, name: str) -> "TorchvisionSsd":
        lite = name.endswith("lite320")
        side, strides = (320, (16, 32, 64, 107, 160, 320)) if lite else (300, (8, 16, 32, 64, 100, 300))
        scales = [0.2, 0.35, 0.5, 0.65, 0.8, 0.95, 1] if lite else [0.07, 0.15, 0.33, 0.51, 0.69, 0.87, 1.05]
        ratios = [[2, 3] if lite or 1 <= level <= 3 else [2] for level in range(len(strides))]
        rule = GridIouMatcher(
            foreground=0.5, rescue_ties=False, rescue_takes=True, pad_to=1, spacing="spread" if lite else "stride"
        )
        bare = cls(name=name, levels=(), count=0, current=None, img_size=(side, side), rule=rule)
        return bare.with_shapes(Shapes.of(pairwise(scales), ratios), strides, offset=0.5)

    def generated(self, shapes: Shapes) -> list[Array]:
        levels = zip(shapes.sizes, shapes.ratios, strict=True)
        return [_boxes(np.array([scales]), np.array([ratios]))[0] * self.img_size for scales, ratios in levels]

    def input_size(self, img_size: tuple[int, int], resize: str) -> tuple[int, int]:
        if resize != self.resize:
            raise InputError(f"{self.name} stretches every image to its own size: drop resize={resize}")
        return self.img_size

    def on_strides(self, strides: tuple[int, ...]) -> Detector:
        raise InputError(f"the levels of {self.name} are fixed: drop strides={list(strides)}")

    @property
    def fixed_input(self) -> bool:
        return True

    def shapes_from(self, arguments: Mapping[str, Any]) -> Shapes:
        return Shapes.of(pairwise(arguments["scales"]), arguments["aspect_ratios"])

    def arguments(self, shapes: Shapes) -> dict[str, Any]:
        scales = [shapes.sizes[0][0], *(following for _, following in shapes.sizes)]
        steps = {"steps": self.strides} if self.rule.spacing == "stride" else {}
        return {"aspect_ratios": shapes.ratios, "scales": scales, **steps}

    def rows_text(self, anchors: Anchors) -> list[str]:
        assert anchors.shapes is not None
        rows = zip(anchors.shapes.sizes, anchors.shapes.ratios, strict=True)
        return [
            f"scale {list_text(scale)}, ratios {list_text(ratios)} and their inverses" for (scale, _), ratios in rows
        ]

    def form(self) -> Form:
        assert self.shapes is not None
        return _DefaultBoxes(self, tuple(map(len, self.shapes.ratios)))


def _boxes(scales: Array, ratios: Array) -> Array:
    """(S, 2) and (S, R) to (S, 2 + 2R, 2): two squares, and each ratio lying and standing. None is over the input."""
    own, root = scales[:, :1], np.sqrt(ratios)
    squares = np.hstack([own, np.sqrt(own * scales[:, 1:])])
    oblong = np.stack([own * root, own / root], axis=-1)
    turned = np.stack([oblong, oblong[..., ::-1]], axis=2).reshape(len(scales), -1, 2)
    return np.minimum(np.concatenate([np.stack([squares, squares], axis=-1), turned], axis=1), 1)


@dataclass(frozen=True)
class _DefaultBoxes:
    """The values are the scales in pixels, and the ratios. A level that has fewer ratios takes the first of them."""

    model: TorchvisionSsd
    counts: tuple[int, ...]

    def own(self) -> Array:
        assert self.model.shapes is not None
        scales = np.array(self.model.arguments(self.model.shapes)["scales"]) * max(self.model.img_size)
        return np.abs(np.log([*scales, *max(self.model.shapes.ratios, key=len)]))

    def bounds(self, least: Array, most: Array) -> Array:
        largest, ratios = 1.1 * max(self.model.img_size), max(self.counts)
        low = [*np.minimum([*least, least[-1]], largest / 4), *[1.1] * ratios]
        return np.log([low, [*np.minimum([*most, largest], largest), *[_MOST_RATIO] * ratios]])

    def values(self, sizes: Array, ratios: Array) -> Array:
        return np.concatenate([np.log([*sizes, 1.2 * sizes[-1]]), spread(np.abs(np.log(ratios)), max(self.counts))])

    def sides(self, values: Array) -> Array:
        scales, ratios = self._numbers(values)
        rows = [_boxes(scales[:, level : level + 2], ratios[:, :count]) for level, count in enumerate(self.counts)]
        return np.concatenate(rows, axis=1) * self.model.img_size

    def anchors(self, values: Array) -> Anchors:
        scales, ratios = self._numbers(values[None])
        return self.model.anchors_of(Shapes.of(pairwise(scales[0]), [ratios[0, :count] for count in self.counts]))

    def _numbers(self, values: Array) -> tuple[Array, Array]:
        scales, ratios = np.split(values, [len(self.counts) + 1], axis=1)
        shares = np.exp(np.sort(scales, axis=1)) / max(self.model.img_size)
        return shares.round(self.model.decimals), ratio_numbers(ratios)
