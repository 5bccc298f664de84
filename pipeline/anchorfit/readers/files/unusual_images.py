"""The sizes of images whose headers `quick_reads` does not know, by Pillow."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from PIL import Image

from anchorfit.readers.files.quick_reads import ORIENTATION, TURNED


def pillow_size(file: IO[bytes]) -> tuple[int, int]:
    file.seek(0)
    with _headers_only(), Image.open(file) as image:
        width, height = image.size
        # PNG's own getexif decodes the pixels, and TIFF's size is already turned.
        rotated = "exif" in image.info and image.format != "TIFF"
        if rotated and Image.Image.getexif(image).get(ORIENTATION) in TURNED:
            return height, width
        return width, height


@contextmanager
def _headers_only() -> Iterator[None]:
    """No pixels are decoded, so Pillow need not refuse huge images or warn about their metadata."""
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")
            yield
    finally:
        Image.MAX_IMAGE_PIXELS = limit
