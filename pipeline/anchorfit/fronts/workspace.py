"""What DVC's stages hand to each other, in work/. The same content always gives the same bytes."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from anchorfit.files import write_atomically
from anchorfit.fronts.cli import reporting_errors
from anchorfit.fronts.config import project_settings
from anchorfit.models.head import Head
from anchorfit.plan import Plan, make_plan

Value = TypeVar("Value")
WORK = Path("work")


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


def run_stage(stage: Callable[[Plan], None]) -> None:
    """Run one of the stages after extract, with the settings and the model that extract read."""
    raise SystemExit(reporting_errors(lambda: stage(make_plan(project_settings(), load("model", Head)))))
