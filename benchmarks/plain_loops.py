"""How a user would read each format in plain Python, with Pillow for the images' sizes. Nothing is checked."""

import csv
import os
import zipfile
from collections.abc import Iterator

from PIL import Image

Row = tuple[str, float, float, tuple[int, int]]
"""A box's class, width and height, and its image's size."""


def _size(path: str) -> tuple[int, int]:
    with Image.open(path) as image:
        return image.size


def _lines(folder: str) -> Iterator[tuple[str, tuple[int, int]]]:
    for name in os.listdir(f"{folder}/labels"):
        size = _size(f"{folder}/images/{name[:-4]}.jpg")
        with open(f"{folder}/labels/{name}") as file:
            for line in file:
                yield line, size


def kitti(folder: str) -> list[Row]:
    rows = []
    for line, size in _lines(folder):
        cells = line.split()
        left, top, right, bottom = map(float, cells[4:8])
        rows.append((cells[0], right - left, bottom - top, size))
    return rows


def visdrone(folder: str) -> list[Row]:
    rows = []
    for line, size in _lines(folder):
        _, _, width, height, _, cls, _, _ = line.split(",")
        rows.append((cls, float(width), float(height), size))
    return rows


def dota(folder: str) -> list[Row]:
    rows = []
    for line, size in _lines(folder):
        if len(cells := line.split()) >= 9:
            points = list(map(float, cells[:8]))
            xs, ys = points[::2], points[1::2]
            rows.append((cells[8], max(xs) - min(xs), max(ys) - min(ys), size))
    return rows


def wider(folder: str) -> list[Row]:
    rows = []
    with open(f"{folder}/labels.txt") as file:
        for name in file:
            size = _size(f"{folder}/{name.strip()}")
            for _ in range(int(next(file))):
                width, height = map(float, next(file).split()[2:4])
                rows.append(("face", width, height, size))
    return rows


def keras_lines(folder: str) -> list[Row]:
    rows = []
    with open(f"{folder}/labels.txt") as file:
        for name, *boxes in map(str.split, file):
            size = _size(f"{folder}/{name}")
            for box in boxes:
                left, top, right, bottom, cls = box.split(",")
                rows.append((cls, float(right) - float(left), float(bottom) - float(top), size))
    return rows


def retinanet(folder: str) -> list[Row]:
    rows, sizes = [], {}
    with open(f"{folder}/labels.csv") as file:
        for name, left, top, right, bottom, cls in csv.reader(file):
            if name not in sizes:
                sizes[name] = _size(f"{folder}/{name}")
            rows.append((cls, float(right) - float(left), float(bottom) - float(top), sizes[name]))
    return rows


def table(folder: str) -> list[Row]:
    with open(f"{folder}/labels.csv") as file:
        next(file)
        return [
            (cls, float(right) - float(left), float(bottom) - float(top), (int(width), int(height)))
            for _, width, height, cls, left, top, right, bottom in csv.reader(file)
        ]


def zipped_yolo(path: str) -> list[Row]:
    rows = []
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith(".txt"):
                with archive.open(name.replace("labels", "images")[:-3] + "jpg") as file, Image.open(file) as image:
                    size = image.size
                for line in archive.read(name).decode().splitlines():
                    cls, _, _, width, height = line.split()
                    rows.append((cls, float(width) * size[0], float(height) * size[1], size))
    return rows
