"""The parameters and the arithmetic of a model, counted from its file."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from anchorfit.detectors.detector import Cost
from anchorfit.detectors.yolov5.layers import INPUT, Layer, layers_of
from anchorfit.detectors.yolov5.strides import strides_of


class _Conv(NamedTuple):
    inputs: int
    outputs: int
    kernel: int = 1
    groups: int = 1
    extra: int = 2
    """Parameters per output besides the weights: 2 for a batch norm, 1 for a bias."""
    pixels: float = 1
    """Its output's pixels over those of the layer's output."""


_Block = Callable[[int, int, int, Layer], list[_Conv]]
"""A block's convolutions, from its input and output channels, its depth and its arguments."""


def _conv(c1: int, c2: int, depth: int, layer: Layer) -> list[_Conv]:
    return [_Conv(c1, c2, kernel=layer.number(1, 1), groups=layer.number(4, 1))] * depth


def _bottlenecks(c: int, depth: int) -> list[_Conv]:
    return [_Conv(c, c), _Conv(c, c, 3)] * depth


def _c3(c1: int, c2: int, depth: int, layer: Layer) -> list[_Conv]:
    return [_Conv(c1, c2 // 2), _Conv(c1, c2 // 2), _Conv(c2, c2), *_bottlenecks(c2 // 2, depth)]


def _csp(c1: int, c2: int, depth: int, layer: Layer) -> list[_Conv]:
    return [*_c3(c1, c2, depth, layer), _Conv(c2 // 2, c2 // 2)]


def _bottleneck(c1: int, c2: int, depth: int, layer: Layer) -> list[_Conv]:
    return [_Conv(c1, c2 // 2), _Conv(c2 // 2, c2, 3)] * depth


def _spp(c1: int, c2: int, depth: int, layer: Layer) -> list[_Conv]:
    pools = next((len(value) for value in layer.args if isinstance(value, list)), 3)
    return [_Conv(c1, c1 // 2), _Conv(c1 // 2 * (pools + 1), c2)]


def _sppcspc(c1: int, c2: int, depth: int, layer: Layer) -> list[_Conv]:
    return [_Conv(c1, c2), _Conv(c2, c2, 3)] * 2 + [_Conv(c2, c2), _Conv(4 * c2, c2), _Conv(2 * c2, c2)]


def _rep_conv(c1: int, c2: int, depth: int, layer: Layer) -> list[_Conv]:
    return [_Conv(c1, c2, 3), _Conv(c1, c2)]


_BLOCKS: dict[str, _Block] = {
    "Conv": _conv,
    "Focus": lambda c1, c2, depth, layer: _conv(4 * c1, c2, depth, layer),
    "C3": _c3,
    "BottleneckCSP": _csp,
    "Bottleneck": _bottleneck,
    "SPP": _spp,
    "SPPF": _spp,
    "SPPCSPC": _sppcspc,
    "RepConv": _rep_conv,
}
_FREE = ("Concat", "Upsample", "Identity", "MP", "SP", "MaxPool2d", "ZeroPad2d")


def cost_of(config: dict[str, Any], classes: int, img_size: tuple[int, int]) -> Cost | None:
    """None when the model has a block whose insides are not known."""
    *layers, head = layers_of(config)
    strides = strides_of(layers).known
    channels = {INPUT: config.get("ch", 3)}
    convs: list[tuple[_Conv, int | None]] = []
    try:
        for index, layer in enumerate(layers):
            c1 = channels[index] = sum(channels[source] for source in layer.sources)
            if layer.kind not in _FREE:
                channels[index] = _width(config, layer.args[0])
                depth = max(round(layer.repeats * config["depth_multiple"]), 1) if layer.repeats > 1 else 1
                block = _BLOCKS[layer.kind](c1, channels[index], min(depth, 1000), layer)
                convs += [(conv, strides[index]) for conv in block]
        for place, source in enumerate(head.sources):
            convs += [(conv, strides[source]) for conv in _head(config, head, channels[source], classes, place == 0)]
        return _total(convs, img_size)
    except (KeyError, TypeError, IndexError, ValueError, ZeroDivisionError, OverflowError):
        return None


def _width(config: dict[str, Any], channels: int) -> int:
    return 8 * math.ceil(channels * config["width_multiple"] / 8)


def _head(config: dict[str, Any], head: Layer, channels: int, classes: int, first: bool) -> list[_Conv]:
    anchors = config["anchors"] if isinstance(config["anchors"], int) else len(config["anchors"][0]) // 2
    masks = head.args[2] if head.kind == "Segment" else 0
    convs = [_Conv(channels, anchors * (classes + 5 + masks), extra=1)]
    if masks and first:
        protos = _width(config, head.args[3])
        convs += [_Conv(channels, protos, 3), _Conv(protos, protos, 3, pixels=4), _Conv(protos, masks, pixels=4)]
    return convs


def _total(convs: list[tuple[_Conv, Any]], img_size: tuple[int, int]) -> Cost:
    parameters, products = 0, 0.0
    for conv, stride in convs:
        weights = conv.inputs * conv.outputs * conv.kernel**2 // conv.groups
        parameters += weights + conv.extra * conv.outputs
        products += weights * conv.pixels * math.prod(img_size) / stride**2
    return Cost(parameters, 2 * products / 1e9)
