"""`anchorfit init`: make a project, or bring one from an earlier release up to date."""

import json
import os
import re
from pathlib import Path

from anchorfit.core.errors import FileError
from anchorfit.core.files import SMALL_FILE, as_text, read_bytes, write_atomically
from anchorfit.core.ledger import Ledger, digest, lies_inside
from anchorfit.core.settings import DECLARED
from anchorfit.core.text import counted
from anchorfit.dvc_project.repository import set_up_dvc
from anchorfit.runner.params import PARAMS, parse_params, read_params
from anchorfit.runner.template import template

_LEDGER = ".anchorfit-project"
_SHIPPED = ("conf/**/*.yaml", "stages/*.py", "dvc.yaml")
_IGNORED = b"/mlflow.db*\n/mlruns/\n/runs/\n/dvc_plots/\n/out/\n/datasets/*/\n"

# Release 0.1.0 kept no ledger. This is the one that it would have written.
_FIRST_RELEASE = {
    "conf/config.yaml": "173b5f0f7ac143bece6d99b730efefebff014ecd50c6f5effbcd89648a3ad3d4",
    "conf/sweep/grid.yaml": "ba8ef7270daff16219730d431b26b6307a1449c16eba8bc87c0bdc1bd831088d",
    "conf/sweep/methods.yaml": "e2ab29519b1ad2d2cd13a90f5fc5e9050cac9725ee6f7657c23b3e1c8bdbd9e4",
    "conf/sweep/sizes.yaml": "46d4600d548a364ec661f10c099fd0d1cd2d917892944564fd6c58a1ea372ddc",
    "dvc.yaml": "8dd77987be4fc36918409c8ed6090305ef96c8d36ca46746099655ed734a4769",
    "stages/cluster.py": "5d1425e345dd937e3bd8c61888a3d5a1ff9d38d0b5beda236b52632d4c7b9adf",
    "stages/evolve.py": "e3a952fe6fbb6aec757bcedb4d39fe3093d5230542ab2e1674df9f923b15e700",
    "stages/export.py": "02649bcf0bcb872f63a10123074ff872e5b1f9bf93d4a91abf1a408b2f80379f",
    "stages/extract.py": "03e1f6ecfb6d506e3d46a91dcaf2291ba977985ae54aa45f2ced3598a69ae413",
    "stages/filter.py": "4a4409dae2da652dbdec07aab11b7d88c8393cc0c982de4706ebf78936a3d389",
    "stages/validate.py": "3f906d574a75688113c59de25205fff769ef8a31e5049e0870d099a98a2d4bc9",
}


def init(folder: Path) -> list[str]:
    """Write what is missing, upgrade what the user has not edited, and set up DVC. Returns what was done."""
    source = template()
    paths = sorted(path for pattern in _SHIPPED for path in source.glob(pattern))
    shipped = {path.relative_to(source).as_posix(): path.read_bytes() for path in paths}
    changed, left = _install(shipped, folder)
    said = []
    if not os.path.lexists(folder / PARAMS):
        write_atomically(folder / PARAMS, (source / PARAMS).read_bytes())
        changed.append(PARAMS)
    elif (added := _complete_params(folder / PARAMS)) is None:
        left.append(PARAMS)
    elif added:
        said.append(f"added {', '.join(added)} to {PARAMS}")
    if left:
        said += [
            f"kept your own {', '.join(left)}",
            "  for this release's version of such a file, move yours away, run init again, and redo your edits",
            "  if it belongs to another pipeline, give anchorfit a folder of its own: anchorfit init anchors",
        ]
    if not os.path.lexists(folder / ".gitignore"):
        write_atomically(folder / ".gitignore", _IGNORED)
    return [
        f"wrote {counted(len(changed), 'file')} to {folder}",
        *said,
        set_up_dvc(folder.resolve()),
        "next: with `data` set in params.yaml, run `dvc repro` in that folder",
    ]


def _install(shipped: dict[str, bytes], folder: Path) -> tuple[list[str], list[str]]:
    """Returns the files that were new or upgraded, and those that were left because they are the user's."""
    ledger = Ledger.read(folder, _LEDGER)
    current = {name: digest(content) for name, content in shipped.items()}
    for name, known in (*_FIRST_RELEASE.items(), *current.items()):
        ledger.digests.setdefault(name, []).append(known)
    missing = [name for name in shipped if lies_inside(folder, name) and not (folder / name).exists()]
    ours = [name for name in shipped if ledger.vouches_for(name)]
    outdated = [name for name in ours if (folder / name).read_bytes() != shipped[name]]
    ledger.replace_all({name: shipped[name] for name in missing + ours})
    return missing + outdated, [name for name in shipped if name not in missing + ours]


def _complete_params(path: Path) -> list[str] | None:
    """Append the keys that the file lacks, and return them. None when it is not a file to add to."""
    try:
        present = read_params(path)
    except FileError:
        return None
    defaults = read_params(template() / PARAMS)
    missing = [key for key in defaults if key not in present]
    if not missing:
        return []
    if 2 * len(missing) > len(defaults) or path.is_symlink():  # it did not come from init
        return None
    old = read_bytes(str(path), SMALL_FILE)
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    lines = [_line_for(key, path.parent).encode() for key in missing]
    new = newline.join([old.removesuffix(newline), *lines, b""])
    try:  # lines cannot be added to every layout, such as {key: value}
        parse_params(str(path), as_text(str(path), new))
    except FileError:
        return None
    mode = path.stat().st_mode
    write_atomically(path, new)
    path.chmod(mode)
    return missing


def _line_for(key: str, folder: Path) -> str:
    """The template's line, unless it would override a value that the user has set in conf/."""
    config = folder / "conf/config.yaml"
    value = read_params(config).get(key) if config.is_file() else None
    if value not in (None, DECLARED[key].default):
        return f"{key}: {json.dumps(value)}"
    return re.findall(rf"(?m)^{key}:.*", (template() / PARAMS).read_text("utf-8"))[0]
