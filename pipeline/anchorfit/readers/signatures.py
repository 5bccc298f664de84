"""What a file holds, told from its first lines: a format that is read, one that is refused by name, or nothing."""

import math
import re
from collections import Counter
from itertools import chain, islice

from anchorfit.readers.files.names import is_image_name, stem_and_suffix
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.labels import keras_lines, pixel_rows, table_columns
from anchorfit.readers.labels.cells import loose_cells
from anchorfit.readers.labels.numbers import number

EMPTY, UNKNOWN, IMAGE_LIST = "empty", "unknown", "list"
_START, _END = 2**14, 2**16
_ROWS, _ENOUGH_ROWS = 12, 2
_COCO_LIST = re.compile(rb'"(?:images|annotations)"\s*:\s*\[')
_COCO_SIDE_LIST = re.compile(rb'"(?:categories|licenses)"\s*:\s*\[')
_OTHER_JSON = {
    "labelme": re.compile(rb'"(?:shapes|imagePath|imageData|shape_type)"'),
    "via": re.compile(rb'"(?:shape_attributes|_via_settings|_via_img_metadata|file_attributes|vid_list)"'),
    "label-studio": re.compile(rb'"(?:completed_by|from_name|rectanglelabels|polygonlabels|original_width)"'),
}


def recognise(tree: Tree, path: str) -> str:
    """A key of `formats.FORMATS` or of `formats.REFUSED`, or one of the three kinds above."""
    suffix, start = stem_and_suffix(path)[1], tree.peek(path, _START)
    is_whole = len(start) < _START // 2  # UTF-16 has lost half of its bytes
    start = start.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if not start:
        return EMPTY
    if suffix == "json":
        return _json_kind(tree, path, start)
    if suffix == "xml":
        tag = re.search(rb"<(?:\w+:)?([A-Za-z]\w*)", re.sub(rb"(?s)<!--.*?-->", b"", start))
        return {b"annotation": "voc", b"annotations": "cvat"}.get(tag[1].lower() if tag else b"", UNKNOWN)
    lines = [line for line in start.decode(errors="replace").splitlines() if line.strip()]
    if len(lines) > 1 and not is_whole:
        lines.pop()
    if "region_shape_attributes" in lines[0]:
        return "via"
    if suffix == "txt" and (kind := _text_kind(lines)) != UNKNOWN:
        return kind
    if table_columns.find_header(lines):
        return "csv"
    if table_columns.retinanet_separator(lines):
        return "keras-retinanet"
    if "rectanglelabels" in lines[min(1, len(lines) - 1)]:
        return "label-studio"
    return "mot" if _text_kind(lines) == "mot" else UNKNOWN


def image_names(tree: Tree, path: str) -> list[str]:
    """The first images that a text file of many images names at the start of its lines."""
    lines = tree.peek(path, _START).decode(errors="replace").splitlines()
    names = (keras_lines.name_and_boxes(re.sub("[,;]", " ", line.lstrip("# ")))[0] for line in lines)
    return list(filter(None, dict.fromkeys(names)))


def _json_kind(tree: Tree, path: str, start: bytes) -> str:
    is_list = start.startswith(b"[")
    if not is_list and re.search(rb'"images"\s*:\s*\[\s*{', start) and b'"shapes"' not in start:
        return "coco"  # whose images may carry any tool's fields
    if kind := next((kind for kind, keys in _OTHER_JSON.items() if keys.search(start)), None):
        return kind
    if is_list:
        if b'"coordinates"' in start and b'"label"' in start:
            return "createml"
        return "coco-results" if b'"image_id"' in start and b'"score"' in start else UNKNOWN
    if _COCO_LIST.search(start):
        return "coco"
    if tree.size(path) <= _START:
        return UNKNOWN
    ends = start + tree.peek(path, _END, end=True)
    lists_may_be_unseen = tree.size(path) > _START + _END and _COCO_SIDE_LIST.search(ends)
    return "coco" if _COCO_LIST.search(ends) or lists_may_be_unseen else UNKNOWN


