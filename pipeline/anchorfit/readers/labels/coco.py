"""COCO JSON."""

import re
from typing import Any

import msgspec

from anchorfit.core.errors import FileError
from anchorfit.core.files import DATASET_LABELS
from anchorfit.core.progress import progress
from anchorfit.readers.collector import Collector
from anchorfit.readers.dataset import Item
from anchorfit.readers.files.names import stem_and_suffix
from anchorfit.readers.files.syntax import parse_json
from anchorfit.readers.labels.numbers import envelope, number

_MEMORY_PER_OBJECT = 350
_NOT_CROWD = (0, None, "0", "", "false", "False")
_SIDE_FILES = ("captions_", "person_keypoints_", "stuff_", "panoptic_", "image_info_")


class _Entry(msgspec.Struct, gc=False):
    """An image or a category. Fields are untyped, so that one bad value costs only its row."""

    id: Any = None
    name: Any = None
    file_name: Any = None
    width: Any = None
    height: Any = None


class _Annotation(msgspec.Struct, gc=False):
    id: Any = None
    image_id: Any = None
    category_id: Any = None
    iscrowd: Any = 0
    bbox_mode: Any = None
    """Detectron2's: 0 says that bbox holds corners."""
    bbox: msgspec.Raw = msgspec.Raw(b"null")
    segmentation: msgspec.Raw = msgspec.Raw(b"null")


class _File(msgspec.Struct):
    images: list[_Entry | None] | None = None
    annotations: list[_Annotation | None] | None = None
    categories: list[_Entry | None] | None = None


def with_boxes(files: list[str]) -> list[str]:
    """The COCO download has captions and keypoints of the same images beside its boxes."""
    if any(stem_and_suffix(path)[0].startswith("instances_") for path in files):
        return [path for path in files if not stem_and_suffix(path)[0].startswith(_SIDE_FILES)]
    return files


def read(item: Item, into: Collector) -> None:
    path = str(item.label)
    end = into.tree.peek(path, 2**16, end=True)  # where the annotations are, which take most of the memory
    memory_per_byte = 1 + _MEMORY_PER_OBJECT * end.count(b'"bbox"') / max(len(end), 1)
    content = parse_json(path, into.tree.read(path, DATASET_LABELS, memory_per_byte), _File)
    into.spelled("corner+size")
    if content.images is None:
        raise FileError(path, 'has no "images" list, so it is not a COCO dataset')
    names = {_key(c.id): str(c.id if c.name is None else c.name) for c in content.categories or [] if c}
    classes = {key: into.cls(name) for key, name in names.items()}
    images: dict[Any, int] = {}
    entries: dict[Any, _Entry] = {}
    for entry in filter(None, content.images):
        first = entries.setdefault(_key(entry.id), entry)
        if first is entry:
            images[_key(entry.id)] = into.image(str(entry.file_name or ""), entry.width, entry.height)
        elif (first.width, first.height) != (entry.width, entry.height):
            raise FileError(path, f"two images of different sizes have the id {entry.id}: give each its own")
    annotations = content.annotations or []
    for position, row in enumerate(progress(annotations, len(annotations), "annotations"), 1):
        if row is None:
            into.reject(None, into.place(f"annotation {position}"), "", "not an annotation", misfit=True)
            continue
        place = row.id
        if not (type(place) is int and 0 <= place < 2**53):
            place = into.place(f"annotation {position}" if place is None else f"id {place}")
        category, image = _key(row.category_id), _key(row.image_id)
        if category not in classes:
            classes[category] = into.cls(str(category))
        if image not in images:
            into.reject(None, place, into.names[classes[category]], "annotation of an unknown image")
        elif row.iscrowd not in _NOT_CROWD:
            into.reject(images[image], place, into.names[classes[category]], "iscrowd")
        else:
            into.box(images[image], classes[category], place, _corners(row))


def _key(value: Any) -> Any:
    """Ids match whether they are written 7, 7.0 or "7"."""
    if type(value) is int or type(value) is float:
        return value
    text = str(value)
    return int(text) if re.fullmatch(r"0|[1-9][0-9]{0,30}", text) else text


_BOX = msgspec.json.Decoder(tuple[float, float, float, float])


def _corners(row: _Annotation) -> tuple[float, float, float, float]:
    try:
        x, y, w, h = _BOX.decode(row.bbox)
    except msgspec.ValidationError:
        try:
            box = msgspec.json.decode(row.bbox)
            if not box:
                polygons = msgspec.json.decode(row.segmentation, type=list[list[float]])
                points = [value for polygon in polygons for value in polygon]
                return envelope(points[::2], points[1::2])
            x, y, w, h = map(number, box if isinstance(box, list) else [])
        except (ValueError, msgspec.ValidationError):
            return envelope([], [])
    return (x, y, w, h) if row.bbox_mode == 0 else (x, y, x + w, y + h)
