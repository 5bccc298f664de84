"""Running the command, DVC and MLflow in processes of their own."""

import os
import re
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from support import put


def set_params(**values):
    text = Path("params.yaml").read_text()
    for key, value in values.items():
        text = re.sub(rf"(?m)^{key}:.*", f"{key}: {value}", text)
    put("params.yaml", text)


def repro(**env):
    """The stages that `dvc repro` ran."""
    return re.findall(r"Running stage '(\w+)'", shell("dvc", "repro", **env))


def shell(*command, status=0, cwd=None, **env):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd, env=os.environ | env)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def mlflow_runs(uri=None):
    """Oldest first, with the client. Within one millisecond a sweep comes first, and then its jobs by folder."""
    from mlflow import MlflowClient

    client = MlflowClient(uri or f"sqlite:///{Path.cwd()}/mlflow.db")
    experiment = client.get_experiment_by_name("anchorfit").experiment_id
    runs = client.search_runs([experiment])
    return sorted(runs, key=lambda run: (run.info.start_time, run.data.tags.get("folder", ""))), client


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)


@contextmanager
def background(*command, cwd=None):
    """A process that Ctrl-C can stop, even where the tests were started with `&` and so ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(list(map(str, command)), cwd=cwd, start_new_session=True)
    signal.signal(signal.SIGINT, before)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def mlflow_server(folder="."):
    """`mlflow ui` on loopback, with no flag that names a store."""
    url = f"http://127.0.0.1:{(port := free_port())}"

    def answers():
        # urlopen would keep the proxies of the first test that calls it.
        with suppress(OSError), urllib.request.build_opener().open(f"{url}/health", timeout=5):
            return True

    with background("mlflow", "ui", "--port", port, "--workers", 1, cwd=folder):
        wait_for(answers)
        yield url
