"""The process behind `tracking.Tracker`: reads runs as JSON lines, and logs them to MLflow."""

import gc
import json
import os
import re
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

_MOST_CURVE_POINTS = 200
_MOST_FAILURES_IN_A_ROW = 2
_PASSWORD = re.compile(r"(://[^:/@]*:)(.*)(@[^@]*)$")


def load_mlflow(local: bool) -> None:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "5")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    # MLflow imports these for its model flavours when they are installed. Logging needs none of them.
    sys.modules.update(dict.fromkeys(("pandas", "scipy", "pyarrow", "polars", "sklearn")))  # type: ignore[arg-type]
    gc.disable()
    import mlflow

    if local:
        import mlflow.store.tracking.sqlalchemy_store  # noqa: F401
    gc.freeze()
    gc.enable()


def create_store(database: Path) -> None:
    """Build the schema aside and move it in, so that neither a race nor a kill leaves half of one."""
    from filelock import FileLock
    from mlflow import MlflowClient

    with FileLock(f"{database}.lock"), tempfile.TemporaryDirectory() as scratch:
        if not database.exists():
            built, draft = Path(scratch, "mlflow.db"), Path(f"{database}.new")
            MlflowClient(f"sqlite:///{built}").search_experiments()
            draft.unlink(missing_ok=True)
            with closing(sqlite3.connect(built)) as source, closing(sqlite3.connect(draft)) as target:
                source.backup(target)
            draft.replace(database)


class Store:
    def __init__(self, uri: str) -> None:
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException

        database = Path(uri.removeprefix("sqlite:///"))
        if re.fullmatch("sqlite:///[^?%]+", uri) and not database.exists():
            database.parent.mkdir(parents=True, exist_ok=True)
            create_store(database)
        self._client = client = MlflowClient(uri)
        self.name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "anchorfit"
        found = client.get_experiment_by_name(self.name)
        try:
            kind = {"mlflow.experimentKind": "custom_model_development"}
            self._experiment = found.experiment_id if found else client.create_experiment(self.name, tags=kind)
        except MlflowException:  # another run was quicker
            if not (found := client.get_experiment_by_name(self.name)):
                raise
            self._experiment = found.experiment_id
        self._sweep: str | None = None

    def log(self, run: dict[str, Any]) -> None:
        from mlflow.entities import Metric, Param

        client, tags = self._client, run["tags"]
        if run["role"] == "close" and self._sweep:
            run_id, self._sweep = self._sweep, None
        else:
            parent = {"mlflow.parentRunId": self._sweep} if self._sweep else {}
            started = int(1000 * run["started"])
            run_id = client.create_run(self._experiment, started, tags | parent, run["name"]).info.run_id
        now, curve = int(1000 * time.time()), run["curve"]
        points = curve[:: -(len(curve) // _MOST_CURVE_POINTS + 1)]
        metrics = [Metric(key, value, now, 0) for key, value in run["metrics"].items()]
        metrics += [Metric("fitness_curve", value, now, step) for step, value in reversed(points)]
        status = "FAILED"
        try:
            client.log_batch(run_id, metrics, [Param(key, value) for key, value in run["params"].items()])
            for name in run["files"]:
                with suppress(FileNotFoundError):  # the sender was killed, and the next run has cleared its folder
                    client.log_artifact(run_id, os.path.join(run["out"], name), os.path.dirname(name) or None)
            status = run["status"]
        finally:
            if run["role"] == "open":
                self._sweep = run_id
            else:
                client.set_terminated(run_id, status, run["ended"] and int(1000 * run["ended"]))

    def close(self) -> None:
        if self._sweep:
            self._client.set_terminated(self._sweep, "KILLED")


def log_all(uri: str, lines: Iterable[str]) -> str:
    """One failed run does not stop the rest, but a store that keeps failing is given up."""
    store, failures, in_a_row, count = None, [], 0, 0
    for line in lines:
        if not line.endswith("\n"):  # the sender was killed halfway
            break
        store, run = store or Store(uri), json.loads(line)
        try:
            store.log(run)
            in_a_row, count = 0, count + (run["role"] == "job")
        except Exception as error:
            failures.append(error)
            if (in_a_row := in_a_row + 1) == _MOST_FAILURES_IN_A_ROW:
                raise
    if store:
        store.close()
    if failures:
        raise failures[0]
    runs = "1 run" if count == 1 else f"{count} runs"
    return f"logged {runs} to the experiment {store.name if store else ''}"


def without_password(text: str, uri: str) -> str:
    if found := _PASSWORD.search(uri):
        for secret in sorted({found[2], unquote(found[2]), quote(found[2], safe="")} - {""}, key=len, reverse=True):
            text = text.replace(secret, "***")
    return text


def main(home: str) -> int:
    given = os.environ.get("MLFLOW_TRACKING_URI")
    uri = given or "sqlite:///mlflow.db"
    os.chdir(home)
    try:
        load_mlflow(local=not uri.startswith("http"))
        message, status = log_all(uri, sys.stdin), 0
        message += f" at {given}" if given else "; `mlflow ui` shows it"
    except Exception as error:  # whatever MLflow raises, the user gets one line and keeps the files
        detail = " ".join(without_password(str(error), uri).split())[:240]
        message, status = f"{uri}: {detail} (check MLFLOW_TRACKING_URI, or pass tracking=none)", 1
    print(without_password(message, uri), flush=True)
    return status


if __name__ == "__main__":
    del sys.path[0]  # this folder's modules must not shadow those that MLflow imports
    os._exit(main(sys.argv[1]))  # all is committed, and tearing MLflow down takes 0.3 s
