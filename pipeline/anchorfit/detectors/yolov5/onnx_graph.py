"""The anchors in an ONNX export of YOLOv5 or YOLOv7.

A graph that decodes its boxes computes, on each level and from the sigmoids s of one tensor,

    centre = 2 * stride * s + a grid        size = (2 * s) ** 2 * anchors

Exporters fold these factors in different ways, so each sigmoid is followed to see what it is multiplied by in all.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from anchorfit.core.errors import FileError, InputError
from anchorfit.core.files import MB, read_bytes
from anchorfit.core.geometry import MAX_SIDE, Array
from anchorfit.detectors.yolov5.built_head import MOST_LEVELS, BuiltHead, built_head

_LARGEST_FILE, _MOST_NODES = 1024 * MB, 100_000
_MOST_VALUES, _CONSTANT_DEPTH = 4096, 8
_PARTS = ("Split", "Slice", "Identity", "Cast")
_SAME_VALUES = ("Identity", "Cast", "Reshape", "Unsqueeze", "Expand")
_NOT_IN_THE_GRAPH = (
    "holds no anchors: either it leaves its boxes to a decoder, as YOLOv7's export without --grid and exports for RKNN "
    "do, or it is anchor-free, as YOLOv8 is. The anchors are then in the checkpoint that it was exported from, and in "
    "the decoder's code: give model=best.pt, or a preset and anchors=[...]"
)


@dataclass(frozen=True)
class Graph:
    head: BuiltHead
    size: tuple[int, int] | None
    """The width and height of its input, unless they are dynamic."""
    v7: bool


class _Scaled(NamedTuple):
    """factor * s, or its square, give or take what is added."""

    origin: str
    """The tensor that the sigmoid s is of, or of a part of."""
    factor: float = 1.0
    squared: bool = False


def read(path: str) -> Graph:
    graph = _parsed(path)
    constants = _Constants(path, graph)
    try:
        with np.errstate(all="ignore"):
            slopes, sizes = _follow_sigmoids(graph, constants)
            rows = [times.reshape(-1, 2) * square.factor / 4 for square, times in sizes]
    except FileError:
        raise
    except (ValueError, TypeError, IndexError, KeyError):
        raise FileError(path, "is damaged: it has a node or a tensor that ONNX does not allow") from None
    if len({row.shape for row in rows}) != 1 or not all(square.origin in slopes for square, _ in sizes):
        raise FileError(path, _NOT_IN_THE_GRAPH)
    strides = np.array([slopes[square.origin] / 2 for square, _ in sizes])
    folded = all(square.factor == 1 for square, _ in sizes)  # only YOLOv7 moves the 4 into its anchors
    return Graph(built_head(path, np.array(rows), strides), _input_size(graph), v7=folded)


def _parsed(path: str) -> Any:
    """From bytes, so that no external data can be found, let alone opened."""
    try:
        import onnx
        from google.protobuf.message import DecodeError
    except ImportError:
        raise InputError(
            f"model={path} needs the onnx extra: in a clone of anchorfit, run pip install '.[onnx]'"
        ) from None
    try:
        graph = onnx.ModelProto.FromString(read_bytes(path, _LARGEST_FILE)).graph
    except (DecodeError, UnicodeDecodeError):
        graph = None
    if graph is None or not graph.node:
        raise FileError(path, "is not an ONNX model, or is cut short")
    if len(graph.node) + len(graph.initializer) > _MOST_NODES:
        raise FileError(path, f"is over the limit of {_MOST_NODES:,} nodes and tensors")
    return graph


def _follow_sigmoids(graph: Any, constants: "_Constants") -> tuple[dict[str, float], list[tuple[_Scaled, Array]]]:
    """The largest factor of each origin's sigmoids; and each square that multiplies sizes, with those sizes."""
    origins: dict[str, str] = {}
    scaled: dict[str, _Scaled] = {}
    slopes: dict[str, float] = {}
    sizes: list[tuple[_Scaled, Array]] = []
    for node in graph.node:  # ONNX lists a node after those that feed it
        kind, inputs = node.op_type, list(node.input)
        if kind in _PARTS:
            origins |= dict.fromkeys(node.output, origins.get(inputs[0], inputs[0]))
            if inputs[0] in scaled:
                scaled |= dict.fromkeys(node.output, scaled[inputs[0]])
        elif kind == "Sigmoid":
            scaled[node.output[0]] = _Scaled(origins.get(inputs[0], inputs[0]))
        elif kind in ("Add", "Sub", "Mul", "Pow") and sum(name in scaled for name in inputs) == 1:
            own, other = inputs if inputs[0] in scaled else inputs[::-1]
            before = scaled[own]
            if kind in ("Add", "Sub"):
                scaled[node.output[0]] = before
            elif (constant := constants.value(other)) is None:
                continue
            elif kind == "Pow":
                if constant.ravel().tolist() == [2] and not before.squared:
                    scaled[node.output[0]] = _Scaled(before.origin, before.factor * before.factor, squared=True)
            elif constant.size == 1:
                scaled[node.output[0]] = after = before._replace(factor=before.factor * constant.item())
                if not after.squared and after.factor > slopes.get(after.origin, 2):
                    slopes[after.origin] = after.factor
            elif before.squared and constant.size % 2 == 0 and len(sizes) <= MOST_LEVELS:
                sizes.append((before, constant))
    return slopes, sizes


