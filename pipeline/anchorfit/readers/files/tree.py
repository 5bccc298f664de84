"""The files of a dataset, listed once and read within limits."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from anchorfit.core.errors import FileError, InputError
from anchorfit.core.files import DATASET_LABELS, MB, as_text, check_size
from anchorfit.core.outputs import LEDGER, written_files
from anchorfit.readers.files.memory import require_memory
from anchorfit.readers.files.names import IMAGE_SUFFIXES, stem_and_suffix, utf8
from anchorfit.readers.files.storage import Archive, storage_for

_NOT_DATA = {"__MACOSX", "__pycache__", "mlruns", "node_modules", "wandb"}
_MARKS_OF_OUTPUT = (LEDGER, "rejected.csv", "sweep.csv")
_RUN_FOLDER = re.compile(r"(train|val|test|detect|predict|segment|pose|obb|classify|track|exp)(-seg|-cls)?\d*")
_BLOCK = MB // 2
_MEMORY_PER_BYTE_OF_LINES = 3


class Listing:
    """One folder's visible files, by suffix or as "image", and its subfolders. All are sorted paths."""

    def __init__(self, folder: str, files: list[str], folders: list[str]) -> None:
        prefix = folder.rstrip(os.sep) + os.sep
        self.folders = [prefix + name for name in sorted(folders) if name[0] != "." and name not in _NOT_DATA]
        by_suffix: dict[str, list[str]] = defaultdict(list)
        for name in sorted(files):
            if name[0] != ".":
                by_suffix[name.rpartition(".")[2]].append(prefix + name)
        self.files: dict[str, list[str]] = defaultdict(list)
        for suffix, paths in by_suffix.items():
            kind = "image" if suffix.lower() in IMAGE_SUFFIXES else suffix.lower()
            self.files[kind] = sorted(self.files[kind] + paths) if kind in self.files else paths
        self.is_environment = "pyvenv.cfg" in files
        has_options = "opt.yaml" in files or "args.yaml" in files
        self.is_run = (has_options and ("results.csv" in files or "weights" in folders)) or (
            os.path.basename(folder) == "runs" and any(map(_RUN_FOLDER.fullmatch, folders))
        )


