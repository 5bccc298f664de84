"""What tells DVC that this package's code has changed."""

import hashlib
import re
from pathlib import Path

from anchorfit import __version__

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"(?m)^\s*from anchorfit\.([\w.]+) import ([\w, ]*)")


def code_stamp(stage: str) -> str:
    """The version, and a digest of the stage's module and of all that it imports from the package."""
    texts: dict[str, str] = {}
    pending = [f"stages.{stage}"]
    while pending:
        module = pending.pop()
        path = _PACKAGE / f"{module.replace('.', '/')}.py"
        if module not in texts and path.is_file():
            texts[module] = path.read_text("utf-8")
            for parent, names in _IMPORT.findall(texts[module]):
                pending += [parent, *(f"{parent}.{name.strip()}" for name in names.split(","))]
    return f"{__version__} {hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()}"