class _Constants:
    """The small tensors that do not depend on the image."""

    def __init__(self, path: str, graph: Any) -> None:
        self._path = path
        self._stored = {tensor.name: tensor for tensor in graph.initializer}
        self._makers = {node.output[0]: node for node in graph.node if node.output}
        self._known: dict[str, Array | None] = {}

    def value(self, name: str, depth: int = 0) -> Array | None:
        """The numbers in their order, though not always in their shape, and without the repeats of a broadcast."""
        if name not in self._known:
            self._known[name] = self._computed(name, depth) if depth < _CONSTANT_DEPTH else None
        return self._known[name]

    def _computed(self, name: str, depth: int) -> Array | None:
        if name in self._stored:
            return self._numbers(self._stored[name])
        node = self._makers.get(name)
        if node is None:
            return None
        if node.op_type == "Constant":
            return self._numbers(node.attribute[0].t) if node.attribute[0].name == "value" else None
        if node.op_type in _SAME_VALUES:
            return self.value(node.input[0], depth + 1)
        if node.op_type not in ("Mul", "Gather"):
            return None
        first, second = (self.value(source, depth + 1) for source in node.input)
        if first is None or second is None or second.size != 1:
            return None
        if node.op_type == "Mul":
            return first * second.item()
        along_the_levels = not any(attribute.i for attribute in node.attribute)
        return np.asarray(first[second.astype(int).item()]) if along_the_levels else None

    def _numbers(self, tensor: Any) -> Array | None:
        from onnx import TensorProto, numpy_helper

        shape = list(tensor.dims[:8])
        on_a_grid = len(shape) == 5 and shape[-1] == 2  # (1, anchors, rows, columns, 2)
        if not (on_a_grid or math.prod(shape) <= _MOST_VALUES):
            return None
        if tensor.data_location == TensorProto.EXTERNAL:
            raise FileError(
                self._path,
                "keeps the numbers of its head in a separate file, which is never opened: "
                "save the graph as one file, or give its checkpoint as model=",
            )
        numbers = numpy_helper.to_array(tensor)
        if on_a_grid and (numbers == numbers[:1, :, :1, :1]).all():
            numbers = numbers[:1, :, :1, :1]
        return numbers.astype(float) if 0 < numbers.size <= _MOST_VALUES else None


def _input_size(graph: Any) -> tuple[int, int] | None:
    sides = [axis.dim_value for axis in graph.input[0].type.tensor_type.shape.dim] if graph.input else []
    match sides:
        case [_, 1 | 3 | 4, height, width] if 0 < min(height, width) <= max(height, width) <= MAX_SIDE:
            return width, height
    return None
