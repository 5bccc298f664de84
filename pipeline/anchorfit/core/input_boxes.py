"""Boxes as a detector's input has them: resized, and placed on its canvas."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from anchorfit.core.boxes import Boxes, Data
from anchorfit.core.geometry import SHORT_SIDE, Array, Size, pair, scale_to_input


@dataclass(frozen=True)
class InputBoxes:
    """Everything is in input pixels, and has one row per box."""

    wh: Array
    xy: Array
    """The centres, from the canvas's top left corner."""
    frame: Array
    """The size of the box's image, which lies in the middle of the canvas unless it is its `own_canvas`."""
    image: Array
    """The same number for the boxes of one input image."""
    cls: Array
    canvas: tuple[int, int]
    own_canvas: bool = False
    """Inputs differ in size, and `canvas` only holds them all."""

    def __len__(self) -> int:
        return len(self.wh)

    @property
    def input_wh(self) -> Array:
        """(N, 2): the size of each box's input, before a trainer pads it."""
        return self.frame if self.own_canvas else np.broadcast_to(self.canvas, self.xy.shape)

    def take(self, rows: Array | slice) -> "InputBoxes":
        columns = (self.wh, self.xy, self.frame, self.image, self.cls)
        wh, xy, frame, image, cls = (c[rows] if isinstance(rows, slice) else c.take(rows, axis=0) for c in columns)
        return replace(self, wh=wh, xy=xy, frame=frame, image=image, cls=cls)

    def blocks(self, size: int) -> Iterator[Array | slice]:
        """The rows of about `size` boxes at a time, in whole images, with each image's boxes together."""
        order = None if (np.diff(self.image) >= 0).all() else np.argsort(self.image, kind="stable")
        image = self.image if order is None else self.image[order]
        start = 0
        while start < len(self):
            end = int(image.searchsorted(image[min(start + size, len(self)) - 1], "right"))
            yield slice(start, end) if order is None else order[start:end]
            start = end

    def sample(self, count: int, rng: np.random.Generator) -> "InputBoxes":
        """About `count` boxes in random whole images, numbered from 0. Few images are drawn again and again."""
        repeats = max(1, count // len(self))
        chosen = np.arange(len(self))
        if len(self) > count:
            lots = rng.random(self.image.max() + 1)
            lots[self.image[0]] = 0  # so that there is always one
            chosen = np.flatnonzero(lots[self.image] < count / len(self))
        drawn = self.take(np.tile(chosen, repeats))
        numbers = np.unique(self.image[chosen], return_inverse=True)[1]
        image = (numbers + (numbers.max() + 1) * np.arange(repeats)[:, None]).ravel()
        return replace(drawn, image=image)

    def moved(self, scale: Array, shift: Array, low: Array | float, high: Array) -> "InputBoxes":
        """Each point p taken to p * scale + shift, and the boxes cut to the window from `low` to `high`."""
        first, last = (((self.xy + sign * self.wh / 2) * scale + shift).clip(low, high) for sign in (-1, 1))
        width, height = np.ceil(np.reshape(high, (-1, 2)).max(axis=0)).astype(int).tolist()
        return InputBoxes(last - first, (first + last) / 2, self.frame * scale, self.image, self.cls, (width, height))


def in_input(boxes: Boxes, img_size: Size, mode: str, tile: Size | None = None) -> InputBoxes:
    """With `tile`, each tile is an input image, and a box belongs to the tile that holds its centre."""
    xy, image_wh, image = boxes.xy, boxes.image_wh, boxes.image
    if tile is not None:
        image_wh = np.array([pair(tile, "tile")], np.float64)
        place, xy = np.divmod(xy, image_wh)
        across, down = place.max(axis=0) + 1
        image = np.unique((image * down + place[:, 1]) * across + place[:, 0], return_inverse=True)[1]
    scale = scale_to_input(image_wh, img_size, mode)
    frame = np.broadcast_to(image_wh * scale, xy.shape)
    own_canvas = mode in ("none", *SHORT_SIDE)
    width, height = np.ceil(frame.max(axis=0)).astype(int).tolist() if own_canvas else pair(img_size, "img_size")
    xy = xy * scale
    if not own_canvas:
        for axis, side in enumerate((width, height)):
            xy[:, axis] += (side - frame[:, axis]) / 2
    wh = boxes.wh * scale if tile is None else boxes.resized(img_size, mode, tile)
    # Copies: a sweep's worker keeps the result, and joblib waits a second for any of its shared arrays that is held.
    image, cls = np.array(image, np.intp), np.array(boxes.cls, np.intp)
    return InputBoxes(wh, xy, frame, image, cls, (width, height), own_canvas)


@dataclass(frozen=True)
class Splits:
    """A run's boxes in the input. Class indexes are the same in all splits."""

    fitted: InputBoxes
    held_out: InputBoxes | None
    others: list[InputBoxes]
    names: list[str]

    @property
    def all(self) -> list[InputBoxes]:
        return [boxes for boxes in (self.fitted, self.held_out, *self.others) if boxes is not None]

    @staticmethod
    def of_sizes(wh: Array, img_size: tuple[int, int]) -> "Splits":
        """Boxes of which only the sizes are known: one class, and each in the middle of an image of its own."""
        frame = np.broadcast_to(np.array(img_size, float), wh.shape)
        xy = np.broadcast_to(np.array(img_size) / 2, wh.shape)
        image, cls = np.arange(len(wh)), np.zeros(len(wh), np.intp)
        return Splits(InputBoxes(wh=wh, xy=xy, frame=frame, image=image, cls=cls, canvas=img_size), None, [], ["0"])


def splits_in_input(data: Data, img_size: Size, mode: str, tile: Size | None = None) -> Splits:
    names = list(data.boxes.names)
    numbers = {name: number for number, name in enumerate(names)}

    def renumbered(boxes: Boxes) -> InputBoxes:
        placed = in_input(boxes, img_size, mode, tile)
        if boxes.names == data.boxes.names:
            return placed
        for name in boxes.names:
            if numbers.setdefault(name, len(names)) == len(names):
                names.append(name)
        return replace(placed, cls=np.array([numbers[name] for name in boxes.names])[placed.cls])

    held_out = renumbered(data.held_out) if data.held_out else None
    return Splits(renumbered(data.boxes), held_out, list(map(renumbered, data.others)), names)
