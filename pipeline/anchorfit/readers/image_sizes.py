"""Each image's file and size. Where the label file and the image disagree, the boxes show which is right."""

import numpy as np

from anchorfit.core.geometry import Array
from anchorfit.core.text import counted
from anchorfit.readers.collector import Collector, Rows, blocks
from anchorfit.readers.dataset import PER_IMAGE
from anchorfit.readers.files.images import image_sizes
from anchorfit.readers.files.names import folder_of, stem_and_suffix
from anchorfit.readers.image_index import ImageIndex
from anchorfit.readers.validity import spelled_ranges

_SAMPLE = 500
_SLACK = 2
"""Pixels by which a box may pass its image's edge, as rounding and counting from 1 make it do."""


def find_images(into: Collector) -> list[str]:
    """Each image's path, or ""."""
    if into.image_paths is not None:
        return into.image_paths
    index = ImageIndex(into.tree, thorough=not np.frombuffer(into.image_sizes).all())
    if index.is_hopeless():
        return [""] * len(into.image_names)
    labels = zip(map(into.files.__getitem__, into.image_file), into.image_names, strict=True)
    if into.format not in PER_IMAGE:
        return [name and index.find(label, name) for label, name in labels]
    # The file's own name comes first: the name inside is often stale, or the same in every file.
    return [
        index.find(folder_of(label), stem_and_suffix(label)[0]) or (name and index.find(folder_of(label), name))
        for label, name in labels
    ]


def settle_sizes(into: Collector, rows: Rows, paths: list[str], source_size: tuple[int, int] | None) -> Array:
    """(images, 2), and NaN where no size is known."""
    sizes = np.frombuffer(into.image_sizes).reshape(-1, 2)
    if into.image_paths is None and any(paths):
        has_file, is_stated = np.array(list(map(bool, paths))), sizes[:, 0] > 0
        unstated = np.flatnonzero(has_file & ~is_stated)
        sizes[unstated] = _measure(into, paths, unstated)
        if (has_file & is_stated).any():
            _check_stated(into, rows, paths, sizes, np.flatnonzero(has_file & is_stated))
    sizes[sizes[:, 0] == 0] = source_size or np.nan
    return sizes


def _measure(into: Collector, paths: list[str], images: Array) -> Array:
    return image_sizes(into.tree, [paths[image] for image in images.tolist()])


def _check_stated(into: Collector, rows: Rows, paths: list[str], sizes: Array, images: Array) -> None:
    """An image's own size replaces a stated one that differs, unless the boxes fit the stated one better."""
    reach = _reach(into, rows, len(sizes))

    def overflow(size: Array) -> Array:
        return np.logical_or(*(reach[images] > size + _SLACK).T)

    def differ(some: Array, real: Array) -> Array:
        return (real[:, 0] > 0) & (np.abs(real - sizes[some]) > 1).any(axis=1)

    if into.format not in PER_IMAGE and len(images) > _SAMPLE:  # one file's sizes were all written by one program
        sample = np.union1d(images[:: len(images) // _SAMPLE], images[overflow(sizes[images])][:_SAMPLE])
        if not differ(sample, _measure(into, paths, sample)).any():
            return
    real = _measure(into, paths, images)
    differing = differ(images, real)
    images, real = images[differing], real[differing]
    if not len(images):
        return
    stated = sizes[images]
    for_real = overflow(stated).astype(int) - overflow(real)
    # Where the boxes fit both, the other images decide; failing those, the smaller frame is the likelier.
    undecided = for_real.sum() > 0 if for_real.sum() else ~(stated < real).all(axis=1)
    use_real = np.where(for_real == 0, undecided, for_real > 0)
    sizes[images[use_real]] = real[use_real]
    outcomes = (
        (use_real, "The boxes fit the image files, so their sizes were used."),
        (~use_real, "The boxes fit the stated sizes, which were used. Were the images resized or turned since?"),
    )
    for which, outcome in outcomes:
        if which.any():
            first = int(np.argmax(which))
            label, image = into.files[into.image_file[images[first]]], paths[images[first]]
            short = into.tree.short
            example = f"{short(label)} says {_text(stated[first])}, and {short(image)} is {_text(real[first])}"
            count = counted(int(which.sum()), "image")
            into.notes.append(f"The labels state another size than the file has for {count} ({example}). {outcome}")


def _reach(into: Collector, rows: Rows, images: int) -> Array:
    """(images, 2) how far right and down each image's boxes go, in pixels."""
    reach = np.zeros((2, images))
    for spelling, stop in spelled_ranges(into, len(rows.image)):
        for part in () if spelling.shares else blocks(spelling.start, stop):
            for axis, own in enumerate(reach):
                np.fmax.at(own, rows.image[part], rows.high[part, axis])
    return reach.T


def _text(size: Array) -> str:
    return f"{size[0]:g}x{size[1]:g}"
