"""The store that is used when none is named: mlflow.db in the working folder, with the artifacts beside it."""

import os
import re
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from filelock import FileLock

_DATABASE = "mlflow.db"
URI = f"sqlite:///{_DATABASE}"
_APART = f"{_DATABASE}-artifacts/mlruns"
"""The last name keeps the readers from taking a logged table for labels."""


def create_if_missing(uri: str) -> None:
    """Build a SQLite store aside and move it in, so that neither a race nor a kill leaves half of one."""
    from mlflow import MlflowClient

    database = Path(uri.removeprefix("sqlite:///"))
    if not re.fullmatch("sqlite:///[^?%]+", uri) or database.exists():
        return
    database.parent.mkdir(parents=True, exist_ok=True)
    # MLflow keeps the file that it built open, and Windows removes no open file.
    with FileLock(f"{database}.lock"), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        if not database.exists():
            built, draft = Path(scratch, _DATABASE), Path(f"{database}.new")
            MlflowClient(f"sqlite:///{built}").search_experiments()
            draft.unlink(missing_ok=True)
            with closing(sqlite3.connect(built)) as source, closing(sqlite3.connect(draft)) as target:
                source.backup(target)
            draft.replace(database)


def _has_file_store() -> bool:
    """Whether mlruns/ is the store of an older MLflow, which `mlflow ui` would open in place of ours."""
    return any(Path("mlruns").glob("[0-9]*/meta.yaml"))


def artifact_location() -> str | None:
    """For a new experiment. None leaves it to MLflow, which takes a folder in mlruns/."""
    return os.path.abspath(_APART) if _has_file_store() else None


def ui_command() -> str:
    return f"mlflow ui --backend-store-uri {URI}" if _has_file_store() else "mlflow ui"


def follow_move(experiment: str, location: str) -> None:
    """Point an experiment and its runs to this folder's artifacts, if the folder was moved or copied.

    MLflow stores their absolute paths, and its client cannot change them.
    """
    is_uri = location.startswith("file:")
    old = Path(url2pathname(urlparse(location).path) if is_uri else location)
    tail = "/".join(old.parts[-2:])
    if not old.is_absolute() or tail not in (f"mlruns/{experiment}", _APART):
        return
    new = Path(tail).absolute()
    if old.resolve() == new.resolve() or (old.exists() and not new.exists()):
        return
    values = {"old": location, "new": new.as_uri() if is_uri else str(new), "id": experiment}
    with closing(sqlite3.connect(_DATABASE, timeout=30)) as database, database:
        database.execute("UPDATE experiments SET artifact_location = :new WHERE experiment_id = :id", values)
        database.execute(
            "UPDATE runs SET artifact_uri = :new || substr(artifact_uri, length(:old) + 1) "
            "WHERE experiment_id = :id AND substr(artifact_uri, 1, length(:old)) = :old",
            values,
        )
