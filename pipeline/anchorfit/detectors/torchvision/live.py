"""A torchvision model that is built: its own resize, strides, matcher and anchors."""

import math
from dataclasses import replace
from functools import reduce
from typing import Any

from anchorfit.core.anchors import Anchors, Shapes
from anchorfit.core.errors import InputError
from anchorfit.detectors.torchvision.detector import Torchvision, TorchvisionModel
from anchorfit.detectors.torchvision.ssd import TorchvisionSsd

_PROBE = 256
"""The side of the blank image that shows the strides."""


def read(model: Any) -> TorchvisionModel:
    owner = getattr(model, "rpn", model)
    kind = type(getattr(owner, "anchor_generator", None)).__name__
    if kind == "NoneType":
        raise InputError(f"{type(model).__name__} is no torchvision detector with anchors")
    if not hasattr(owner, "proposal_matcher") or type(model).__name__ == "FCOS":
        raise InputError(f"the head of {type(model).__name__} does not depend on anchors, so there are none to fit")
    if kind not in (Torchvision.generator, TorchvisionSsd.generator):
        raise InputError(f"the model's anchors come from {kind}, and anchorfit knows only torchvision's own generators")
    detector = _pyramid(model, owner) if kind == Torchvision.generator else _ssd(model)
    rule = replace(
        detector.rule, foreground=float(owner.proposal_matcher.high_threshold), pad_to=model.transform.size_divisible
    )
    return replace(detector, name=type(model).__name__, rule=rule)


def write(model: Any, detector: TorchvisionModel, anchors: Anchors) -> None:
    assert anchors.shapes is not None
    owner = reduce(getattr, detector.attribute.split(".")[:-1], model)
    owner.anchor_generator = type(owner.anchor_generator)(**detector.arguments(anchors.shapes))


def _pyramid(model: Any, owner: Any) -> TorchvisionModel:
    stock = Torchvision.stock("torchvision-retinanet" if owner is model else "torchvision-fasterrcnn")
    transform, generator = model.transform, owner.anchor_generator
    short = max(transform.min_size)
    if transform.fixed_size:
        stock = replace(stock, img_size=tuple(transform.fixed_size), resize="stretch")
    else:
        size = (transform.max_size, min(short, transform.max_size))
        stock = replace(stock, img_size=size, shrink=min(transform.min_size) / short)
    if not owner.proposal_matcher.allow_low_quality_matches:
        stock = replace(stock, rule=replace(stock.rule, rescue_from=None))
    strides = tuple(round(_PROBE / cells) for cells in _cells(model, _PROBE))
    return stock.with_shapes(Shapes.of(generator.sizes, generator.aspect_ratios), strides)


def _ssd(model: Any) -> TorchvisionModel:
    generator, (side, other) = model.anchor_generator, model.transform.fixed_size
    cells = _cells(model, side)
    strides = tuple(generator.steps or (math.ceil(side / count) for count in cells))
    if side != other or not generator.clip or [math.ceil(side / stride) for stride in strides] != cells:
        raise InputError("this SSD's grids are not simulated: they need a square input, clip=True and steps that fit")
    stock = TorchvisionSsd.stock("torchvision-ssd300" if generator.steps else "torchvision-ssdlite320")
    shapes = stock.shapes_from({"scales": generator.scales, "aspect_ratios": generator.aspect_ratios})
    return replace(stock, img_size=(side, side)).with_shapes(shapes, strides, offset=0.5)


def _cells(model: Any, side: int) -> list[int]:
    """Across each level, for a square input. The model's statistics and modes stay as they are."""
    import torch

    modes = {module: module.training for module in model.backbone.modules()}
    try:
        with torch.no_grad():
            features = model.backbone.eval()(next(model.parameters()).new_zeros(1, 3, side, side))
    finally:
        for module, mode in modes.items():
            module.training = mode
    return [each.shape[-1] for each in (features.values() if isinstance(features, dict) else [features])]
