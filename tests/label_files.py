"""Datasets written in the common formats."""

import io
import json
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from support import put

TWO_IMAGES = [
    ((200, 100), [("cat", 10, 20, 50, 60), ("dog", 100, 10, 190.5, 30)]),
    ((100, 100), [("cat", 0, 0, 25, 100)]),
]
TWO_IMAGES_WH = [[25, 100], [40, 40], [90.5, 20]]


def picture(path, size, orientation=None):
    exif = Image.Exif()
    if orientation:
        exif[0x0112] = orientation
    data = io.BytesIO()
    Image.new("L", size).save(data, Image.registered_extensions()[Path(path).suffix.lower()], exif=exif)
    return put(path, data.getvalue())


def write_yolo(folder, images):
    names = sorted({box[0] for _, boxes in images for box in boxes})
    for i, ((width, height), boxes) in enumerate(images):
        picture(f"{folder}/images/train/{i}.jpg", (width, height))
        rows = (
            f"{names.index(c)} {(a + x) / 2 / width} {(b + y) / 2 / height} {(x - a) / width} {(y - b) / height}\n"
            for c, a, b, x, y in boxes
        )
        put(f"{folder}/labels/train/{i}.txt", "".join(rows))
    put(f"{folder}/data.yaml", yaml.safe_dump({"train": "images/train", "names": names}))


def write_coco(folder, images):
    names = sorted({box[0] for _, boxes in images for box in boxes})
    rows = [(i, *box) for i, (_, boxes) in enumerate(images) for box in boxes]
    content = {
        "images": [{"id": i, "file_name": f"{i}.jpg", "width": w, "height": h} for i, ((w, h), _) in enumerate(images)],
        "categories": [{"id": i + 1, "name": name} for i, name in enumerate(names)],
        "annotations": [
            {"id": n, "image_id": i, "category_id": names.index(c) + 1, "bbox": [a, b, x - a, y - b]}
            for n, (i, c, a, b, x, y) in enumerate(rows)
        ],
    }
    put(f"{folder}/labels.json", json.dumps(content, indent=1))


def voc_object(name, a, b, x, y, more=""):
    box = f"<bndbox><xmin>{a}</xmin><ymin>{b}</ymin><xmax>{x}</xmax><ymax>{y}</ymax></bndbox>"
    return f"<object><name>{name}</name>{more}{box}</object>\n"


def voc_file(objects, width=200, height=100):
    size = f"<size><width>{width}</width><height>{height}</height></size>"
    return f"<annotation><filename>same.jpg</filename>{size}\n{objects}</annotation>\n"


def write_voc(folder, images):
    for i, (size, boxes) in enumerate(images):
        put(f"{folder}/Annotations/{i}.xml", voc_file("".join(voc_object(*box) for box in boxes), *size))


def write_cvat(folder, images):
    text = "<annotations>\n"
    for i, ((w, h), boxes) in enumerate(images):
        text += f'<image id="{i}" name="{i}.jpg" width="{w}" height="{h}">\n'
        text += "".join(f'<box label="{c}" xtl="{a}" ytl="{b}" xbr="{x}" ybr="{y}"/>\n' for c, a, b, x, y in boxes)
        text += "</image>\n"
    put(f"{folder}/annotations.xml", text + "</annotations>\n")


def write_labelme(folder, images):
    for i, ((w, h), boxes) in enumerate(images):
        shapes = [{"label": c, "shape_type": "rectangle", "points": [[a, b], [x, y]]} for c, a, b, x, y in boxes]
        put(f"{folder}/{i}.json", json.dumps({"shapes": shapes, "imageWidth": w, "imageHeight": h}, indent=1))


def write_csv(folder, images):
    rows = [(f"{i}.jpg", *size, *box) for i, (size, boxes) in enumerate(images) for box in boxes]
    lines = ["filename,width,height,class,xmin,ymin,xmax,ymax", *(",".join(map(str, row)) for row in rows)]
    put(f"{folder}/labels.csv", "\n".join(lines) + "\n")


WRITERS = {
    "yolo": write_yolo,
    "coco": write_coco,
    "voc": write_voc,
    "cvat": write_cvat,
    "labelme": write_labelme,
    "csv": write_csv,
}


def images_of(wh, name="thing", per_image=20):
    """640x640 images that hold boxes of these sizes, each at a place of its own."""
    boxes = [(name, i % 32, i % 31, i % 32 + w, i % 31 + h) for i, (w, h) in enumerate(np.asarray(wh).tolist())]
    return [((640, 640), boxes[i : i + per_image]) for i in range(0, len(boxes), per_image)]
