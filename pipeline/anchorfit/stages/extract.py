"""Stage 1: label files to boxes."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from anchorfit.core.boxes import Data
from anchorfit.core.errors import InputError
from anchorfit.core.settings import Settings
from anchorfit.readers.formats import Source, locate
from anchorfit.readers.sample import write_sample

READING_KEYS = ("data", "split", "format", "classes", "source_size", "keep_difficult")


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
    """The split to fit on, and the validation split where there is one apart from it."""
    options = settings.source_size, settings.keep_difficult, settings.classes
    boxes, held_out = source.read(settings.split, *options), None
    splits = source.dataset.splits
    own = set(splits.get(boxes.split, ()))
    if boxes.split == "train" and "val" in splits and not own.issuperset(splits["val"]):
        try:
            held_out = source.read("val", *options)
        except InputError as error:
            boxes.notes.append(f"the validation split was not scored: {error}")
    digest = hashlib.sha256(boxes.wh.data)
    digest.update(boxes.image_wh.data)
    return Data(boxes, held_out, digest.hexdigest()[:16])
