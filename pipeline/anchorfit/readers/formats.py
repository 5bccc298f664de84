"""The formats that are read, and those that are known only to be refused."""

from collections.abc import Callable
from typing import NamedTuple

from anchorfit.core.errors import FileError
from anchorfit.core.progress import progress
from anchorfit.readers.collector import Collector
from anchorfit.readers.dataset import PER_IMAGE, Item
from anchorfit.readers.labels import coco, cvat, keras_lines, labelme, pixel_rows, table, voc, wider, yolo_rows

Reader = Callable[[list[Item], Collector], None]


def one_by_one(read: Callable[[Item, Collector], None]) -> Reader:
    """A split's reader, from that of one file. A broken file stops the run, unless it holds one image of many."""

    def read_all(items: list[Item], into: Collector) -> None:
        per_image = into.format in PER_IMAGE
        for item in progress(items, len(items), "label files") if per_image else items:
            into.open(str(item.label))
            try:
                read(item, into)
            except FileError as error:
                if not per_image or len(items) == 1:
                    raise
                into.reject_file(None, error)

    return read_all


class Format(NamedTuple):
    title: str
    read: Reader
    yields_to_conversion: bool = False
    """Whether these files are passed over where the same images also have labels in a format without this mark."""


class Refused(NamedTuple):
    title: str
    advice: str


FORMATS = {
    "yolo": Format("YOLO", yolo_rows.read),
    "coco": Format("COCO", one_by_one(coco.read)),
    "voc": Format("VOC", one_by_one(voc.read)),
    "cvat": Format("CVAT", one_by_one(cvat.read)),
    "labelme": Format("LabelMe", one_by_one(labelme.read)),
    "csv": Format("CSV", one_by_one(table.read)),
    "keras-yolo3": Format("keras-yolo3", one_by_one(keras_lines.read), yields_to_conversion=True),
    "keras-retinanet": Format("keras-retinanet", one_by_one(table.read), yields_to_conversion=True),
    "kitti": Format("KITTI", pixel_rows.read_kitti, yields_to_conversion=True),
    "visdrone": Format("VisDrone", pixel_rows.read_visdrone, yields_to_conversion=True),
    "dota": Format("DOTA", pixel_rows.read_dota, yields_to_conversion=True),
    "wider": Format("WIDER FACE", one_by_one(wider.read), yields_to_conversion=True),
}
REFUSED = {
    "createml": Refused("CreateML JSON", "export the dataset as COCO JSON, VOC XML or YOLO instead"),
    "via": Refused("a VIA (VGG Image Annotator) export", "in VIA, choose Annotation, Export Annotations (COCO format)"),
    "label-studio": Refused("Label Studio's own export", "in Label Studio, export as COCO, Pascal VOC XML or YOLO"),
    "mot": Refused("tracking labels, as in MOT", "export the frames and their boxes as COCO, CVAT XML or YOLO instead"),
    "coco-results": Refused("a detector's results for COCO", "give the COCO file that has the images and the labels"),
}


def format_of(name: str) -> Format:
    """darknet's label files are YOLO's."""
    return FORMATS["yolo" if name == "darknet" else name]