class Tree:
    """What DATA names: a folder or a zip with all below it, or one file. Paths are absolute."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        self.storage = storage_for(self.path)
        self.in_zip = isinstance(self.storage, Archive)
        self.is_file = self.storage.is_file(self.path)
        if not (self.is_file or self.storage.is_dir(self.path)):
            raise InputError(f"{path} does not exist: give a dataset's folder, its data.yaml or its label file")
        self.root = os.path.dirname(self.path) if self.is_file else self.path
        self.runs: dict[str, None] = {}
        """The output folders of trainers that a walk has left out."""
        self._prefix = self.root.rstrip(os.sep) + os.sep
        self._listings: dict[str, Listing] = {}
        self._outside: dict[str, list[str]] = {}
        self._any_case: dict[str, dict[str, str]] = {}
        self._walks: dict[str, list[str]] = {}
        self._own: dict[str, set[str]] = defaultdict(set)

    def listing(self, folder: str) -> Listing:
        """Empty when there is no such folder. Files that anchorfit wrote are left out."""
        if folder not in self._listings:
            files, folders = self.storage.entries(folder) if self.storage.is_dir(folder) else ([], [])
            is_output = not self.in_zip and any(name in files for name in _MARKS_OF_OUTPUT)
            for written in written_files(folder) if is_output else ():
                home, name = os.path.split(os.path.normpath(os.path.join(folder, written)))
                self._own[home].add(name)
            if own := self._own.get(folder):
                files = [name for name in files if name not in own]
            self._listings[folder] = Listing(folder, files, folders)
        return self._listings[folder]

    def folders(self, top: str) -> list[str]:
        """`top` and the folders below it that may hold data, through links too, each once."""
        if top not in self._walks:
            found, seen = [], set()
            pending = [top] if self.storage.is_dir(top) else []
            while pending:
                folder = pending.pop()
                listing, identity = self.listing(folder), self.storage.identity(folder)
                if folder != top and listing.is_run:
                    self.runs[folder] = None
                elif identity not in seen and (folder == top or not listing.is_environment):
                    seen.add(identity)
                    found.append(folder)
                    pending += reversed(listing.folders)
            self._walks[top] = found
        return self._walks[top]

    def files(self, *kinds: str) -> list[str]:
        """DATA's files of some suffixes, or of the kind "image", at any depth."""
        if self.is_file:
            return [self.path] if stem_and_suffix(self.path)[1] in kinds else []
        listings = [self.listing(folder) for folder in self.folders(self.root)]
        return [path for kind in kinds for listing in listings for path in listing.files.get(kind, ())]

    def child(self, folder: str, name: str) -> str:
        """The subfolder `folder/name`, in whatever letter case it has on disk."""
        path = os.path.join(folder, name)
        if self.storage.is_dir(path):
            return path
        if folder not in self._any_case:
            self._any_case[folder] = {sub.lower(): sub for sub in self.subfolders(folder)}
        return self._any_case[folder].get(path.lower(), path)

    def subfolders(self, folder: str) -> list[str]:
        """Of a folder that may lie outside DATA, where one that cannot be listed is no fault."""
        if folder in self._listings:
            return self._listings[folder].folders
        if folder not in self._outside:
            self._outside[folder] = []
            with suppress(FileError):
                names = self.storage.entries(folder)[1] if self.storage.is_dir(folder) else []
                self._outside[folder] = Listing(folder, [], names).folders
        return self._outside[folder]

    def short(self, path: str) -> str:
        """A path as messages give it: from the dataset's folder."""
        short = path.removeprefix(self._prefix)
        if len(short) == len(path) and path[:1] == self.root[:1]:  # on Windows, not from another drive
            short = os.path.relpath(path, self.root)
        return utf8(short)

    def all_short(self, paths: list[str]) -> list[str]:
        prefix, start = self._prefix, len(self._prefix)
        return [path[start:] if path.isascii() and path.startswith(prefix) else self.short(path) for path in paths]

    def seen(self) -> list[str]:
        """The files on disk that the dataset may depend on: DATA, and all in the folders listed so far."""
        if isinstance(self.storage, Archive):
            return [self.storage.path]
        listed = [path for listing in self._listings.values() for paths in listing.files.values() for path in paths]
        return [self.path, *listed] if self.is_file else listed

    def size(self, path: str) -> int:
        with self.storage.open(path) as (_, size):
            return size

    def peek(self, path: str, length: int = 4096, end: bool = False) -> bytes:
        """The start of a file, or its end, to tell formats apart. UTF-16 looks like its ASCII."""
        with self.storage.open(path) as (file, size):
            if end:
                file.seek(max(0, size - length))
            return file.read(length).replace(b"\0", b"")

    def read(self, path: str, limit: int, memory_per_byte: float = 2) -> bytes:
        """A whole file, if it is within the limit and what will be made of it fits in memory."""
        with self.storage.open(path) as (file, size):
            _check_readable(path, size, limit, memory_per_byte)
            return file.read(size)

    def text(self, path: str, limit: int) -> str:
        return as_text(path, self.read(path, limit))

    def line_blocks(self, path: str) -> Iterator[tuple[int, list[str]]]:
        """A large text file, some thousand lines at a time, each block with the number of its first line."""
        with self.storage.open(path) as (file, size):
            _check_readable(path, size, DATASET_LABELS, _MEMORY_PER_BYTE_OF_LINES)
            as_text(path, file.read(8))
            file.seek(0)
            text, first = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace"), 1
            while lines := text.readlines(_BLOCK):
                yield first, lines
                first += len(lines)


def _check_readable(path: str, size: int, limit: int, memory_per_byte: float) -> None:
    check_size(path, size, limit)
    require_memory(path, size * memory_per_byte)
