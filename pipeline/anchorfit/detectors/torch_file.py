"""What `torch.save` writes: a zip of one pickle, and a record for each tensor. Only the records asked for are read."""

import io
import math
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from anchorfit.core.errors import FileError
from anchorfit.core.files import MB, SMALL_FILE
from anchorfit.core.geometry import Array
from anchorfit.detectors import inert_pickle
from anchorfit.detectors.inert_pickle import Call, Name, PickleError

_MOST_VALUES, _MOST_AXES = 4096, 6
_TYPES = {"HalfStorage": "f2", "FloatStorage": "f4", "DoubleStorage": "f8", "BFloat16Storage": "u2"}
_TYPES |= {"IntStorage": "i4", "LongStorage": "i8"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, OverflowError, RuntimeError, ValueError)
_NO_ZIP = {
    b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19": "is in the format of torch before 1.6: load it and save it again",
    b"version https://git-lfs": "is only a pointer to a checkpoint: run `git lfs pull`",
}


class _CappedFile(io.FileIO):
    """zipfile reads a directory of any declared size in one piece."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > SMALL_FILE:
            raise FileError(str(self.name), f"has a directory over the limit of {SMALL_FILE // MB} MB")
        return super().read(size)


class TorchFile:
    def __init__(self, path: str, archive: zipfile.ZipFile) -> None:
        self._path, self._archive = path, archive
        names = archive.namelist()
        self._folder = names[0].partition("/")[0] if names else ""
        if f"{self._folder}/data.pkl" not in names:
            raise FileError(path, "is a zip, but not a checkpoint that torch saved")
        if f"{self._folder}/constants.pkl" in names:
            raise FileError(path, "is TorchScript: give the checkpoint that it was exported from")
        big_endian = f"{self._folder}/byteorder" in names and self._record("byteorder") == b"big"
        self._byte_order = ">" if big_endian else "<"
        self.content = inert_pickle.load(self._record("data.pkl"))

    def small_tensor(self, value: Any) -> Array | None:
        """The numbers of a tensor in `content`, or None when `value` is not a small tensor."""
        match value:
            case Call("_rebuild_parameter", [inner, *_]):
                value = inner
        match value:
            case Call(
                "_rebuild_tensor_v2",
                [Call("", ["storage", Name(kind), str(key), *_]), int(offset), list(shape), list(steps), *_],
            ) if kind in _TYPES and _is_small(offset, shape, steps):
                numbers = np.frombuffer(self._record(f"data/{key}"), self._byte_order + _TYPES[kind])
                places = offset + np.tensordot(steps, np.indices(shape), axes=1)
                if places.max() >= len(numbers):
                    raise EOFError
                if kind == "BFloat16Storage":  # the upper half of a float32
                    numbers = (numbers.astype(np.uint32) << 16).view(np.float32)
                with np.errstate(invalid="ignore"):
                    return numbers[places].astype(float)
        return None

    def _record(self, name: str) -> bytes:
        try:
            entry = self._archive.getinfo(f"{self._folder}/{name}")
        except KeyError:
            raise EOFError from None
        if entry.file_size > SMALL_FILE:
            raise FileError(self._path, f"has a pickle or a head over the limit of {SMALL_FILE // MB} MB")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without a bound
            raise FileError(self._path, "is packed in a way that torch does not read")
        with self._archive.open(entry) as record:
            return record.read(entry.file_size)


def _is_small(offset: int, shape: list[Any], steps: list[Any]) -> bool:
    return (
        0 < len(shape) == len(steps) <= _MOST_AXES
        and all(type(number) is int and 0 <= number < SMALL_FILE for number in (offset, *shape, *steps))
        and 0 < math.prod(shape) <= _MOST_VALUES
    )


@contextmanager
def opened(path: str) -> Iterator[TorchFile]:
    """Damage that shows while the file is open is a FileError too."""
    try:
        file = _CappedFile(path)
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from None
    try:
        with file:
            if not (start := file.read(32)).startswith(b"PK"):
                known = (reason for mark, reason in _NO_ZIP.items() if start.startswith(mark))
                raise FileError(path, next(known, "is not a checkpoint that torch saved"))
            with zipfile.ZipFile(file) as archive:
                yield TorchFile(path, archive)
    except FileError:
        raise
    except PickleError as error:
        raise FileError(path, f"is not read: {error}") from None
    except _DAMAGE:
        raise FileError(path, "is damaged or cut short: copy or download it again") from None
