"""Reading users' files within stated limits, and writing ours atomically."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from anchorfit.core.errors import FileError

MB = 2**20
SMALL_FILE = 4 * MB
"""Settings, dataset descriptions and model files."""
IMAGE_LABELS = 128 * MB
"""The labels of one image, which LabelMe stores together with the image."""
DATASET_LABELS = 4096 * MB
"""The labels, or the list of images, of a whole dataset."""
_YAML_DEPTH, _YAML_NODES = 32, 500_000


def check_size(path: str, size: int, limit: int) -> None:
    if size > limit:
        raise FileError(path, f"{size // MB:,} MB is over the limit of {limit // MB:,} MB for such a file")


def read_bytes(path: str, limit: int) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            check_size(path, os.fstat(file.fileno()).st_size, limit)
            return file.readall()
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from None


def read_text(path: str, limit: int) -> str:
    """UTF-8 text. Other bytes, such as a name in a Windows code page, become escapes."""
    return as_text(path, read_bytes(path, limit))


def as_text(path: str, data: bytes) -> str:
    if b"\0" in data[:8]:
        raise FileError(path, "is not UTF-8 text: save it as UTF-8")
    return data.decode("utf-8", "backslashreplace").removeprefix("\ufeff")


def parse_yaml(path: str, text: str, load: Callable[[str], Any] | None = None) -> Any:
    """Plain data only, and only after checking what it would grow to with its aliases expanded.

    It is read as YAML 1.1, as the trainers read it, unless `load` does the reading.
    """
    try:
        _check_growth(path, text)
        return load(text) if load else yaml.load(text, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise FileError(path, f"is not valid YAML: {error.problem}", line) from None
    except (yaml.YAMLError, ValueError) as error:
        if isinstance(error, FileError):
            raise
        raise FileError(path, f"is not valid YAML: {' '.join(str(error).split())}") from None


def _check_growth(path: str, text: str) -> None:
    nodes = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
            sizes[event.anchor] = _YAML_NODES  # until it closes, an alias to it is a loop
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = nodes - start
        nodes += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > _YAML_DEPTH or nodes > _YAML_NODES:
            reason = f"is over the limit of {_YAML_DEPTH} levels or {_YAML_NODES:,} values, aliases expanded"
            raise FileError(path, reason, event.start_mark.line + 1 if event.start_mark else None)


def write_atomically(path: Path, data: bytes) -> None:
    """Afterwards `path` holds its old content or all of `data`, whatever happens."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".anchorfit-{secrets.token_hex(4)}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
