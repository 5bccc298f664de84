"""Synthetic datasets in the formats that have a line of text for each box, and in awkward folders."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import synthetic

Box = list[int]
"""left, top, right, bottom, class"""


def _images(images: int, count: int) -> Iterator[tuple[str, list[Box]]]:
    """Each image's stem and boxes."""
    boxes = synthetic.boxes(count).round().astype(int)
    boxes[:, 2:] += boxes[:, :2]
    rows = np.column_stack([boxes, np.arange(count) % 10])
    for number, own in enumerate(np.array_split(rows, images)):
        yield f"{number:07}", own.tolist()


def _with_pictures(folder: Path, images: int, count: int) -> Iterator[tuple[str, list[Box]]]:
    folder.mkdir(parents=True, exist_ok=True)
    for stem, boxes in _images(images, count):
        (folder / f"{stem}.jpg").write_bytes(synthetic.picture())
        yield stem, boxes


def _write_per_image(folder: Path, images: int, count: int, row: Callable[..., str], head: str = "") -> None:
    (folder / "labels").mkdir(parents=True)
    for stem, boxes in _with_pictures(folder / "images", images, count):
        (folder / f"labels/{stem}.txt").write_text(head + "".join(row(*box) + "\n" for box in boxes))


def write_kitti(folder: Path, images: int, count: int) -> None:
    def row(left: int, top: int, right: int, bottom: int, cls: int) -> str:
        return (
            f"c{cls} 0.00 0 -1.57 {left:.2f} {top:.2f} {right:.2f} {bottom:.2f} 1.67 1.87 3.69 -16.53 2.39 58.49 1.57"
        )

    _write_per_image(folder, images, count, row)


def write_visdrone(folder: Path, images: int, count: int) -> None:
    def row(left: int, top: int, right: int, bottom: int, cls: int) -> str:
        return f"{left},{top},{right - left},{bottom - top},1,{cls + 1},0,0"

    _write_per_image(folder, images, count, row)


def write_dota(folder: Path, images: int, count: int) -> None:
    def row(left: int, top: int, right: int, bottom: int, cls: int) -> str:
        return f"{left} {top} {right} {top} {right} {bottom} {left} {bottom} c{cls} 0"

    _write_per_image(folder, images, count, row, head="imagesource:synthetic\ngsd:0.25\n")


def write_wider(folder: Path, images: int, count: int) -> None:
    lines = []
    for stem, boxes in _with_pictures(folder / "images", images, count):
        lines += [f"images/{stem}.jpg", str(len(boxes))]
        lines += [f"{left} {top} {right - left} {bottom - top} 0 0 0 0 0 0 " for left, top, right, bottom, _ in boxes]
    (folder / "labels.txt").write_text("\n".join(lines) + "\n")


def write_keras_lines(folder: Path, images: int, count: int) -> None:
    lines = [
        " ".join([f"images/{stem}.jpg", *(",".join(map(str, box)) for box in boxes)])
        for stem, boxes in _with_pictures(folder / "images", images, count)
    ]
    (folder / "labels.txt").write_text("\n".join(lines) + "\n")


def write_retinanet(folder: Path, images: int, count: int) -> None:
    lines = [
        f"images/{stem}.jpg,{left},{top},{right},{bottom},c{cls}\n"
        for stem, boxes in _with_pictures(folder / "images", images, count)
        for left, top, right, bottom, cls in boxes
    ]
    (folder / "labels.csv").write_text("".join(lines))


def write_csv(folder: Path, images: int, count: int) -> None:
    """TensorFlow's columns, with names as long as COCO's."""
    folder.mkdir(parents=True)
    with (folder / "labels.csv").open("w") as file:
        file.write("filename,width,height,class,xmin,ymin,xmax,ymax\n")
        for stem, boxes in _images(images, count):
            for left, top, right, bottom, cls in boxes:
                file.write(f"{stem:0>12}.jpg,640,480,class{cls},{left},{top},{right},{bottom}\n")


def write_zipped_yolo(path: Path, images: int, count: int) -> None:
    synthetic.write_yolo(path.with_suffix(""), images, count)
    shutil.make_archive(str(path.with_suffix("")), "zip", path.with_suffix(""))


def write_same_names(folder: Path, images: int, count: int) -> None:
    """A folder of 20 frames for each video, with the labels apart from the images, so that each must be looked up."""
    for video in range(images // 20):
        labels = folder / f"annotations/video{video}"
        _write_video(labels, folder / f"images/video{video}", count * 20 // images, shift=video % 100)


def write_deep(folder: Path, images: int, count: int) -> None:
    """A chain of folders with 20 frames in each, so that ten times the images also lie ten times as deep."""
    for depth in range(images // 20):
        folder /= "d"
        _write_video(folder, folder, count * 20 // images, shift=depth % 100)


def _write_video(labels: Path, pictures: Path, count: int, shift: int) -> None:
    labels.mkdir(parents=True)
    for stem, boxes in _with_pictures(pictures, 20, count):
        rows = (
            f"c{cls} 0 0 0 {left} {top} {right + shift / 100} {bottom} 0 0 0 0 0 0 0\n"
            for left, top, right, bottom, cls in boxes
        )
        (labels / f"{stem}.txt").write_text("".join(rows))
