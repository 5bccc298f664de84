"""What YOLOv5's loader does to boxes: a mosaic of four images, scaled, shifted and cut to the input."""

import numpy as np

from anchorfit.core.input_boxes import InputBoxes

_SHIFT = 0.1
_LEAST_SIDE, _LEAST_VISIBLE, _MOST_ASPECT = 2, 0.1, 100


def augmented(boxes: InputBoxes, scales: tuple[float, float], rng: np.random.Generator) -> InputBoxes:
    """Each image is one quarter of a mosaic of its own, so boxes of different images never contest a slot."""
    images, canvas = int(boxes.image.max()) + 1, np.array(boxes.canvas)
    meeting = (rng.uniform(0.5, 1.5, (images, 2)) * canvas)[boxes.image]
    before = rng.integers(2, size=(images, 2))[boxes.image]  # left of the meeting point, and above it
    in_mosaic = boxes.moved(np.ones(1), meeting - before * boxes.frame - (canvas - boxes.frame) / 2, 0, 2 * canvas)
    scale = rng.uniform(*scales, (images, 1))[boxes.image]
    middle = (rng.uniform(0.5 - _SHIFT, 0.5 + _SHIFT, (images, 2)) * canvas)[boxes.image]
    seen = in_mosaic.moved(scale, middle - canvas * scale, 0, canvas)
    short, long = seen.wh.min(axis=1), seen.wh.max(axis=1)
    visible = short * long > _LEAST_VISIBLE * (in_mosaic.wh * scale).prod(axis=1)
    return seen.take(np.flatnonzero(visible & (short > _LEAST_SIDE) & (long < _MOST_ASPECT * short)))
