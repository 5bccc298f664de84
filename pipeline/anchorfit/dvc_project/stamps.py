"""What tells DVC of changes that it cannot see for itself."""

import hashlib
from pathlib import Path
from typing import Any

from anchorfit.core.errors import FileError
from anchorfit.core.files import SMALL_FILE, parse_yaml, read_text
from anchorfit.core.settings import STAGES, Settings, keys_of
from anchorfit.dvc_project.workspace import WORK

_PACKAGE = Path(__file__).parents[1]


def code_stamp() -> str:
    """One digest of the package's source, wherever it is installed."""
    digest = hashlib.sha256()
    for path in sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.glob("report/templates/*")]):
        digest.update(f"{path.relative_to(_PACKAGE).as_posix()}\0".encode() + path.read_bytes() + b"\0")
    return digest.hexdigest()


def untracked_settings(settings: Settings) -> dict[str, Any]:
    """The settings that dvc.yaml does not list for a stage that reads them, as when it is older than they are."""
    text = read_text("dvc.yaml", SMALL_FILE)
    if WORK.as_posix() not in text:
        raise FileError("dvc.yaml", "is not for this release: move it away, run `anchorfit init`, and redo your edits")
    stages = parse_yaml("dvc.yaml", text).get("stages", {})
    return {
        key: getattr(settings, key)
        for stage in STAGES
        for key in keys_of(stage)
        if key not in stages.get(stage, {}).get("params", [])
    }
