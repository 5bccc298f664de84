"""Where a project's files are, and `anchorfit init`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from anchorfit.core.errors import InputError
from anchorfit.core.files import write_atomically

_COPIED = ("conf", "stages", "dvc.yaml", "params.yaml")


def template() -> Path:
    """The folder with conf/, stages/, dvc.yaml and params.yaml: the checkout, or the wheel's copy."""
    package = Path(__file__).parents[1]
    installed = package.with_name("anchorfit_project")
    return installed if installed.is_dir() else package.parents[1]


def _repository(start: Path, marker: str) -> Path | None:
    return next((folder for folder in (start, *start.parents) if (folder / marker).exists()), None)


def home() -> Path:
    """The user's own working folder, which under `dvc exp run --temp` is not the current one."""
    here = Path.cwd()
    copy = _repository(here, ".dvc")
    return Path(os.environ["DVC_ROOT"], here.relative_to(copy)) if copy and "DVC_ROOT" in os.environ else here


def init(folder: Path) -> list[str]:
    """Copy what is missing and set up DVC. Returns what was done."""
    source, said = template(), []
    files = [path for name in _COPIED for path in (source / name, *sorted((source / name).rglob("*")))]
    names = [path.relative_to(source) for path in files if path.suffix in (".py", ".yaml")]
    kept = [name for name in names if os.path.lexists(folder / name)]
    for name in names:
        if name not in kept:
            write_atomically(folder / name, (source / name).read_bytes())
    said.append(f"wrote {len(names) - len(kept)} files to {folder}")
    if differing := [name for name in kept if (folder / name).read_bytes() != (source / name).read_bytes()]:
        said.append(
            f"kept your own {', '.join(map(str, differing))}; if they belong to another pipeline, "
            "give anchorfit a folder of its own: anchorfit init anchors"
        )
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"/mlflow.db*\n/mlruns/\n/runs/\n/dvc_plots/\n")
    return [*said, _set_up_dvc(folder.resolve()), "next: set `data` in params.yaml, and run `dvc repro` in that folder"]


def _set_up_dvc(folder: Path) -> str:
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
    run(*dvc, "init", *(["--no-scm"] if not git else ["--subdir"] * (git != folder)))
    run(*dvc, "config", "core.analytics", "false")
    run(*dvc, "config", "core.check_update", "false")
    return "set up DVC, with usage data off; `dvc exp run` needs a git commit first"
