"""Synthetic datasets of the shape and bulk of real ones."""

import io
import json
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from anchorfit.core.geometry import Array

IMAGE_WH = (640, 480)


def sizes(count: int, seed: int = 0) -> Array:
    """Log-normal sizes and shapes, in a 640x480 image."""
    rng = np.random.default_rng(seed)
    wh = np.empty((count, 2))
    for part in np.array_split(wh, 1 + count // 100_000):
        size, shape = rng.normal(3.7, 0.9, len(part)), rng.normal(-0.1, 0.3, len(part))
        part[:] = np.exp(np.stack([size + shape, size - shape], axis=1)).clip(2, IMAGE_WH)
    return wh


def boxes(count: int) -> Array:
    """x, y, w, h"""
    wh = sizes(count)
    return np.hstack([np.random.default_rng(1).random((count, 2)) * (IMAGE_WH - wh), wh])


@cache
def picture() -> bytes:
    file = io.BytesIO()
    Image.linear_gradient("L").resize(IMAGE_WH).convert("RGB").save(file, "JPEG")
    return file.getvalue()


def write_yolo(folder: Path, images: int, count: int) -> None:
    for kind in ("images", "labels"):
        (folder / kind / "train").mkdir(parents=True)
    centred = boxes(count)
    centred[:, :2] += centred[:, 2:] / 2
    for number, own in enumerate(np.array_split(centred / np.tile(IMAGE_WH, 2), images)):
        rows = (f"{i % 80} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for i, (x, y, w, h) in enumerate(own.tolist(), number))
        (folder / f"labels/train/{number:07}.txt").write_text("".join(rows))
        (folder / f"images/train/{number:07}.jpg").write_bytes(picture())
    (folder / "data.yaml").write_text(f"train: images/train\nnames: {[f'c{i}' for i in range(80)]}\n")


def write_coco(path: Path, images: int, count: int) -> None:
    """With polygons of 25 points, which make 860,000 annotations about 450 MB."""
    rng = np.random.default_rng(2)
    width, height = IMAGE_WH
    head = {
        "images": [{"id": i, "file_name": f"{i:012}.jpg", "width": width, "height": height} for i in range(images)],
        "categories": [{"id": i, "name": f"c{i}"} for i in range(80)],
    }
    outlines = [json.dumps([(rng.random((25, 2)) * IMAGE_WH).round(2).ravel().tolist()]) for _ in range(1000)]
    with path.open("w") as file:
        file.write(json.dumps(head)[:-1] + ', "annotations": [')
        for i, box in enumerate(boxes(count).round(2).tolist()):
            file.write(
                f'{"," if i else ""}{{"segmentation": {outlines[i % 1000]}, "area": {box[2] * box[3]}, "iscrowd": 0, '
                f'"image_id": {i % images}, "bbox": {box}, "category_id": {i % 80}, "id": {i}}}'
            )
        file.write("]}")


def write_voc(folder: Path, images: int, count: int) -> None:
    folder.mkdir(parents=True)
    for number, own in enumerate(np.array_split(boxes(count).round().astype(int), images)):
        objects = "".join(
            f"\t<object>\n\t\t<name>c{i % 20}</name>\n\t\t<pose>Left</pose>\n\t\t<truncated>0</truncated>\n"
            f"\t\t<difficult>0</difficult>\n\t\t<bndbox>\n\t\t\t<xmin>{x}</xmin>\n\t\t\t<ymin>{y}</ymin>\n"
            f"\t\t\t<xmax>{x + w}</xmax>\n\t\t\t<ymax>{y + h}</ymax>\n\t\t</bndbox>\n\t</object>\n"
            for i, (x, y, w, h) in enumerate(own.tolist(), number)
        )
        (folder / f"{number:06}.xml").write_text(
            f"<annotation>\n\t<folder>VOC</folder>\n\t<filename>{number:06}.jpg</filename>\n"
            "\t<source>\n\t\t<database>synthetic</database>\n\t</source>\n"
            "\t<size>\n\t\t<width>640</width>\n\t\t<height>480</height>\n\t\t<depth>3</depth>\n\t</size>\n"
            f"\t<segmented>0</segmented>\n{objects}</annotation>\n"
        )
