"""Small pictures of single boxes, cut from the dataset's images."""

import base64
import io
import warnings

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from anchorfit.core.boxes import Boxes

_SIDE = 144
_LEAST_VIEW = 48
"""In the image's pixels, so that a tiny box is seen in its surroundings."""
_MOST_PIXELS = 100_000_000
"""To decode for one page, which takes about a second."""
_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF")


class Cropper:
    def __init__(self) -> None:
        self._pixels_left = _MOST_PIXELS

    def crop(self, boxes: Boxes, index: int, path: str) -> str | None:
        """A data URI, or None unless `path` is an image of the size that the box was read with."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                with Image.open(path, formats=_FORMATS) as image:
                    if image.width * image.height > self._pixels_left:
                        return None
                    self._pixels_left -= image.width * image.height
                    ImageOps.exif_transpose(image, in_place=True)
                    return _cut(image, boxes, index) if image.size == tuple(boxes.image_wh[index]) else None
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):  # fitting needs no pixels
            return None


def _cut(image: Image.Image, boxes: Boxes, index: int) -> str:
    centre, size = boxes.xy[index], boxes.wh[index]
    view = int(min(max(1.3 * size.max(), _LEAST_VIEW), max(image.size)))
    spare = np.array(image.size) - view
    corner = np.where(spare < 0, spare / 2, (centre - view / 2).clip(0, spare.clip(0))).astype(int)
    # A square around a long box on a strip would be far larger than the image, so it is padded only once it is small.
    left, top = corner.clip(0).tolist()
    inside = np.minimum(image.size, view)
    width, height = inside.tolist()
    part = image.crop((left, top, left + width, top + height)).convert("RGB")
    small = part.resize(tuple(np.ceil(inside * _SIDE / view).astype(int).tolist()))
    cut = ImageOps.pad(small, (_SIDE, _SIDE))
    first, last = ((centre + sign * size / 2 - corner) * _SIDE / view + 2 * sign for sign in (-1, 1))
    ImageDraw.Draw(cut).rectangle([*first, *last], outline="#ff2d55", width=2)
    content = io.BytesIO()
    cut.save(content, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