def _text_kind(lines: list[str]) -> str:
    if re.match(r"\w+:(\s+[-+.\de]+){5}", lines[0]):
        return UNKNOWN  # a camera's calibration
    if _is_wider(lines):
        return "wider"
    if any(is_image_name(line.strip(' "')) for line in lines[:3]) or keras_lines.name_and_boxes(lines[0])[0]:
        boxes = [box for line in lines for box in keras_lines.name_and_boxes(line)[1][:1]]
        if not boxes:
            return IMAGE_LIST
    kinds: Counter[str] = Counter()
    # Background images may come first in keras-yolo3's lines, and have no comma.
    for line in chain(lines[:_ROWS], islice((line for line in lines[_ROWS:] if "," in line), _ROWS)):
        if (kind := _row_kind(line)) != UNKNOWN:
            kinds[kind] += 1
            if kinds[kind] == _ENOUGH_ROWS:
                break
    return kinds.most_common(1)[0][0] if kinds else UNKNOWN


def _is_wider(lines: list[str]) -> bool:
    for at, line in enumerate(lines[:3]):
        if is_image_name(line.strip()):
            after = [other.split() for other in lines[at + 1 : at + 3]]
            faces = after[:1] if line.startswith("#") else after[1:] if after and len(after[0]) == 1 else []
            return any(len(cells) >= 4 and not math.isnan(sum(map(number, cells))) for cells in faces)
    return False


def _row_kind(line: str) -> str:
    if pixel_rows.is_dota_header(line) and ":" in line:
        return "dota"
    name, boxes = keras_lines.name_and_boxes(line)
    if name:
        return "keras-yolo3" if boxes and re.fullmatch(r"([-+\d.eE]+,){4}[^,]+", boxes[0]) else UNKNOWN
    cells = loose_cells(line)
    if len(cells) < 5 or cells[0].endswith(":") or is_image_name(cells[0]):
        return UNKNOWN
    if _is_kitti(pixel_rows.kitti_cells(line)):
        return "kitti"
    if _is_dota(pixel_rows.dota_cells(line), "," in line):
        return "dota"
    values = list(map(number, cells))
    if len(cells) in (17, 18) and _are_whole(values[:2]) and _is_kitti(cells[2:]):
        return "mot"  # as KITTI's tracking set writes it
    if any(map(math.isnan, values[1:5])):
        return UNKNOWN
    if len(cells) == 8 and _are_whole(values[4:]) and max(values[1:4]) > 1:
        score, category, truncation, occlusion = values[4:]
        if score in (0, 1) and 0 <= category <= 11 and 0 <= truncation <= 2 and 0 <= occlusion <= 2:
            return "visdrone"
    if 7 <= len(cells) <= 10 and _are_whole(values[:2]) and min(values[4:6]) > 2:
        _, track, _, _, _, _, flag = values[:7]
        if track == -1 or -1 <= flag <= 1:
            return "mot"
    has_class = values[0] % 1 == 0 or cells[0][0].isalpha()
    in_shares = all(-1 <= value <= 2 for value in values[1:5])
    if has_class and in_shares and (len(cells) <= 6 or math.isfinite(values[0]) or max(map(abs, values[1:])) <= 2):
        return "yolo"
    return "yolo-pixels" if has_class and len(cells) <= 6 else UNKNOWN


def _is_kitti(cells: list[str]) -> bool:
    if len(cells) not in pixel_rows.KITTI_CELLS:
        return False
    values = list(map(number, cells[1:]))
    _, occlusion, _, _, _, right, bottom = values[:7]
    is_named, is_whole_row = math.isnan(number(cells[0])), len(cells) > 8
    signs = [is_named, is_whole_row, max(right, bottom) > 2]  # any two tell it from a YOLO row
    return not math.isnan(sum(values)) and occlusion in (-1, 0, 1, 2, 3) and sum(signs) >= 2


def _is_dota(cells: list[str], has_commas: bool) -> bool:
    """With commas and without the flag, such a row is rather a line of text and its transcript."""
    if len(cells) not in (9, 10) or math.isnan(sum(points := list(map(number, cells[:8])))):
        return False
    has_flag = len(cells) == 10 and cells[-1] in ("0", "1", "2")
    if math.isnan(number(cells[8])):
        return has_flag or (len(cells) == 9 and not has_commas)
    return has_flag and not has_commas and min(max(points[2::2]), max(points[3::2])) > 2 and min(points[6:]) >= 0


def _are_whole(values: list[float]) -> bool:
    return all(value % 1 == 0 for value in values)
