"""The two reads that are made once for every image: its size, and its small label file.

Both give None for anything unusual, which leaves that file to a slower reader with better messages.
This file is also the program of the worker processes, so it imports nothing but the standard library.
"""

import marshal
import os
import struct
import sys
from collections.abc import Callable
from functools import partial

_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_SMALL_FILE, _WINDOW = 2**16, 2048
_SEGMENT = struct.Struct(">HHxHH")
_FRAME_HEADERS = (0xFFC0, 0xFFC1, 0xFFC2)
_APP1, _SHORT = 0xFFE1, 3
_HARMLESS = frozenset([*range(0xFFE0, 0xFFF0), 0xFFDB, 0xFFC4, 0xFFDD, 0xFFFE])
_PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
ORIENTATION, TURNED = 0x0112, (5, 6, 7, 8)
"""The EXIF tag, and those of its values that swap width and height."""


def small_file(path: str) -> bytes | None:
    try:
        file = os.open(path, _FLAGS)
        try:
            data = os.read(file, _SMALL_FILE)
            return None if os.read(file, 1) else data
        finally:
            os.close(file)
    except OSError:
        return None


def plain_image_size(path: str) -> tuple[int, int] | None:
    try:
        file = os.open(path, _FLAGS)
        try:
            return size_in_header(partial(os.read, file), partial(os.lseek, file))
        finally:
            os.close(file)
    except OSError:
        return None


def size_in_header(read: Callable[[int], bytes], seek: Callable[[int, int], int]) -> tuple[int, int] | None:
    """The displayed size of a JPEG, or of a PNG without EXIF, in a tenth of Pillow's time."""
    try:
        start = read(_WINDOW)
        if start[:2] == b"\xff\xd8":
            return _jpeg_size(start, read, seek)
        chunks, pixels, _ = start.partition(b"IDAT")
        if start.startswith(_PNG) and pixels and b"exif" not in chunks.lower():
            return struct.unpack_from(">II", start, len(_PNG))
    except (struct.error, KeyError):
        pass
    return None


def _jpeg_size(window: bytes, read: Callable[[int], bytes], seek: Callable[[int, int], int]) -> tuple[int, int] | None:
    """Walk from segment to segment. EXIF stands before the frame header, so it is never passed over."""
    offset, at, orientation = 0, 2, None
    while True:
        if at + 10 > len(window):
            offset = seek(offset + at, os.SEEK_SET)
            window, at = read(_WINDOW), 0
        marker, length, height, width = _SEGMENT.unpack_from(window, at)
        if marker not in _HARMLESS:
            if marker not in _FRAME_HEADERS or not (height and width):
                return None
            return (height, width) if orientation in TURNED else (width, height)
        if marker == _APP1 and orientation is None and window[at + 4 : at + 10] == b"Exif\0\0":
            orientation = _orientation(window[at + 10 : at + 2 + length])
        at += 2 + length


def _orientation(exif: bytes) -> int:
    """From the first table of tags. One that runs past these bytes raises, and so goes to Pillow."""
    order = {b"II": "<", b"MM": ">"}[exif[:2]]
    (table,) = struct.unpack_from(order + "I", exif, 4)
    (count,) = struct.unpack_from(order + "H", exif, table)
    for entry in range(table + 2, table + 2 + 12 * count, 12):
        tag, kind, value = struct.unpack_from(order + "HH4xH", exif, entry)
        if tag == ORIENTATION:
            return value if kind == _SHORT else struct.unpack_from(order + "I", exif, entry + 8)[0]
    return 1


def _work() -> None:
    """Take a function's name and batches of paths, and answer each batch with its length and its results."""
    name, batches = marshal.loads(sys.stdin.buffer.read())
    function = small_file if name == small_file.__name__ else plain_image_size
    for paths in batches:
        answer = marshal.dumps(list(map(function, paths)))
        sys.stdout.buffer.write(len(answer).to_bytes(8, "little") + answer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _work()
