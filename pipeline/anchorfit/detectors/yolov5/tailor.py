"""A model file with other levels: finer branches added, and the branches that nothing reads removed.

A checkpoint's weights are found by the number of their layer, so every layer that stays keeps its number.
"""

from dataclasses import replace
from typing import Any

import yaml

from anchorfit.core.anchors import Anchors, pairs_text
from anchorfit.detectors.detector import CannotTailorError
from anchorfit.detectors.yolov5.layers import INPUT, Layer, layers_of
from anchorfit.detectors.yolov5.strides import factor, strides_of

_EDITABLE_HEADS = ("Detect", "IDetect", "Segment")
_PROTOTYPES = 3
"""The place, among Segment's arguments, of the channels in which it draws masks."""
_LEAST_CHANNELS = 16
WIDTHS = (1 / 2, 3 / 8, 1 / 4)
"""Of a finer branch. The first is taken at which the model needs no more arithmetic than before."""
INPUT_MULTIPLE = 32
"""The trainers pad inputs to a multiple of this, or of the head's coarsest stride if that is more."""


def tailored(config: dict[str, Any], anchors: Anchors, width: float) -> dict[str, Any]:
    """A finer branch has `width` times the channels of the one before it."""
    if not (found := layers_of(config)):
        raise CannotTailorError("the file has no list of layers")
    *layers, head = found
    if head.kind not in _EDITABLE_HEADS:
        raise CannotTailorError(f"the number of levels of its {head.kind} layer cannot be changed")
    strides, own = strides_of(layers).known, len(layers)
    outputs = {stride: source for source in head.sources if (stride := strides[source])}
    if len(outputs) != len(head.sources):
        raise CannotTailorError("the strides of its layers cannot be worked out")
    backbone = len(config["backbone"] if isinstance(config.get("backbone"), list) else ())
    finest = min(outputs)
    layers = _without_stages_beyond(layers, strides, max(anchors.strides[-1], INPUT_MULTIPLE))
    while min(outputs) > anchors.strides[0]:
        layers += _finer_branch(layers, outputs[min(outputs)], backbone, width)
        outputs[min(outputs) // 2] = len(layers) - 1
    if not outputs.keys() >= set(anchors.strides):
        raise CannotTailorError("its neck has no output of each of those strides")
    head = replace(head, sources=tuple(outputs[stride] for stride in anchors.strides))
    if head.kind == "Segment" and anchors.strides[0] < finest and head.number(_PROTOTYPES):
        narrower = head.args[_PROTOTYPES] * anchors.strides[0] // finest  # the same arithmetic on a finer grid
        head = replace(head, args=[*head.args[:_PROTOTYPES], narrower, *head.args[_PROTOTYPES + 1 :]])
    kept = _pruned([*layers, head], own, head_stays=anchors.strides[0] == finest)
    rows = [layer.row(index) for index, layer in enumerate(kept)]
    sizes = [row.ravel().tolist() for row in anchors.rows]
    return config | {"anchors": sizes, "backbone": rows[:backbone], "head": rows[backbone:]}


def as_text(config: dict[str, Any], anchors: Anchors, strides: tuple[int, ...]) -> str:
    """One layer to a line, with its number. `strides` are in the order of the head's inputs."""

    def flow(value: Any) -> str:
        return yaml.safe_dump(value, default_flow_style=True, width=2**20).strip()

    settings = {key: value for key, value in config.items() if key not in ("anchors", "backbone", "head")}
    lines = [yaml.safe_dump(settings, sort_keys=False)] if settings else []
    lines.append("anchors:")
    rows = dict(zip(anchors.strides, anchors.rows, strict=True))
    lines += [f"  - [{pairs_text(rows[stride])}]  # stride {stride}" for stride in strides]
    for part, first in (("backbone", 0), ("head", len(config["backbone"]))):
        lines += [f"\n{part}:", *(f"  - {flow(row)}  # {index}" for index, row in enumerate(config[part], first))]
    return "\n".join(lines) + "\n"


def _without_stages_beyond(layers: list[Layer], strides: list[int | None], limit: int) -> list[Layer]:
    """A coarser stage would fail on inputs that are padded to `limit`. What it was joined with stands in for it."""

    def bypassed(layer: Layer) -> Layer:
        coarse = [
            any((strides[i] or 0) > limit for i in layers[source].sources if i != INPUT) for source in layer.sources
        ]
        if not layer.joins or all(coarse):
            return layer
        other = layer.sources[coarse.index(False)]
        return replace(
            layer, sources=tuple(other if far else own for own, far in zip(layer.sources, coarse, strict=True))
        )

    return list(map(bypassed, layers))


def _finer_branch(layers: list[Layer], output: int, backbone: int, width: float) -> list[Layer]:
    """The neck's last step down to the finest `output`, once more, with fewer channels."""
    strides = strides_of(layers).known
    stride = strides[output] or 1
    needed = _ancestors(layers, output)
    rise = max((index for index in needed if index >= backbone and (factor(layers[index]) or 1) < 1), default=None)
    skip = max((index for index in range(backbone) if strides[index] == stride / 2), default=None)
    if rise is None or strides[rise] != stride:
        raise CannotTailorError("its neck has no upsampling step to repeat")
    if skip is None:
        raise CannotTailorError(f"its backbone has no layer of stride {stride // 2}")
    step = sorted(index for index in needed if index >= rise)
    before = layers[rise].sources[0]
    if layers[before].kind == "Conv" and layers[before].number(1, 1) == 1 and before >= backbone:
        step.insert(0, before)  # the 1x1 convolution that narrows what is upsampled
    top = _merged(layers, step, output)
    moved = {index: len(layers) + place for place, index in enumerate(step)}
    widths = {layers[index].number(0) for index in step if factor(layers[index]) is not None}

    def source(index: int) -> int:
        if index in moved:
            return moved[index]
        if strides[index] == 2 * stride:
            return top
        if strides[index] == stride and index < backbone:
            return skip
        raise CannotTailorError(f"its neck's finest step also reads layer {index}")

    return [_narrowed(replace(layers[i], sources=tuple(map(source, layers[i].sources))), widths, width) for i in step]


def _merged(layers: list[Layer], step: list[int], output: int) -> int:
    """The layer that the rest of the neck goes on from. In YOLOv7 one more convolution leads to the head."""
    read = {source for index, layer in enumerate(layers) if index not in step for source in layer.sources}
    return step[-2] if output not in read and step[-2] in read else output


def _narrowed(layer: Layer, widths: set[Any], width: float) -> Layer:
    """`widths` are the channels of the known blocks nearby, by which an unknown block's channels are told."""
    if layer.joins and layer.kind != "Concat":
        raise CannotTailorError(f"its neck joins layers with {layer.module}, which may need equal channels")
    channels = layer.number(0)
    if factor(layer) is None and layer.args and channels not in widths:
        raise CannotTailorError(f"it is not clear which argument of {layer.module} gives its channels")
    if channels is None or channels < _LEAST_CHANNELS:
        return layer
    return replace(layer, args=[int(channels * width), *layer.args[1:]])


def _ancestors(layers: list[Layer], last: int) -> set[int]:
    needed = {last}
    for index in range(last, INPUT, -1):
        if index in needed:
            needed.update(layers[index].sources)
    return needed - {INPUT}


def _pruned(layers: list[Layer], own: int, head_stays: bool) -> list[Layer]:
    """Without the layers that the head does not need. The first `own` are the user's.

    One that goes leaves an Identity where a later layer has weights to find by its number.
    """
    needed = _ancestors(layers, len(layers) - 1)
    numbered = own if head_stays else max(index for index in needed if index < own) + 1
    places = [index for index in range(len(layers)) if index < numbered or index in needed]
    moved = {INPUT: INPUT} | {index: place for place, index in enumerate(places)}
    return [
        replace(layers[index], sources=tuple(moved[source] for source in layers[index].sources))
        if index in needed
        else Layer((index - 1,), joins=False, repeats=1, module="nn.Identity", args=[])
        for index in places
    ]
