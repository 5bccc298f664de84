"""What DVC's stages hand to each other. The same content always gives the same bytes.

DVC deletes and restores a stage's outputs without asking whose they are. So all of them lie in a hidden folder that
is anchorfit's alone, and `out/`, where users keep files too, is a copy that DVC does not know of.
"""

import hashlib
import io
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from anchorfit.core.files import write_atomically
from anchorfit.core.settings import Settings, settings_from

Value = TypeVar("Value")
WORK = Path(".anchorfit/work")
RESULTS = Path(".anchorfit/out")
KEY_METRICS = Path(".anchorfit/metrics.json")
"""What DVC shows. It would give each of the sixty figures in the results' metrics.json a column."""
_KEY_FIGURES = (
    *("verdict", "recall", "current_recall", "val_recall", "lost", "positives", "contested"),
    *("fitness", "current_fitness", "bpr", "aat", "mean_iou"),
)
_NOTES = ".notes"


def _flatten(value: Any) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, value, allow_pickle=False)
    return buffer.getvalue()


def save(name: str, value: object) -> None:
    """Dataclasses and arrays, as MessagePack with .npy inside."""
    write_atomically(WORK / name, msgspec.msgpack.encode(value, enc_hook=_flatten))


def load(name: str, kind: type[Value]) -> Value:
    return decoded((WORK / name).read_bytes(), kind)


def decoded(content: bytes | msgspec.Raw, kind: type[Value]) -> Value:
    def revive(_: type, data: bytes) -> Any:
        return np.load(io.BytesIO(data), allow_pickle=False)

    return msgspec.msgpack.decode(content, type=kind, dec_hook=revive)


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
    """Worked out once for all stages, since starting Hydra takes longer than most of them."""

    def compose() -> Settings:
        from anchorfit.runner.plain import plain_settings

        if settings := plain_settings():
            return settings
        from anchorfit.runner.config import project_settings

        return project_settings()

    sources = [*Path().glob("params.yaml"), *sorted(Path("conf").rglob("*.yaml"))]
    keep(f"{_NOTES}/settings", repr([path.read_bytes() for path in sources]), compose, again)
    return settings_from(load(f"{_NOTES}/settings", dict))


def save_results(files: dict[str, bytes]) -> None:
    if RESULTS.exists():
        shutil.rmtree(RESULTS)
    for name, content in files.items():
        write_atomically(RESULTS / name, content)
    metrics = json.loads(files["metrics.json"])
    shown = {name: metrics[name] for name in _KEY_FIGURES if name in metrics}
    write_atomically(KEY_METRICS, (json.dumps(shown, indent=2) + "\n").encode())


def load_results() -> dict[str, bytes]:
    """The files of the last export, or those that `dvc checkout` or `dvc exp apply` has put in their place."""
    return {path.relative_to(RESULTS).as_posix(): path.read_bytes() for path in RESULTS.rglob("*") if path.is_file()}
