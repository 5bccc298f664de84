"""The git and DVC repositories around a project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from anchorfit.core.errors import InputError


def _repository(start: Path, marker: str) -> Path | None:
    return next((folder for folder in (start, *start.parents) if (folder / marker).exists()), None)


def home() -> str:
    """The user's own working folder, which under `dvc exp run --temp` is not the current one."""
    here = Path.cwd()
    copy = _repository(here, ".dvc")
    return str(Path(os.environ["DVC_ROOT"], here.relative_to(copy)) if copy and "DVC_ROOT" in os.environ else here)


def set_up_dvc(folder: Path) -> str:
    """Returns what was done."""
    if existing := _repository(folder, ".dvc/config"):
        return f"DVC is already set up in {existing}"

    def run(*command: str) -> None:
        done = subprocess.run(
            command, cwd=folder, env=os.environ | {"DVC_NO_ANALYTICS": "1"}, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise InputError(f"setting up DVC failed: {' '.join(done.stderr.split())}")

    dvc = (sys.executable, "-m", "dvc")
    if not _repository(folder, ".git") and shutil.which("git"):
        run("git", "init")
    git = _repository(folder, ".git")
    if git is None:
        run(*dvc, "init", "--no-scm")
    elif git == folder:
        run(*dvc, "init")
    else:
        run(*dvc, "init", "--subdir")
    run(*dvc, "config", "core.analytics", "false")
    run(*dvc, "config", "core.check_update", "false")
    return "set up DVC, with usage data off; `dvc exp run` needs a git commit first"
