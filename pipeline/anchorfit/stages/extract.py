"""Stage 1: label files to boxes."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from anchorfit.core.boxes import Boxes, Data
from anchorfit.core.errors import InputError
from anchorfit.core.settings import Settings
from anchorfit.readers.sample import write_sample
from anchorfit.readers.source import Source, locate

READING_KEYS = ("data", "split", "format", "classes", "source_size", "keep_difficult")
_ROLES = {"train": "training", "val": "validation"}


@contextmanager
def opened(settings: Settings, home: str = "") -> Iterator[Source]:
    """The dataset, by its path from `home`, or else the sample."""
    if settings.data is not None:
        yield locate(os.path.join(home, os.path.expanduser(settings.data)), settings.format)
        return
    with tempfile.TemporaryDirectory() as folder:
        write_sample(Path(folder))
        yield locate(folder, None)


def extract(source: Source, settings: Settings) -> Data:
    """The split to fit on, and the training and validation splits that lie outside it."""
    dataset = source.dataset
    options = settings.source_size, settings.keep_difficult, settings.classes
    boxes = source.read(settings.split, *options)
    others: dict[str, Boxes] = {}
    for split in dataset.splits_outside(settings.split):
        try:
            others[split] = source.read(split, *options)
        except InputError as error:
            boxes.notes.append(f"The {_ROLES[split]} split was not scored: {error}.")
    held_out = others.pop("val", None) if boxes.split == "train" else None
    digest = hashlib.sha256(boxes.wh.data)
    digest.update(boxes.image_wh.data)
    return Data(
        boxes=boxes,
        held_out=held_out,
        fingerprint=digest.hexdigest()[:16],
        others=list(others.values()),
        description="" if source.tree.in_zip else dataset.description,  # no trainer reads a zip in place
        places=dataset.places if dataset.relative else {},
        declared_classes=dataset.declared_classes,
    )


def read_data(settings: Settings, meanwhile: Callable[[], None] | None = None) -> Data:
    """`meanwhile` starts other work once the files are found, since reading many of them is partly waiting."""
    with opened(settings) as source:
        if meanwhile:
            meanwhile()
        return extract(source, settings)
