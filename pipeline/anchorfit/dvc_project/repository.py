"""The git and DVC repositories around a project."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from anchorfit.core.errors import InputError

_FILES_THAT_SLOW_DVC = 20_000
"""It takes about 0.1 s to list them."""


def _repository(start: Path, marker: str) -> Path | None:
    return next((folder for folder in (start, *start.parents) if (folder / marker).exists()), None)


def home() -> str:
    """The user's own working folder, which under `dvc exp run --temp` is not the current one."""
    here = Path.cwd()
    copy = _repository(here, ".dvc")
    return str(Path(os.environ["DVC_ROOT"], here.relative_to(copy)) if copy and "DVC_ROOT" in os.environ else here)


def advice_on_listing(files: list[str]) -> str | None:
    """DVC lists the files of its repository on every command, except in folders that it tracks or that git ignores.

    anchorfit hides no folder by itself: git or DVC would then leave it out of what the user means to keep.
    """
    root = _repository(Path.cwd(), ".dvc")
    if root is None or not (_repository(root, ".git") and shutil.which("git")):
        return None
    prefix = os.path.join(root, "")
    inside = [path for path in files if path.startswith(prefix)]
    if len(inside) < _FILES_THAT_SLOW_DVC:
        return None
    folders = Counter(path.rpartition(os.sep)[0] for path in inside)
    fullest = os.path.relpath(folders.most_common(1)[0][0])
    if subprocess.run(["git", "check-ignore", "--", fullest], capture_output=True, check=False).returncode != 1:
        return None
    return (
        f"DVC lists the dataset's {len(inside):,} files on every command. It does not if the dataset is tracked with "
        "`dvc add`, is named in .gitignore, or lies outside the project"
    )


def set_up_dvc(folder: Path) -> str:
    """Returns what was done."""
    if existing := _repository(folder, ".dvc/config"):
        return f"DVC is already set up in {existing}"

    def run(*command: str) -> None:
        env = os.environ | {"DVC_NO_ANALYTICS": "1"}
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, errors="replace", check=False)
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
