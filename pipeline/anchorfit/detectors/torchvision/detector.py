"""torchvision's RetinaNet, Faster R-CNN and Mask R-CNN, which take an AnchorGenerator. They have no model file."""

from dataclasses import dataclass

import numpy as np

from anchorfit.core.anchors import Anchors, Shapes
from anchorfit.core.errors import InputError
from anchorfit.core.geometry import SHORT_SIDE, Array
from anchorfit.detectors.detector import Detector, Instructions, Training
from anchorfit.detectors.sizes_and_ratios import STOCK_SIZE, SizesAndRatios, list_text, stock_pyramid
from anchorfit.matching.grid_iou import GridIouMatcher


@dataclass(frozen=True, kw_only=True)
class TorchvisionModel(SizesAndRatios):
    """A model that is built in the user's own code."""

    generator: str
    """The name of the class that makes its anchors."""
    attribute: str
    """Where the model keeps that."""

    def to_paste(self, anchors: Anchors) -> str:
        assert anchors.shapes is not None
        arguments = "".join(f"    {key}={list_text(value)},\n" for key, value in self.arguments(anchors.shapes).items())
        return (
            f"from torchvision.models.detection.anchor_utils import {self.generator}\n"
            f"model.{self.attribute} = {self.generator}(\n{arguments})\n"
        )

    def usage(self, anchors: Anchors, training: Training) -> Instructions:
        (width, height), lines = training.img_size, self.to_paste(anchors).splitlines()
        remarks = [
            "put this after the line that builds the model, and do so for inference too: checkpoints hold no anchors"
        ]
        if training.resize in SHORT_SIDE and training.img_size != self.img_size:
            lines.append(f"model.transform.min_size, model.transform.max_size = ({height},), {width}")
        elif training.resize == "stretch" != self.resize:
            lines.append(f"model.transform.fixed_size = ({width}, {height})")
        elif training.resize not in (*SHORT_SIDE, self.resize):
            remarks.append(
                f"torchvision has no resize={training.resize}: see that its transform leaves images as given"
            )
        return Instructions("\n".join(lines), remarks)


@dataclass(frozen=True, kw_only=True)
class Torchvision(TorchvisionModel):
    presets = ("torchvision-retinanet", "torchvision-fasterrcnn", "torchvision-maskrcnn")
    whole_half_sides = True

    img_size: tuple[int, int] = STOCK_SIZE
    resize: str = "short_side_floor"
    decimals: int = 0
    generator: str = "AnchorGenerator"

    @classmethod
    def preset(cls, name: str) -> Detector | None:
        if name == "torchvision-fcos":
            raise InputError(f"the head of {name} does not depend on anchors, so there are none to fit")
        return cls.stock(name) if name in cls.presets else None

    @classmethod
    def stock(cls, name: str) -> "Torchvision":
        shapes, strides, foreground = stock_pyramid(name)
        attribute = "anchor_generator" if name.endswith("retinanet") else "rpn.anchor_generator"
        rule = GridIouMatcher(foreground=foreground, spacing="whole")
        bare = cls(name=name, levels=(), count=0, current=None, rule=rule, attribute=attribute)
        return bare.with_shapes(Shapes.of(np.floor(shapes.sizes), shapes.ratios), strides)

    def generated(self, shapes: Shapes) -> list[Array]:
        rows = []
        for sizes, ratios in zip(shapes.sizes, shapes.ratios, strict=True):
            tall = np.sqrt(np.array(ratios, np.float32))
            sides = np.stack([np.outer(factor, np.array(sizes, np.float32)).ravel() for factor in (1 / tall, tall)], 1)
            rows.append(2 * (sides / 2).round())
        return rows
