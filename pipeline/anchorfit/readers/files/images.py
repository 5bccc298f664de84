"""Image sizes, from headers alone."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.core.progress import progress
from anchorfit.readers.files.quick_reads import plain_image_size, size_in_header
from anchorfit.readers.files.tree import Tree
from anchorfit.readers.files.workers import in_workers


@contextmanager
def measuring(tree: Tree, paths: list[str]) -> Iterator[Callable[[], Array]]:
    """Start to read the sizes of images. The function waits for them: (N, 2), and 0 where there is none."""
    with in_workers(plain_image_size, [] if tree.in_zip else paths) as batches:

        def sizes() -> Array:
            quick = [None] * len(paths) if tree.in_zip else chain.from_iterable(batches)
            pairs = progress(zip(paths, quick, strict=True), len(paths), "images' sizes")
            found = [size or _any_image_size(tree, path) for path, size in pairs]
            return np.fromiter(chain.from_iterable(found), float, 2 * len(found)).reshape(-1, 2)

        yield sizes


def image_sizes(tree: Tree, paths: list[str]) -> Array:
    """(N, 2) widths and heights as displayed, so after EXIF rotation; 0 where a header is unreadable."""
    with measuring(tree, paths) as sizes:
        return sizes()


def _any_image_size(tree: Tree, path: str) -> tuple[int, int]:
    if not path:
        return 0, 0
    try:
        with tree.storage.open(path) as (file, _):
            return size_in_header(file.read, file.seek) or _unusual_size(file)
    except (ValueError, SyntaxError, struct.error):
        return 0, 0


def _unusual_size(file: IO[bytes]) -> tuple[int, int]:
    from anchorfit.readers.files.unusual_images import pillow_size

    return pillow_size(file)
