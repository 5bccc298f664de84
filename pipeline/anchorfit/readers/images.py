"""Image sizes, from headers alone."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

_ORIENTATION = 0x0112
_START = 4096
_SEGMENT = struct.Struct(">HHxHH")
_FRAME_HEADERS = (0xFFC0, 0xFFC1, 0xFFC2)
_HARMLESS = frozenset([0xFFE0, *range(0xFFE2, 0xFFF0), 0xFFDB, 0xFFC4, 0xFFDD, 0xFFFE])


def image_size(path: str) -> tuple[int, int] | None:
    """Width and height as displayed, so after EXIF rotation. None if the header is unreadable."""
    try:
        with open(path, "rb", buffering=0) as file:
            if size := _plain_jpeg_size(file.read(_START)):
                return size
        with Image.open(path) as image:
            width, height = image.size
            # PNG's own getexif decodes the pixels, and TIFF's size is already turned.
            rotated = "exif" in image.info and image.format != "TIFF"
            if rotated and Image.Image.getexif(image).get(_ORIENTATION) in (5, 6, 7, 8):
                return height, width
            return width, height
    except (OSError, ValueError, SyntaxError, struct.error):
        return None


def _plain_jpeg_size(start: bytes) -> tuple[int, int] | None:
    """The size of a JPEG without EXIF, as most datasets have them, in a tenth of Pillow's time.

    None leaves the file to Pillow. EXIF stands before the frame header, so it is never passed over.
    """
    at = 2 if start.startswith(b"\xff\xd8") else len(start)
    while at + _SEGMENT.size <= len(start):
        marker, length, height, width = _SEGMENT.unpack_from(start, at)
        if marker in _FRAME_HEADERS and height and width:
            return width, height
        if marker not in _HARMLESS:
            break
        at += 2 + length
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
