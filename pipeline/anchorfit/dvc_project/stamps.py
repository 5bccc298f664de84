"""What tells DVC that something outside its own files has changed: a dataset, or this package's code."""

import hashlib
import os
import re
from pathlib import Path

from anchorfit import __version__
from anchorfit.readers.formats import Source

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"(?m)^\s*from anchorfit\.([\w.]+) import ([\w, ]*)")


def code_stamp(stage: str) -> str:
    """The version, and a digest of the stage's module and of all that it imports from the package."""
    texts: dict[str, str] = {}
    pending = [f"stages.{stage}"]
    while pending:
        module = pending.pop()
        path = _PACKAGE / f"{module.replace('.', '/')}.py"
        if module not in texts and path.is_file():
            texts[module] = path.read_text("utf-8")
            for parent, names in _IMPORT.findall(texts[module]):
                pending += [parent, *(f"{parent}.{name.strip()}" for name in names.split(","))]
    return f"{__version__} {hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()}"


def dataset_stamp(source: Source) -> str:
    """A digest of which files make each split, and of their sizes and times. No file is opened."""
    dataset, tree = source.dataset, source.tree
    if dataset.format not in ("yolo", "darknet"):
        _ = tree.images_by_stem  # an image may supply a size that its label file lacks
    digest = hashlib.sha256(repr((dataset.names, dataset.notes, dataset.missing)).encode())
    for name, items in dataset.splits.items():
        digest.update(os.fsencode("\0".join([name, *(item.label or item.image or "" for item in items)])))
    for path in [tree.path] * tree.is_file + tree.seen():
        try:
            found = os.stat(path)
        except OSError:
            continue
        digest.update(b"%d %d %d\n" % (found.st_size, found.st_mtime_ns, found.st_ctime_ns))
    return digest.hexdigest()
