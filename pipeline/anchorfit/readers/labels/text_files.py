"""Reading the text files of many images as a few long lists of lines, for YOLO, KITTI, VisDrone and DOTA."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import compress

import numpy as np

from anchorfit.core.errors import FileError
from anchorfit.core.files import IMAGE_LABELS, MB, as_text
from anchorfit.core.progress import progress
from anchorfit.readers.collector import Collector, Lines
from anchorfit.readers.dataset import Item
from anchorfit.readers.files.images import measuring
from anchorfit.readers.files.memory import require_memory
from anchorfit.readers.files.names import folder_of, stem_and_suffix
from anchorfit.readers.files.quick_reads import small_file
from anchorfit.readers.files.workers import in_workers
from anchorfit.readers.image_index import ImageIndex

_BATCH, _BLOCK = 1024, MB
_MEMORY_PER_BYTE, _MEMORY_PER_BOX = 20, 90


def line_blocks(items: list[Item], into: Collector) -> Iterator[tuple[list[str], Lines]]:
    """The lines that are not empty, and where they stand. The images are measured meanwhile."""
    tree = into.tree
    into.open_each([item.label or item.image or "" for item in items])
    images = [item.image or "" for item in items]
    if not all(images) and not into.dataset.description:  # with one, the trainer too looks nowhere else
        index = ImageIndex(tree, thorough=True)
        for number, label in enumerate(into.files):
            images[number] = images[number] or index.find(folder_of(label), stem_and_suffix(label)[0])
    labelled = [number for number, item in enumerate(items) if item.label]
    paths = [into.files[number] for number in labelled]
    with ExitStack() as running:
        sizes = running.enter_context(measuring(tree, images))
        starts = range(0, len(paths), _BATCH)
        batches: Iterator[list[bytes | None]] = ([None] * len(paths[start : start + _BATCH]) for start in starts)
        if not tree.in_zip:
            batches = running.enter_context(in_workers(small_file, paths, _BATCH))
        lines_read = 0
        for start, batch in progress(zip(starts, batches, strict=True), len(starts), "label files"):
            for lines, where in _blocks(labelled[start : start + _BATCH], batch, into):
                lines_read += len(lines)
                yield lines, where
            if start == 0:
                require_memory(tree.path, lines_read * (len(starts) - 1) * _MEMORY_PER_BOX)
        np.frombuffer(into.image_sizes)[:] = sizes().ravel()
    into.image_paths = images
    if not all(images):
        into.image_names = [stem_and_suffix(path)[0] for path in into.files]


def _blocks(images: list[int], batch: list[bytes | None], into: Collector) -> Iterator[tuple[list[str], Lines]]:
    texts: list[bytes] = []
    done = size = 0
    for image, data in zip(images, batch, strict=True):
        if data is None or 0 in data:
            data = _read_carefully(image, into)
        texts.append(data.rstrip())
        size += len(data)
        if size > _BLOCK or image == images[-1]:
            lines, where = _lines(images[done : done + len(texts)], texts)
            if lines:
                yield lines, where
            done, texts, size = done + len(texts), [], 0


def _read_carefully(image: int, into: Collector) -> bytes:
    path = into.files[image]
    try:
        data = into.tree.read(path, IMAGE_LABELS, _MEMORY_PER_BYTE)
        as_text(path, data[:8])
    except FileError as error:
        if len(into.files) == 1:
            raise
        into.reject_file(image, error)
        return b""
    return data


def _lines(images: list[int], texts: list[bytes]) -> tuple[list[str], Lines]:
    joined = b"\n".join(texts)
    if b"\r" in joined:
        texts = [text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for text in texts]
        joined = b"\n".join(texts)
    lines = joined.decode("utf-8", "backslashreplace").split("\n")
    counts = np.array([text.count(b"\n") for text in texts]) + 1
    firsts = np.cumsum(counts) - counts
    where = Lines(np.repeat(images, counts), np.arange(1, len(lines) + 1) - np.repeat(firsts, counts))
    if all(lines):
        return lines, where
    filled = list(map(bool, lines))
    return list(compress(lines, filled)), where.at(np.array(filled))
