import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from anchorfit.cli.main import main
from processes import shell
from support import ROOT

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
        untracked = ["tracking=none"] if words[0] in ("fit", "check") else []
        monkeypatch.setattr(sys, "argv", ["anchorfit", *map(str, words), *untracked])
        capsys.readouterr()
        return main(), *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    """Runs a command with release 0.1.0 in place of this code. `anchorfit` is that release's command."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", "9d4b523"], capture_output=True, check=False)
    if archive.returncode:
        pytest.skip("the history that holds release 0.1.0 is not here")
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    program = [sys.executable, "-c", "from anchorfit.fronts.cli import main; raise SystemExit(main())"]

    def run(name, *words):
        return shell(*(program if name == "anchorfit" else [name]), *words, PYTHONPATH=str(folder / "pipeline"))

    assert run("anchorfit", "--version") == "anchorfit 0.1.0\n"
    return run
