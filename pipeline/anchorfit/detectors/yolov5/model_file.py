"""The model YAML of YOLOv5, one-yolov5 and YOLOv7."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import yaml

from anchorfit.core.anchors import Anchors, Level, even_levels, numeral, pairs_text
from anchorfit.core.errors import FileError
from anchorfit.core.files import parse_yaml
from anchorfit.core.geometry import MAX_SIDE, Array
from anchorfit.detectors.detector import NO_ANCHORS
from anchorfit.detectors.edits import Edit, edited, text_of
from anchorfit.detectors.grid_cells import in_pixels
from anchorfit.detectors.usual_strides import likely_strides
from anchorfit.detectors.yolov5.layers import HEADS, Layer, head_inputs, layers_of
from anchorfit.detectors.yolov5.strides import factor, strides_of


@dataclass(frozen=True)
class ModelFile:
    config: dict[str, Any]
    strides: tuple[int, ...]
    """In the order of the file's rows."""
    levels: tuple[Level, ...]
    anchors: Anchors | None
    in_cells: bool


def read(path: str, source: bytes, given: list[int] | None) -> ModelFile:
    text = text_of(path, source)
    config = parse_yaml(path, text)
    if not isinstance(config, dict) or not config.keys() & {"anchors", "head"}:
        raise FileError(path, "is not a model file: it has neither anchors nor a head")
    if config.get("anchors") is None:
        raise FileError(path, NO_ANCHORS)
    rows, line = config["anchors"], _anchors_node(text).start_mark.line + 1
    placeholders = type(rows) is int and 0 < rows < 100
    if not placeholders and not _well_formed(rows):
        wanted = "one row of w,h pairs above 0 for each level, all equally long, or a count"
        raise FileError(path, f"anchors must be {wanted}", line)
    in_file_order = _strides(path, layers_of(config), None if placeholders else len(rows), given)
    strides = sorted(in_file_order)
    if placeholders:
        return ModelFile(config, in_file_order, even_levels(rows * len(strides), strides), None, in_cells=False)
    if len(rows) != len(strides):
        raise FileError(path, f"has {len(rows)} rows of anchors for the {len(strides)} strides {in_file_order}", line)
    sizes = np.array(rows, float)[np.argsort(in_file_order, kind="stable")]
    anchors, in_cells = in_pixels(Anchors.in_rows(sizes, strides))
    if not in_cells and anchors.run_backwards:
        anchors = Anchors.in_rows(sizes[::-1], strides)
    return ModelFile(config, in_file_order, anchors.levels, anchors, in_cells)


def _well_formed(rows: Any) -> bool:
    return (
        isinstance(rows, list)
        and len(rows) > 0
        and all(isinstance(row, list) and row and len(row) == len(rows[0]) and len(row) % 2 == 0 for row in rows)
        and all(type(value) in (int, float) and 0 < value <= MAX_SIDE for row in rows for value in row)
    )


def _strides(path: str, layers: list[Layer], rows: int | None, given: list[int] | None) -> tuple[int, ...]:
    """In the order of the file's `rows` of anchors."""
    count, ratios, culprit = rows, None, "a file without a list of [from, number, module, args] layers"
    if layers:
        head, strides = layers[-1], strides_of(layers)
        if "anchors" not in head.args:
            raise FileError(path, f"ends in a {head.kind} layer that does not take the `anchors` key")
        inputs = head_inputs(head)
        if head.kind in HEADS or rows in (None, len(inputs)):
            count, ratios = len(inputs), strides.ratios(inputs)
            found = tuple(filter(None, (strides.known[index] for index in inputs)))
            if len(found) == count:
                if given and sorted(given) != sorted(found):
                    raise FileError(path, f"its layers give the strides {found}, not strides={given}: drop that key")
                return found
        unsettled = (i for i, layer in enumerate(layers) if strides.known[i] is None and factor(layer) is None)
        index = next(unsettled, len(layers) - 1)
        culprit = f"layer {index} ({layers[index].module})"
    if given and count in (None, len(given)) and ratios in (None, [stride / min(given) for stride in given]):
        return tuple(given)
    count = count or 3
    wanted = f"give one for each of the head's {count} inputs, in their order, such as {likely_strides(count, ratios)}"
    if given:
        raise FileError(path, f"its layers cannot have strides={given}: {wanted}")
    raise FileError(path, f"the strides cannot be worked out past {culprit}: {wanted}")


def _anchors_node(text: str) -> Any:
    """The value that a loader ends up with: the last, should the key stand twice."""
    root: Any = yaml.compose(text, yaml.SafeLoader)
    return [root, *(value for key, value in root.value if key.value == "anchors")][-1]


def patch(path: str, source: bytes, anchors: Anchors, strides: tuple[int, ...]) -> bytes:
    """`strides` are in the order of the file's rows."""
    text = text_of(path, source)
    rows = [anchors.rows[rank] for rank in np.argsort(np.argsort(strides, kind="stable"))]
    node = _anchors_node(text)
    if isinstance(node, yaml.ScalarNode):
        flow = ", ".join(f"[{pairs_text(row)}]" for row in rows)
        return edited(source, [(node.start_mark.index, node.end_mark.index, f"[{flow}]")])
    newline = "\r\n" if "\r\n" in text else "\n"
    edits = [edit for old, row in zip(node.value, rows, strict=False) for edit in _row_edits(old, row, newline)]
    return edited(source, edits)


def _row_edits(old: Any, row: Array, newline: str) -> list[Edit]:
    numbers = [numeral(value) for value in row.ravel()]
    spans = [(value.start_mark.index, value.end_mark.index) for value in old.value]
    if len(spans) == len(numbers):
        return [(start, end, new) for (start, end), new in zip(spans, numbers, strict=True)]
    dash = f"{newline}{' ' * old.start_mark.column}- "
    return [(spans[0][0], spans[-1][1], pairs_text(row) if old.flow_style else dash.join(numbers))]
