"""The stride of each layer of a YOLOv5 or YOLOv7 model.

A block that is not known changes the size by an unknown factor, the same wherever it has the same arguments apart
from its channels. Layers that are joined have one size. In logarithms these are linear equations, and often they
settle the strides.
"""

import math
import re
from dataclasses import dataclass

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.detectors.yolov5.layers import HEADS, Layer

# module: (the place of its stride among its arguments, the default)
_SHRINKS = {
    **dict.fromkeys(("Conv", "DWConv", "GhostConv", "RepConv", "Conv2d", "MixConv2d", "Focus"), (2, 1)),
    **dict.fromkeys(("GhostBottleneck", "Ghost", "RepConv_OREPA", "CrossConv", "RobustConv"), (2, 1)),
    **dict.fromkeys(("CBH", "RepVGGBlock", "DWConvblock", "BlazeBlock", "DoubleBlazeBlock"), (2, 1)),
    **dict.fromkeys(("ShuffleV2Block", "Shuffle_Block", "LC_Block", "SP"), (1, 1)),
    **dict.fromkeys(("MP", "Contract"), (0, 2)),
    **dict.fromkeys(("MaxPool2d", "AvgPool2d"), (1, None)),
    **dict.fromkeys(("DownC", "StemBlock"), (2, 2)),
}
_GROWS = {"Upsample": (1, None), "ConvTranspose2d": (2, 1), "DWConvTranspose2d": (2, 1), "Expand": (0, 2)}
_BUILT_IN = {"Focus": 2, "ReOrg": 2, "StemBlock": 2, "Stem": 4, "GhostStem": 4, "conv_bn_relu_maxpool": 4}
"""What these shrink by, on top of any stride among their arguments."""
_KEEPS = re.compile(
    r"C3(TR|SPP|Ghost|x)?|Bottleneck(CSP[ABC2]?)?|SPP(F|CSP|CSPC)?|GhostSPPCSPC|Concat|Shortcut|ADD"
    r"|(Res|ResX|RepRes|RepResX|Ghost|RepBottleneck)CSP[ABC]|ZeroPad2d|BatchNorm2d|Identity"
)
_SAME_SIZES = ("Concat", "Shortcut", "ADD")
_MOST_UNKNOWNS = 100


@dataclass(frozen=True)
class Strides:
    known: list[int | None]
    """Per layer; None where it is not settled."""
    _logs: Array
    """Per layer, log2 of the stride: a constant, and how often each direction that stays open counts."""

    def ratios(self, indexes: tuple[int, ...]) -> list[int] | None:
        """The strides of some layers over the finest of them, where that much is settled."""
        logs = self._logs[list(indexes)]
        ratios = [_whole(row) for row in logs - logs[logs[:, 0].argmin()]]
        return None if None in ratios else [ratio for ratio in ratios if ratio]


def strides_of(layers: list[Layer]) -> Strides:
    unknowns = list(dict.fromkeys(_identity(layer) for layer in layers if factor(layer) is None))[:_MOST_UNKNOWNS]
    units = np.eye(len(unknowns) + 2)  # the constant, each unknown, and one for those over the limit
    logs = np.zeros((len(layers) + 1, len(units)))  # the last row is the input's
    equations = [np.zeros(len(units))]
    for index, layer in enumerate(layers):
        if (known := factor(layer)) is not None:
            step = math.log2(known) * units[0]
        else:
            step = units[1 + unknowns.index(_identity(layer)) if _identity(layer) in unknowns else -1]
            if layer.repeats > 1:  # nobody repeats a block that changes the size
                equations.append(step)
        logs[index] = logs[layer.sources[0]] + step
        if layer.kind in _SAME_SIZES:
            equations += [logs[source] - logs[layer.sources[0]] for source in layer.sources[1:]]
    system = np.array([equation for equation in equations if not equation[-1]])
    inverse = np.linalg.pinv(system[:, 1:])
    still_open = np.eye(len(units) - 1) - inverse @ system[:, 1:]
    solved = np.column_stack([logs[:, 0] - logs[:, 1:] @ (inverse @ system[:, 0]), logs[:, 1:] @ still_open])[:-1]
    return Strides([_whole(row) for row in solved], solved)


def factor(layer: Layer) -> float | None:
    """By how much a layer shrinks its input, or None for a block that is not known."""
    if _KEEPS.fullmatch(layer.kind) or layer.kind in HEADS:
        return 1
    if layer.kind not in _SHRINKS | _GROWS:
        return _BUILT_IN.get(layer.kind)
    step = layer.number(*(_SHRINKS | _GROWS)[layer.kind])
    if step is None or not 0 < step <= 1024 or (step != 1 and layer.repeats != 1):
        return None
    return step * _BUILT_IN.get(layer.kind, 1) if layer.kind in _SHRINKS else 1 / step


def _identity(layer: Layer) -> tuple[object, ...]:
    """The first argument counts too when it is too small to be channels."""
    numbers = [(place, value) for place, value in enumerate(layer.args) if type(value) in (int, float)]
    return layer.kind, *((place, value) for place, value in numbers if place or value <= 4)


def _whole(log: Array) -> int | None:
    if np.abs(log[1:]).max() > 1e-6 or not -1e-6 < log[0] < 20:
        return None
    stride = 2 ** float(log[0])
    return round(stride) if abs(stride - round(stride)) < 1e-4 else None
