"""Changing parts of a model file, and no byte besides."""

from collections.abc import Iterable

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.errors import FileError
from anchorfit.core.files import as_text

Edit = tuple[int, int, str]


def text_of(path: str, source: bytes) -> str:
    """Text to parse, in which a character stands at the same index as in what `edited` changes."""
    as_text(path, source)
    return source.decode("utf-8", "surrogateescape").encode("utf-8", "replace").decode()


def edited(source: bytes, edits: Iterable[Edit]) -> bytes:
    text = source.decode("utf-8", "surrogateescape")
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text.encode("utf-8", "surrogateescape")


def check_read_back(name: str, found: Anchors | None, written: Anchors) -> None:
    """A patched file is read again, to prove that the trainer will find the anchors in it."""
    if not (found and found.levels == written.levels and np.allclose(found.wh, written.wh)):
        raise FileError(name, "cannot be patched safely: write its anchors as plain lists of numbers")
