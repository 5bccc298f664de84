"""What DVC's stages hand to each other, in work/. The same content always gives the same bytes."""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from anchorfit.cli.program import as_program
from anchorfit.core.files import write_atomically
from anchorfit.core.settings import Settings, settings_from
from anchorfit.detectors.head import Head
from anchorfit.plan import Plan, make_plan

Value = TypeVar("Value")
WORK = Path("work")
_NOTES = ".notes"


def _flatten(value: Any) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, value, allow_pickle=False)
    return buffer.getvalue()


def save(name: str, value: object) -> None:
    """Dataclasses and arrays, as MessagePack with .npy inside."""
    write_atomically(WORK / name, msgspec.msgpack.encode(value, enc_hook=_flatten))


def load(name: str, kind: type[Value]) -> Value:
    def revive(_: type, data: bytes) -> Any:
        return np.load(io.BytesIO(data), allow_pickle=False)

    return msgspec.msgpack.decode((WORK / name).read_bytes(), type=kind, dec_hook=revive)


def keep(name: str, stamp: str, make: Callable[[], object], again: bool = False) -> None:
    """Save `make()`, unless the file is the very one that was saved under this stamp."""
    path, note = WORK / name, WORK / _NOTES / f"{Path(name).name}.stamp"

    def seal() -> bytes:
        return hashlib.sha256(stamp.encode(errors="backslashreplace") + path.read_bytes()).digest()

    if again or not (path.exists() and note.exists() and note.read_bytes() == seal()):
        write_atomically(WORK / _NOTES / ".gitignore", b"*\n")
        save(name, make())
        write_atomically(note, seal())


def stage_settings(again: bool = False) -> Settings:
    """Composed once for all stages, since starting Hydra takes longer than most of them."""

    def compose() -> Settings:
        from anchorfit.cli.config import project_settings

        return project_settings()

    sources = [*Path().glob("params.yaml"), *sorted(Path("conf").rglob("*.yaml"))]
    keep(f"{_NOTES}/settings", repr([path.read_bytes() for path in sources]), compose, again)
    return settings_from(load(f"{_NOTES}/settings", dict))


def run_stage(stage: Callable[[Plan], None]) -> None:
    """Run one of the stages after extract, with the model that extract read."""
    raise SystemExit(as_program(lambda: stage(make_plan(stage_settings(), load("model", Head)))))
