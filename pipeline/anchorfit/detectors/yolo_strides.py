"""The strides of a YOLOv5 or YOLOv7 model, from its list of layers."""

import re
from typing import Any

HEADS = ("Detect", "Segment", "IDetect", "IAuxDetect", "IKeypoint", "IBin", "ISegment")

# module: (the place of the stride among its arguments, the default)
_SHRINKS = {
    **dict.fromkeys(("Conv", "DWConv", "GhostConv", "RepConv", "Conv2d", "MixConv2d"), (2, 1)),
    **dict.fromkeys(("GhostBottleneck", "Ghost", "RepConv_OREPA", "CrossConv", "RobustConv"), (2, 1)),
    **dict.fromkeys(("MP", "Contract"), (0, 2)),
    **dict.fromkeys(("MaxPool2d", "AvgPool2d"), (1, None)),
    "SP": (1, 1),
    "DownC": (2, 2),
}
_GROWS = {"Upsample": (1, None), "ConvTranspose2d": (2, 1), "DWConvTranspose2d": (2, 1), "Expand": (0, 2)}
_KEEPS = re.compile(
    r"C3(TR|SPP|Ghost|x)?|Bottleneck(CSP[ABC2]?)?|SPP(F|CSP|CSPC)?|GhostSPPCSPC|Concat|Shortcut"
    r"|(Res|ResX|RepRes|RepResX|Ghost|RepBottleneck)CSP[ABC]|ZeroPad2d|BatchNorm2d|Identity"
)


class UnknownStrideError(Exception):
    """The layer whose effect on the stride is not known."""


def module_of(layer: list[Any]) -> str:
    return str(layer[2]).rpartition(".")[2]


def strides_of(layers: list[list[Any]], sources: list[int]) -> list[int]:
    """The strides of the layers `sources`, as the last layer refers to them."""
    strides: list[float] = []
    for index, layer in enumerate(layers[:-1]):
        first = layer[0][0] if isinstance(layer[0], list) and layer[0] else layer[0]
        try:
            strides.append((strides[first] if strides else 1) * _factor(layer))
        except (TypeError, IndexError, ZeroDivisionError, OverflowError):
            raise UnknownStrideError(f"layer {index} ({layer[2]})") from None
    try:
        found = [strides[source] for source in sources]
    except (TypeError, IndexError):
        raise UnknownStrideError(f"the head's inputs {sources}") from None
    if not all(stride >= 1 and stride % 1 == 0 for stride in found):
        raise UnknownStrideError(f"the head's inputs {sources}")
    return [int(stride) for stride in found]


def _factor(layer: list[Any]) -> Any:
    """None for an unknown module. A module that changes the size must stand once."""
    module, arguments = module_of(layer), layer[3]
    if _KEEPS.fullmatch(module):
        return 1
    if module == "ReOrg":
        return 2
    if module == "Focus":
        return 2 * (arguments[2] if len(arguments) > 2 else 1)
    if module not in _SHRINKS | _GROWS:
        return None
    place, default = (_SHRINKS | _GROWS)[module]
    step = arguments[place] if len(arguments) > place else default
    if not isinstance(step, int | float) or (step != 1 and layer[1] != 1):
        return None
    return step if module in _SHRINKS else 1 / step
