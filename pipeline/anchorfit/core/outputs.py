"""Writing a run's files. anchorfit replaces or deletes only what it wrote and what is unchanged since."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from anchorfit.core.errors import InputError
from anchorfit.core.ledger import Ledger, lies_inside
from anchorfit.core.text import printable

LEDGER = ".anchorfit-files"
Files = dict[str, bytes]
"""Contents, by path in the output folder, with `/` between its parts."""
Inputs = Mapping[Path, str]
"""The files that a run reads, each with the setting that names it."""
_NO_INPUTS: Inputs = {}

# Release 0.1.0 kept no ledger. Its files are known by name, and tables, which could be labels, by their header.
_OLD_RUN = {
    **dict.fromkeys(("anchors.yaml", "metrics.json", "report.html", "plots/curve.csv"), b""),
    **{f"plots/{name}.svg": b"" for name in ("density", "levels", "widths", "heights", "curve")},
    **{f"exports/{name}": b"" for name in ("mmyolo.py", "mmdetection.py", "paddledetection.yml", "keras_yolo3.txt")},
    "classes.csv": b"class,boxes,",
    "unmatched.csv": b"file,line_or_id,class,input_width",
    "rejected.csv": b"file,line_or_id,class,reason",
}
_OLD_SWEEP = {"sweep.html": b"", "sweep.csv": b"job,"}


def written_files(folder: str | Path) -> set[str]:
    """The files that anchorfit wrote to `folder` as its `out`, unless changed since, as paths like `plots/curve.csv`.

    A sweep's job folders answer for themselves. Files from release 0.1.0 count, changed or not.
    """
    return Ledger.read(Path(folder), LEDGER).unchanged() | set(_from_first_release(Path(folder)))


def check_writable(folder: Path, names: Iterable[str], inputs: Inputs = _NO_INPUTS) -> None:
    """Refuse, unless writing `names` to `folder` would harm neither a user's file nor one of the run's `inputs`."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file: out needs a folder")
    ours = written_files(folder)
    for name in names:
        path = folder / name
        if key := _input_key(path, inputs):
            raise InputError(f"out={folder} holds the {key} file {name}, which is never changed: choose another folder")
        if not lies_inside(folder, name):
            raise InputError(f"a link or a file is in the way of {path}: move it, or choose another out")
        if path.exists() and name not in ours:
            raise InputError(f"{path} is not from anchorfit, or was changed since: move it, or choose another out")


def write_files(files: Mapping[str, bytes], folder: Path, inputs: Inputs = _NO_INPUTS, job: bool = False) -> None:
    """Make `files` the only files of anchorfit's in `folder`, or refuse before anything is changed.

    What an earlier run left there is removed, unless it was changed since or is among `inputs`, the files
    that this run read. `job` marks the folder as a sweep job's, for `remove_jobs`.
    """
    check_writable(folder, files, inputs)
    _set_aside(folder, [name for name in _from_first_release(folder) if not _input_key(folder / name, inputs)])
    ledger = Ledger.read(folder, LEDGER)
    ledger.job = folder.name if job else None
    for name in ledger.unchanged():
        if _input_key(folder / name, inputs):
            del ledger.digests[name]
    ledger.replace_all(files)


def remove_jobs(folder: Path, inputs: Inputs = _NO_INPUTS) -> None:
    """Remove the files of an earlier sweep's jobs. A job's folder that was renamed or copied is the user's."""
    for sub in folder.iterdir():
        if not sub.is_symlink() and Ledger.read(sub, LEDGER).job == sub.name:
            write_files({}, sub, inputs)
            if os.listdir(sub) == [LEDGER]:
                (sub / LEDGER).unlink()
                sub.rmdir()


def _input_key(path: Path, inputs: Inputs) -> str | None:
    if not os.path.exists(path):
        return None
    return next((key for other, key in inputs.items() if os.path.exists(other) and path.samefile(other)), None)


def _start(folder: Path, name: str) -> bytes | None:
    if not (os.path.isfile(folder / name) and lies_inside(folder, name) and os.access(folder / name, os.R_OK)):
        return None
    with open(folder / name, "rb") as file:
        return file.read(4096)


def _from_first_release(folder: Path) -> list[str]:
    """The files of a run or a sweep by 0.1.0. Those by which it is recognised come last."""

    def present(name: str, header: bytes) -> bool:
        start = _start(folder, name)
        return start is not None and start.startswith(header)

    if os.path.lexists(folder / LEDGER):
        return []
    known: dict[str, bytes] = {}
    if present("rejected.csv", _OLD_RUN["rejected.csv"]):
        if model := re.search(rb"(?mi)^# model=(.+?\.(?:ya?ml|cfg)) ", _start(folder, "anchors.yaml") or b""):
            name = os.fsdecode(model[1])
            known[f"model-{name}" if name.lower() == "anchors.yaml" else name] = b""
        known |= _OLD_RUN
    if present("sweep.csv", _OLD_SWEEP["sweep.csv"]) and b"anchorfit" in (_start(folder, "sweep.html") or b""):
        known |= _OLD_SWEEP
    return [name for name, header in known.items() if present(name, header)]


def _set_aside(folder: Path, names: list[str]) -> None:
    """Nothing tells whether the user has edited these, so they are kept."""
    if not names:
        return
    aside = Path(tempfile.mkdtemp(prefix=".anchorfit-0.1.0-", dir=folder))
    aside.chmod(folder.stat().st_mode)
    for name in names:
        (aside / name).parent.mkdir(exist_ok=True)
        (folder / name).rename(aside / name)
    print(printable(f"anchorfit: the files that release 0.1.0 wrote are kept in {aside}"), file=sys.stderr)
