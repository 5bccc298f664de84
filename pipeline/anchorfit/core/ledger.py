"""A record of the files that anchorfit wrote below a folder, by which it knows them again."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from anchorfit.core.errors import FileError
from anchorfit.core.files import MB, SMALL_FILE, read_bytes, write_atomically


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def lies_inside(folder: Path, name: str) -> bool:
    """Whether `name` is a plain path below `folder`, with no link and no file on the way to it."""
    path = PurePosixPath(name)
    if not path.parts or str(path) != name or Path(name).anchor or ".." in Path(name).parts or "\0" in name:
        return False
    on_the_way = [folder / parent for parent in path.parents[:-1]]
    if any(os.path.exists(step) and not os.path.isdir(step) for step in on_the_way):
        return False
    return not any(os.path.islink(step) for step in (*on_the_way, folder / name))


@dataclass
class Ledger:
    folder: Path
    file: str
    """Where the ledger itself is, from `folder`."""
    digests: dict[str, list[str]] = field(default_factory=dict)
    """By path from `folder`. A file that is being replaced has two."""
    job: str | None = None
    """The name of `folder`, when a sweep made it for a job."""

    @classmethod
    def read(cls, folder: Path, file: str) -> "Ledger":
        """A ledger that is missing or damaged vouches for nothing."""
        if not (lies_inside(folder, file) and os.path.isfile(folder / file)):
            return cls(folder, file)
        try:
            content = json.loads(read_bytes(str(folder / file), SMALL_FILE))
            digests = {name: list(known) for name, known in content["files"].items()}
            return cls(folder, file, digests, content.get("job"))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return cls(folder, file)

    def vouches_for(self, name: str) -> bool:
        """Whether anchorfit wrote this file, and it is unchanged since."""
        path = self.folder / name
        if name not in self.digests or not lies_inside(self.folder, name) or not os.path.isfile(path):
            return False
        try:
            return digest(read_bytes(str(path), 4096 * MB)) in self.digests[name]
        except FileError:
            return False

    def unchanged(self) -> set[str]:
        return set(filter(self.vouches_for, self.digests))

    def replace_all(self, files: Mapping[str, bytes]) -> None:
        """Write `files`, which the caller has found free to write, and remove the other unchanged ones.

        Both the old and the new content are on record meanwhile, so a kill at any point disowns no file.
        """
        old = self.unchanged()
        new = {name: [digest(content)] for name, content in files.items()}
        self.digests = {name: self.digests[name] for name in old}
        for name in new:
            self.digests[name] = sorted({*self.digests.get(name, []), *new[name]})
        self._save()
        for name in old - files.keys():
            self._remove(name)
        for name, content in files.items():
            write_atomically(self.folder / name, content)
        self.digests = new
        self._save()

    def _save(self) -> None:
        content = json.dumps({"files": self.digests, "job": self.job}, indent=1, sort_keys=True)
        write_atomically(self.folder / self.file, f"{content}\n".encode())

    def _remove(self, name: str) -> None:
        """The file, and the subfolders that this leaves empty."""
        (self.folder / name).unlink()
        for parent in PurePosixPath(name).parents[:-1]:
            if not os.listdir(self.folder / parent):
                (self.folder / parent).rmdir()
