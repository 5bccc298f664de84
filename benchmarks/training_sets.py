"""The sets that the training benchmark runs on: copies of real ones, and synthetic montages of them."""

import io
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from anchorfit.core.files import write_atomically
from anchorfit.core.geometry import Array

_MONTAGE_SIDE = 640
_MONTAGES = {"train": 200, "val": 40}
_CLOSE_UPS = {"train": 24, "val": 24}


@dataclass(frozen=True)
class Picture:
    image: Image.Image
    rows: Array
    """(N, 5): class, and centre and size as shares of the image."""


def copy_of(source: Path, folder: Path) -> None:
    """A copy to train on, since YOLOv5 writes into a dataset. Of VOC, every fifth image is held out."""
    if (source / "images/train").is_dir():
        shutil.copytree(source, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o700)
        return
    from globox import Annotation

    images = {path.stem: path for path in source.rglob("*.jpg")}
    annotations = {path.stem: Annotation.from_xml(path) for path in sorted(source.rglob("*.xml"))}
    names = sorted({box.label for annotation in annotations.values() for box in annotation.boxes})
    for number, (stem, annotation) in enumerate(annotations.items()):
        split = "val" if number % 5 == 4 else "train"
        annotation.boxes[:] = [box for box in annotation.boxes if box.area > 0]
        rows = annotation.to_yolo_v5(label_to_id={name: index for index, name in enumerate(names)})
        write_atomically(folder / f"labels/{split}/{stem}.txt", rows.encode())
        write_atomically(folder / f"images/{split}/{stem}.jpg", images[stem].read_bytes())
    _describe(folder, names)


def montage_of(source: Path, folder: Path, across: int, close_ups: bool) -> None:
    """Images of `across` x `across` shrunken ones. Close-ups of single objects are a class of their own, "near"."""
    names = yaml.safe_load((source / "data.yaml").read_text())["names"]
    rng = np.random.default_rng(0)
    for split, count in _MONTAGES.items():
        pictures = _pictures(source, split)
        made = [_montage([pictures[i] for i in rng.permutation(len(pictures))[: across**2]]) for _ in range(count)]
        if close_ups:
            labelled = [picture for picture in pictures if len(picture.rows)]
            chosen = rng.permutation(len(labelled))[: _CLOSE_UPS[split]]
            made += [_close_up(labelled[i], len(names), rng) for i in chosen]
        for number, picture in enumerate(made):
            _save(picture, folder, f"{split}/{number}")
    _describe(folder, [*names, "near"] if close_ups else names)


def _pictures(source: Path, split: str) -> list[Picture]:
    pictures = []
    for path in sorted((source / "images" / split).iterdir()):
        text = (source / "labels" / split / f"{path.stem}.txt").read_text()
        pictures.append(Picture(Image.open(path).convert("RGB"), np.array(text.split(), float).reshape(-1, 5)))
    return pictures


def _montage(pictures: list[Picture]) -> Picture:
    across = round(len(pictures) ** 0.5)
    side = _MONTAGE_SIDE // across
    canvas, rows = Image.new("RGB", (side * across, side * across)), []
    for number, picture in enumerate(pictures):
        down, right = divmod(number, across)
        canvas.paste(picture.image.resize((side, side)), (right * side, down * side))
        rows.append((picture.rows + np.array([0, right, down, 0, 0])) / [1, across, across, across, across])
    return Picture(canvas, np.concatenate(rows))


def _close_up(picture: Picture, cls: int, rng: np.random.Generator) -> Picture:
    """A square around the largest object, which fills a quarter to a half of it."""
    pixels = picture.rows[:, 1:] * np.tile(picture.image.size, 2)
    centres, sizes = pixels[:, :2], pixels[:, 2:]
    largest = sizes.prod(axis=1).argmax()
    side = sizes[largest].max() * rng.uniform(2, 4)
    corner = centres[largest] - side * rng.uniform(0.3, 0.7, 2)
    low, high = (((centres + sign * sizes / 2 - corner) / side).clip(0, 1) for sign in (-1, 1))
    visible = (high - low).prod(axis=1) * side**2 > sizes.prod(axis=1) / 3
    rows = np.hstack([np.full((len(low), 1), cls), (low + high) / 2, high - low])[visible]
    image = picture.image.crop((*corner, *(corner + side))).resize((_MONTAGE_SIDE, _MONTAGE_SIDE))
    return Picture(image, rows)


def _save(picture: Picture, folder: Path, name: str) -> None:
    encoded = io.BytesIO()
    picture.image.save(encoded, "JPEG", quality=92)
    write_atomically(folder / f"images/{name}.jpg", encoded.getvalue())
    rows = (f"{cls:.0f} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for cls, x, y, w, h in picture.rows)
    write_atomically(folder / f"labels/{name}.txt", "".join(rows).encode())


def _describe(folder: Path, names: list[str]) -> None:
    description = {"train": "images/train", "val": "images/val", "names": names}
    write_atomically(folder / "data.yaml", yaml.safe_dump(description).encode())
