import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from anchorfit.cli.main import main

settings.register_profile(
    "quick", max_examples=40, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ.update(DVC_NO_ANALYTICS="1", MLFLOW_DISABLE_TELEMETRY="true", RAY_USAGE_STATS_ENABLED="0")
os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
for role in ("AUTHOR", "COMMITTER"):
    os.environ.update({f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.invalid"})
for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME"):
    os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(monkeypatch, capsys):
    """The command, in this process and without MLflow: (exit status, stdout, stderr)."""

    def run(*words):
        untracked = ["tracking=none"] * (words[0] in ("fit", "check"))
        monkeypatch.setattr(sys, "argv", ["anchorfit", *map(str, words), *untracked])
        capsys.readouterr()
        return main(), *capsys.readouterr()

    return run
