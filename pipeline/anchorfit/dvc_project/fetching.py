"""Inputs that DVC tracks but has not fetched, as in a fresh clone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from anchorfit.core.errors import InputError
from anchorfit.core.settings import Settings
from anchorfit.core.text import command_line


@contextmanager
def saying_how_to_fetch(settings: Settings, home: str) -> Iterator[None]:
    """`dvc repro --pull` fetches only a stage's dependencies, and the dataset is none, or DVC would hash it."""
    try:
        yield
    except InputError as error:
        paths = [Path(home, os.path.expanduser(path)) for path in (settings.data, settings.model, settings.hyp) if path]
        missing = dict.fromkeys(
            stub.relative_to(home) if stub.is_relative_to(home) else stub for path in paths for stub in _unfetched(path)
        )
        if not missing:
            raise
        raise InputError(
            f"DVC tracks files that are not here yet: run `{command_line(['dvc', 'pull', *missing])}`, and then "
            f"`dvc repro` again ({error})"
        ) from None


def _unfetched(path: Path) -> list[Path]:
    """The .dvc files without their content: of `path`, of a folder above it, or of its parts."""
    stubs = [Path(f"{each}.dvc") for each in (path, *path.parents)]
    if os.path.exists(path):
        folder = path if path.is_dir() else path.parent
        stubs += sorted([*folder.glob("*.dvc"), *folder.glob("*/*.dvc")])
    return [stub for stub in stubs if os.path.isfile(stub) and not os.path.exists(stub.with_suffix(""))]
