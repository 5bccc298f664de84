"""The model YAML of YOLOv5, one-yolov5 and YOLOv7."""

import os
from typing import Any

import numpy as np
import yaml

from anchorfit.core.errors import FileError
from anchorfit.core.files import parse_yaml
from anchorfit.core.geometry import MAX_SIDE, Array
from anchorfit.detectors.edits import Edit, edited, text_of
from anchorfit.detectors.head import Head, even_masks, in_pixels, is_reversed, numeral, pairs_text
from anchorfit.detectors.yolo_strides import HEADS, UnknownStrideError, module_of, strides_of

NO_ANCHORS = "has no anchors: YOLOv5u, YOLOv8 and later are anchor-free, so there is nothing to fit"


def read(path: str, source: bytes, given: list[int] | None) -> Head:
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
    in_file_order = _strides(path, config, given)
    strides = tuple(sorted(in_file_order))
    if not placeholders and len(rows) != len(strides):
        raise FileError(path, f"has {len(rows)} rows of anchors for the {len(strides)} strides {strides}", line)
    count = len(strides) * (rows if placeholders else len(rows[0]) // 2)
    masks = even_masks(count, len(strides)) or ()
    anchors, cells = None, False
    if not placeholders:
        levels = np.array(rows, float)[np.argsort(in_file_order, kind="stable")].reshape(len(rows), -1, 2)
        anchors, cells = in_pixels(levels.reshape(-1, 2), masks, strides)
        if not cells and is_reversed(levels):  # the trainer turns them round
            anchors, _ = in_pixels(levels[::-1].reshape(-1, 2), masks, strides)
    size = 1280 if strides[-1] >= 64 else 640
    name = os.path.basename(path)
    return Head(name, "yolov5", strides, masks, count, anchors, (size, size), "letterbox", cells, source)


def _well_formed(rows: Any) -> bool:
    return (
        isinstance(rows, list)
        and len(rows) > 0
        and all(isinstance(row, list) and row and len(row) == len(rows[0]) and len(row) % 2 == 0 for row in rows)
        and all(type(value) in (int, float) and 0 < value <= MAX_SIDE for row in rows for value in row)
    )


def _strides(path: str, config: dict[str, Any], given: list[int] | None) -> list[int]:
    """In the order of the file's rows."""
    parts = [config.get("backbone"), config.get("head")]
    layers = [layer for part in parts if isinstance(part, list) for layer in part]
    try:
        if not layers or not all(isinstance(layer, list) and len(layer) == 4 for layer in layers):
            raise UnknownStrideError("a file without a list of [from, number, module, args] layers")
        sources, _, _, arguments = layers[-1]
        module = module_of(layers[-1])
        if not (isinstance(arguments, list) and "anchors" in arguments):
            raise FileError(path, f"ends in a {module} layer that does not take the `anchors` key")
        if module not in HEADS or not isinstance(sources, list) or not sources:
            raise UnknownStrideError(f"the head ({module})")
        found = strides_of(layers, sources[: len(sources) // 2] if module == "IAuxDetect" else sources)
    except UnknownStrideError as unknown:
        if given:
            return given
        hint = "give them in the order of the head's levels, as strides=[8,16,32]"
        raise FileError(path, f"the strides cannot be worked out for {unknown}: {hint}") from None
    if given and sorted(given) != sorted(found):
        raise FileError(path, f"its layers give the strides {found}, not strides={given}: drop that key")
    return found


def _anchors_node(text: str) -> Any:
    """The value that a loader ends up with: the last, should the key stand twice."""
    root: Any = yaml.compose(text, yaml.SafeLoader)
    return [root, *(value for key, value in root.value if key.value == "anchors")][-1]


def patch(head: Head, anchors: Array, given: list[int] | None) -> bytes:
    assert head.source is not None
    text = text_of(head.name, head.source)
    order = np.argsort(_strides(head.name, parse_yaml(head.name, text), given), kind="stable")
    rows = anchors.reshape(len(head.strides), -1, 2)[np.argsort(order)]
    node = _anchors_node(text)
    if isinstance(node, yaml.ScalarNode):
        flow = ", ".join(f"[{pairs_text(row)}]" for row in rows)
        return edited(head.source, [(node.start_mark.index, node.end_mark.index, f"[{flow}]")])
    newline = "\r\n" if "\r\n" in text else "\n"
    edits = [edit for old, row in zip(node.value, rows, strict=False) for edit in _row_edits(old, row, newline)]
    return edited(head.source, edits)


def _row_edits(old: Any, row: Array, newline: str) -> list[Edit]:
    numbers = [numeral(value) for value in row.ravel()]
    spans = [(value.start_mark.index, value.end_mark.index) for value in old.value]
    if len(spans) == len(numbers):
        return [(start, end, new) for (start, end), new in zip(spans, numbers, strict=True)]
    dash = f"{newline}{' ' * old.start_mark.column}- "
    return [(spans[0][0], spans[-1][1], pairs_text(row) if old.flow_style else dash.join(numbers))]
