"""Image sizes, from headers alone."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

_ORIENTATION = 0x0112


def image_size(path: str) -> tuple[int, int] | None:
    """Width and height as displayed, so after EXIF rotation. None if the header is unreadable."""
    try:
        with open(path, "rb", buffering=4096) as file:
            image = Image.open(file)
            width, height = image.size
            # PNG's own getexif decodes the pixels, and TIFF's size is already turned.
            rotated = "exif" in image.info and image.format != "TIFF"
            if rotated and Image.Image.getexif(image).get(_ORIENTATION) in (5, 6, 7, 8):
                return height, width
            return width, height
    except (OSError, ValueError, SyntaxError):
        return None


@contextmanager
def headers_only() -> Iterator[None]:
    """No pixels are decoded, so Pillow need not refuse huge images or warn about their metadata."""
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")
            yield
    finally:
        Image.MAX_IMAGE_PIXELS = limit
