"""The process behind `Tracker`: it loads MLflow, and makes the calls on a `Store` that it is sent."""

import gc
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from anchorfit.core.errors import InputError
from anchorfit.core.text import counted

if TYPE_CHECKING:
    from anchorfit.tracking.store import Store

Call = Callable[["Store"], None]
_MOST_FAILURES_IN_A_ROW = 2
_NICENESS = 3
"""Halves the share of a core that it gets, so that the verdict comes first where cores are few."""
_NOT_NEEDED = ("numpy", "pandas", "polars")
"""MLflow imports these if it can, which takes a third of its time, and logs as well without them."""
_PASSWORD = re.compile(r"(://[^:/@]*:)(.*)(@[^@]*)$")


def serve(calls: Connection, answer: Connection, home: str) -> None:
    """Log until `calls` is closed or its sender dies. Then answer whether all went well, and with one line."""
    _detach()
    os.chdir(home)
    from anchorfit.tracking import local_store

    given = os.environ.get("MLFLOW_TRACKING_URI")
    uri = given or local_store.URI
    try:
        _load_mlflow(is_remote=uri.startswith("http"))
        store = _log_all(uri, _received(calls))
        where = f" at {given}" if given else f"; `{local_store.ui_command()}` shows it"
        succeeded, line = True, f"logged {counted(store.jobs, 'run')} to the experiment {store.experiment.name}{where}"
    except InputError as error:
        succeeded, line = False, str(error)
    except Exception as error:  # whatever MLflow raises, the user gets one line and keeps the files
        detail = " ".join(_without_password(str(error), uri).split())[:240]
        succeeded, line = False, f"{uri}: {detail} (check MLFLOW_TRACKING_URI, or pass tracking=none)"
    calls.close()
    with suppress(OSError):
        answer.send((succeeded, _without_password(line, uri)))


def _detach() -> None:
    """Outlive a Ctrl-C or a kill of the command, and stay silent: MLflow's warnings may quote the tracking URI."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setpgid(0, 0)  # a session of its own would get as much of the processor as the whole command, on Linux
        os.nice(_NICENESS)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    # Python's streams for a Windows console fail on any other file, and a code page fails on MLflow's emoji.
    sys.stdout = sys.stderr = os.fdopen(nowhere, "w", errors="replace")


def _load_mlflow(is_remote: bool) -> None:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "5")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    gc.disable()
    hidden = [name for name in _NOT_NEEDED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    import mlflow

    if not is_remote:
        import mlflow.store.tracking.sqlalchemy_store  # noqa: F401
    for name in hidden:
        del sys.modules[name]
    gc.freeze()
    gc.enable()


def _received(calls: Connection) -> Iterator[Call]:
    with suppress(EOFError, OSError):  # the second is a call that the sender's death cut short
        while True:
            yield calls.recv()


def _log_all(uri: str, calls: Iterator[Call]) -> "Store":
    """One failed call does not stop the rest, but a store that keeps failing is given up."""
    from anchorfit.tracking.store import Store

    store, failures, in_a_row = None, [], 0
    for call in calls:
        store = store or Store(uri)
        try:
            call(store)
            in_a_row = 0
        except Exception as error:
            failures.append(error)
            if (in_a_row := in_a_row + 1) == _MOST_FAILURES_IN_A_ROW:
                raise
    if store is None:
        raise InputError("there was nothing to log")
    store.close()
    if failures:
        raise failures[0]
    return store


def _without_password(text: str, uri: str) -> str:
    if found := _PASSWORD.search(uri):
        for secret in sorted({found[2], unquote(found[2]), quote(found[2], safe="")} - {""}, key=len, reverse=True):
            text = text.replace(secret, "***")
    return text
