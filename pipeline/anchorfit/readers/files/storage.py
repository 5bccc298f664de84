"""Where a dataset's files lie: on disk, or in a zip that is read in place."""

import os
import zipfile
import zlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import IO

from anchorfit.core.errors import FileError
from anchorfit.core.files import MB

LABEL_SUFFIXES = ("txt", "json", "xml", "csv", "tsv")
_MOST_GROWTH, _ALWAYS_ALLOWED = 100, 100 * MB
_LONGEST_NAME = 1024
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


class Disk:
    """The file system."""

    def entries(self, folder: str) -> tuple[list[str], list[str]]:
        """The names of a folder's files and of its subfolders."""
        files, folders = [], []
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_file():
                        files.append(entry.name)
                    elif entry.is_dir():
                        folders.append(entry.name)
                    elif not os.path.exists(entry.path):  # a dead link is reported on reading
                        files.append(entry.name)
        except OSError as error:
            raise FileError(folder, f"cannot be listed: {error.strerror}") from None
        return files, folders

    def is_dir(self, path: str) -> bool:
        return os.path.isdir(path)

    def is_file(self, path: str) -> bool:
        return os.path.isfile(path)

    def identity(self, folder: str) -> Hashable:
        """The same for every link to one folder."""
        found = os.stat(folder)
        return (found.st_dev, found.st_ino) if found.st_ino else os.path.realpath(folder)

    @contextmanager
    def open(self, path: str) -> Iterator[tuple[IO[bytes], int]]:
        """The open file and its size."""
        try:
            with open(path, "rb") as file:
                yield file, os.fstat(file.fileno()).st_size
        except OSError as error:
            raise FileError(path, f"cannot be read: {error.strerror or error}") from None


class Archive(Disk):
    """A zip, whose member `a/b.txt` has the path `the.zip/a/b.txt`. Nothing outside it exists."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            self._zip = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
            raise FileError(path, f"is not a whole zip file ({error}): download or pack it again") from None
        self._members: dict[str, zipfile.ZipInfo] = {}
        self._folders: dict[str, tuple[list[str], list[str]]] = {path: ([], [])}
        for member in self._zip.infolist():
            self._add(member)
        unpacked = sum(m.file_size for name, m in self._members.items() if name.lower().endswith(LABEL_SUFFIXES))
        if unpacked > max(_ALWAYS_ALLOWED, _MOST_GROWTH * os.path.getsize(path)):
            limit = f"over the limit of {_MOST_GROWTH} times the zip's size"
            raise FileError(path, f"its label files unpack to {unpacked // MB:,} MB, which is {limit}")

    def _add(self, member: zipfile.ZipInfo) -> None:
        name = member.filename.replace("\\", "/")
        if not member.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 and does not say so
            name = name.encode("cp437", "backslashreplace").decode("utf-8", "backslashreplace")
        if len(name) > _LONGEST_NAME:
            raise FileError(self.path, f"has a name over the limit of {_LONGEST_NAME:,} characters")
        if member.flag_bits & _ENCRYPTED:
            raise FileError(self.path, "has a password: unpack it, and give the folder")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise FileError(self.path, "is packed by another method than deflate: unpack it, and give the folder")
        parts = [part for part in name.split("/") if part not in ("", ".", "..")]
        path = os.sep.join([self.path, *parts])
        if name.endswith("/") or not parts or path in self._members:
            return
        self._members[path] = member
        missing, folder = [], path.rpartition(os.sep)[0]
        while folder not in self._folders:
            missing.append(folder)
            folder = folder.rpartition(os.sep)[0]
        for subfolder in reversed(missing):
            self._folders[folder][1].append(subfolder.rpartition(os.sep)[2])
            self._folders[subfolder], folder = ([], []), subfolder
        self._folders[folder][0].append(parts[-1])

    def entries(self, folder: str) -> tuple[list[str], list[str]]:
        return self._folders[folder]

    def is_dir(self, path: str) -> bool:
        return path in self._folders

    def is_file(self, path: str) -> bool:
        return path in self._members

    def identity(self, folder: str) -> Hashable:
        return folder

    @contextmanager
    def open(self, path: str) -> Iterator[tuple[IO[bytes], int]]:
        if path not in self._members:
            raise FileError(path, "cannot be read: it is not in the zip")
        try:
            with self._zip.open(self._members[path]) as file:
                yield file, self._members[path].file_size
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError) as error:
            raise FileError(path, f"is damaged in the zip ({error}): download or pack it again") from None


def storage_for(path: str) -> Disk:
    """The zip that an absolute path names or leads into, or else the disk."""
    while not os.path.exists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return Archive(path) if path.lower().endswith(".zip") and os.path.isfile(path) else Disk()
